import type { Api, Query } from "./client";
import type { Operation, OperationPage } from "./types";

export type Operations = [Operation, ...Operation[]];

/** The API lists newest first, so the oldest are on its last page. Past `atMost`, it is they that are left out. */
export async function oldestFirst(
  api: Api,
  filters: Query,
  signal: AbortSignal,
  atMost = Infinity,
): Promise<Operation[]> {
  const all: Operation[] = [];
  let cursor: string | undefined;
  do {
    const page = await api.get<OperationPage>("operations", { ...filters, cursor, limit: "1000" }, signal);
    all.push(...page.operations);
    cursor = page.next_cursor ?? undefined;
  } while (cursor && all.length < atMost);
  return all.reverse();
}

/** The groups, and the operations in each, keep their order. */
export function groupBy(operations: Operation[], keyOf: (op: Operation) => string): Map<string, Operations> {
  const groups = new Map<string, Operations>();
  for (const op of operations) {
    const group = groups.get(keyOf(op));
    if (group) group.push(op);
    else groups.set(keyOf(op), [op]);
  }
  return groups;
}
