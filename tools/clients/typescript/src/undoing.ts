// What `ledger.undo` and `ledger.undoOnError` take, and how the block tells a failure from a suspended run.

import type { Duration } from "./duration.js";
import { isOfClass } from "./errors.js";
import type { UndoReport } from "./types.js";

export type UndoOptions = ({ request: string; operationId?: never } | { operationId: string; request?: never }) & {
  /** By default the context's. */
  tenant?: string;
  /** How long to wait for the undo to end, by default 30 s. It goes on after that. */
  wait?: Duration;
  note?: string;
  by?: string;
  /** Stops the wait. An undo that the ledger has begun goes on. */
  signal?: AbortSignal;
};

export interface UndoOnErrorOptions extends Pick<UndoOptions, "wait"> {
  /** By default a new one. Inside a context that has a request, it must be given. */
  request?: string;
  /** Says which errors only suspend the run, beside those of DBOS, Temporal and LangGraph. */
  unless?: (error: unknown) => boolean;
}

// Errors that stop a run which may go on later, or in another process. By name, since no engine is a dependency.
const suspensions = ["DBOSWorkflowCancelledError", "DBOSWorkflowConflictError", "CancelledFailure", "GraphBubbleUp"];

export const isSuspension = (error: unknown): boolean => isOfClass(error, suspensions);

// Not a property of the error, which may be frozen, or be serialized by a workflow engine.
const reports = new WeakMap<object, UndoReport | undefined>();

export function keepReport(error: unknown, report: UndoReport | undefined): void {
  if (Object(error) === error) reports.set(error as object, report);
}

/** The report of the last block that `error` ended. Undefined if nothing was undone for it, or the ledger gave none. */
export function undoReportOf(error: unknown): UndoReport | undefined {
  return reports.get(error as object);
}
