// Records the calls of watched tools. Nothing that goes wrong here stops a function, or holds it up for long.

import { LedgerError, type Log, NoAnswer, describeError } from "../errors.js";
import { type Connection, type Reply, unlessRefused } from "../transport/connection.js";
import type { Answer, Context, ItemAnswer } from "../types.js";
import { within } from "../waiting.js";
import type { LocalTool } from "./local-tool.js";
import type { Attempt, Runner, Waiter } from "./runner.js";
import type { AnswerWithTask, Task } from "./task.js";
import { madeUpTask, ownArguments, unrecordedAnswer, unrecordedList } from "./unrecorded.js";

export interface WatchedCall {
  tool: LocalTool;
  args: object | string;
  context: Context;
  waiter: Waiter;
  /** The arguments are the application's own and not a model's, so its schema does not stop them. */
  isDirect?: boolean;
  /** Posts the call, once. It throws if the call cannot be written. */
  post(manner?: "at once"): Promise<Reply<AnswerWithTask>>;
}

const waitMs = 2000;
const waitWhileAwayMs = 50;
const probeMsMax = 30_000;
/** The refusals that are no rule of a protected tool's. */
const notProtection = ["too_large", "bad_request", "unauthorized", "unknown_tool", "overloaded", "store_unavailable"];

export class Watcher {
  /** Each exchange with the ledger that has not ended. */
  readonly #unfinished = new Set<Promise<unknown>>();
  readonly #warned = new Set<string>();
  #isAway = false;
  #probe?: { since: number };

  constructor(
    private readonly connection: Connection,
    private readonly runner: Runner,
    private readonly log: Log,
  ) {}

