import { AsyncLocalStorage } from "node:async_hooks";
import { Audit } from "./audit.js";
import type { AnyToolOptions, ResultOf, ToolOptions } from "./declaration.js";
import { type ToolName, pickDefinitions } from "./definitions.js";
import { type Duration, durationMs, durationText } from "./duration.js";
import { type Log, ledgerIsAway, unknownOutcome } from "./errors.js";
import { toJson, withPlainNumbers } from "./json.js";
import { type AddressOptions, addressOf } from "./transport/address.js";
import { type Ask, Connection, type Reply, replyGraceMs, unlessRefused } from "./transport/connection.js";
import type { Answer, Checks, Claim, Context, Format, OutputChecks, Turn } from "./types.js";
import type { AnswerWithTask } from "./worker/task.js";
import { Workshop } from "./worker/workshop.js";

export interface LedgerOptions extends AddressOptions {
  /** How long to go on trying a ledger that does not answer. By default 10 s. */
  patience?: Duration;
  /** Takes warnings for the programmer. By default they go to `console.warn`. */
  log?: Log;
}

export interface CallOptions {
  /** Laid over the surrounding context. */
  context?: Context;
  callId?: string;
  intentKey?: string;
  repeatOf?: string;
  /** How long to wait for a state that will not change soon. A function that has started is always waited for. */
  wait?: Duration;
  /** Says that nobody waits any more. It never cancels a write. */
  signal?: AbortSignal;
}

export interface TurnOptions extends Pick<CallOptions, "context" | "wait" | "signal"> {
  /** Leaves calls to the application's other tools to it, in `unhandled`. */
  skipUnknown?: boolean;
}

export interface Tool<Input, Result> {
  (args: Input, options?: CallOptions): Promise<Answer<Result>>;
  readonly name: string;
}

/** A shape that a vendor's SDK defines. Name the SDK's type as the type argument to have it checked. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any
type VendorShape = any;

/** A JSON Schema has no type, so there the annotation on `send` says what a call takes. */
type CalledWith<Input, Args> = [Input] extends [never] ? Args : Input;

const strictly = { refuseRounded: true };

export class Ledger extends Audit {
  readonly #contexts = new AsyncLocalStorage<Context>();
  readonly #log: Log;
  readonly #warned = new Set<string>();
  #workshop?: Workshop;

  /** Uses the server at OPLEDGER_URL. Without one, its first use starts or joins a private local server. */
  constructor(options: LedgerOptions = {}) {
    super(new Connection(addressOf(options), durationMs(options.patience ?? "10s")));
    this.#log = options.log ?? ((line) => console.warn(`opledger: ${line}`));
  }

  /** Wraps a function so that it is safe to retry. From now on this process also does that tool's recovery. */
  tool<Input = never, Args = Record<string, unknown>, Returned = unknown>(
    options: ToolOptions<Input, Args, Returned>,
  ): Tool<CalledWith<Input, Args>, ResultOf<Returned>> {
    this.#workshop ??= new Workshop(this.connection, this.#contexts, this.#log);
    this.#workshop.add(options as unknown as AnyToolOptions);
    const call = (args: unknown, more?: CallOptions): Promise<Answer<ResultOf<Returned>>> =>
      this.call(options.name, args as object, more);
    return Object.defineProperty(call, "name", { value: options.name });
  }

  /** Calls made by `work`, and by all that it starts, have this context, laid over any that surrounds it. */
  context<T>(context: Context, work: () => T): T {
    return this.#contexts.run(this.#contextWith(context), work);
  }

