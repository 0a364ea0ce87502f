// What every framework's adapter needs.

import type { ToolName } from "../definitions.js";
import { LedgerError, ledgerIsAway, unknownOutcome } from "../errors.js";
import { toJson } from "../json.js";
import { type CallOptions, type Ledger, internalsOf } from "../ledger.js";
import { isRecord, noteBlock, noted } from "../protect/results.js";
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
    const refusal = internalsOf(ledger).isWatched(name) ? undefined : refusalOfNumbers(args);
    return refusal ?? (await ledger.call(name, args, options));
  } catch (error) {
    // A framework's timeout for one tool aborts the signal, and then the run goes on.
    if (options.signal?.aborted) return unknownOutcome("The wait for this call was cut short.", "aborted");
    if (error instanceof LedgerError) return unknownOutcome(ledgerIsAway, error.code);
    throw error;
  }
}

/** A copy of a framework's object, of the same class and with all its hidden members. */
export function copyWith<T extends object>(original: T, changes: object): T {
  const members = { ...Object.getOwnPropertyDescriptors(original), ...Object.getOwnPropertyDescriptors(changes) };
  return Object.create(Object.getPrototypeOf(original) as object, members) as T;
}

/** Finds a member that a framework keeps under a symbol which it does not export. */
export function symbolOf(holder: object, description: string): symbol | undefined {
  return Object.getOwnPropertySymbols(holder).find((symbol) => symbol.description === description);
}

export const isAsyncIterable = (value: unknown): value is AsyncIterable<unknown> =>
  typeof (value as Partial<AsyncIterable<unknown>> | null)?.[Symbol.asyncIterator] === "function";

interface Converted {
  type: string;
  value?: unknown;
}
export type ModelOutput = Converted | PromiseLike<Converted>;

/** A tool's `toModelOutput` knows only the tool's own results. These are told by shape: they may come from a store. */
export function outputForModel(output: unknown, convert: (output: unknown) => ModelOutput): ModelOutput {
  if (!isRecord(output)) return convert(output);
  const { opledger_note: note, ...rest } = output;
  const asItIs = { type: "json", value: output };
  if (typeof note !== "string") {
    const isAnswer = rest.ok === false && "status" in rest && "message" in rest;
    return isAnswer && ("operation_id" in rest || "error" in rest) ? asItIs : convert(output);
  }
  const withNote = async (): Promise<Converted> => {
    const { type, value } = await convert("opledger_result" in rest ? rest.opledger_result : rest);
    return { type, value: type === "content" ? [...(value as []), noteBlock(note)] : noted(value, note) };
  };
  // What a lookup has found may be of another shape.
  return withNote().catch(() => asItIs);
}
