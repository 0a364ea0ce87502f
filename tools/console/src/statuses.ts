import { count } from "./api/json";
import type { Operation, Status } from "./api/types";

export type Tone = "good" | "bad" | "warn" | "busy" | "plain";

export const STATUSES: Record<Status, { label: string; tone: Tone; meaning: string }> = {
  awaiting_approval: {
    label: "Awaiting approval",
    tone: "busy",
    meaning: "Nothing has been sent, and nothing will be until it is approved.",
  },
  queued: { label: "Queued", tone: "busy", meaning: "It has had no effect so far, and waits for its next attempt." },
  sending: { label: "Sending", tone: "busy", meaning: "An attempt is on its way to the provider." },
  unknown: {
    label: "In doubt",
    tone: "warn",
    meaning: "It may or may not have taken effect. The ledger is finding out.",
  },
  needs_review: {
    label: "Needs review",
    tone: "warn",
    meaning: "It may or may not have taken effect. A person should check with the provider.",
  },
  pending: { label: "Pending", tone: "busy", meaning: "The provider has it, and has not finished." },
  succeeded: { label: "Succeeded", tone: "good", meaning: "It took effect." },
  failed: { label: "Failed", tone: "bad", meaning: "It had no effect." },
  denied: {
    label: "Denied",
    tone: "plain",
    meaning: "A person refused it, or nobody decided in time. It was never sent.",
  },
  reversed: { label: "Reversed", tone: "plain", meaning: "It took effect, and was then undone." },
};

export function approvalsNeeded({ approval }: Operation): number {
  return approval ? count(approval.approvers) - (approval.approved_by?.length ?? 0) : 1;
}

export function isInDoubt({ status }: Operation): boolean {
  return status === "unknown" || status === "needs_review";
}
