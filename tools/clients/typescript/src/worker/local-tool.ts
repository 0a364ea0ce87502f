import { type AnyToolOptions, declarationOf } from "../declaration.js";
import { durationMs } from "../duration.js";
import { LedgerError, type Log, isTransient } from "../errors.js";
import { toJson } from "../json.js";
import { Op, runningOps } from "../op.js";
import { parseArguments, parseItemArguments } from "../parameters.js";
import type { Ask, Connection } from "../transport/connection.js";
import type { Task } from "./task.js";

interface Declared {
  revision?: string;
  outdated?: boolean;
  runs_in_caller?: boolean;
  watched?: boolean;
}

const redeclareMsMin = 1000;

export const onlyWatched = (names: readonly string[]): string =>
  `ONLY WATCHED, not protected: ${names.join(", ")}. Every call runs, duplicates too, and \`opledger report\` shows ` +
  "what protection would have done.";

/** A tool whose functions are in this process. */
export class LocalTool {
  readonly defaultWaitMs: number;
  readonly timeoutMs: number;
  /** Set if it stands for a framework's tools, whose calls bring their own functions. */
  frameworkNames?: Set<string>;
  readonly #declaration: string;
  readonly #list?: { each: string; itemsMin: number };
  #declared?: Promise<void>;
  /** The configuration declares it too, and then its terms hold in place of the options. */
  #isConfigured = false;
  #revision?: string;
  /** Set while another worker's declaration holds in place of the options. */
  #outdated?: { wasRefused: boolean };
  #redeclareAt = 0;
  /** What the ledger has said last. */
  #isWatched?: boolean;
  /** What the log has said last. */
  isLoggedAsWatched = false;

  constructor(
    readonly options: AnyToolOptions,
    private readonly connection: Connection,
    private readonly log: Log,
  ) {
    const declaration = declarationOf(options);
    this.#declaration = toJson(declaration);
    if (options.each) {
      const schema = declaration.parameters as { properties?: Record<string, { minItems?: number }> } | undefined;
      this.#list = { each: options.each, itemsMin: schema?.properties?.[options.each]?.minItems ?? 1 };
    }
    this.timeoutMs = durationMs(options.timeout ?? "20s");
    this.defaultWaitMs = Math.max(30_000, durationMs(options.timeout ?? 0) + 10_000);
  }

  /** Undefined if the configuration declares the tool, or the server has no revisions. */
  get revision(): string | undefined {
    return this.#revision;
  }

  get #optionsHold(): boolean {
    return !this.#isConfigured && !this.#outdated;
  }

  /** The option holds only until the ledger has spoken: a replica must not lift another's rules. */
  get isWatched(): boolean {
    const { watch, readOnly } = this.options;
    // The ledger calls no read watched.
    return (watch === true && readOnly === true) || (this.#isWatched ?? watch === true);
  }

  /** Whether a call whose answer was lost is certain to be deduped if it is made again. */
  get isSafeToAskAgain(): boolean {
    const isDeduped = ["never", "per_request", undefined].some((repeat) => repeat === this.options.repeat);
    return this.#optionsHold && isDeduped && !this.isWatched;
  }

  /** Whether a plain return value may mean something other than success. */
  get needsReading(): boolean {
    return !this.#optionsHold || this.options.outcome !== undefined;
  }

  get mayNeedApproval(): boolean {
    return !this.#optionsHold || this.options.approval !== undefined;
  }

  /** A task's arguments, as the functions take them. */
  parse(given: Record<string, unknown>): Promise<unknown> {
    const parameters = this.options.parameters ?? {};
    return this.#list ? parseItemArguments(parameters, given, this.#list) : parseArguments(parameters, given);
  }

  /** Runs a function for the task, with its operation as `currentOp()`. */
  perform<T>(task: Task, run: (op: Op) => T, { isStub = false } = {}): T | Promise<Awaited<T>> {
    const op = new Op(task);
    const start = (): T => runningOps.run(op, run, op);
    return task.do === "send" && !isStub ? this.connection.aroundSend(this, task, op, start) : start();
  }

  /** Does it once. A failure is not remembered, so the next use tries again. */
  declare(): Promise<void> {
    // A process need not stay for the sake of a tool that has nothing to recover.
    return (this.#declared ??= this.#put({ isBackground: this.isWatched }).then(
      (isWatched) => this.noteWatched(isWatched),
      (error: unknown) => {
        this.#declared = undefined;
        throw error;
      },
    ));
  }

  askIfWatched(): Promise<boolean> {
    return this.#put({ isBackground: true, patienceMs: 0 });
  }

  noteWatched(isWatched: boolean): void {
    this.#isWatched = isWatched;
    this.logIfWatched();
  }

  /** And if it has stopped being so. */
  logIfWatched(): void {
    const { isWatched, options } = this;
    const { name, readOnly } = options;
    if (readOnly || isWatched === this.isLoggedAsWatched) return;
    this.isLoggedAsWatched = isWatched;
    this.log(isWatched ? onlyWatched([name]) : `${name} is not watched any more: the ledger protects it.`);
  }

  /** For a ledger that has never heard of the tool. */
  forget(): void {
    this.#declared = this.#revision = this.#outdated = this.#isWatched = undefined;
    this.#isConfigured = false;
  }

  /** An outdated tool is declared again, so that it takes hold once the newer worker has gone. Never throws. */
  async afterPoll(isOutdated: boolean, signal: AbortSignal): Promise<void> {
    this.#note(isOutdated);
    const spell = this.#outdated;
    // Polls that bring tasks can end many times a second.
    if (!spell || performance.now() < this.#redeclareAt) return;
    try {
      // Only once: a retry could reach a restarted ledger before the newer worker has shown that it is alive.
      this.noteWatched(await this.#put({ signal, isBackground: true, patienceMs: 0 }));
    } catch (error) {
      // The next poll will tell of a ledger that is away.
      if (error instanceof LedgerError && !isTransient(error) && !signal.aborted) {
        if (!spell.wasRefused) this.log(error.message);
        spell.wasRefused = true;
      }
    }
    this.#redeclareAt = performance.now() + redeclareMsMin;
  }

  /** Says whether the tool is watched, under the declaration that holds. */
  async #put(manner: Pick<Ask, "signal" | "isBackground" | "patienceMs">): Promise<boolean> {
    const { name } = this.options;
    const path = `/v1/tools/${encodeURIComponent(name)}?revision=true`;
    const request = { method: "PUT", path, body: this.#declaration, isRepeatable: true, ...manner } as const;
    const { body, refusal } = await this.connection.ask<Declared>(request);
    this.#isConfigured = body.runs_in_caller === true;
    if (refusal && !this.#isConfigured) {
      throw new LedgerError(refusal.code, `The tool ${name} cannot be declared. ${refusal.message}`);
    }
    this.#revision = body.revision;
    this.#note(body.outdated === true);
    return body.watched === true;
  }

  #note(isOutdated: boolean): void {
    if (!isOutdated) this.#outdated = undefined;
    if (!isOutdated || this.#outdated) return;
    this.#outdated = { wasRefused: false };
    this.log(
      `This process's declaration of ${this.options.name} is outdated: another worker's holds, here too. ` +
        "This process goes on working under it, and declares its own again once that worker has gone.",
    );
  }
}
