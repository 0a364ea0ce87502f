// One call of a protected tool: asks the ledger, runs the function where it was called, and reports what came of it.

import { AsyncLocalStorage } from "node:async_hooks";
import { isDeepStrictEqual } from "node:util";
import { Crash, LedgerError, LostReply, describeError, isInterrupt, ledgerIsAway, unknownOutcome } from "../errors.js";
import { toJson, withPlainNumbers } from "../json.js";
import type { CallOptions, Internals } from "../ledger.js";
import type { Answer, Context } from "../types.js";
import type { LocalTool } from "../worker/local-tool.js";
import { meansNothingWasDone, reportOfReturn, storable, suspension } from "../worker/reports.js";
import type { Attempt, Waiter } from "../worker/runner.js";
import type { Task } from "../worker/task.js";
import { isRecord, noted } from "./results.js";
import { type ProtectOptions, type Rule, needsRealActor } from "./rules.js";
import { type HistoryItem, type TurnName, turnFor } from "./turns.js";

type Arguments = Record<string, unknown>;

export interface ToolCall<From = unknown> {
  /** The model's own, with nothing that the framework has injected. */
  arguments: Arguments;
  callId?: string;
  thread?: string;
  history?: readonly HistoryItem[];
  /** The call comes from a saved run, so it may have been made long ago. */
  isResumed?: boolean;
  /** The framework keeps nothing of a failed run. A turn's own words then never count, even for an unknown user. */
  forgetsFailedRuns?: boolean;
  signal?: AbortSignal;
  /** What a `context` function is given. */
  from?: From;
}

/** What a function's end means, where the framework knows better than "a value is a result, an exception a doubt". */
export type Reading = { result: unknown } | { thrown: unknown } | { refused: string } | { paused: true };

export interface GuardedCall<From = unknown, Value = unknown> extends ToolCall<From> {
  /** Is given `arguments` itself, unless the operation was opened with others. */
  run(this: void, args: Arguments): Value | PromiseLike<Value>;
  readValue?(this: void, value: Value): Reading | undefined;
  readError?(this: void, error: unknown): Reading | undefined;
}

/** `value` is always fit to give to a model. */
export type Outcome<Value = unknown> =
  | { kind: "ran"; value: Value }
  | { kind: "replayed"; value: unknown; result: unknown; note: string }
  | { kind: "refused" | "awaiting_approval" | "unsettled"; value: Answer };

/** A ledger, as all of its protected tools share it. */
export interface Shared extends Internals {
  logOnce(line: string, key?: string): void;
}

/** Where a call counts. A tool may run an agent of its own, whose writes count in the outer user's turn. */
interface Origin {
  thread?: string;
  turn?: TurnName;
}

// Also tells a tool that has been wrapped twice, whose inner guard would wait for the outer one.
const guarded = new AsyncLocalStorage<Origin & { tool: LocalTool; callId?: string; arguments: Arguments }>();

