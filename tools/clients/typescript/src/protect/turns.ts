// Finds the user's turn in a conversation. It must be the same for a retry, a resumed run and a regenerated answer, and
// another for a later request.

import { createHash } from "node:crypto";
import { Recent } from "./recent.js";

/** One message, or one part of it. Give `id` only where it is the same each time that the history is loaded. */
export type HistoryItem =
  | { role: "user"; id?: string; content: unknown }
  | { role: "model"; id?: string; calls?: { id?: string; name: string; arguments: unknown }[] }
  | { role: "tool"; id?: string; callId?: string; result: unknown };

type UserItem = Extract<HistoryItem, { role: "user" }>;

interface Asked {
  name: string;
  arguments: unknown;
  callId?: string;
  thread?: string;
  actor?: string;
  history?: readonly HistoryItem[];
  isResumed?: boolean;
  forgetsFailedRuns?: boolean;
}

export interface TurnName {
  name: string;
  /** Otherwise another turn may have this name: one in another conversation, or one whose history was trimmed. */
  isCertain: boolean;
}

interface Turn extends TurnName {
  /** How many of its calls come before a later message. */
  pastCalls: number;
  /** It ends in a tool's result. Either the run was stopped there on purpose, or the model's answer was lost. */
  isCutShort?: boolean;
  calls: { id?: string; name: string; arguments: unknown; result?: { value: unknown } }[];
}

// What frameworks put in place of a cancelled call's result, and the ledger's own answers that give no outcome.
const noOutcome = new RegExp(
  [
    /Tool call \S+ with id \S+ was cancell?ed/,
    /\[(Request|Tool call) interrupted/,
    /"ok\\*":false,\\*"status\\*":\\*"(unknown|needs_review|awaiting_approval|queued|sending)/,
  ]
    .map(({ source }) => source)
    .join("|"),
);

const names = new Recent<TurnName>(10_000);

function textOf(value: unknown): string {
  if (typeof value === "string") return value;
  try {
    return JSON.stringify(value) ?? "";
  } catch {
    return "";
  }
}

const digest = (...parts: unknown[]): string =>
  createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 32);

/**
 * A turn is named by what it follows: the id of the message before, which outlives a trimmed history, or else the
 * user's earlier words. If nothing is kept of a failed run, "try again" takes the place of the turn's own message.
 */
function nameOf(item: UserItem, { thread, actor, forgetsFailedRuns }: Asked, words: string, id?: string): TurnName {
  // Only their own words tell anonymous users apart.
  const own = thread || actor || forgetsFailedRuns ? null : textOf(item.content);
  const anchor = thread && id;
  const named = { name: digest(thread, actor, anchor || words, own), isCertain: Boolean(anchor) };
  if (!thread || !item.id) return named;
  // A summary may replace what it follows while the turn is still running.
  const key = digest(thread, actor, item.id, textOf(item.content));
  if (!names.has(key)) names.set(key, named);
  return names.get(key) ?? named;
}

function turnsOf(own: Asked): Turn[] {
  const { history = [] } = own;
  let words = "";
  const turns: Turn[] = [];
  // The calls since the last user message. Undefined until the model has answered that.
  let recent: Turn["calls"] | undefined;
  for (const [index, item] of history.entries()) {
    const turn = turns.at(-1);
    if (turn && item.role !== "user") turn.isCutShort = item.role === "tool";
    if (turn && item.role !== "model") turn.pastCalls = turn.calls.length;
    if (item.role === "user") {
      const isFinished = !turn || recent?.every((call) => call.result);
      if (isFinished) turns.push({ ...nameOf(item, own, words, history[index - 1]?.id), calls: [], pastCalls: 0 });
      words = digest(words, textOf(item.content));
      recent = undefined;
    } else if (item.role === "model") {
      const calls = (item.calls ?? []).map((call) => ({ ...call }));
      (recent ??= []).push(...calls);
      turn?.calls.push(...calls);
    } else {
      const call = turn?.calls.findLast(({ id, result }) => id === item.callId && !result);
      if (call) call.result = { value: item.result };
    }
  }
  return turns;
}

/**
 * The turn that a call belongs to: the last, or an earlier one with an equal call. That is one whose outcome the model
 * never got, or one in the turn just before if that was cut short.
 */
export function turnFor(own: Asked, isEqual: (one: unknown, other: unknown) => boolean): TurnName | undefined {
  const turns = turnsOf(own);
  // A history has the model's own words, and the call may have what a schema has made of them.
  const asAsked = turns.at(-1)?.calls.findLast(({ id, result }) => id && id === own.callId && !result) ?? own;
  const isSame = ({ name, arguments: args }: Turn["calls"][number]): boolean =>
    name === own.name && (isEqual(args, own.arguments) || isEqual(args, asAsked.arguments));
  let earlier: Turn | undefined;
  let isUnanswered = false;
  // The last turn's own results do not count, so that all of its equal calls get the same request.
  for (const turn of turns.slice(0, -1)) {
    const equal = turn.calls.findLast(isSame);
    if (equal) isUnanswered = !equal.result || noOutcome.test(textOf(equal.result.value));
    earlier = isUnanswered || (equal && turn.isCutShort) ? (earlier ?? turn) : undefined;
  }
  const turn = earlier ?? turns.at(-1);
  if (!turn) return undefined;
  const isRepeat = own.isResumed || turn.calls.slice(0, turn.pastCalls).some(isSame);
  return { name: turn.name, isCertain: turn.isCertain || Boolean(own.thread && isRepeat) };
}
