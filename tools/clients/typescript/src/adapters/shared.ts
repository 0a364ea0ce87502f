// What every framework's adapter needs.

import type { ToolName } from "../definitions.js";
import { LedgerError, ledgerIsAway, unknownOutcome } from "../errors.js";
import { toJson } from "../json.js";
import type { CallOptions, Ledger } from "../ledger.js";
import type { Answer, Context, Format, JsonSchema } from "../types.js";

export interface AdapterOptions<FrameworkContext> extends Pick<CallOptions, "wait"> {
  /** The tools to offer. By default, all that the ledger has. */
  only?: readonly ToolName[];
  /** Laid over the context that `ledger.context` has set. */
  context?: Context | ((from: FrameworkContext) => Context);
}

export interface Described {
  name: string;
  description?: string;
  parametersJsonSchema: JsonSchema;
}

/** The definitions for the options' tenant. One that a function gives is not known until a call is made. */
export function definitionsFor<Definition>(
  ledger: Ledger,
  format: Format,
  { context, only }: AdapterOptions<never>,
): Promise<Definition[]> {
  const tenant = typeof context === "function" ? undefined : context?.tenant;
  return ledger.context({ tenant }, () => ledger.tools<Definition>(format, only));
}

/** Gemini's shape is the one with each tool's own name, and its schema as it was written. */
export async function describeTools(ledger: Ledger, options: AdapterOptions<never>): Promise<Described[]> {
  const [group] = await definitionsFor<{ functionDeclarations: Described[] }>(ledger, "gemini", options);
  return group?.functionDeclarations ?? [];
}

export function contextFrom<From>({ context }: AdapterOptions<From>, from: From): Context | undefined {
  return typeof context === "function" ? context(from) : context;
}

/** Kept apart from the call, since only an error from before it shows that nothing was sent. */
function refusalOfNumbers(args: object | string): Answer | undefined {
  try {
    toJson(args, { refuseRounded: true });
    return undefined;
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    const message = `${error.message} Nothing was sent. Write that number as a string.`;
    return { ok: false, status: "refused", message, error: { code: "invalid_arguments", message: error.message } };
  }
}

/** Frameworks turn an exception into "please try again", so even trouble with the ledger is an answer. */
export async function answerForModel(
  ledger: Ledger,
  name: string,
  args: object | string,
  options: CallOptions,
): Promise<Answer> {
  try {
    return refusalOfNumbers(args) ?? (await ledger.call(name, args, options));
  } catch (error) {
    // A framework's timeout for one tool aborts the signal, and then the run goes on.
    if (options.signal?.aborted) return unknownOutcome("The wait for this call was cut short.", "aborted");
    if (error instanceof LedgerError) return unknownOutcome(ledgerIsAway, error.code);
    throw error;
  }
}
