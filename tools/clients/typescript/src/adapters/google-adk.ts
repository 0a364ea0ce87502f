// Google's Agent Development Kit. Its shapes are written out here, so that nothing of it is imported.

import { toJson } from "../json.js";
import { type Guard, type Reading, withChanges } from "../protect/guard.js";
import { approvalRequest, isApprovalRequest, isRecord } from "../protect/results.js";
import type { ProtectOptions } from "../protect/rules.js";
import { type Adapter, protectTools } from "../protect/tools.js";
import type { HistoryItem } from "../protect/turns.js";
import { copyWith } from "./shared.js";

type Input = Record<string, unknown>;

interface Part {
  text?: string;
  functionCall?: { id?: string; name?: string; args?: Input };
  functionResponse?: { id?: string; response?: unknown };
}

interface SessionEvent {
  id: string;
  author?: string;
  content?: { parts?: Part[] };
}

/** What the ADK passes to a tool. */
export interface ToolContext {
  userId: string;
  sessionId: string;
  functionCallId?: string;
  abortSignal?: AbortSignal;
  toolConfirmation?: unknown;
  // eslint-disable-next-line @typescript-eslint/no-explicit-any
  state: { get(key: string): any };
  invocationContext: { session: { appName: string; events: SessionEvent[] } };
  actions: { requestedToolConfirmations: Input; requestedAuthConfigs: Input; skipSummarization?: boolean };
  requestConfirmation(request: { hint: string; payload: unknown }): void;
}

interface Request {
  args: Input;
  toolContext: ToolContext;
}

interface AdkTool {
  name: string;
  parameters?: unknown;
  mcpTool?: { inputSchema?: unknown; annotations?: { readOnlyHint?: boolean } };
  _getDeclaration?(): { parameters?: unknown } | undefined;
  runAsync(request: Request): Promise<unknown>;
  checkRequireConfirmation?(args: Input, context?: ToolContext): Promise<boolean>;
  /** Only a `FunctionTool` has it. */
  execute?(input: Input, context: ToolContext): unknown;
}

interface Toolset {
  getTools(...context: unknown[]): Promise<object[]>;
}

// The ADK's own tools steer the run or read, and must do so each time.
const builtIn = `adk_request_input consolidate_context exit_loop finish_task get_user_choice list_skills load_artifacts
  load_mcp_resource load_memory load_skill load_skill_resource load_web_page search_skills
  transfer_to_agent`.split(/\s+/);
const has = (value: unknown, brand: string): boolean => isRecord(value) && Symbol.for(`google.adk.${brand}`) in value;
const partsOf = (event: SessionEvent): Part[] => event.content?.parts ?? [];

function historyOf(events: SessionEvent[]): HistoryItem[] {
  return events.flatMap((event): HistoryItem[] => {
    const [{ id, author }, parts] = [event, partsOf(event)];
    const results = parts.flatMap(({ functionResponse: answer }): HistoryItem | [] =>
      answer ? { role: "tool", id, callId: answer.id, result: answer.response } : [],
    );
    if (results.length > 0 || parts.length === 0) return results;
    if (author === "user") return [{ role: "user", id, content: parts.map(({ text }) => text) }];
    const calls = parts.flatMap(({ functionCall: call }) =>
      call ? { id: call.id, name: call.name ?? "", arguments: call.args } : [],
    );
    return [{ role: "model", id, calls }];
  });
}

/** Whether the confirmation that this call is resumed with answers a pause for the ledger, and not the tool's own. */
function isResumedFromApproval({ functionCallId, invocationContext }: ToolContext): boolean {
  const asked = invocationContext.session.events
    .flatMap((event) => partsOf(event).map(({ functionCall }) => functionCall?.args))
    .findLast((args) => (args?.originalFunctionCall as Input | undefined)?.id === functionCallId);
  return isApprovalRequest((asked?.toolConfirmation as Input | undefined)?.payload);
}

