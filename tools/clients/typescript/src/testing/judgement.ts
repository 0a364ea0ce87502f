// Whether a trial's write took effect once, and if not, the likely cause.

import type { Run } from "./faults.js";
import type { Found } from "./stage.js";

/** What a trial has shown. */
export class Wrong extends Error {}

export const wrongFind =
  "Its lookup found something that this operation did not make: match on `op.id`, or clear the provider between " +
  "faults with `reset`.";

interface Evidence {
  runs: Run[];
  found: Found[];
  effects: number | undefined;
  writes: number;
  hasStruck: boolean;
  last: string;
}

/** The `data` of an operation's events of one type. */
export async function eventsOf({ audit, operation }: Found, type: string): Promise<Record<string, unknown>[]> {
  const { events = [] } = await audit.operation(operation.operation_id);
  return events.filter((event) => event.type === type).map(({ data }) => (data ?? {}) as Record<string, unknown>);
}

/** Undefined if each further run was a resend that the provider is known to dedupe. */
async function causeOfDuplicate({ runs, found, effects, writes, hasStruck }: Evidence): Promise<string | undefined> {
  if (runs.some(({ isWatched }) => isWatched)) return "The tool is only watched, so every call runs.";
  if (new Set(runs.map(({ operationId }) => operationId)).size > writes) {
    if (!found.some(({ operation }) => operation.status === "failed")) {
      return "The retry counted as a new write. Look at `identity` and `repeat`, and at the call's `request`.";
    }
    // If it fails by itself, it may rightly run again.
    const cause = "An attempt that took effect was recorded as failed. Does `failsOn` cover a lost reply?";
    return hasStruck ? cause : undefined;
  }
  const isExcess = effects !== undefined && effects > writes;
  for (const each of found) {
    const own = runs.filter(({ operationId }) => operationId === each.operation.operation_id);
    if (own.length < 2) continue;
    if (new Set(own.map(({ key }) => key)).size > 1) {
      return "It was sent again under another key, since its lookup did not find the first effect.";
    }
    const reasons = (await eventsOf(each, "attempt")).slice(1).map(({ reason }) => reason as string | undefined);
    if (!reasons.every(Boolean)) {
      const cause = "Its lookup did not find the first effect, so the ledger took that for absent.";
      if (effects === undefined || isExcess) return cause;
    } else if (reasons[0]?.includes("idempotent")) {
      if (isExcess) return "The tool declares `idempotent`, and the provider is not.";
    } else if (isExcess || (effects === undefined && !own.every(({ hasReadKey }) => hasReadKey))) {
      const unread = own.some(({ hasReadKey }) => hasReadKey) ? "may not pass on" : "never reads";
      return `The tool declares \`keyLifetime\`, so it was sent again, but the function ${unread} \`op.key\`.`;
    }
  }
  return undefined;
}

export async function judge(evidence: Evidence): Promise<void> {
  const { runs, found, effects, writes, last } = evidence;
  const times = [undefined, "once", "twice"][runs.length] ?? `${runs.length} times`;
  const noun = effects === 1 ? "effect" : "effects";
  const counted = effects === undefined ? "" : `, and the provider has ${effects} new ${noun}`;
  const seen = `The function ran ${times}${counted}`;
  const swallowed = `it was SWALLOWED. ${seen}, yet the ledger says that it is done.`;
  const cause = runs.length > writes ? await causeOfDuplicate(evidence) : undefined;
  if (cause || (effects ?? 0) > writes) {
    throw new Wrong(`it was DUPLICATED. ${seen}. ${cause ?? "Does the function itself write more than once?"}`);
  }
  const standing = found.filter(({ operation }) => ["succeeded", "pending"].includes(operation.status));
  if (standing.some(({ operation }) => !runs.some(({ operationId }) => operationId === operation.operation_id))) {
    throw new Wrong(`${swallowed} ${wrongFind}`);
  }
  if (standing.length < writes) throw new Wrong(`it never succeeded. ${seen}. The last call got: ${last}`);
  if ((effects ?? writes) < writes) {
    const advice = "Does the function hide an error, or send a key of its own that the provider has seen before?";
    throw new Wrong(`${swallowed} ${advice}`);
  }
}
