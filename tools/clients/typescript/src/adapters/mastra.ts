// Mastra. Its shapes are written out here, so that nothing of it is imported.

import { withPlainNumbers } from "../json.js";
import type { StandardSchema } from "../parameters.js";
import { type Guard, type Reading, isSameJson, withChanges } from "../protect/guard.js";
import { approvalRequest, isApprovalRequest, isRecord } from "../protect/results.js";
import type { ProtectOptions } from "../protect/rules.js";
import { protectTools } from "../protect/tools.js";
import type { HistoryItem } from "../protect/turns.js";
import { type ModelOutput, copyWith, outputForModel } from "./shared.js";

type Input = Record<string, unknown>;

interface Part {
  type: string;
  text?: string;
  toolInvocation?: { state: string; toolCallId: string; toolName: string; args: unknown; result?: unknown };
}

interface Message {
  id: string;
  role: string;
  content: { parts: Part[] };
}

/** What an agent's run, or a workflow's, gives to a tool. */
interface Scope {
  toolCallId?: string;
  threadId?: string;
  resourceId?: string;
  getMessages?(): readonly Message[];
  suspend?: (payload: unknown, options?: unknown) => unknown;
  resumeData?: unknown;
  suspendPayload?: unknown;
}

/** What Mastra passes to a tool's `execute`. */
export interface MastraContext extends Scope {
  agent?: Scope;
  workflow?: Scope;
  mastra?: { getStorage(): unknown };
  abortSignal?: AbortSignal;
  // eslint-disable-next-line @typescript-eslint/no-explicit-any
  requestContext?: { get(key: string): any };
}

interface MastraTool {
  id?: string;
  inputSchema?: Partial<StandardSchema>;
  suspendSchema?: StandardSchema;
  resumeSchema?: StandardSchema;
  mcp?: { annotations?: { readOnlyHint?: boolean } };
  execute?(input: Input, context?: MastraContext): Promise<unknown>;
  toModelOutput?: (output: unknown) => ModelOutput;
}

function historyOf(messages: readonly Message[]): HistoryItem[] {
  return messages.flatMap(({ id, role, content: { parts } }): HistoryItem[] => {
    if (role === "user") return [{ role, id, content: parts.map((part) => part.text ?? part.type) }];
    if (role !== "assistant") return [];
    // One message holds all the steps of an answer.
    return parts.flatMap(({ type, toolInvocation }): HistoryItem[] => {
      if (!toolInvocation) return type === "text" ? [{ role: "model", id }] : [];
      const { state, toolCallId: callId, toolName: name, args, result } = toolInvocation;
      const call: HistoryItem = { role: "model", id, calls: [{ id: callId, name, arguments: args }] };
      return state === "result" || state.startsWith("output-") ? [call, { role: "tool", id, callId, result }] : [call];
    });
  });
}

/**
 * Mastra parses a call's input, but mostly not that of a resumed one, and both must reach the ledger as the same write.
 * Gives nothing if the input is parsed already.
 */
async function parseResumed({ inputSchema }: MastraTool, input: Input, payload: unknown): Promise<Input | undefined> {
  const validation = await inputSchema?.["~standard"]?.validate(input);
  const parsed = validation && !validation.issues && isRecord(validation.value) ? validation.value : undefined;
  const first = isApprovalRequest(payload) ? (payload as Input).arguments : undefined;
  return isSameJson(input, first) && !isSameJson(parsed, first) ? undefined : parsed;
}

/** Mastra returns its validation errors. Only that of the output comes after the function has run. */
function readValidation(value: unknown): Reading | undefined {
  if (!isRecord(value) || value.error !== true || !("validationErrors" in value)) return undefined;
  const message = String(value.message);
  const hasRun = !/^(Tool input|Request context) validation/.test(message);
  return hasRun ? { thrown: new Error(message) } : { refused: message };
}

/** A pause for approval is not what the tool's schemas describe. The tool still holds its own values against them. */
function lenient(schema: StandardSchema | undefined): object | undefined {
  return schema && { "~standard": { ...schema["~standard"], validate: (value: unknown) => ({ value }) } };
}

function wrap(tool: MastraTool, guard: Guard<MastraContext>): MastraTool {
  async function execute(input: Input, context?: MastraContext): Promise<unknown> {
    // It is made for this one call, and is changed in place: a copy would tell the tool to parse its input.
    const scope = context?.agent ?? context?.workflow ?? context ?? {};
    const { suspend, toolCallId: callId, threadId: thread } = scope;
    const isResumed = scope.resumeData !== undefined && scope.resumeData !== null;
    const parsed = isResumed ? await parseResumed(tool, input, scope.suspendPayload) : undefined;
    const own = parsed ?? input;
    const wasApproval = isApprovalRequest(scope.suspendPayload);
    // To the tool this is its first run.
    if (wasApproval) scope.resumeData = scope.suspendPayload = undefined;
    let paused: Reading | undefined;
    if (suspend) {
      scope.suspend = (payload, options) => {
        paused = { paused: true };
        return suspend(payload, options);
      };
    }
    const passed = wasApproval && parsed ? { ...context } : context;
    const outcome = await guard.call({
      arguments: own ?? {},
      callId,
      thread,
      history: historyOf(scope.getMessages?.() ?? []),
      signal: context?.abortSignal,
      from: context,
      run: (args) => tool.execute?.(input && withChanges(input, own, args), passed),
      readValue: (value) => paused ?? readValidation(value),
      readError: () => paused,
    });
    // An agent with no storage can suspend, but never resume.
    if (outcome.kind !== "awaiting_approval" || !suspend || !context?.mastra?.getStorage()) return outcome.value;
    await suspend({ ...approvalRequest(guard.name, outcome.value), arguments: withPlainNumbers(own ?? {}) });
    return undefined;
  }

  const { toModelOutput, suspendSchema, resumeSchema } = tool;
  return copyWith(tool, {
    execute,
    ...(toModelOutput && { toModelOutput: (output: unknown) => outputForModel(output, toModelOutput) }),
    ...(guard.mayNeedApproval && { suspendSchema: lenient(suspendSchema), resumeSchema: lenient(resumeSchema) }),
  });
}

/** Protects a record of Mastra's tools. A `context` function is given the context of `execute`. */
export function protect<Tools extends object>(tools: Tools, options: ProtectOptions<MastraContext> = {}): Tools {
  // The model knows a tool by its key, and not by its `id`.
  const describe = (tool: MastraTool, key: string) =>
    typeof tool.execute === "function"
      ? {
          name: Array.isArray(tools) ? (tool.id ?? key) : key,
          parameters: tool.inputSchema,
          readOnly: tool.mcp?.annotations?.readOnlyHint,
        }
      : undefined;
  return protectTools(tools, options, { describe, wrap });
}