async function callGuarded(
  guard: Guard<ToolContext>,
  { args, toolContext: context }: Request,
  run: (args: Input) => unknown,
  read: (value: unknown) => Reading | undefined = () => undefined,
): Promise<unknown> {
  const { functionCallId: callId = "", actions } = context;
  const { session } = context.invocationContext;
  const isResumed = context.toolConfirmation !== undefined;
  if (isResumed && isResumedFromApproval(context)) context.toolConfirmation = undefined;
  const hasPaused = (): boolean => callId in { ...actions.requestedToolConfirmations, ...actions.requestedAuthConfigs };
  const outcome = await guard.call({
    arguments: args,
    callId,
    // A session's id is unique only for its user.
    thread: [session.appName, context.userId, context.sessionId].map(encodeURIComponent).join("/"),
    history: historyOf(session.events),
    signal: context.abortSignal,
    from: context,
    run,
    readValue: (value) => (hasPaused() ? { paused: true } : read(value)),
  });
  // The ADK does not pause a call that it is resuming.
  if (outcome.kind === "awaiting_approval" && callId && !isResumed) {
    context.requestConfirmation({ hint: outcome.value.message, payload: approvalRequest(guard.name, outcome.value) });
    actions.skipSummarization = true;
  }
  // The member `error` is what marks a result as one.
  if (outcome.kind === "unsettled") delete outcome.value.error;
  return outcome.kind === "refused" ? { error: outcome.value.message, ...outcome.value } : outcome.value;
}

/** An MCP server's error does not say that nothing was done. */
const readMcpError = (value: unknown): Reading | undefined =>
  isRecord(value) && value.isError === true ? { thrown: new Error(toJson(value.content ?? "")) } : undefined;

const adapter: Adapter<AdkTool, ToolContext> = {
  describe(tool) {
    if (!has(tool, "baseTool") || has(tool, "agentTool") || builtIn.includes(tool.name)) return undefined;
    const declared = tool._getDeclaration?.();
    const parameters = tool.mcpTool?.inputSchema ?? declared?.parameters;
    return declared && { name: tool.name, parameters, readOnly: tool.mcpTool?.annotations?.readOnlyHint };
  },

  wrap: (tool, guard) =>
    copyWith(tool, {
      // The ADK resumes only a call that says that it needed confirming.
      checkRequireConfirmation: async (args: Input, context?: ToolContext) =>
        (context && isResumedFromApproval(context)) || tool.checkRequireConfirmation?.(args, context),

      runAsync(request: Request): Promise<unknown> {
        if (!has(tool, "functionTool")) {
          return callGuarded(guard, request, (args) => tool.runAsync({ ...request, args }), readMcpError);
        }
        // `runAsync` validates, asks for the tool's own confirmation, and replaces any error. `execute` is inside that.
        const execute = (input: Input, context: ToolContext): Promise<unknown> =>
          callGuarded(guard, request, (args) => tool.execute?.(withChanges(input, request.args, args), context));
        return copyWith(tool, { execute }).runAsync(request);
      },
    }),
};

/** Protects a list of the ADK's tools and toolsets. A `context` function is given the tool's context. */
export function protect<Tools extends readonly object[]>(
  tools: Tools,
  options: ProtectOptions<ToolContext> = {},
): Tools {
  const isToolset = (tool: unknown): tool is Toolset => has(tool, "baseToolset");
  // A toolset's tools are known only once it is asked, and may differ from run to run.
  const own = { ...adapter, isPartial: Array.isArray(tools) && tools.some(isToolset) };
  return protectTools(tools, options, own).map((tool) =>
    isToolset(tool)
      ? new Proxy(tool, {
          get(toolset, key): unknown {
            const member: unknown = Reflect.get(toolset, key);
            if (key !== "getTools") return typeof member === "function" ? member.bind(toolset) : member;
            return async (...context: unknown[]) => protectTools(await toolset.getTools(...context), options, own);
          },
        })
      : tool,
  ) as readonly object[] as Tools;
}