const plain = (value: unknown): unknown => JSON.parse(toJson(value ?? null));
export const isSameJson = (one: unknown, other: unknown): boolean => isDeepStrictEqual(plain(one), plain(other));
const shellWord = (text: string): string => (/^[\w.:-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

/** Keeps what is equal as the framework gave it, since that may be more than JSON: a Date, say. */
export function withChanges(given: Arguments, from: Arguments, to: Arguments): Arguments {
  const names = Object.keys({ ...from, ...to }).filter((key) => !isSameJson(from[key], to[key]));
  if (names.length === 0) return given;
  const changed = { ...given, ...Object.fromEntries(names.map((key) => [key, plain(to[key])])) };
  return Object.fromEntries(Object.entries(changed).filter(([key]) => !names.includes(key) || key in to));
}

function outcomeOf({ ok, status, ...rest }: Answer): Outcome<never> {
  const answer = withPlainNumbers({ ok, status, ...rest });
  const { result, message: note } = answer;
  if (ok) return { kind: "replayed", value: noted(result, note), result, note };
  if (status === "awaiting_approval") return { kind: status, value: answer };
  // After a failed store the write may have been made, and an error would invite the model to try another way.
  const isRefused = ["refused", "failed", "denied"].includes(status) && rest.error?.code !== "store_unavailable";
  return { kind: isRefused ? "refused" : "unsettled", value: answer };
}

export class Guard<From = unknown> {
  constructor(
    /** As the model knows it. */
    readonly name: string,
    private readonly tool: LocalTool,
    private readonly rule: Rule,
    private readonly options: ProtectOptions<From>,
    private readonly shared: Shared,
  ) {}

  /** False if no call can need approval, as far as this process has heard. */
  get mayNeedApproval(): boolean {
    return this.tool.mayNeedApproval;
  }

  /** Every call runs, as far as this process has heard. */
  get isWatched(): boolean {
    return this.tool.isWatched;
  }

  /** Throws only what `run` or the `context` function throws, or the reason of an aborted signal. */
  async call<Value>(call: GuardedCall<From, Value>): Promise<Outcome<Value>> {
    const outer = guarded.getStore();
    if (outer?.tool === this.tool && outer.callId === call.callId && this.#isEqual(outer.arguments, call.arguments)) {
      return { kind: "ran", value: await call.run(call.arguments) };
    }
    const origin: Origin = {};
    let end: { value: Value } | { error: unknown } | undefined;
    const send = async (task: Task, waiter: Waiter): Promise<Attempt> => {
      if (end || (call.signal?.aborted && !task.watched)) return { report: suspension };
      // The model gets the function's own result, so there is nothing more to wait for.
      waiter.deadline = 0;
      const args = task.watched ? call.arguments : withChanges(call.arguments, call.arguments, task.arguments ?? {});
      const running = { ...origin, tool: this.tool, callId: call.callId, arguments: args };
      try {
        end = { value: await this.tool.perform(task, () => guarded.run(running, call.run, args)) };
      } catch (error) {
        end = { error };
      }
      return this.#attemptOf(task, call, end);
    };
    const answer = await this.#ask(call, { send }, origin);
    if (end && "error" in end) throw end.error;
    if (end) return { kind: "ran", value: end.value };
    call.signal?.throwIfAborted();
    return outcomeOf(answer);
  }

  /** For a framework that asks before it runs a tool. Gives the ledger's answer if the call awaits approval. */
  async awaitsApproval(call: ToolCall<From>): Promise<Answer | undefined> {
    // Only the ledger knows whether its configuration declares the tool. The call itself will tell of a failure.
    if (!this.isWatched) await this.tool.declare().catch(() => undefined);
    if (this.isWatched || !this.mayNeedApproval) return undefined;
    const answer = await this.#ask(call, { takesTasks: false });
    return answer.status === "awaiting_approval" ? answer : undefined;
  }

  /** Fills in `origin` before the function can run. */
  async #ask(call: ToolCall<From>, manner: Parameters<Internals["call"]>[3], origin: Origin = {}): Promise<Answer> {
    const options: CallOptions = { callId: call.callId, signal: call.signal, wait: this.options.wait };
    // Facts decide whether approval is needed, so they are waited for.
    if (!manner.send && !this.rule.facts) options.wait = 0;
    let args = "{}";
    try {
      const { context, thread, turn } = this.#contextOf(call);
      Object.assign(origin, { thread, turn });
      options.context = context;
      args = toJson(call.arguments);
      manner = { ...manner, guessedRequest: turn && !turn.isCertain };
    } catch (error) {
      manner = { ...manner, problem: { error } };
    }
    try {
      return await this.shared.call(this.tool.options.name, args, options, manner);
    } catch (error) {
      if (manner.problem) throw error;
      if (!(error instanceof LedgerError)) throw call.signal?.aborted ? call.signal.reason : error;
      this.shared.logOnce(`${this.name} was not run. ${error.message}`);
      return unknownOutcome(ledgerIsAway, error.code);
    }
  }

  #contextOf(call: ToolCall<From>): Origin & { context: Context } {
    const outer = guarded.getStore();
    const { thread } = outer?.turn ? outer : call;
    const { context: given } = this.options;
    const context = this.shared.contextWith(typeof given === "function" ? given(call.from as From) : given);
    if (!context.actor && thread && !needsRealActor(this.rule)) context.actor = `thread:${thread}`;
    if (!context.actor) {
      const lack = thread ? "no actor, though its rule goes by actor" : "no thread and no actor";
      this.shared.logOnce(
        `A protected tool was called with ${lack}, so two users may be taken for one, and their equal calls for one ` +
          "write. Give `protect` the option `context`, with the user as `actor`, or run inside `ledger.context`.",
      );
    }
    if (context.request) return { context };
    const asked = { ...call, name: this.name, actor: context.actor };
    const turn = outer?.turn ?? turnFor(asked, (one, other) => this.#isEqual(one, other));
    return turn ? { context: { ...context, request: `turn:${turn.name}` }, thread, turn } : { context };
  }

  /** Only to pick a turn. Whether two calls are one write is for the ledger to say. */
  #isEqual(other: unknown, own: unknown): boolean {
    const { identity = [], ignore = [] } = this.rule;
    const { properties = {} } = this.tool.options.parameters as { properties?: Record<string, Arguments> };
    const valueIn = (args: Arguments, key: string): unknown => args[key] ?? properties[key]?.default;
    if (!isRecord(other) || !isRecord(own)) return false;
    if (other === own) return true;
    const keys = Object.keys({ ...other, ...own }).filter((key) => !ignore.includes(key));
    const named = keys.filter((key) => identity.includes(key));
    return (named.length > 0 ? named : keys).every((key) => isSameJson(valueIn(other, key), valueIn(own, key)));
  }

  #attemptOf<Value>(task: Task, call: GuardedCall<From, Value>, end: { value: Value } | { error: unknown }): Attempt {
    const isUnheard = call.signal?.aborted;
    if ("error" in end && end.error instanceof Crash) return { report: suspension };
    try {
      const reading = "error" in end ? this.#readError(call, end.error) : this.#readValue(call, end.value);
      if ("paused" in reading) return { report: suspension };
      if ("refused" in reading) return { report: { verdict: "failed", message: storable(reading.refused) }, isUnheard };
      if ("thrown" in reading) return this.#attemptOfThrow(reading.thrown, isUnheard || task.watched);
      return { report: reportOfReturn(task, reading.result), isUnheard };
    } catch (error) {
      const message = storable(describeError(error));
      this.shared.logOnce(`What ${this.name} returned cannot be read, so the write is in doubt. ${message}`);
      return { report: { verdict: "unknown", message }, isUnheard: true };
    }
  }

  #readError(call: Pick<GuardedCall, "readError">, error: unknown): Reading {
    return call.readError?.(error) ?? (isInterrupt(error) ? { paused: true } : { thrown: error });
  }

  #readValue<Value>(call: GuardedCall<From, Value>, value: Value): Reading {
    const reading = call.readValue?.(value) ?? { result: value };
    if (!("result" in reading)) return reading;
    const { result } = reading;
    if (![this.rule, this.options].some(({ failsIf }) => failsIf?.(result))) return reading;
    return { refused: typeof result === "string" ? result : toJson(result ?? null) };
  }

  #attemptOfThrow(error: unknown, needsNoAdvice: boolean | undefined): Attempt {
    // A class that sets no `name` of its own is still what `failsOn` would list.
    const isPlain = error instanceof Error && error.name === "Error";
    const kind = error instanceof Error ? (isPlain && error.constructor.name) || error.name : "Error";
    const text = describeError(error);
    const message = storable(`${kind}: ${error instanceof Error ? text.slice(error.name.length + 2) : text}`);
    if ([this.rule, this.options].some(({ failsOn }) => meansNothingWasDone(error, failsOn))) {
      return { report: { verdict: "failed", message }, isUnheard: true };
    }
    if (!needsNoAdvice && !(error instanceof LostReply)) {
      this.shared.logOnce(this.#advice(kind, message), `${this.name} threw ${kind}`);
    }
    return { report: { verdict: "unknown", message }, isUnheard: true };
  }

  #advice(kind: string, message: string): string {
    // Those two also stand for a lost reply, so it would not be safe to list them.
    const isGeneral = ["Error", "TypeError"].includes(kind);
    const cure = isGeneral ? "throw a class of your own and list that in `failsOn`" : `give \`failsOn: [${kind}]\``;
    const command = `opledger resolve --tool ${shellWord(this.tool.options.name)} --error ${shellWord(kind)}`;
    return (
      `${this.name} threw ${message}\nThe write may have happened, so it is in doubt and an equal call is not run. ` +
      `If this error means that nothing was done, ${cure}. To rule on all such doubts: ${command} --not-happened`
    );
  }
}
