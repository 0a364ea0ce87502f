// One search box over the API's exact filters.

import { isRefusal, type Api, type Query } from "./client";
import type { OperationPage } from "./types";

const PAGE_SIZE = "50";

export const SEARCH_FIELDS: Record<string, string> = {
  outcome_id: "outcome id",
  call_id: "call id",
  resource: "resource",
  actor: "actor",
  request: "request",
};

export interface Found extends OperationPage {
  /** The API's filters that select these operations; none for one that was found by its id. */
  filters?: Query;
  /** The field that the text was matched in, and every field in which it matches something. */
  field?: string;
  fields: string[];
}

/** The address holds whole UTC days, and its last day counts. */
function startOfDay(day: string | undefined, daysLater: number): string | undefined {
  if (!day) return undefined;
  const start = Date.parse(`${day}T00:00:00Z`);
  if (Number.isNaN(start)) throw new Error(`“${day}” is not a date like 2026-03-02.`);
  return new Date(start + daysLater * 86_400_000).toISOString();
}

export async function search(api: Api, query: Query, signal: AbortSignal): Promise<Found> {
  const { q: text, status, tool, tenant, cursor } = query;
  const common = { status, tool, tenant, since: startOfDay(query.from, 0), until: startOfDay(query.to, 1) };
  const list = (filters: Query): Promise<OperationPage> => api.get("operations", filters, signal);
  if (!text) return { ...(await list({ ...common, cursor, limit: PAGE_SIZE })), filters: common, fields: [] };

  if (/^op_\w+$/.test(text) && !query.in) {
    try {
      return { operations: [await api.operation(text, signal)], next_cursor: null, fields: [] };
    } catch (error) {
      // A provider's id may look like one of ours.
      if (!isRefusal(error, "not_found")) throw error;
    }
  }
  const names = Object.keys(SEARCH_FIELDS);
  const probes = await Promise.all(names.map((name) => list({ ...common, [name]: text, limit: "1" })));
  const fields = names.filter((_, index) => probes[index]?.operations.length);
  const field = fields.find((name) => name === query.in) ?? fields[0];
  if (!field) return { operations: [], next_cursor: null, fields };
  const filters = { ...common, [field]: text };
  return { ...(await list({ ...filters, cursor, limit: PAGE_SIZE })), filters, field, fields };
}
