// Each kind of event, in words for someone who has not read the manual.

import { Digits } from "../api/json";
import type { LedgerEvent } from "../api/types";
import { STATUSES, type Tone } from "../statuses";

export type Lane = "Calls" | "Facts" | "Attempts" | "Lookups" | "Hold" | "Undo" | "Decisions";

export interface Description {
  lane: Lane;
  tone: Tone;
  title: string;
}

const VERDICTS: Record<string, [string, Tone]> = {
  succeeded: ["The provider confirmed it", "good"],
  pending: ["The provider has it, and has not finished", "busy"],
  failed: ["The provider refused it", "bad"],
  retry_later: ["The provider did not take it this time", "plain"],
  reversed: ["The provider reports it undone", "plain"],
  unknown: ["No clear answer came", "warn"],
};

const RULINGS: Record<string, string> = {
  approved: "approved it",
  denied: "denied it",
  recheck: "asked for a recheck",
  happened: "ruled that it happened",
  did_not_happen: "ruled that it did not happen",
  resend: "ruled that it did not happen, and had it sent again",
};

const HOLDS: Record<string, [string, Tone]> = {
  held: ["It is held until a confirm comes", "busy"],
  confirming: ["A confirm came in time", "busy"],
  confirmed: ["The hold was confirmed", "good"],
  lapsed: ["The hold lapsed", "warn"],
  uncertain: ["The hold became uncertain", "bad"],
  kept: ["The hold was kept, and no longer lapses", "plain"],
};

const UNDOS: Record<string, [string, Tone]> = {
  waiting: ["It is to be undone", "warn"],
  running: ["Its undo began", "busy"],
  done: ["Nothing of it stands", "plain"],
  cannot: ["It was not undone, and stands", "warn"],
  failed: ["Its undo failed", "bad"],
};

export function textIn(event: LedgerEvent, name: string): string {
  const value = event.data?.[name];
  return value instanceof Digits ? value.text : typeof value === "string" ? value : "";
}

function describeLookup(event: LedgerEvent): [string, Tone] {
  const found = event.data?.found;
  if (event.erased) return ["The ledger looked at the provider", "plain"];
  if (!Array.isArray(found)) return ["A lookup failed, which proves nothing", "warn"];
  if (found.length > 1) return [`A lookup found ${found.length} matches`, "bad"];
  if (found.length === 1) return ["A lookup found it", "good"];
  return [event.status === "queued" ? "A lookup proved that it did not happen" : "A lookup found nothing", "plain"];
}

function describeFacts(event: LedgerEvent): [string, Tone] {
  if (textIn(event, "error")) return ["The facts could not be read, so nothing was sent", "warn"];
  if (event.data?.facts === null) return ["Your system has no such record", "bad"];
  return event.status === "failed" ? ["The facts ruled it out", "bad"] : ["The facts were read", "plain"];
}

function describeUndo(event: LedgerEvent): [string, Tone] {
  const state = textIn(event, "state");
  const [title, tone] = UNDOS[state] ?? ["Its undoing went on", "plain"];
  const who = textIn(event, "by") || textIn(event, "token");
  if (!who) return [title, tone];
  return [state === "waiting" || state === "running" ? `${who} asked to undo it` : `${title} (${who})`, tone];
}

export function describeEvent(event: LedgerEvent, isUndo = false): Description {
  const say = (lane: Lane, title: string, tone: Tone): Description => ({ lane, title, tone });
  const verdict = VERDICTS[textIn(event, "verdict")] ?? ["The provider's answer was recorded", "plain"];
  switch (event.type) {
    case "call":
      if (event.data?.would) return say("Calls", "An agent asked for it, and it was only watched", "busy");
      return say("Calls", isUndo ? "It was opened to undo a write" : "An agent asked for it", "busy");
    case "replay":
      if (event.data?.resumed) return say("Calls", "Its caller came back for it", "plain");
      return say("Calls", "Asked again, and answered from the record", "plain");
    case "refusal":
      return say("Calls", "Another call was refused because of it", "bad");
    case "facts":
      return say("Facts", ...describeFacts(event));
    case "attempt":
      return say(
        "Attempts",
        event.erased ? "An attempt was sent" : `Attempt ${textIn(event, "attempt")} was sent`,
        "busy",
      );
    case "verdict":
      if (event.data?.suspended) return say("Attempts", "Its function was interrupted, to go on later", "plain");
      return say("Attempts", verdict[0] + (event.data?.late ? ", in a late reply" : ""), verdict[1]);
    case "lookup":
      return say("Lookups", ...describeLookup(event));
    case "poll":
      return say("Lookups", ...verdict);
    case "ruling": {
      const who = textIn(event, "by") || textIn(event, "token") || "An operator";
      const rest = event.status === "awaiting_approval" ? ", and it waited for another approver" : "";
      return say("Decisions", `${who} ${RULINGS[textIn(event, "ruling")] ?? "made a ruling"}${rest}`, "busy");
    }
    case "hold":
      return say("Hold", ...(HOLDS[textIn(event, "state")] ?? ["Its hold changed", "plain"]));
    case "undo":
      return say("Undo", ...describeUndo(event));
    case "alert":
      return say("Decisions", "An alert was raised", "bad");
    case "decision":
      if (event.status === "denied") return say("Decisions", "It was not approved in time, and lapsed", "plain");
      return say("Decisions", "The ledger changed its status", STATUSES[event.status].tone);
    default:
      return say("Decisions", `Recorded: ${event.type}`, "plain");
  }
}
