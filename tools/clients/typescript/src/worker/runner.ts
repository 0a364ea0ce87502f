// Runs the tasks that the ledger hands out, and reports on them.

import type { AsyncLocalStorage } from "node:async_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { durationText, stopwatch } from "../duration.js";
import { Crash, type Log, describeError, isInterrupt, isTransient } from "../errors.js";
import { toJson } from "../json.js";
import { type Connection, type Reply, replyGraceMs, unlessRefused } from "../transport/connection.js";
import type { Answer, Context } from "../types.js";
import { Heartbeats } from "./heartbeats.js";
import type { LocalTool } from "./local-tool.js";
import { beat } from "./pulse.js";
import { reportOfNoRun, reportOfReturn, reportOfThrow, reportWithoutResult, suspension } from "./reports.js";
import { type AnswerWithTask, type Report, type Task, taskPath } from "./task.js";
import type { WatchedCall } from "./watcher.js";

/** Whoever waits for the answer: until when, by `performance.now()`, and whether they have left. */
export interface Waiter {
  deadline: number;
  signal?: AbortSignal;
  /** The caller's own way to make the write, in place of the tool's `send`. It never throws. */
  send?: (task: Task) => Promise<Attempt>;
}

export interface Attempt {
  report: Report;
  /** The caller will not pass the ledger's answer on. */
  isUnheard?: boolean;
  /** Thrown to the caller, once the report is made. */
  interrupt?: Error;
}

/** For a watched tool's report, which keeps no process alive and has its own way to warn. */
type Note = (problem: string) => void;

const confirmationsMax = 3;

function unreported({ operation_id }: Task): Answer {
  const message =
    "It is not yet known whether this took effect; that is being checked. Repeat exactly this call later to learn " +
    "the outcome, and make no different call for it.";
  return { ok: false, status: "unknown", operation_id, message };
}

function invalidArguments(task: Task, error: unknown): Attempt {
  return { report: reportOfNoRun(task, "failed", `The arguments are not valid. ${describeError(error)}`) };
}

/** A refusal that names an operation is the call's own answer: the report was taken, and its facts stop the write. */
function asReplyToReport(reply: Reply<AnswerWithTask>): Reply<AnswerWithTask> {
  return reply.body.operation_id ? { ...reply, refusal: undefined } : reply;
}

export class Runner {
  readonly heartbeats: Heartbeats;

  constructor(
    private readonly connection: Connection,
    private readonly contexts: AsyncLocalStorage<Context>,
    private readonly log: Log,
  ) {
    this.heartbeats = new Heartbeats(connection, log);
  }

  /** Runs the reply's task, then the one that its report is answered with, and so on. */
  async follow(tool: LocalTool, first: Reply<AnswerWithTask>, waiter: Waiter): Promise<Answer> {
    for (let reply = first; ;) {
      const { task, ...answer } = reply.body;
      if (!task) return answer;
      const { ageMs } = reply;
      const attempt = await this.heartbeats.during(task, () => this.#run(tool, task, ageMs, waiter));
      const { report } = attempt;
      if (attempt.isUnheard || report.suspended) {
        await this.#deliverUnheard(tool, task, report);
        if (attempt.interrupt) throw attempt.interrupt;
        return unreported(task);
      }
      try {
        reply = await this.#deliver(tool, task, report, waiter);
      } catch (error) {
        if (!waiter.signal?.aborted) this.log(`The report on ${task.operation_id} is late. ${describeError(error)}`);
        await this.#deliverUnheard(tool, task, report);
        return unreported(task);
      }
    }
  }

  /** It never throws, and starts the function whatever the ledger's clock says. */
  async runWatched(given: Task, { tool, waiter, isDirect }: WatchedCall): Promise<Attempt> {
    const task = given.timeout_ms > 0 ? given : { ...given, timeout_ms: tool.timeoutMs };
    if (waiter.send) return waiter.send(task);
    let args: unknown = task.arguments;
    try {
      if (!task.arguments) throw new TypeError("They are no JSON object.");
      // A strict model writes null for what it leaves out.
      const filled = Object.fromEntries(Object.entries(task.arguments).filter(([, value]) => value !== null));
      args = await tool.parse(task.arguments).catch(() => tool.parse(filled));
    } catch (error) {
      if (!isDirect) return invalidArguments(task, error);
    }
    return this.#perform(tool, task, args);
  }

  /** Gives nothing if nobody is to hear the answer. If the ledger is away it throws, and goes on trying. */
  async reportWatched(tool: LocalTool, task: Task, attempt: Attempt, note: Note): Promise<Answer | undefined> {
    const { report, isUnheard } = attempt;
    const waiter = isUnheard || report.suspended ? undefined : { deadline: 0 };
    try {
      const reply = await this.#deliver(tool, task, report, waiter, note);
      return waiter && (await this.follow(tool, reply, waiter));
    } catch (error) {
      if (isTransient(error)) void this.#deliverUnheard(tool, task, report, note);
      throw error;
    }
  }

  async #run(tool: LocalTool, task: Task, ageMs: () => number, waiter: Waiter): Promise<Attempt> {
    if (!tool.options[task.do]) {
      return { report: reportOfNoRun(task, "retry_later", `This process has no ${task.do} for ${task.tool}.`) };
    }
    let args: unknown;
    try {
      args = await tool.parse(task.arguments ?? {});
    } catch (error) {
      return invalidArguments(task, error);
    }

    // A reply can lie unread while the process is blocked or paused, and its write be given to another meanwhile.
    // Nothing is awaited between the last look at the clock and the function's start.
    const reason = "The task's time had run out before it could be started.";
    const tooLate = { report: reportOfNoRun(task, "retry_later", reason) };
    if (task.timeout_ms <= 0) return tooLate;
    let lease = { ageMs, ms: task.timeout_ms };
    for (let tries = 0; task.do === "send" && lease.ageMs() > lease.ms / 2; tries++) {
      const sinceAsked = stopwatch();
      const reply = await beat(this.connection, task.id, lease.ms).catch(() => undefined);
      if (!reply || reply.current === false || tries === confirmationsMax) return tooLate;
      lease = { ageMs: sinceAsked, ms: reply.timeout_ms };
    }

    return task.do === "send" && waiter.send ? waiter.send(task) : this.#perform(tool, task, args);
  }

