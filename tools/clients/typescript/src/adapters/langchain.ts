// LangChain and LangGraph.

import { AIMessage, type BaseMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import { toJsonSchema } from "@langchain/core/utils/json_schema";
import { interopParseAsync, isInteropZodSchema } from "@langchain/core/utils/types";
import { isInterrupt, isOfClass } from "../errors.js";
import { toJson } from "../json.js";
import type { Guard, Reading } from "../protect/guard.js";
import { approvalRequest, isRecord } from "../protect/results.js";
import { type ProtectOptions, checkOptions } from "../protect/rules.js";
import { type Adapter, protectTools } from "../protect/tools.js";
import type { HistoryItem } from "../protect/turns.js";
import { canPause, dropResumeValue, isResumed, pause, taskInputOf } from "./langgraph-pause.js";
import { copyWith, isAsyncIterable } from "./shared.js";

/** What LangChain passes to a tool's function. */
export interface ToolConfig extends RunnableConfig {
  toolCall?: { id?: string; args?: unknown };
  state?: unknown;
  // eslint-disable-next-line @typescript-eslint/no-explicit-any
  context?: any;
}

interface RunManager {
  handleToolEvent?(chunk: unknown): Promise<void>;
}

interface LangChainTool {
  name: string;
  schema?: Parameters<typeof toJsonSchema>[0];
  responseFormat?: string;
  returnDirect?: boolean;
  metadata?: { annotations?: { readOnlyHint?: boolean }; readOnlyHint?: boolean };
  invoke?(input: unknown, config?: ToolConfig): Promise<unknown>;
  /** A runnable that was made into a tool has none. */
  _call?(input: unknown, runManager?: RunManager, config?: ToolConfig): unknown;
}

function messagesIn(state: unknown): BaseMessage[] {
  const messages = isRecord(state) ? state.messages : state;
  return Array.isArray(messages) ? (messages as BaseMessage[]) : [];
}

function historyOf(tool: LangChainTool, config: ToolConfig): HistoryItem[] {
  return messagesIn(config.state ?? taskInputOf(config)).flatMap((message): HistoryItem | HistoryItem[] => {
    // With no checkpointer, the graph may make up new ids in every run.
    const id = canPause(config) ? message?.id : undefined;
    if (HumanMessage.isInstance(message)) return { role: "user", id, content: message.content };
    if (ToolMessage.isInstance(message)) {
      const result = { role: "tool", id, callId: message.tool_call_id, result: message.content } as const;
      // With `returnDirect` the result is the turn's answer.
      return tool.returnDirect && message.name === tool.name ? [result, { role: "model", id }] : result;
    }
    if (!AIMessage.isInstance(message)) return [];
    const calls = message.tool_calls?.map((call) => ({ id: call.id, name: call.name, arguments: call.args }));
    return { role: "model", id, calls };
  });
}

/** Only what the model reads is stored. A command's update and an artifact may hold the graph's state. */
function read(value: unknown, callId: string | undefined): Reading {
  if (isRecord(value) && value.lg_name === "Command") {
    const isOwn = (message: object): boolean => "tool_call_id" in message && message.tool_call_id === callId;
    const message = messagesIn(value.update).find((each) => isRecord(each) && isOwn(each));
    return ToolMessage.isInstance(message) ? read(message, callId) : { result: message?.content };
  }
  if (!ToolMessage.isInstance(value)) return { result: value };
  return value.status === "error" ? { refused: value.text } : { result: value.content };
}

/** A function that streams its progress has not ended until it returns. */
async function finished(value: unknown, runManager?: RunManager): Promise<unknown> {
  if (!isAsyncIterable(value) || !("next" in value)) return value;
  for (const steps = value as AsyncGenerator<unknown, unknown>; ;) {
    const step = await steps.next();
    if (step.done) return step.value;
    await runManager?.handleToolEvent?.(step.value);
  }
}

/** `run` is given `input`, or what the tool's schema makes of the arguments that the operation was opened with. */
async function callGuarded(
  tool: LangChainTool,
  guard: Guard<ToolConfig>,
  input: unknown,
  config: ToolConfig,
  run: (input: unknown) => Promise<unknown>,
): Promise<unknown> {
  const given = config.toolCall?.args ?? input;
  const own = isRecord(given) ? given : { input: given };
  const callId = config.toolCall?.id;
  const hasArtifact = tool.responseFormat === "content_and_artifact";
  const parse = (args: Record<string, unknown>): unknown =>
    tool._call && isInteropZodSchema(tool.schema) ? interopParseAsync(tool.schema, args) : args;
  const thread = config.configurable?.thread_id as string | number | undefined;

  if (guard.mayNeedApproval) await dropResumeValue(config);
  const outcome = await guard.call({
    arguments: own,
    callId,
    thread: thread?.toString(),
    history: historyOf(tool, config),
    isResumed: isResumed(config),
    signal: config.signal,
    from: config,
    run: async (args) => run(args === own ? input : await parse(args)),
    readValue: (value) => read(hasArtifact && Array.isArray(value) ? value[0] : value, callId),
  });
  if (outcome.kind === "ran") return outcome.value;
  if (outcome.kind === "awaiting_approval" && canPause(config)) await pause(approvalRequest(tool.name, outcome.value));
  const content =
    outcome.kind === "refused" && callId
      ? new ToolMessage({ status: "error", content: toJson(outcome.value), name: tool.name, tool_call_id: callId })
      : outcome.value;
  return hasArtifact ? [content, undefined] : content;
}

const adapter: Adapter<LangChainTool, ToolConfig> = {
  describe(tool) {
    const { name, schema, metadata } = tool;
    if (typeof tool.invoke !== "function" || !schema) return undefined;
    const readOnly = (metadata?.annotations ?? metadata)?.readOnlyHint;
    try {
      return { name, readOnly, parameters: toJsonSchema(schema) };
    } catch {
      return { name, readOnly };
    }
  },

  // `_call` comes after validation and before formatting, so the tool's own value and error are seen there.
  wrap: (tool, guard) =>
    copyWith(
      tool,
      tool._call
        ? {
            _call: (input: unknown, runManager?: RunManager, config: ToolConfig = {}) =>
              callGuarded(tool, guard, input, config, async (parsed) =>
                finished(await tool._call?.(parsed, runManager, config), runManager),
              ),
          }
        : {
            invoke(input: unknown, config: ToolConfig = {}) {
              const toolCall = isRecord(input) && input.type === "tool_call" ? input : undefined;
              return callGuarded(tool, guard, input, { ...config, toolCall }, (given) => tool.invoke!(given, config));
            },
          },
    ),
};

/** Protects tools for `createAgent`, a `ToolNode` or a loop of your own. A `context` function is given the config. */
export function protect<Tools extends object>(tools: Tools, options: ProtectOptions<ToolConfig> = {}): Tools {
  return protectTools(tools, options, adapter);
}

interface ToolRequest {
  tool?: object;
  toolCall: { id?: string; name: string };
  runtime: { signal?: AbortSignal };
}

/** Protects all of an agent's tools. Put it first in the agent's `middleware`. */
export function protectMiddleware(options: ProtectOptions<ToolConfig> = {}) {
  checkOptions(options);
  let hasSeenAll = false;
  return {
    name: "opledger",

    // Only here are all the tools known, so that the rules can be checked against them.
    wrapModelCall<Request extends { tools: object[] }, Reply>(request: Request, handler: (request: Request) => Reply) {
      if (!hasSeenAll) protect(request.tools, options);
      hasSeenAll = true;
      return handler(request);
    },

    async wrapToolCall<Request extends ToolRequest, Reply>(
      request: Request,
      handler: (request: Request) => Reply | Promise<Reply>,
    ): Promise<Reply | ToolMessage> {
      const [tool] = protectTools([request.tool], options, { ...adapter, isPartial: true });
      try {
        return await handler({ ...request, tool });
      } catch (error) {
        const isForAgent = isInterrupt(error) || isOfClass(error, ["MiddlewareError", "ToolInvocationError"]);
        if (isForAgent || request.runtime.signal?.aborted) throw error;
        // An agent shows a tool's error to the model in these words, but only while no middleware wraps its tools.
        const { id = "", name } = request.toolCall;
        const content = `${String(error)}\n Please fix your mistakes.`;
        return new ToolMessage({ status: "error", content, name, tool_call_id: id });
      }
    },
  };
}
