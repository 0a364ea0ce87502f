import { count } from "./api/json";
import type { LedgerStatus, Operation, Outstanding, Status } from "./api/types";

export type Tone = "good" | "bad" | "warn" | "busy" | "plain";

interface Standing {
  label: string;
  tone: Tone;
  meaning: string;
}

export const STATUSES: Record<Status, Standing> = {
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

const OUTSTANDING: Record<Outstanding, Standing> = {
  held: { label: "Held", tone: "busy", meaning: "It took effect, and lapses unless it is confirmed in time." },
  undoing: { label: "Being undone", tone: "warn", meaning: "It took effect, and is being taken back." },
  undo_failed: {
    label: "Undo failed",
    tone: "bad",
    meaning: "It took effect, and could not be taken back. A person must decide.",
  },
  waiting_for_caller: {
    label: "Waiting for its caller",
    tone: "busy",
    meaning: "It has had no effect so far. Only the agent that asked for it can send it, and does so when it goes on.",
  },
  watched_doubt: {
    label: "In doubt",
    tone: "plain",
    meaning: "It may or may not have taken effect. Its tool is only watched, so nobody needs to settle it.",
  },
};

const UNCERTAIN_HOLD: Standing = {
  label: "Hold uncertain",
  tone: "bad",
  meaning: "It took effect, and the ledger cannot tell whether to release it. A person must decide.",
};

const DOUBT_WITHOUT_CALLER: Standing = {
  ...OUTSTANDING.waiting_for_caller,
  meaning:
    "It may or may not have taken effect. It can safely be sent again, once the agent that asked for it goes on.",
};

export function outstandingOf(op: Operation): Standing | undefined {
  const { outstanding, hold } = op;
  if (outstanding === "waiting_for_caller" && isInDoubt(op)) return DOUBT_WITHOUT_CALLER;
  if (outstanding === "undo_failed" && hold?.state === "uncertain") return UNCERTAIN_HOLD;
  return outstanding && OUTSTANDING[outstanding];
}

/** True if its status alone would mislead: a success that may not last, or a wait in which the ledger does nothing. */
export function hasOutstandingForStatus({ status, outstanding }: Operation): boolean {
  if (outstanding === "waiting_for_caller") return status !== "needs_review";
  return outstanding === "watched_doubt" || (outstanding !== undefined && status === "succeeded");
}

/** Its status, unless what is outstanding says more. */
export function standingOf(op: Operation): Standing {
  return (hasOutstandingForStatus(op) && outstandingOf(op)) || STATUSES[op.status];
}

export function waitingForPeople(status?: LedgerStatus): number {
  const { unsettled, outstanding } = status ?? {};
  return count(unsettled?.awaiting_approval) + count(unsettled?.needs_review) + count(outstanding?.undo_failed);
}

/** True if a decision on it is also one on other items of its list. */
export function awaitsWithOthers({ status, list }: Operation): boolean {
  return status === "awaiting_approval" && count(list?.size) > 1;
}

export function approvalsNeeded({ approval }: Operation): number {
  return approval ? count(approval.approvers) - (approval.approved_by?.length ?? 0) : 1;
}

export function isInDoubt({ status }: Operation): boolean {
  return status === "unknown" || status === "needs_review";
}
