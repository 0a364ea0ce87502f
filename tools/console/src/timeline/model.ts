// Turns an operation's events into numbered steps and the spans between them.

import type { LedgerEvent, OperationWithEvents } from "../api/types";
import { describeEvent, textIn, type Description } from "./words";

/** One event, or a run of events that say the same. */
export interface Step extends Description {
  number: number;
  first: LedgerEvent;
  events: LedgerEvent[];
}

/** From one step to another, by their index. `to` may lie between two steps; Infinity means that it goes on. */
export interface Span {
  from: number;
  to: number;
}

export function stepsOf({ events, undo_of }: OperationWithEvents): Step[] {
  const steps: Step[] = [];
  for (const event of events) {
    const description = describeEvent(event, Boolean(undo_of));
    const last = steps.at(-1);
    if (last?.title === description.title && !event.was && event.type !== "alert") last.events.push(event);
    else steps.push({ ...description, number: steps.length + 1, first: event, events: [event] });
  }
  return steps;
}

function spansBetween(steps: Step[], opens: (e: LedgerEvent) => boolean, closes: (e: LedgerEvent) => boolean): Span[] {
  const spans: Span[] = [];
  steps.forEach(({ first }, index) => {
    const last = spans.at(-1);
    if (last?.to !== Infinity) {
      if (opens(first)) spans.push({ from: index, to: Infinity });
    } else if (closes(first)) {
      last.to = index;
    }
  });
  return spans;
}

export function attemptSpans(steps: Step[]): Span[] {
  return spansBetween(
    steps,
    ({ type }) => type === "attempt",
    ({ status }) => status !== "sending",
  );
}

export function doubtSpans(steps: Step[]): Span[] {
  const isDoubt = ({ status }: LedgerEvent): boolean => status === "unknown" || status === "needs_review";
  // A resend under the same key does not end a doubt; only its answer can.
  return spansBetween(steps, isDoubt, (event) => !isDoubt(event) && event.status !== "sending");
}

/** The part of each doubt in which the request could still land, where the record names that time. */
export function quietSpans(op: OperationWithEvents, steps: Step[]): (Span & { until: string })[] {
  return doubtSpans(steps).flatMap(({ from, to }) => {
    const named = steps.slice(from, to).flatMap(({ events }) => events.map((event) => textIn(event, "quiet_at")));
    const until = (to === Infinity ? op.doubt?.quiet_at : undefined) ?? named.findLast(Boolean);
    if (!until) return [];
    const next = steps.findIndex(({ first }, index) => index > from && first.at >= until);
    const end = next >= 0 ? next - 0.5 : Date.parse(until) > Date.now() ? Infinity : steps.length - 0.75;
    return [{ from, to: Math.min(to, end), until }];
  });
}
