import { inspect } from "node:util";
import type { Answer } from "./types.js";

/** The ledger could not be reached, or turned down something other than a call. */
export class LedgerError extends Error {
  override name = "LedgerError";

  /** `code` is one of the API's refusal codes, or `bad_configuration`. */
  constructor(
    readonly code: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export class NoAnswer extends LedgerError {
  constructor(
    message: string,
    /** The ledger may have acted on the request. */
    readonly isInDoubt: boolean,
  ) {
    super("store_unavailable", message);
  }
}

/** What the caller gets where the test kit has crashed a function. */
export class Crash extends Error {
  override name = "Crash";
}

/** The test kit's, in place of a function's result. It is a `TypeError`, as is that of `fetch` for a lost reply. */
export class LostReply extends TypeError {
  override name = "LostReply";
  readonly code = "ECONNRESET";
}

export const ledgerIsAway = "The ledger that records this call is not available.";

/** For a call that the ledger may have acted on. `refused` would tell a model that it is free to try another way. */
export function unknownOutcome(problem: string, code: string): Answer<never> {
  const message =
    `${problem} It is not known whether this took effect. Repeat exactly this call later to learn the outcome, ` +
    "and make no different call for it.";
  return { ok: false, status: "unknown", message, error: { code, message: problem } };
}

export type Log = (line: string) => void;

/** One line, with the causes: `fetch` keeps the real reason there. */
export function describeError(error: unknown, causesLeft = 3): string {
  if (!(error instanceof Error)) return typeof error === "string" ? error : inspect(error, { breakLength: Infinity });
  const cause = error.cause !== undefined && causesLeft > 0 ? ` (${describeError(error.cause, causesLeft - 1)})` : "";
  return `${error.name}: ${error.message}${cause}`;
}

/** By the names of its class and of those above it, so that their package need not be imported. */
export function isOfClass(error: unknown, names: readonly string[]): boolean {
  if (error instanceof AggregateError) {
    return error.errors.length > 0 && error.errors.every((each) => isOfClass(each, names));
  }
  for (let kind: unknown = error; kind instanceof Error; kind = Object.getPrototypeOf(kind)) {
    if (names.includes(kind.constructor.name)) return true;
  }
  return false;
}

/** LangGraph pauses a run by throwing, and runs the node again when it is resumed. */
export const isInterrupt = (error: unknown): boolean => isOfClass(error, ["GraphBubbleUp"]);

/** Whether the same request may work later. */
export function isTransient(error: unknown): boolean {
  return error instanceof LedgerError && ["store_unavailable", "overloaded"].includes(error.code);
}
