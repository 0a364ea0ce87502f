import { type AnyToolOptions, declarationOf } from "../declaration.js";
import { durationMs } from "../duration.js";
import { LedgerError } from "../errors.js";
import { toJson } from "../json.js";
import type { Connection } from "../transport/connection.js";

/** A tool whose functions are in this process. */
export class LocalTool {
  readonly defaultWaitMs: number;
  readonly #declaration: string;
  #declared?: Promise<void>;
  /** The configuration declares it too, and then its terms hold in place of the options. */
  #isConfigured = false;

  constructor(
    readonly options: AnyToolOptions,
    private readonly connection: Connection,
  ) {
    this.#declaration = toJson(declarationOf(options));
    this.defaultWaitMs = Math.max(30_000, durationMs(options.timeout ?? 0) + 10_000);
  }

  /** Whether a call whose answer was lost is certain to be deduped if it is made again. */
  get isSafeToAskAgain(): boolean {
    return !this.#isConfigured && ["never", "per_request", undefined].some((repeat) => repeat === this.options.repeat);
  }

  /** Whether a plain return value may mean something other than success. */
  get needsReading(): boolean {
    return this.#isConfigured || this.options.outcome !== undefined;
  }

  /** Does it once. A failure is not remembered, so the next use tries again. */
  declare(): Promise<void> {
    return (this.#declared ??= this.#put().catch((error: unknown) => {
      this.#declared = undefined;
      throw error;
    }));
  }

  async #put(): Promise<void> {
    const { name } = this.options;
    const path = `/v1/tools/${encodeURIComponent(name)}`;
    const request = { method: "PUT", path, body: this.#declaration, isRepeatable: true } as const;
    const { body, refusal } = await this.connection.ask<{ runs_in_caller?: boolean }>(request);
    this.#isConfigured = body.runs_in_caller === true;
    if (refusal && !this.#isConfigured) {
      throw new LedgerError(refusal.code, `The tool ${name} cannot be declared. ${refusal.message}`);
    }
  }
}
