import { isRefusal, type Api } from "../api/client";
import { count } from "../api/json";
import type { Operation, OperationWithEvents } from "../api/types";
import { formatTime } from "../format";
import { FinalError } from "../parts/form-dialog";
import { isInDoubt, standingOf } from "../statuses";
import { describeEvent } from "../timeline/words";
import type { Verb } from "./choices";

/** The operation is no longer what the person was looking at, so their decision was not recorded. */
class Overtaken extends FinalError {
  constructor(seen: Operation, now: OperationWithEvents) {
    const ruling = now.events.findLast(
      ({ type, at, status, data }) =>
        at > seen.updated_at &&
        (type === "undo"
          ? data?.token
          : type === "ruling" && status !== "awaiting_approval" && data?.ruling !== "recheck"),
    );
    const cause = ruling
      ? `Someone else decided first. ${describeEvent(ruling).title}, at ${formatTime(ruling.at)}.`
      : "The operation moved on while you were looking.";
    super(`${cause} Its status is now “${standingOf(now).label}”. Your decision was not recorded.`);
  }
}

function hasMovedOn(seen: Operation, now: Operation): boolean {
  if (count(seen.attempts) !== count(now.attempts)) return true;
  // `resolve` means one thing for a doubt and another for a failed undo, and each undo has its own outcome.
  if ((seen.outstanding === "undo_failed") !== (now.outstanding === "undo_failed")) return true;
  if (seen.undo?.operation_id !== now.undo?.operation_id) return true;
  return seen.status !== now.status && !(isInDoubt(seen) && isInDoubt(now));
}

/** An approver can no longer see a write that has been decided. */
function explainIfGone(error: unknown): never {
  if (!isRefusal(error, "not_found")) throw error;
  throw new FinalError("Someone else decided first, or it has lapsed. Your decision was not recorded.");
}

function exchangeFor(seen: Operation, verb: Verb, body: object): [path: string, body: object] {
  const { operation_id, tenant } = seen;
  if (verb === "undo") return ["undo", { ...body, operation_id, tenant, wait: "0s" }];
  if (verb === "approve" || verb === "deny" || verb === "recheck") return [`operations/${operation_id}/${verb}`, body];
  return [`operations/${operation_id}/resolve`, { ...body, attempts: count(seen.attempts) }];
}

/** Gives the `status` of the ledger's reply. */
export async function submitRuling(api: Api, seen: Operation, verb: Verb, body: object): Promise<string> {
  const expectUnchanged = async (): Promise<void> => {
    const now = await api.operation(seen.operation_id).catch(explainIfGone);
    if (hasMovedOn(seen, now)) throw new Overtaken(seen, now);
  };
  // After a colleague's resend the operation can be in doubt again, and what this person found says nothing of that.
  // The ledger checks `attempts` as it records the ruling, so a resend that follows this look is caught too.
  if (verb === "resolve" || seen.outstanding === "undo_failed") await expectUnchanged();
  try {
    const reply = api.post<{ status: string }>(...exchangeFor(seen, verb, body));
    return (await reply.catch(explainIfGone)).status;
  } catch (error) {
    if (isRefusal(error, "wrong_state")) await expectUnchanged();
    if (!isRefusal(error, "unreachable")) throw error;
    throw new Error("No answer came, so your decision may or may not be recorded. Check the operation's timeline.", {
      cause: error,
    });
  }
}
