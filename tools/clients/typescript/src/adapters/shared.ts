// What every framework's adapter needs.

import type { ToolName } from "../definitions.js";
import { LedgerError } from "../errors.js";
import type { CallOptions, Ledger } from "../ledger.js";
import type { Answer, Context, JsonSchema } from "../types.js";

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

/** Gemini's shape is the one with each tool's own name, and its schema as it was written. */
export async function describeTools(ledger: Ledger, only?: readonly ToolName[]): Promise<Described[]> {
  const [group] = await ledger.tools<{ functionDeclarations: Described[] }>("gemini", only);
  return group?.functionDeclarations ?? [];
}

export function contextFrom<From>({ context }: AdapterOptions<From>, from: From): Context | undefined {
  return typeof context === "function" ? context(from) : context;
}

function refusal(code: string, problem: string, advice: string): Answer {
  return { ok: false, status: "refused", message: `${problem} ${advice}`, error: { code, message: problem } };
}

/** Frameworks turn an exception into "please try again", so even trouble with the ledger is an answer. */
export async function answerForModel(
  ledger: Ledger,
  name: string,
  args: object | string,
  options: CallOptions,
): Promise<Answer> {
  try {
    return await ledger.call(name, args, options);
  } catch (error) {
    if (error instanceof RangeError) {
      return refusal("invalid_arguments", error.message, "Nothing was sent. Write that number as a string.");
    }
    if (!(error instanceof LedgerError)) throw error;
    const advice = "Repeat exactly this call later to learn its state, and make no different call for it.";
    return refusal(error.code, "The ledger that records this call is not available.", advice);
  }
}