  /** Waits until every tool is declared, and throws if one cannot be. Calls do this by themselves. */
  async ready(): Promise<void> {
    await (this.#workshop?.ready() ?? this.tools("openai-chat"));
  }

  /** Calls any of the ledger's tools. A refusal, a failure and a doubt are all answers, not exceptions. */
  async call<Result = unknown>(
    name: string,
    args: object | string = {},
    options: CallOptions = {},
  ): Promise<Answer<Result>> {
    const { signal } = options;
    const workshop = this.#workshop;
    const tool = workshop?.tools.get(name);
    const waitMs = options.wait === undefined ? tool?.defaultWaitMs : durationMs(options.wait);
    const call = {
      tool: name,
      arguments: args,
      context: this.#contextWith(options.context),
      call_id: options.callId,
      intent_key: options.intentKey,
      repeat_of: options.repeatOf,
      wait: options.wait === undefined ? undefined : durationText(options.wait),
      take_tasks: tool !== undefined,
    };
    const timeoutMs = waitMs === undefined ? undefined : waitMs + replyGraceMs;
    const request = { method: "POST", path: "/v1/calls", body: toJson(call, strictly), signal } as const;
    // The ledger knows a former name only once the rename is declared.
    const renamed = tool ? undefined : workshop?.renamedFrom(name);
    if (renamed) await workshop?.ready([renamed]);
    if (!workshop || !tool) return (await this.#askCall({ ...request, timeoutMs })).body as Answer<Result>;

    await workshop.ready([tool]);
    const asked = this.#askCall({ ...request, timeoutMs, isRepeatable: tool.isSafeToAskAgain });
    const answer = await workshop.track(tool, asked, { deadline: performance.now() + (waitMs ?? 0), signal });
    signal?.throwIfAborted();
    return answer as Answer<Result>;
  }

  /** Definitions for a model's API: of the tools named in `only`, or else of all that the context's tenant has. */
  async tools<Definition = VendorShape>(format: Format, only?: readonly ToolName[]): Promise<Definition[]> {
    await this.#workshop?.ready();
    const { tools } = await this.#export<{ tools: Definition[] }>("/v1/tools", format, this.#contextWith().tenant);
    return only ? pickDefinitions(tools, only) : tools;
  }

  /** Runs the calls in a model's whole response, given as the SDK's object or as JSON text. */
  async turn<Item = VendorShape>(
    format: Format,
    response: object | string,
    options: TurnOptions = {},
  ): Promise<Turn<Item>> {
    const context = this.#contextWith(options.context);
    const wait = options.wait === undefined ? undefined : durationText(options.wait);
    const body = toJson({ format, response, context, wait, skip_unknown: options.skipUnknown }, strictly);
    await this.#workshop?.ready();
    const request = { method: "POST", path: "/v1/turns", body, signal: options.signal } as const;
    const reply = await this.connection.ask<Turn<Item>>(request);
    const turn = unlessRefused(reply);
    // These go back into an SDK, whose JSON.stringify throws at a bigint.
    const results = withPlainNumbers(turn.results);
    const ownItems = (JSON.parse(reply.text) as Turn<Item>).items.slice(0, turn.items.length - results.length);
    return { ...turn, results, items: [...ownItems, ...results] };
  }

  /** Does the record back these claims? */
  check(claims: readonly Claim[], context?: Context): Promise<Checks> {
    return this.#check({ claims }, context);
  }

  /** The API's setting that asks for one of the configuration's typed outputs. */
  async outputFormat<Setting = VendorShape>(output: string, format: Format): Promise<Setting> {
    return (await this.#export<{ format: Setting }>(`/v1/outputs/${encodeURIComponent(output)}`, format)).format;
  }

  /** Reads a model's final answer, validates it and checks its claims. */
  checkOutput<Output = unknown>(
    output: string,
    format: Format,
    response: object | string,
    context?: Context,
  ): Promise<OutputChecks<Output>> {
    return this.#check({ output, format, response }, context);
  }

  /** Waits for running functions and lets go of the server. A process can also just exit without this. */
  async close(): Promise<void> {
    await this.#workshop?.close();
    this.connection.close();
  }

  async #askCall(request: Ask): Promise<Reply<AnswerWithTask>> {
    const reply = await this.connection.ask<AnswerWithTask>(request);
    if (!reply.refusal || !reply.isInDoubt) return reply;
    this.#log(`A call may have taken effect before the ledger refused it. ${reply.refusal.message}`);
    return { ...reply, body: unknownOutcome(ledgerIsAway, "store_unavailable") };
  }

  #contextWith(inner: Context = {}): Context {
    const outer = this.#contexts.getStore() ?? {};
    const given = Object.fromEntries(Object.entries(inner).filter(([, value]) => value !== undefined));
    return { ...outer, ...given, ...(inner.labels && { labels: { ...outer.labels, ...inner.labels } }) };
  }

  async #check<Body>(question: object, context?: Context): Promise<Body> {
    const body = toJson({ ...question, context: this.#contextWith(context) });
    return this.connection.json({ method: "POST", path: "/v1/checks", body, isRepeatable: true });
  }

  async #export<Body>(path: string, format: Format, tenant?: string): Promise<Body> {
    const query = `format=${encodeURIComponent(format)}${tenant ? `&tenant=${encodeURIComponent(tenant)}` : ""}`;
    const request = { method: "GET", path: `${path}?${query}` } as const;
    const reply = await this.connection.ask<{ warnings?: string[] }>(request);
    for (const warning of unlessRefused(reply).warnings ?? []) {
      if (!this.#warned.has(warning)) this.#log(warning);
      this.#warned.add(warning);
    }
    return JSON.parse(reply.text) as Body;
  }
}
