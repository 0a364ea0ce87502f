// The faults that a test has asked for, and the record of each function's real runs.

import { Crash, LostReply, isInterrupt } from "../errors.js";
import type { Op } from "../op.js";
import type { LocalTool } from "../worker/local-tool.js";
import type { Task } from "../worker/task.js";

export type Fault = "loseReply" | "crashBefore" | "crashAfter";

export interface Run {
  tool: LocalTool;
  operationId: string;
  key: string;
  isWatched: boolean;
  hasReadKey: boolean;
}

export const isNamed = (tool: LocalTool, name: string): boolean =>
  tool.options.name === name || tool.frameworkNames?.has(name) === true;

export class Faults {
  armed: { fault: Fault; name?: string }[] = [];
  readonly runs: Run[] = [];
  /** By operation. */
  readonly struck = new Map<string, LocalTool>();
  /** Nothing more is heard of these, as of a process that has died. */
  readonly deadTasks = new Set<string>();

  async aroundSend<T>(tool: LocalTool, task: Task, op: Op, send: () => T): Promise<Awaited<T>> {
    const armed = this.armed.find(({ name }) => (name ? isNamed(tool, name) : !tool.options.readOnly));
    this.armed = this.armed.filter((other) => other !== armed);
    if (armed?.fault === "crashBefore") throw this.#strike(armed.fault, tool, task);
    this.#noteRun(tool, task, op);
    if (!armed) return await send();
    try {
      await send();
    } catch (error) {
      if (isInterrupt(error)) {
        // The function will start again.
        this.armed.unshift(armed);
        throw error;
      }
    }
    throw this.#strike(armed.fault, tool, task);
  }

  #noteRun(tool: LocalTool, { operation_id: operationId, key, watched }: Task, op: Op): void {
    const run = { tool, operationId, key, isWatched: watched === true, hasReadKey: false };
    this.runs.push(run);
    const get = (): string => {
      run.hasReadKey = true;
      return key;
    };
    Object.defineProperty(op, "key", { get });
  }

  #strike(fault: Fault, tool: LocalTool, task: Task): Error {
    const { name } = tool.options;
    if (task.id) this.struck.set(task.operation_id, tool);
    if (fault === "loseReply") return new LostReply(`The test kit lost the reply to ${name}.`);
    this.deadTasks.add(task.id);
    return new Crash(`The test kit crashed ${fault === "crashBefore" ? "before" : "after"} ${name} ran.`);
  }
}
