import { parse } from "lossless-json";

/** A JSON number as it was written. A double would round a large id or an exact amount. */
export class Digits {
  constructor(readonly text: string) {}
}

export type Json = null | boolean | string | Digits | Json[] | JsonObject;
export interface JsonObject {
  [name: string]: Json;
}

export function parseJson(text: string): unknown {
  return parse(text, null, {
    parseNumber: (digits) => new Digits(digits),
    // A refused call is recorded as it came, and one with a repeated key must not hide a whole history.
    onDuplicateKey: ({ newValue }) => newValue,
  });
}

/** For counts, never for amounts. */
export function count(digits: Digits | undefined): number {
  return Number(digits?.text ?? 0);
}

export function isObject(value: Json | undefined): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Digits);
}

export function prettyJson(value: Json, indent = ""): string {
  if (value instanceof Digits) return value.text;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const inner = indent + "  ";
  const lines = Array.isArray(value)
    ? value.map((item) => prettyJson(item, inner))
    : Object.entries(value).map(([name, item]) => `${JSON.stringify(name)}: ${prettyJson(item, inner)}`);
  const body = lines.length === 0 ? "" : `\n${inner}${lines.join(`,\n${inner}`)}\n${indent}`;
  return Array.isArray(value) ? `[${body}]` : `{${body}}`;
}
