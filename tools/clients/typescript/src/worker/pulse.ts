// Tells the ledger that functions are still running, from whichever thread it is made on.

import { setTimeout as sleep } from "node:timers/promises";
import { timerMsMax } from "../duration.js";
import type { Connection } from "../transport/connection.js";
import { taskPath } from "./task.js";

export interface Beat {
  timeout_ms: number;
  /** False if the ledger has given up on this attempt. */
  current?: boolean;
}

export function beat(connection: Connection, taskId: string, timeoutMs: number): Promise<Beat> {
  const path = `${taskPath(taskId)}/heartbeat`;
  return connection.json({ method: "POST", path, timeoutMs: Math.max(timeoutMs, 5000), patienceMs: 0 });
}

export class Pulse {
  readonly #running = new Map<string, { stopping: AbortController; stopped: Promise<void> }>();

  constructor(private readonly connection: Connection) {}

  start(taskId: string, timeoutMs: number): void {
    const stopping = new AbortController();
    this.#running.set(taskId, { stopping, stopped: this.#keepBeating(taskId, timeoutMs, stopping.signal) });
  }

  /** Waits for a beat that is on its way: arriving after the report, it would raise a new doubt. */
  async stop(taskId: string): Promise<void> {
    const task = this.#running.get(taskId);
    this.#running.delete(taskId);
    task?.stopping.abort();
    await task?.stopped;
  }

  async #keepBeating(taskId: string, timeoutMs: number, signal: AbortSignal): Promise<void> {
    for (let delayMs = timeoutMs / 3; ;) {
      await sleep(Math.min(delayMs, timerMsMax), undefined, { signal }).catch(() => undefined);
      if (signal.aborted) return;
      delayMs = await beat(this.connection, taskId, timeoutMs).then(
        (reply) => reply.timeout_ms / 3,
        () => Math.min(timeoutMs / 10, 1000),
      );
    }
  }
}
