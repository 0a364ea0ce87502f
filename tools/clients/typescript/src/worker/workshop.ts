// The tools of this process, and the long polls that bring them work which no call of theirs waits for: recovery after
// a crash, and writes that a turn or an approval has opened.

import type { AsyncLocalStorage } from "node:async_hooks";
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { AnyToolOptions } from "../declaration.js";
import { nameOf } from "../definitions.js";
import { durationText } from "../duration.js";
import { type Log, describeError, isTransient } from "../errors.js";
import { toJson } from "../json.js";
import { type Connection, type Reply, replyGraceMs, unlessRefused } from "../transport/connection.js";
import type { Answer, Context } from "../types.js";
import { keptAlive } from "../waiting.js";
import { detached } from "./detached.js";
import { LocalTool } from "./local-tool.js";
import { Runner } from "./runner.js";
import type { AnswerWithTask } from "./task.js";
import { type WatchedCall, Watcher } from "./watcher.js";

const pollMs = 30_000;
const polledTasksMax = 32;

export class Workshop {
  readonly tools = new Map<string, LocalTool>();
  readonly #runner: Runner;
  #watcher: Watcher;
  readonly #closing = new AbortController();
  readonly #running = new Set<Promise<unknown>>();
  #newcomers: LocalTool[] = [];

  constructor(
    private readonly connection: Connection,
    contexts: AsyncLocalStorage<Context>,
    private readonly log: Log,
  ) {
    this.#runner = new Runner(connection, contexts, log);
    this.#watcher = new Watcher(connection, this.#runner, log);
    setMaxListeners(0, this.#closing.signal);
  }

  add(options: AnyToolOptions): LocalTool {
    const tool = new LocalTool(options, this.connection, this.log);
    if (this.tools.has(options.name)) throw new TypeError(`The tool ${options.name} is already defined.`);
    this.tools.set(options.name, tool);
    // Tools that are defined together share a poll. Breaking off an open poll to add to it could lose a task.
    if (!this.connection.isStandIn && this.#newcomers.push(tool) === 1) {
      detached(() => queueMicrotask(() => void this.#serve(this.#newcomers.splice(0))));
    }
    return tool;
  }

  renamedFrom(name: string): LocalTool | undefined {
    return [...this.tools.values()].find(({ options }) => [options.formerly].flat().includes(name));
  }

  /** The ledger calls an undo with no caller, so it must know that tool before the write is made. */
  withItsUndo(tool: LocalTool): LocalTool[] {
    const undo = this.tools.get(nameOf(tool.options.undo?.tool ?? ""));
    return undo ? [tool, undo] : [tool];
  }

  async ready(tools: Iterable<LocalTool> = this.tools.values()): Promise<void> {
    await keptAlive(Promise.all([this.#runner.heartbeats.ready, ...[...tools].map((tool) => tool.declare())]));
  }

  /** Waits until every tool is declared or has failed to be. The polls log the failures. */
  async settled(): Promise<void> {
    await keptAlive(Promise.allSettled([...this.tools.values()].map((tool) => tool.declare())));
  }

  /** Asks, and runs whatever tasks come of it. `close` waits for that. */
  call(call: WatchedCall): Promise<Answer> {
    const { tool, waiter } = call;
    if (tool.isWatched) return this.#track(this.#watcher.call(call));
    const follow = (reply: Reply<AnswerWithTask>): Promise<Answer> => {
      const { task } = reply.body;
      if (task?.do !== "send" || !task.watched) return this.#runner.follow(tool, reply, waiter);
      // The ledger has begun to watch it since it was declared.
      tool.noteWatched(true);
      return this.#watcher.run(call, task);
    };
    return this.#track(call.post().then(follow));
  }

  /** For the test kit, in place of the polls. Starts a task if one is due, and says whether it did. */
  async startDueTask(): Promise<boolean> {
    const tools = [...this.tools.values()];
    const declared = await Promise.allSettled(tools.map((tool) => tool.declare()));
    const own = tools.filter((_, index) => declared[index]?.status === "fulfilled");
    return own.length > 0 && !this.#closing.signal.aborted && this.#takeTask(own, new Set(), 0);
  }

  /** For the test kit: the ledger is another from now on. */
  forget(): void {
    for (const tool of this.tools.values()) tool.forget();
    this.#watcher = new Watcher(this.connection, this.#runner, this.log);
  }

  #track(answer: Promise<Answer>): Promise<Answer> {
    const ended = answer.catch(() => undefined).finally(() => this.#running.delete(ended));
    this.#running.add(ended);
    return answer;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    while (this.#running.size > 0) await Promise.all(this.#running);
    await this.#watcher.close();
    await this.#runner.heartbeats.close();
  }

  async #serve(tools: LocalTool[]): Promise<void> {
    const { signal } = this.#closing;
    const busy = new Set<Promise<unknown>>();
    for (let hasWarned = false; !signal.aborted && tools.length > 0;) {
      try {
        tools = await this.#declarable(tools);
        if (tools.length > 0) await this.#takeTask(tools, busy);
        hasWarned = false;
      } catch (error) {
        if (signal.aborted) return;
        // A watched tool has no recovery to miss, and its calls give their own warning.
        const isMissed = tools.some((tool) => !tool.isWatched);
        if (isMissed && !hasWarned) this.log(`Recovery is waiting for the ledger. ${describeError(error)}`);
        hasWarned = isMissed;
        await sleep(1000, undefined, { ref: false });
      }
      if (busy.size >= polledTasksMax) await Promise.race(busy);
    }
  }

  // One tool's bad declaration must not keep the others from recovering.
  async #declarable(tools: LocalTool[]): Promise<LocalTool[]> {
    const declare = async (tool: LocalTool): Promise<LocalTool[]> => {
      try {
        await Promise.all([this.#runner.heartbeats.ready, tool.declare()]);
        return [tool];
      } catch (error) {
        if (isTransient(error) || this.#closing.signal.aborted) throw error;
        if (!tool.isWatched) this.log(describeError(error));
        return [];
      }
    };
    return (await Promise.all(tools.map(declare))).flat();
  }

  async #takeTask(tools: LocalTool[], busy: Set<Promise<unknown>>, waitMs = pollMs): Promise<boolean> {
    const { signal } = this.#closing;
    const revisions = tools.flatMap(({ options, revision }) => (revision ? [[options.name, revision] as const] : []));
    const reply = await this.connection.ask<AnswerWithTask & { outdated?: string[] }>({
      method: "POST",
      path: "/v1/tasks",
      body: toJson({
        tools: tools.map(({ options }) => options.name),
        // A server that gives no revisions refuses the key.
        revisions: revisions.length > 0 ? Object.fromEntries(revisions) : undefined,
        wait: durationText(waitMs),
      }),
      signal,
      timeoutMs: waitMs + replyGraceMs,
      isBackground: true,
      isRepeatable: true,
    });
    const tool = this.tools.get(unlessRefused(reply).task?.tool ?? "");
    if (tool) this.#start(tool, reply, busy);
    // The next poll waits for this, since it keeps alive only a revision that holds when it begins.
    const outdated = new Set(reply.body.outdated);
    await Promise.all(tools.map((each) => each.afterPoll(outdated.has(each.options.name), signal)));
    return tool !== undefined;
  }

  #start(tool: LocalTool, reply: Reply<AnswerWithTask>, busy: Set<Promise<unknown>>): void {
    const run: Promise<unknown> = this.#track(this.#runner.follow(tool, reply, { deadline: 0 }))
      .catch((error: unknown) => this.log(describeError(error)))
      .finally(() => busy.delete(run));
    busy.add(run);
  }
}
