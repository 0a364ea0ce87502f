// A pause for approval, in LangGraph's own way. LangGraph is imported only inside a graph: LangChain works without it.

import type { RunnableConfig } from "@langchain/core/runnables";
import type { BaseCheckpointSaver } from "@langchain/langgraph";
import { type ApprovalRequest, isApprovalRequest } from "../protect/results.js";

interface Scratchpad {
  currentTaskInput?: unknown;
  /** The values that this task's interrupts have been given, in order. */
  resume: unknown[];
  /** A value that names no interrupt, and goes to the first that has none. */
  nullResume?: unknown;
  consumeNullResume(): unknown;
}

interface Configurable {
  thread_id?: string;
  checkpoint_ns?: string;
  checkpoint_map?: Record<string, string>;
  __pregel_task_id?: string;
  __pregel_checkpointer?: BaseCheckpointSaver;
  __pregel_scratchpad?: Scratchpad;
}

const settingsOf = (config: RunnableConfig): Configurable => config.configurable ?? {};

export const taskInputOf = (config: RunnableConfig): unknown =>
  settingsOf(config).__pregel_scratchpad?.currentTaskInput;

export const canPause = (config: RunnableConfig): boolean => Boolean(settingsOf(config).__pregel_checkpointer);

export async function pause(request: ApprovalRequest): Promise<never> {
  const { interrupt } = await import("@langchain/langgraph");
  // It returns only if a resume value is left over, and no value can approve.
  for (;;) interrupt(request);
}

const dropped = new WeakMap<Scratchpad, Promise<void>>();

/**
 * Resume values go to interrupts by position. An approved call does not pause again, so the value that ended its pause
 * would be taken for the answer to the tool's own `interrupt()`, or to a later one in the node.
 */
export async function dropResumeValue(config: RunnableConfig): Promise<void> {
  const settings = settingsOf(config);
  const scratchpad = settings.__pregel_scratchpad;
  if (!scratchpad) return;
  const isResumed = scratchpad.nullResume !== undefined || scratchpad.resume.length > 0;
  if (isResumed && !dropped.has(scratchpad)) dropped.set(scratchpad, drop(settings, scratchpad));
  await dropped.get(scratchpad);
}

async function drop(settings: Configurable, scratchpad: Scratchpad): Promise<void> {
  const { thread_id, checkpoint_map, __pregel_checkpointer: checkpointer, __pregel_task_id: taskId } = settings;
  // The task's own namespace ends in one step more than its graph's.
  const checkpoint_ns = (settings.checkpoint_ns ?? "").split("|").slice(0, -1).join("|");
  const configurable = { thread_id, checkpoint_ns, checkpoint_id: checkpoint_map?.[checkpoint_ns] };
  const writes = (await checkpointer?.getTuple({ configurable }))?.pendingWrites ?? [];
  const written = (channel: string): unknown[] =>
    writes.flatMap(([task, name, value]) => (task === taskId && name === channel ? value : []));
  if (!isApprovalRequest((written("__interrupt__").at(-1) as { value?: unknown } | undefined)?.value)) return;
  scratchpad.consumeNullResume();
  scratchpad.resume.splice(written("__resume__").length);
}