  async #perform(tool: LocalTool, task: Task, args: unknown): Promise<Attempt> {
    const { options } = tool;
    const [run, isStub] = [options[task.do]!, tool.frameworkNames !== undefined];
    try {
      const value = await tool.perform(task, (op) => this.contexts.run(task.context, run, op, args), { isStub });
      return { report: reportOfReturn(task, value) };
    } catch (error) {
      if (error instanceof Crash) return { report: suspension, interrupt: error };
      // One item of a list cannot wait for its caller.
      if (task.do === "send" && isInterrupt(error) && !options.each) {
        return { report: suspension, interrupt: error as Error };
      }
      return { report: reportOfThrow(task, error, options, this.log) };
    }
  }

  /** Without a waiter the ledger is told that nobody hears the outcome, so that it still dedupes a "try again". */
  async #deliver(
    tool: LocalTool,
    task: Task,
    report: Report,
    waiter?: Waiter,
    note?: Note,
  ): Promise<Reply<AnswerWithTask>> {
    const waitMs = Math.max(0, (waiter?.deadline ?? 0) - performance.now());
    // Facts decide whether a write goes, so they are held to the same exactness as its arguments.
    const refuseRounded = task.do === "facts";
    const encode = (content: Report): string => toJson({ ...content, wait: durationText(waitMs) }, { refuseRounded });
    const post = async (body: string): Promise<Reply<AnswerWithTask>> => {
      const reply = await this.connection.ask<AnswerWithTask>({
        method: "POST",
        path: taskPath(task.id) + (waiter ? "" : "?abandoned=true"),
        body,
        signal: waiter?.signal,
        timeoutMs: waitMs + replyGraceMs,
        isRepeatable: true,
        isBackground: note !== undefined,
        ...(!waiter && { patienceMs: 0 }),
      });
      return asReplyToReport(reply);
    };
    const essence = (problem: string): string => {
      (note ?? this.log)(`What ${task.tool} returned for ${task.operation_id} cannot be recorded. ${problem}`);
      return encode(reportWithoutResult(task, report, tool.needsReading, problem));
    };

    waiter?.signal?.throwIfAborted();
    let body: string;
    try {
      body = encode(report);
    } catch (error) {
      body = essence(describeError(error));
    }
    let reply = await post(body);
    if (reply.refusal && [400, 413, 422].includes(reply.status)) reply = await post(essence(reply.refusal.message));
    // A refusal of the report must not reach a model as a refusal of its call: the function has run.
    unlessRefused(reply);
    return reply;
  }

  /** Tries once, and then in the background for as long as the process lives. */
  async #deliverUnheard(tool: LocalTool, task: Task, report: Report, note?: Note): Promise<void> {
    const isOver = (): Promise<boolean> =>
      this.#deliver(tool, task, report, undefined, note).then(
        () => true,
        (error: unknown) => this.connection.isClosed || !isTransient(error),
      );
    const keepTrying = async (): Promise<void> => {
      do await sleep(1000, undefined, { ref: false });
      while (!(await isOver()));
    };
    if (!(await isOver())) void keepTrying();
  }
}
