// JSON that never rounds a number. Node 20's JSON has no access to a number's digits, so they pass through it as
// strings, behind a mark that no data can guess.

import { randomUUID } from "node:crypto";

const mark = randomUUID();
const markedNumbers = new RegExp(`"${mark}([^"]*)"`, "g");
const stringsAndNumbers = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** A number's exact digits. It does no arithmetic: hand `toString()` to a provider or to a decimal library. */
export class Decimal {
  readonly digits: string;

  constructor(value: string | number | bigint) {
    this.digits = String(value);
    if (!/^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/.test(this.digits)) {
      throw new TypeError(`"${this.digits}" is not a decimal number.`);
    }
  }

  toString(): string {
    return this.digits;
  }

  /** For `JSON.stringify`, which could only round it. The ledger is sent a number. */
  toJSON(): string {
    return this.digits;
  }
}

const significant = (digits: string): string => digits.replace(/[eE].*|\D/g, "").replace(/^0+|0+$/g, "");

function survivesAsDouble(digits: string): boolean {
  const double = Number(digits);
  return Math.abs(double) <= Number.MAX_SAFE_INTEGER && significant(String(double)) === significant(digits);
}

function exactNumber(digits: string): bigint | Decimal {
  const whole = /^(-?\d+)(\.0+)?$/.exec(digits)?.[1];
  return whole === undefined ? new Decimal(digits) : BigInt(whole);
}

/** A number that a double would change is given to `keep`, and by default becomes a bigint or a Decimal. */
export function parseJson(text: string, keep: (digits: string) => unknown = exactNumber): unknown {
  const marked = text.replace(stringsAndNumbers, (token) =>
    token.startsWith('"') || survivesAsDouble(token) ? token : `"${mark}${token}"`,
  );
  if (marked.length === text.length) return JSON.parse(text);
  return JSON.parse(marked, (_, value: unknown) =>
    typeof value === "string" && value.startsWith(mark) ? keep(value.slice(mark.length)) : value,
  );
}

/** With `refuseRounded`, a double past 2^53 is an error: it may no longer be the id or amount that was meant. */
export function toJson(root: unknown, { refuseRounded = false } = {}): string {
  function replace(this: Record<string, unknown>, key: string, value: unknown): unknown {
    const original = this[key];
    if (original instanceof Decimal || typeof original === "bigint") return mark + original.toString();
    if (value instanceof Map || value instanceof Set) {
      return value instanceof Map ? Object.fromEntries(value) : [...value];
    }
    if (typeof value !== "number") return value;
    if (!Number.isFinite(value)) throw new RangeError(`"${key}" is ${value}, which JSON cannot hold.`);
    if (refuseRounded && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
      throw new RangeError(`"${key}" is past 2^53 and may have been rounded. Pass a bigint, a string or JSON text.`);
    }
    return value;
  }
  return JSON.stringify(root, replace).replace(markedNumbers, "$1");
}

/** A request's body, with another `wait`. */
export function withWait(body: string, ms: number): string {
  return toJson({ ...(parseJson(body, (digits) => new Decimal(digits)) as object), wait: `${ms}ms` });
}

/** The same value with its exact numbers as strings, for SDKs that will pass it to `JSON.stringify`. */
export function withPlainNumbers<T>(value: T): T {
  return parseJson(toJson(value), String) as T;
}
