// The parts of the HTTP API's replies that the console reads. Empty members are left out by the server.

import type { Digits, Json, JsonObject } from "./json";

export type UnsettledStatus = "awaiting_approval" | "queued" | "sending" | "unknown" | "needs_review" | "pending";
export type Status = UnsettledStatus | "succeeded" | "failed" | "denied" | "reversed";

export interface Me {
  name: string;
  role: "caller" | "worker" | "auditor" | "operator";
  tenants: "all" | string[];
}

export interface Operation {
  operation_id: string;
  status: Status;
  tool: string;
  tenant: string;
  created_at: string;
  updated_at: string;
  attempts: Digits;
  replays: Digits;
  key: string;
  arguments?: Json;
  actor?: string;
  request?: string;
  labels?: Json;
  resource?: string;
  amount?: Digits;
  currency?: string;
  opened_by?: string;
  outcome_id?: string;
  result?: Json;
  repeat_of?: string;
  undone_by?: string;
  erased?: boolean;
  error?: { code: string; message: string };
  next_step_at?: string;
  doubt?: { since: string; after_restore: boolean; quiet_at?: string; reason?: string };
}

export interface OperationWithEvents extends Operation {
  undoes?: string;
  events: LedgerEvent[];
  events_left_out?: Digits;
  next_cursor?: string | null;
}

export interface OperationPage {
  operations: Operation[];
  next_cursor: string | null;
}

export interface LedgerEvent {
  position: Digits;
  at: string;
  type: string;
  status: Status;
  was?: Status;
  data?: JsonObject | null;
  erased?: boolean;
}

export interface Alert {
  id: string;
  kind: string;
  at: string;
  operation_id: string;
  tool: string;
  reason?: string;
}

export interface Tool {
  name: string;
  description: string;
  protection: string;
  read_only: boolean;
  has_lookup: boolean;
}

export interface LedgerStatus {
  guard: { on: boolean; since?: string; tools_needing_review?: string[] };
  store: { healthy: boolean };
  /** Null while the store is down. So are the next two. */
  unsettled: Partial<Record<UnsettledStatus, Digits>> | null;
  notices?: { waiting: Digits; oldest_seconds: Digits } | null;
  oldest_doubt: { operation_id: string; since: string; age_seconds: Digits } | null;
  tools: Tool[];
}

export interface Total {
  day?: string;
  hour?: string;
  tool: string;
  status: Status;
  currency: string | null;
  count: Digits;
  amount: Digits;
  replays: Digits;
}

export type Verification = { ok: true; events: Digits; head: string } | { ok: false; problem: string };
