// The Vercel AI SDK, versions 6 and 7.

import { PassThrough } from "node:stream";
import { type ModelMessage, type Tool, asSchema, jsonSchema } from "ai";
import { plainName } from "../definitions.js";
import { toJson, withPlainNumbers } from "../json.js";
import type { Ledger } from "../ledger.js";
import type { Guard, ToolCall } from "../protect/guard.js";
import { isRecord } from "../protect/results.js";
import type { ProtectOptions } from "../protect/rules.js";
import { protectTools } from "../protect/tools.js";
import type { Answer } from "../types.js";
import { historyOf } from "./model-messages.js";
import {
  type AdapterOptions,
  type ModelOutput,
  answerForModel,
  contextFrom,
  describeTools,
  isAsyncIterable,
  outputForModel,
} from "./shared.js";

/** What the SDK passes to a tool's `execute`. Version 6 has `experimental_context`, and version 7 `context`. */
export interface Execution {
  toolCallId: string;
  messages?: ModelMessage[];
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

type Input = Record<string, unknown>;

interface AiTool {
  inputSchema?: Tool["inputSchema"];
  metadata?: { annotations?: { readOnlyHint?: boolean } };
  execute?: (input: Input, execution: Execution) => unknown;
  needsApproval?: boolean | ((input: Input, execution: Execution) => boolean | PromiseLike<boolean>);
  toModelOutput?: (given: { output: unknown }) => ModelOutput;
}

function callOf(input: Input, execution: Execution): ToolCall<Execution> {
  const { toolCallId: callId, abortSignal: signal, messages = [] } = execution;
  const args = isRecord(input) ? input : { input };
  return { arguments: args, callId, signal, history: historyOf(messages), from: execution };
}

/** Version 6 asks again when the run is resumed, and takes a "no" for a denial. */
function hasPaused({ toolCallId, messages = [] }: Execution): boolean {
  const parts = messages.findLast(({ role }) => role === "assistant")?.content;
  const answers = messages.at(-1)?.content;
  if (!Array.isArray(parts) || !Array.isArray(answers)) return false;
  const asked = parts.find((part) => part.type === "tool-approval-request" && part.toolCallId === toolCallId);
  const id = (asked as { approvalId?: string } | undefined)?.approvalId;
  return answers.some((part) => part.type === "tool-approval-response" && part.approvalId === id);
}

function wrap(tool: AiTool, guard: Guard<Execution>): AiTool {
  const { needsApproval, toModelOutput } = tool;
  const execute = async (input: Input, execution: Execution, progress?: PassThrough): Promise<unknown> => {
    const run = async (args: Input): Promise<unknown> => {
      const returned = tool.execute?.(isRecord(input) ? args : input, execution);
      if (!isAsyncIterable(returned)) return returned;
      let last: unknown;
      for await (last of returned) progress?.write({ output: last });
      return last;
    };
    const outcome = await guard.call({ ...callOf(input, execution), run });
    // The SDK marks a result as an error only if it is thrown.
    if (outcome.kind === "refused") throw new Error(toJson(outcome.value));
    if (outcome.kind !== "ran") progress?.write({ output: outcome.value });
    return outcome.value;
  };
  async function* stream(input: Input, execution: Execution): AsyncGenerator<unknown> {
    const progress = new PassThrough({ objectMode: true });
    const ended = execute(input, execution, progress);
    void ended.catch(() => undefined).finally(() => progress.end());
    for await (const { output } of progress as AsyncIterable<Input>) yield output;
    await ended;
  }
  const streams = Object.prototype.toString.call(tool.execute) === "[object AsyncGeneratorFunction]";
  return {
    ...tool,
    execute: streams ? stream : (input, execution) => execute(input, execution),
    needsApproval: async (input, execution) =>
      (typeof needsApproval === "function" ? await needsApproval.call(tool, input, execution) : needsApproval) ||
      hasPaused(execution) ||
      (await guard.awaitsApproval(callOf(input, execution))) !== undefined,
    ...(toModelOutput && {
      toModelOutput: (given) => outputForModel(given.output, (output) => toModelOutput({ ...given, output })),
    }),
  };
}

function parametersOf({ inputSchema }: AiTool): unknown {
  try {
    return asSchema(inputSchema).jsonSchema;
  } catch {
    return undefined;
  }
}

/** Protects a record of the SDK's own tools. A `context` function is given the options of `execute`. */
export function protect<Tools extends object>(tools: Tools, options: ProtectOptions<Execution> = {}): Tools {
  if (Array.isArray(tools)) throw new TypeError("The AI SDK's tools are a record, by name.");
  const describe = (tool: AiTool, name: string) =>
    typeof tool.execute === "function"
      ? { name, parameters: parametersOf(tool), readOnly: tool.metadata?.annotations?.readOnlyHint }
      : undefined;
  return protectTools(tools, options, { describe, wrap });
}
