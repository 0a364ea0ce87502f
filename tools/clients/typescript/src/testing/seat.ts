// A `Ledger`'s connection under the kit. Each request goes to the present test's server.

import { LedgerError, ledgerIsAway, unknownOutcome } from "../errors.js";
import { parseJson, withWait } from "../json.js";
import type { Op } from "../op.js";
import type { Target } from "../transport/address.js";
import { type Ask, Connection, type Reply } from "../transport/connection.js";
import type { Operation } from "../types.js";
import type { LocalTool } from "../worker/local-tool.js";
import type { AnswerWithTask, Task } from "../worker/task.js";
import type { Workshop } from "../worker/workshop.js";
import type { Stage } from "./stage.js";

const needTools = /^\/v1\/(calls|turns|undo|checks|tools\?)/;
const inDoubt = ["sending", "unknown", "queued", "needs_review"];

export class Seat extends Connection {
  override readonly isStandIn = true;
  /** A function may outlast its test, and must not report to the next one's ledger. */
  readonly #taken = new Map<string, { stage: Stage; task: Task }>();

  constructor(
    private readonly target: Target,
    private readonly present: () => Stage,
    readonly workshop: () => Workshop | undefined,
  ) {
    super({ problem: "This Ledger has been closed." }, 0);
  }

  isAt(name: string): boolean {
    return !this.isClosed && this.target.name === name;
  }

  override aroundSend<T>(tool: LocalTool, task: Task, op: Op, send: () => T): Promise<Awaited<T>> {
    return (this.#taken.get(task.id)?.stage ?? this.present()).faults.aroundSend(tool, task, op, send);
  }

  override async ask<Body>(request: Ask): Promise<Reply<Body>> {
    if (this.isClosed) return super.ask(request);
    const [, taskId, heartbeat] = /^\/v1\/tasks\/([^/?]+)(\/heartbeat)?/.exec(request.path) ?? [];
    const taken = this.#taken.get(decodeURIComponent(taskId ?? ""));
    const stage = taken?.stage ?? this.present();
    const isCounted = request.path !== "/v1/tasks" && !heartbeat && request.method !== "PUT";
    stage.seats.add(this);
    if (isCounted) stage.requests++;
    try {
      if (taken && (stage.isOver || stage.faults.deadTasks.has(taken.task.id))) {
        if (heartbeat) throw new LedgerError("store_unavailable", "The test kit has ended this task.");
        const body = unknownOutcome(ledgerIsAway, "store_unavailable") as Body;
        return { status: 202, body, text: "", refusal: undefined, ageMs: () => 0, isInDoubt: true };
      }
      const server = await stage.serverFor(this.target);
      if (needTools.test(request.path)) await stage.declareTools(this.target.name);
      // What such a request would wait for comes only when the test moves the clock.
      const isHasty = taken
        ? !heartbeat && stage.faults.struck.has(taken.task.operation_id)
        : request.path === "/v1/calls" && (await meetsFault(stage, server, request));
      const reply = await server.ask<Body>(isHasty ? { ...request, body: withWait(request.body ?? "{}", 0) } : request);
      const { task } = reply.body as AnswerWithTask;
      if (task) {
        this.#taken.set(task.id, { stage, task });
        stage.tasks.add(task.id);
      }
      return reply;
    } finally {
      if (isCounted) stage.requests--;
      if (taken && !heartbeat) stage.tasks.delete(taken.task.id);
    }
  }
}

async function meetsFault({ faults }: Stage, server: Connection, { body = "{}" }: Ask): Promise<boolean> {
  if (faults.struck.size === 0) return false;
  const call = parseJson(body) as { tool: string; wait?: string };
  for (const [id, { options }] of faults.struck) {
    if (call.wait !== undefined || options.name !== call.tool) continue;
    const { body: operation } = await server.ask<Operation>({ method: "GET", path: `/v1/operations/${id}` });
    if (inDoubt.includes(operation.status)) return true;
  }
  return false;
}
