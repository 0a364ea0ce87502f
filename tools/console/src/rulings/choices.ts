// What a person can decide, and what follows from each decision.

import type { Operation, Tool } from "../api/types";
import { isInDoubt } from "../statuses";

export type Verb = "approve" | "deny" | "recheck" | "resolve";

export interface Choice {
  /** Its words among several choices. */
  label?: string;
  consequence: string;
  button: string;
  done: string;
  body?: { happened: boolean; resend?: boolean };
  isRisky?: boolean;
}

export const VERBS: Record<Verb, { label: string; question: string; choices: Choice[] }> = {
  approve: {
    label: "Approve",
    question: "Approve this write?",
    choices: [
      {
        consequence: "It will be sent to the provider now, once. The console cannot take it back.",
        button: "Approve and send",
        done: "Approved",
      },
    ],
  },
  deny: {
    label: "Deny",
    question: "Deny this write?",
    choices: [
      {
        consequence: "It will never be sent. An agent that asks for it again is told that it was denied.",
        button: "Deny for good",
        done: "Denied",
        isRisky: true,
      },
    ],
  },
  recheck: {
    label: "Recheck",
    question: "Ask the provider again?",
    choices: [
      {
        consequence:
          "The ledger takes its next step now instead of later. It asks the provider what happened, and sends " +
          "again only where that cannot make a duplicate.",
        button: "Recheck now",
        done: "Recheck started",
      },
    ],
  },
  resolve: {
    label: "Resolve",
    question: "What did you find at the provider?",
    choices: [
      {
        label: "It happened",
        consequence: "It is recorded as succeeded and never sent again. If you are wrong, the write is never made.",
        button: "Record as succeeded",
        done: "Recorded as succeeded",
        body: { happened: true },
      },
      {
        label: "It did not happen: leave it",
        consequence:
          "It is recorded as failed, and an agent that asks again gets a new write. If you are wrong, that write " +
          "is a duplicate.",
        button: "Record as failed",
        done: "Recorded as failed",
        body: { happened: false },
        isRisky: true,
      },
      {
        label: "It did not happen: send it again",
        consequence: "It will be sent to the provider again now. If you are wrong, it takes effect twice.",
        button: "Send again",
        done: "Queued to be sent again",
        body: { happened: false, resend: true },
        isRisky: true,
      },
    ],
  },
};

export function verbsFor(op: Operation, tool?: Tool): Verb[] {
  if (op.status === "awaiting_approval") return ["approve", "deny"];
  if (op.status === "pending") return ["recheck", "resolve"];
  // Without a lookup or a next step, the ledger has nothing to try.
  if (isInDoubt(op)) return tool?.has_lookup || op.next_step_at ? ["resolve", "recheck"] : ["resolve"];
  return op.status === "succeeded" && tool?.has_lookup && !op.erased ? ["recheck"] : [];
}

export function choicesFor(verb: Verb, op: Operation): Choice[] {
  return VERBS[verb].choices.filter((choice) => op.status !== "pending" || !choice.body?.resend);
}
