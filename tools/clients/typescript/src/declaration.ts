// What `ledger.tool` takes, and the declaration that the ledger is sent for it.

import { type Duration, durationText } from "./duration.js";
import type { Op, Verdict } from "./op.js";
import { type Parameters, jsonSchemaOf } from "./parameters.js";
import type { Amount, Status } from "./types.js";

type Awaitable<T> = T | PromiseLike<T>;
type ErrorClass = abstract new (...args: never[]) => unknown;
/** A parameter's name, or a JSON pointer. */
type Place<Input> = (keyof NoInfer<Input> & string) | `/${string}`;
type Per = "resource" | "actor" | "tenant";
/** A bound that is read for each call. */
type Reference = `\${${"facts" | "context.labels"}.${string}}`;

/** Beside the functions, these are the configuration's tool keys in camel case. */
export interface ToolOptions<Input = Record<string, unknown>, Args = Input, Returned = unknown> {
  name: string;
  /** The names that it had before. Retries find their earlier operations, and calls by those names still work. */
  formerly?: readonly string[];
  description?: string;
  parameters?: Parameters<Input, Args>;

  /** Makes the write. A plain value is a success, and an exception a doubt. */
  send(this: void, op: Op, args: Args): Awaitable<Returned>;
  /** Lists what the provider has for this operation. An empty list says that it has nothing. */
  lookup?(this: void, op: Op, args: Args): Awaitable<readonly unknown[]>;
  /** Follows a pending outcome. */
  poll?(this: void, op: Op, args: Args): unknown;
  /** Reads the record that `require` and `${facts.…}` refer to. `null` says that there is none. */
  facts?(this: void, op: Op, args: Args): Awaitable<object | null>;
  /** Exceptions from `send` that mean nothing was done. */
  failsOn?: readonly ErrorClass[] | ((error: unknown) => boolean);

  identity?: readonly (Place<Input> | "context.actor")[];
  ignore?: readonly Place<Input>[];
  /** Arguments whose letter case does not make a call another write. */
  ignoreCase?: readonly Place<Input>[];
  identityVersion?: number;
  /** `"never"`, `"per_request"` or a duration. */
  repeat?: Duration;
  modelMayRepeat?: boolean;
  /** For this long after a success, another write on its `resource` needs `repeat_of`. */
  similar?: Duration;
  readOnly?: boolean;
  strict?: boolean;
  timeout?: Duration;
  resource?: string;
  amount?: string;
  currency?: string;
  /** What `amount` counts: cents or dollars, say. */
  unit?: "minor" | "major";
  /** By currency, where the provider's minor unit differs from ISO 4217's. */
  decimals?: Record<string, number>;
  /** Conditions that the facts must meet, by JSON pointer. */
  require?: Record<`/${string}`, unknown>;
  /** `above` and `maxAmount` may be a `Reference` too. */
  approval?: "always" | { above?: Amount; per?: Per; within?: Duration; approvers?: number; expiresAfter?: Duration };
  limits?: { per: Per; maxAmount?: Amount; maxCount?: number | Reference; within?: Duration }[];
  pauseOn?: readonly ("duplicate_effect" | "needs_review")[];
  undoes?: { tool: string; outcomeId: string };
  retry?: {
    firstDelay?: Duration;
    maxDelay?: Duration;
    maxAttempts?: number;
    reviewAfter?: Duration;
    expiresAfter?: Duration;
  };
  outcome?: {
    id?: string;
    root?: string;
    state?: { from: string } & Partial<Record<Status, unknown[]>>;
    result?: Record<string, string>;
  };

  keyLifetime?: Duration;
  commitWithin?: Duration;
  readLag?: Duration;
  idempotent?: boolean;
  cachesErrors?: boolean;
}

export type AnyToolOptions = ToolOptions<Record<string, unknown>, unknown>;
export type ResultOf<Returned> = Returned extends Verdict<infer Result> ? Result : Returned;

const providerFacts = ["key_lifetime", "commit_within", "read_lag", "idempotent", "caches_errors"];
const groups = ["provider", "retry", "approval", "limits", "undoes"];
const durations = /^(timeout|repeat|similar|key_lifetime|read_lag|.*within|.*_delay|.*_after)$/;

function withWireNames(options: object): Record<string, unknown> {
  const entries = Object.entries(options).map(([name, value]: [string, unknown]): [string, unknown] => {
    const key = name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
    if (typeof value === "number" && durations.test(key)) return [key, durationText(value)];
    if (typeof value !== "object" || value === null || !groups.includes(key)) return [key, value];
    return [key, Array.isArray(value) ? value.map(withWireNames) : withWireNames(value)];
  });
  return Object.fromEntries(entries);
}

/** Unknown options are passed on, so that the ledger names them and the nearest valid key. */
export function declarationOf(options: AnyToolOptions): Record<string, unknown> {
  const { name, parameters, send, lookup, poll, facts, require: conditions, failsOn, ...keys } = options;
  if (typeof name !== "string" || name === "") throw new TypeError("A tool needs a `name`.");
  if (failsOn !== undefined && !Array.isArray(failsOn) && !isPredicate(failsOn)) {
    throw new TypeError(`The \`failsOn\` of ${name} must be a list of error classes, or a predicate.`);
  }
  const declaration = withWireNames(keys);
  for (const [step, run] of Object.entries({ send, lookup, poll, facts })) {
    if (run === undefined && step !== "send") continue;
    if (typeof run !== "function") throw new TypeError(`The \`${step}\` of ${name} must be a function.`);
    declaration[step] = "caller";
  }
  if (conditions !== undefined) {
    if (!facts) throw new TypeError(`The \`require\` of ${name} needs a \`facts\` function.`);
    declaration.facts = { caller: true, require: conditions };
  }
  for (const fact of providerFacts.filter((key) => key in declaration)) {
    declaration.provider = { ...(declaration.provider as object), [fact]: declaration[fact] };
    delete declaration[fact];
  }
  return { ...declaration, parameters: parameters && jsonSchemaOf(parameters) };
}

// Calling a bare `TypeError` gives something truthy, which would turn every doubt into a failure.
function isPredicate(value: unknown): boolean {
  return typeof value === "function" && value !== Error && !(value.prototype instanceof Error);
}
