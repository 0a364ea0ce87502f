// The entry point of the thread that `Heartbeats` starts.

import { parentPort, workerData } from "node:worker_threads";
import type { Address } from "../transport/address.js";
import { Connection } from "../transport/connection.js";
import { Pulse } from "./pulse.js";

/** With a timeout it starts the task's beats. Without, it stops them, and the task's id is sent back when they have. */
export interface Order {
  taskId: string;
  timeoutMs?: number;
}

const pulse = new Pulse(new Connection(workerData as Address, 0));
parentPort?.on("message", ({ taskId, timeoutMs }: Order) => {
  if (timeoutMs === undefined) void pulse.stop(taskId).then(() => parentPort?.postMessage(taskId));
  else pulse.start(taskId, timeoutMs);
});
parentPort?.postMessage("ready");
