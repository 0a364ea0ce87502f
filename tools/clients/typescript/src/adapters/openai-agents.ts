// The OpenAI Agents SDK.

import type { FunctionTool } from "@openai/agents";
import { plainName } from "../definitions.js";
import { toJson } from "../json.js";
import type { Ledger } from "../ledger.js";
import { type AdapterOptions, answerForModel, contextFrom, definitionsFor, describeTools } from "./shared.js";

interface ChatTool {
  function: Pick<FunctionTool, "name" | "parameters" | "strict">;
}

/** The ledger's tools, for an `Agent`'s `tools`. A `context` function is given the run's own context. */
export async function agentTools<Context = unknown>(
  ledger: Ledger,
  options: AdapterOptions<Context> = {},
): Promise<FunctionTool<Context>[]> {
  const described = await describeTools(ledger, options);
  const exported = await definitionsFor<ChatTool>(ledger, "openai-chat", { ...options, only: described });
  const definitions = new Map(exported.map((definition) => [definition.function.name, definition.function]));
  return described.map(({ name, description = "", parametersJsonSchema }) => ({
    type: "function",
    name: plainName(name),
    description,
    parameters: parametersJsonSchema as FunctionTool["parameters"],
    strict: false,
    ...definitions.get(plainName(name)),
    needsApproval: () => Promise.resolve(false),
    isEnabled: () => Promise.resolve(true),
    // Unlike the `execute` of the SDK's `tool()`, this is given the model's own text, so no number is rounded.
    invoke: async (run, input, details) => {
      const context = contextFrom(options, run.context);
      const call = { callId: details?.toolCall?.callId, signal: details?.signal, context, wait: options.wait };
      return toJson(await answerForModel(ledger, name, input, call));
    },
  }));
}
