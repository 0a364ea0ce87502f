// The Claude Agent SDK's in-process tools. Its shapes are written out here, so that nothing of it is imported.

import { toJson } from "../json.js";
import { parseArguments } from "../parameters.js";
import { type Guard, type Outcome, type Reading, type ToolCall } from "../protect/guard.js";
import { Recent } from "../protect/recent.js";
import { isRecord, noteBlock } from "../protect/results.js";
import type { ProtectOptions } from "../protect/rules.js";
import { protectTools } from "../protect/tools.js";
import type { JsonSchema } from "../types.js";
import { type HookInput, historyOf } from "./claude-transcript.js";

export type { HookInput };

type Input = Record<string, unknown>;

interface Extra {
  signal?: AbortSignal;
  _meta?: Record<string, unknown>;
}

interface SdkTool {
  name: string;
  inputSchema: Input;
  annotations?: { readOnlyHint?: boolean };
  handler(args: Input, extra?: Extra): Promise<Input>;
}

type From = HookInput | undefined;

const protectedTools = new WeakMap<object, { tool: SdkTool; guard: Guard<From> }>();
/** A handler is told only its call's id. The rest is kept for it by the hook. */
const calls = new Recent<Omit<ToolCall<From>, "arguments">>(1000);

/** The SDK calls a server's tool `mcp__SERVER__TOOL`. */
const isCalled = (fullName: string | undefined, name: string): boolean =>
  fullName?.startsWith("mcp__") === true && fullName.endsWith(`__${name}`);

function read(result: Input): Reading | undefined {
  if (result?.isError === true) return { refused: toJson(result.content ?? "") };
  // `_meta` is not for the model.
  return isRecord(result) ? { result: { ...result, _meta: undefined } } : undefined;
}

function resultOf(outcome: Outcome<Input>): Input {
  if (outcome.kind === "ran") return outcome.value;
  if (outcome.kind === "replayed" && isRecord(outcome.result) && Array.isArray(outcome.result.content)) {
    const { content, structuredContent: structured } = outcome.result;
    return {
      content: [...(content as unknown[]), noteBlock(outcome.note)],
      // The model is given this in place of the content.
      ...(isRecord(structured) && { structuredContent: { ...structured, opledger_note: outcome.note } }),
    };
  }
  const text = typeof outcome.value === "string" ? outcome.value : toJson(outcome.value);
  return { content: [{ type: "text", text }], ...(outcome.kind === "refused" && { isError: true }) };
}

/** A hook has the model's input, and must ask the ledger about what the handler will get. */
async function parse({ inputSchema }: SdkTool, input: Input): Promise<Input> {
  if ("~standard" in inputSchema) return (await parseArguments(inputSchema, input)) as Input;
  const members = Object.entries(inputSchema).map(async ([key, schema]) => {
    return [key, await parseArguments(schema as JsonSchema, input[key])] as const;
  });
  return Object.fromEntries(await Promise.all(members));
}

function wrap(tool: SdkTool, guard: Guard<From>): SdkTool {
  const handler = async (input: Input, extra?: Extra): Promise<Input> => {
    const callId = extra?._meta?.["claudecode/toolUseId"] as string | undefined;
    const call = { ...calls.get(callId ?? ""), arguments: input ?? {}, callId, signal: extra?.signal };
    calls.delete(callId ?? "");
    return resultOf(await guard.call({ ...call, run: (args) => tool.handler(args, extra), readValue: read }));
  };
  protectedTools.set(handler, { tool, guard });
  return { ...tool, handler };
}

/** Protects the tools for `createSdkMcpServer`. A `context` function is given the hook's input, with `protectHook`. */
export function protect<Tools extends readonly object[]>(tools: Tools, options: ProtectOptions<From> = {}): Tools {
  const describe = ({ name, inputSchema, annotations, ...tool }: SdkTool) =>
    typeof tool.handler === "function"
      ? {
          name,
          parameters: "~standard" in inputSchema ? inputSchema : { properties: inputSchema },
          readOnly: annotations?.readOnlyHint,
        }
      : undefined;
  return protectTools(tools, options, { describe, wrap });
}

/** For `hooks.PreToolUse`. It gives protected tools their session and turn, and defers a call that awaits approval. */
export function protectHook(tools: readonly { handler: object }[]) {
  const own = tools.flatMap(({ handler }) => protectedTools.get(handler) ?? []);
  const hook = async (input: HookInput) => {
    const { tool_name: fullName, tool_input: args, tool_use_id: callId, session_id: thread } = input;
    const called = own.find(({ tool }) => isCalled(fullName, tool.name));
    if (!called || !callId || !isRecord(args)) return {};
    const call = { callId, thread, history: await historyOf(input, called.tool.name), from: input };
    calls.set(callId, call);
    const parsed = await parse(called.tool, args).catch(() => undefined);
    const waiting = parsed && (await called.guard.awaitsApproval({ ...call, arguments: parsed }));
    if (!waiting) return {};
    const permissionDecisionReason = `${waiting.operation_id} awaits approval.`;
    return {
      hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "defer", permissionDecisionReason },
    } as const;
  };
  return { hooks: [hook] };
}