  /** Runs the function once, unless the ledger says in time that it protects the tool after all. */
  async call(call: WatchedCall): Promise<Answer> {
    const { tool, waiter } = call;
    if (tool.options.each) return this.#callList(call);
    // The request stays open past the wait. If it were hung up on, a ledger that thaws would record "not sent".
    let hasBegun = false;
    const opened = this.#ask(tool, async () => {
      await Promise.all([this.runner.heartbeats.ready, tool.declare()]);
      // A ledger that protects the tool might have the function run again.
      return hasBegun && !tool.isWatched ? undefined : this.#open(call);
    });
    const reply = await this.#inTime(tool, opened);
    const task = reply?.body.task;
    if (reply && (!tool.isWatched || (task && task.do !== "send"))) return this.runner.follow(tool, reply, waiter);
    hasBegun = true;
    return this.run(call, task, opened);
  }

  /** With no `given` task its operation is made up, and `late` may yet bring one to report on. */
  async run(call: WatchedCall, given?: Task | null, late?: Promise<Reply<AnswerWithTask> | undefined>) {
    const { tool } = call;
    const task = given ?? madeUpTask(tool, call.context, ownArguments(call.args));
    const ran = this.runner.runWatched(task, call);
    const delivered = this.#track(tool, this.#record(tool, given ?? late?.then((reply) => reply?.body.task), ran));
    const { report, interrupt } = await ran;
    const answer = given ? await this.#inTime(tool, delivered) : undefined;
    if (interrupt) throw interrupt;
    return answer ?? unrecordedAnswer(tool, task, report);
  }

  async close(): Promise<void> {
    await within(this.#patienceMs, Promise.all(this.#unfinished));
  }

  get #patienceMs(): number {
    return this.#isAway ? waitWhileAwayMs : waitMs;
  }

  async #open(call: WatchedCall): Promise<Reply<AnswerWithTask>> {
    const { tool } = call;
    // With no wait, so that a ledger which has begun to protect the tool is not taken for a frozen one.
    const reply = await call.post("at once");
    const { task, replayed, ok, status } = reply.body;
    if (task) {
      tool.noteWatched(task.watched === true);
      return reply;
    }
    const said = replayed ? false : await tool.askIfWatched().catch(() => undefined);
    tool.noteWatched(said ?? notProtection.includes(reply.refusal?.code ?? ""));
    if (!tool.isWatched || ok) return reply;
    throw new LedgerError(reply.refusal?.code ?? status, reply.refusal?.message ?? "The ledger gave no task for it.");
  }

  async #record(
    tool: LocalTool,
    coming: Task | Promise<Task | null | undefined> | undefined,
    ran: Promise<Attempt>,
  ): Promise<Answer | undefined> {
    const task = await coming;
    if (task?.do !== "send") return undefined;
    // This waits for a heartbeat that is on its way, which the caller must not: the ledger may be frozen.
    const attempt = await this.runner.heartbeats.during(task, () => ran);
    const note = (problem: string): void => this.#warn(tool, new LedgerError("bad_result", problem));
    return this.runner.reportWatched(tool, task, attempt, note);
  }

  /** The ledger gives a list's items to any worker, so they may run here only if it surely has none of them. */
  async #callList(call: WatchedCall): Promise<Answer> {
    const { tool } = call;
    const reach = async (): Promise<true> => {
      await Promise.all([this.runner.heartbeats.ready, tool.declare()]);
      tool.noteWatched(await tool.askIfWatched());
      return true;
    };
    if (!(await this.#inTime(tool, this.#ask(tool, reach)))) return this.#runList(call);
    let reply: Reply<AnswerWithTask>;
    try {
      reply = await call.post();
      if (tool.isWatched && !reply.isInDoubt && !reply.body.items) unlessRefused(reply);
    } catch (error) {
      if (!tool.isWatched || call.waiter.signal?.aborted || (error instanceof NoAnswer && error.isInDoubt)) throw error;
      this.#warn(tool, error);
      return this.#runList(call);
    }
    return this.runner.follow(tool, reply, call.waiter);
  }

  async #runList(call: WatchedCall): Promise<Answer> {
    const { tool, context } = call;
    const [args, each = ""] = [ownArguments(call.args), tool.options.each];
    const list = args?.[each];
    if (!Array.isArray(list)) {
      const report = { verdict: "failed", message: `\`${each}\` must be a list.` } as const;
      return unrecordedAnswer(tool, madeUpTask(tool, context), report);
    }
    const items: ItemAnswer[] = [];
    for (const item of list as unknown[]) {
      items.push({ item, ...(await this.run({ ...call, args: { ...args, [each]: item } })) });
    }
    return unrecordedList(items);
  }

  /** While the ledger is away, one open request is enough to learn of its return. */
  #ask<T>(tool: LocalTool, work: () => Promise<T>): Promise<T | undefined> {
    const since = performance.now();
    if (this.#isAway && this.#probe && since - this.#probe.since < probeMsMax) return Promise.resolve(undefined);
    const probe = (this.#probe = { since });
    const asked = work().then((result) => {
      if (performance.now() - since < waitMs) this.#isAway = false;
      return result;
    });
    return this.#track(tool, asked).finally(() => {
      if (this.#probe === probe) this.#probe = undefined;
    });
  }

  /** Gives nothing in place of an error. */
  #track<T>(tool: LocalTool, work: Promise<T>): Promise<T | undefined> {
    const ended = work.catch((error: unknown) => void this.#warn(tool, error));
    this.#unfinished.add(ended);
    return ended.finally(() => this.#unfinished.delete(ended));
  }

  async #inTime<T>(tool: LocalTool, work: Promise<T | undefined>): Promise<T | undefined> {
    const ended = await within(this.#patienceMs, Promise.all([work]));
    if (!ended) this.#warn(tool, new NoAnswer("There is no answer yet from the ledger.", false));
    return ended?.[0];
  }

  /** Once for each outage, and once for each tool and other kind of problem. */
  #warn({ options }: LocalTool, problem: unknown): void {
    if (this.connection.isClosed && this.#isAway) return;
    const code = problem instanceof LedgerError ? problem.code : problem instanceof Error && problem.name;
    const isOutage = code === "store_unavailable";
    const kind = `${options.name} ${code}`;
    if (isOutage ? this.#isAway : this.#warned.has(kind)) return;
    if (isOutage) this.#isAway = true;
    else this.#warned.add(kind);
    const whose = isOutage ? "watched tools" : options.name;
    this.log(`Calls of ${whose} still run, but may not be recorded in full. ${describeError(problem)}`);
  }
}
