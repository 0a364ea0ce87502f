// The Agents SDK shows a tool nothing of the conversation. `agent_start` has it, but is over before any function of a
// tool is given the agent, and does not come again for a resumed run. Only the run's state always has it.

import { type Agent, type AgentInputItem, type RunContext, RunState } from "@openai/agents";
import type { HistoryItem } from "../protect/turns.js";

interface State {
  history: AgentInputItem[];
  _context: RunContext;
  _conversationId?: string;
  _previousResponseId?: string;
}
type Check = (this: State, agent: Agent, callId: string, ...rest: unknown[]) => unknown;

/** By call, since runs may share a context. */
const calls = new WeakMap<RunContext, Map<string, { state: WeakRef<State>; agent: Agent }>>();
let isObserving = false;

/** The runner has its state check each call before it runs or resumes it. That is observed here, and not changed. */
export function observeRuns(): void {
  const prototype = RunState.prototype as unknown as { _preflightToolInvocation?: Check };
  const check = prototype._preflightToolInvocation;
  if (isObserving || typeof check !== "function") return;
  isObserving = true;
  prototype._preflightToolInvocation = function (agent, callId, ...rest) {
    if (!calls.has(this._context)) calls.set(this._context, new Map());
    calls.get(this._context)?.set(callId, { state: new WeakRef(this), agent });
    return check.call(this, agent, callId, ...rest);
  };
}

export function argumentsIn(input: string): unknown {
  try {
    return JSON.parse(input);
  } catch {
    return input;
  }
}

/** A session or a saved state may give a text back as a list of parts. */
function wordsOf(content: string | { type: string; text?: string }[]): string[] {
  return typeof content === "string" ? [content] : content.map((part) => part.text ?? part.type);
}

function endsTurns({ toolUseBehavior: behavior }: Agent, name: string): boolean {
  return typeof behavior === "object" ? behavior.stopAtToolNames.includes(name) : behavior === "stop_on_first_tool";
}

export function historyOf(run: RunContext, callId: string | undefined): HistoryItem[] | undefined {
  const call = calls.get(run)?.get(callId ?? "");
  const state = call?.state.deref();
  // Where the vendor keeps the conversation, "try again" cannot be told from a new turn.
  if (!call || !state || state._conversationId || state._previousResponseId) return undefined;
  return state.history.flatMap((item): HistoryItem | HistoryItem[] => {
    if (item.type === "function_call") {
      const name = item.namespace ? `${item.namespace}.${item.name}` : item.name;
      return { role: "model", calls: [{ id: item.callId, name, arguments: argumentsIn(item.arguments) }] };
    }
    if (item.type === "function_call_result") {
      const result = { role: "tool", callId: item.callId, result: item.output } as const;
      return endsTurns(call.agent, item.name) ? [result, { role: "model" }] : result;
    }
    if (!("role" in item) || item.role === "system") return [];
    return item.role === "user" ? { role: "user", content: wordsOf(item.content) } : { role: "model" };
  });
}
