export { LedgerError } from "./errors.js";
export { Decimal } from "./json.js";
export { Ledger, type CallOptions, type LedgerOptions, type Tool, type TurnOptions } from "./ledger.js";
export { Op, Verdict } from "./op.js";
export { undoReportOf, type UndoOnErrorOptions, type UndoOptions } from "./undoing.js";
export type { Duration } from "./duration.js";
export type { Parameters, StandardSchema } from "./parameters.js";
export type { ListToolOptions, ToolOptions } from "./declaration.js";
export type * from "./types.js";
