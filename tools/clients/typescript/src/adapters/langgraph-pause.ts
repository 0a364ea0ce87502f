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

function checkpointOf({ thread_id, checkpoint_map, checkpoint_ns: own = "" }: Configurable) {
  // The task's own namespace ends in one step more than its graph's.
  const checkpoint_ns = own.split("|").slice(0, -1).join("|");
  return { thread_id, checkpoint_ns, checkpoint_id: checkpoint_map?.[checkpoint_ns] };
}

const freshMs = 60_000;
const uuidEpochMs = Date.UTC(1582, 9, 15);

/** Whether the task's checkpoint is an old one. Its id is a UUID of version 6, which begins with the time. */
export function isResumed(config: RunnableConfig): boolean {
  const digits = checkpointOf(settingsOf(config)).checkpoint_id?.replaceAll("-", "") ?? "";
  const madeAt = parseInt(digits.slice(0, 12) + digits.slice(13, 16), 16) / 10_000 + uuidEpochMs;
  return Date.now() - madeAt > freshMs;
}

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
  const hasValue = scratchpad.nullResume !== undefined || scratchpad.resume.length > 0;
  if (hasValue && !dropped.has(scratchpad)) dropped.set(scratchpad, drop(settings, scratchpad));
  await dropped.get(scratchpad);
}

async function drop(settings: Configurable, scratchpad: Scratchpad): Promise<void> {
  const { __pregel_checkpointer: checkpointer, __pregel_task_id: taskId } = settings;
  const writes = (await checkpointer?.getTuple({ configurable: checkpointOf(settings) }))?.pendingWrites ?? [];
  const written = (channel: string): unknown[] =>
    writes.flatMap(([task, name, value]) => (task === taskId && name === channel ? value : []));
  if (!isApprovalRequest((written("__interrupt__").at(-1) as { value?: unknown } | undefined)?.value)) return;
  scratchpad.consumeNullResume();
  scratchpad.resume.splice(written("__resume__").length);
}
