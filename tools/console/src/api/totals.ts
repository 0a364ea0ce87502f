// The overview's figures. Counts are added up here; amounts never are, since only the ledger's sums are exact.

import type { Tone } from "../statuses";
import type { Api } from "./client";
import { count } from "./json";
import type { Status, Total } from "./types";

export interface Period {
  label: string;
  unit: "hour" | "day";
  length: number;
}

export const WEEK: Period = { label: "7 days", unit: "day", length: 7 };
export const PERIODS = new Map<string, Period>([
  ["24h", { label: "24 hours", unit: "hour", length: 24 }],
  ["7d", WEEK],
  ["30d", { label: "30 days", unit: "day", length: 30 }],
  ["90d", { label: "90 days", unit: "day", length: 90 }],
]);

export const OUTCOMES: { label: string; tone: Tone; statuses: Status[] }[] = [
  { label: "Succeeded", tone: "good", statuses: ["succeeded"] },
  { label: "Under way", tone: "busy", statuses: ["awaiting_approval", "queued", "sending", "pending"] },
  { label: "In doubt", tone: "warn", statuses: ["unknown", "needs_review"] },
  { label: "Failed", tone: "bad", statuses: ["failed"] },
  { label: "Denied or reversed", tone: "plain", statuses: ["denied", "reversed"] },
];

export interface Totals {
  /** Each hour or day of the period, as the API names it. */
  slots: string[];
  overTime: Total[];
  byTool: Total[];
}

export async function loadTotals(api: Api, { unit, length }: Period, signal: AbortSignal): Promise<Totals> {
  const size = unit === "hour" ? 3_600_000 : 86_400_000;
  // The ledger keeps totals for whole hours; any other start would make it read operations one by one.
  const start = (Math.floor(Date.now() / size) - length + 1) * size;
  const since = new Date(start).toISOString();
  const by = async (groups: string): Promise<Total[]> =>
    (await api.get<{ totals: Total[] }>("totals", { by: groups, since }, signal)).totals;
  const [overTime, byTool] = await Promise.all([by(`${unit},tool,status`), by("tool,currency,status")]);
  const slots = Array.from({ length }, (_, index) => {
    const time = new Date(start + index * size).toISOString();
    return unit === "hour" ? `${time.slice(0, 19)}Z` : time.slice(0, 10);
  });
  return { slots, overTime, byTool };
}

export function sum(rows: Total[], field: "count" | "replays", statuses?: Status[]): number {
  return rows.reduce((total, row) => total + (statuses?.includes(row.status) === false ? 0 : count(row[field])), 0);
}
