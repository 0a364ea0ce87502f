// The OpenAI Agents SDK.

import { type FunctionTool, type RunContext, getCurrentTrace } from "@openai/agents";
import { plainName } from "../definitions.js";
import { toJson } from "../json.js";
import type { Ledger } from "../ledger.js";
import type { Guard, ToolCall } from "../protect/guard.js";
import { isRecord, noteBlock } from "../protect/results.js";
import type { ProtectOptions } from "../protect/rules.js";
import { protectTools } from "../protect/tools.js";
import { hasOwnPolicy, invokeWatched, parsedInput } from "./openai-internals.js";
import { argumentsIn, historyOf, observeRuns } from "./openai-turns.js";
import {
  type AdapterOptions,
  answerForModel,
  contextFrom,
  copyWith,
  definitionsFor,
  describeTools,
  symbolOf,
} from "./shared.js";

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

function callOf<Context>(run: RunContext, args: unknown, callId?: string): ToolCall<Context> {
  const thread = getCurrentTrace()?.groupId ?? undefined;
  const turns = { history: historyOf(run, callId), forgetsFailedRuns: true };
  return { arguments: isRecord(args) ? args : { input: args }, callId, thread, ...turns, from: run.context as Context };
}

function wrap<Context>(tool: FunctionTool, guard: Guard<Context>): FunctionTool {
  // The runner parses the input for a tool's own policy only if it knows the tool's `invoke`. So that is done here.
  const needsApproval = async (run: RunContext, args: unknown, callId?: string): Promise<boolean> => {
    const parsed = await parsedInput(tool, JSON.stringify(args));
    if (parsed?.success === false) return false;
    if (await tool.needsApproval(run, (parsed ? parsed.value : args) as never, callId)) return true;
    return (await guard.awaitsApproval(callOf(run, args, callId))) !== undefined;
  };
  const invoke: FunctionTool["invoke"] = async (run, input, details) => {
    const call = callOf<Context>(run, argumentsIn(input), details?.toolCall?.callId);
    const watched = invokeWatched(tool, run, details);
    const outcome = await guard.call({
      ...call,
      signal: details?.signal,
      run: (args) => watched.invoke(args === call.arguments ? input : toJson(args)),
      readValue: watched.readValue,
      readError: watched.readError,
    });
    const isPiece = outcome.kind === "replayed" && !tool.outputSchema && isStructured(outcome.result);
    return isPiece ? [outcome.result, noteBlock(outcome.note)] : outcome.value;
  };
  return copyWith(tool, {
    invoke,
    // With any policy but its own fixed ones, the SDK pauses even for a call that is not JSON.
    get needsApproval() {
      const mayPause = guard.mayNeedApproval && !guard.isWatched;
      return mayPause || hasOwnPolicy(tool) ? needsApproval : tool.needsApproval;
    },
  });
}

/** A lone piece of structured output, which has no room for a note. */
const isStructured = (value: unknown): boolean =>
  isRecord(value) && ["text", "image", "file"].some((kind) => value.type === kind && kind in value);

function describe(tool: FunctionTool) {
  // An agent that is used as a tool has `on`. Its own tools are what write, and the SDK knows it by its identity.
  if (tool.type !== "function" || "on" in tool) return undefined;
  const key = symbolOf(tool, "functionToolNamespace");
  const namespace = key && (Reflect.get(tool, key) as string | undefined);
  return { name: namespace ? `${namespace}.${tool.name}` : tool.name, parameters: tool.parameters };
}

/** Protects a list of the SDK's own tools. A `context` function is given the run's own context. */
export function protect<Tools extends readonly object[], Context = unknown>(
  tools: Tools,
  options: ProtectOptions<Context> = {},
): Tools {
  observeRuns();
  return protectTools(tools, options, { describe, wrap: wrap<Context> });
}
