// What protection would do with the watched calls, as `GET /v1/report` has it.

import { prettyJson, type Digits, type Json, type JsonObject } from "./json";

export type Counts = Record<
  "calls" | "sent" | "replayed" | "refused" | "approvals" | "reviews" | "near_repeats",
  Digits
>;

export interface RehearsedCall {
  /** Its operation's id. */
  place: string;
  tool: string;
  arguments: Json;
  result: string;
}

export interface Suggestion {
  lines: Record<string, JsonObject>;
  elsewhere: { run: Digits; stopped: Digits };
  fewer_reviews: Digits;
  caution?: string;
}

export interface Case {
  kind: "replayed" | "refused" | "near_repeat" | "review";
  tool: string;
  call: RehearsedCall;
  code?: string;
  /** What the model would be told. */
  reason?: string;
  earlier?: RehearsedCall;
  differs?: string[];
  between?: RehearsedCall[];
  /** A review stands for `count` calls that ended in this error. */
  error?: string;
  count?: Digits;
  suggestions: Suggestion[];
}

export interface Report {
  tools: Record<string, Counts>;
  cases: Case[];
  cases_left_out: Digits;
  only_since?: string;
}

export function oneLine(value: Json): string {
  return prettyJson(value).replace(/,\n */g, ", ").replace(/\n */g, "");
}

/** The ledger names a wrapped tool SERVER:TOOL, and the configuration has it under its server. */
function headOf(tool: string): string {
  return `${tool}:`.replace(/^([^:]+):(.+)/, "$2   # under mcp_servers.$1.tools, if it is wrapped");
}

/** Values stay JSON, which is also YAML, so that nothing a model wrote can become a key of the configuration. */
export function asYaml({ lines }: Suggestion): string {
  return Object.entries(lines)
    .flatMap(([tool, keys]) => [
      headOf(tool),
      ...Object.entries(keys).map(([key, value]) => `  ${key}: ${oneLine(value)}`),
    ])
    .join("\n");
}
