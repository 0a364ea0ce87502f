// The Vercel AI SDK, versions 6 and 7.

import { type Tool, jsonSchema } from "ai";
import { plainName } from "../definitions.js";
import { withPlainNumbers } from "../json.js";
import type { Ledger } from "../ledger.js";
import type { Answer } from "../types.js";
import { type AdapterOptions, answerForModel, contextFrom, describeTools } from "./shared.js";

/** What the SDK passes to a tool's `execute`. Version 6 has `experimental_context`, and version 7 `context`. */
export interface Execution {
  toolCallId: string;
  abortSignal?: AbortSignal;
  context?: unknown;
  experimental_context?: unknown;
}

/** The ledger's tools, for the `tools` of `generateText`, `streamText` or an agent. */
export async function aiTools(
  ledger: Ledger,
  options: AdapterOptions<Execution> = {},
): Promise<Record<string, Tool<object, Answer>>> {
  const entries = (await describeTools(ledger, options)).map(({ name, description, parametersJsonSchema }) => {
    const execute = async (input: object, execution: Execution): Promise<Answer> => {
      const { toolCallId: callId, abortSignal: signal } = execution;
      const context = contextFrom(options, execution);
      return withPlainNumbers(
        await answerForModel(ledger, name, input, { callId, context, signal, wait: options.wait }),
      );
    };
    return [plainName(name), { description, inputSchema: jsonSchema<object>(parametersJsonSchema), execute }] as const;
  });
  return Object.fromEntries(entries);
}
