// A tool's parameters, as JSON Schema for the ledger and as typed values for the function. Zod is reached through the
// Standard Schema interface, so this package does not depend on it.

import { Decimal } from "./json.js";
import type { JsonSchema } from "./types.js";

interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
  readonly expected?: unknown;
  readonly errors?: readonly (readonly Issue[])[];
}

type Validation<Output> =
  { readonly value: Output; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

/** A schema of Zod 4.2 or later, or of another library that implements Standard JSON Schema. */
export interface StandardSchema<Input = unknown, Output = Input> {
  readonly "~standard": {
    readonly vendor: string;
    readonly types?: { readonly input: Input; readonly output: Output } | undefined;
    readonly validate: (value: unknown) => Validation<Output> | Promise<Validation<Output>>;
    readonly jsonSchema: {
      readonly input: (options: { target: "draft-2020-12"; libraryOptions?: Record<string, unknown> }) => JsonSchema;
    };
  };
}

export type PlainSchema = JsonSchema & { "~standard"?: undefined };
export type Parameters<Input, Output> = StandardSchema<Input, Output> | PlainSchema;

interface ZodNode {
  zodSchema: { _zod: { def: { type: string; catchall?: unknown }; bag: { Class?: unknown } } };
  jsonSchema: JsonSchema;
  path: PropertyKey[];
}

const typesOutsideJson = ["date", "map", "set", "symbol", "function", "nan", "custom"];

function adjustZodNode({ zodSchema, jsonSchema, path }: ZodNode): void {
  const { def, bag } = zodSchema._zod;
  if (def.type === "bigint") {
    jsonSchema.type = "integer";
  } else if (bag.Class === Decimal) {
    jsonSchema.type = "number";
  } else if (def.type === "object" && def.catchall === undefined) {
    // Zod would drop a stray property, but to the ledger it would make a retry look like another write.
    jsonSchema.additionalProperties = false;
  } else if (typesOutsideJson.includes(def.type)) {
    throw new TypeError(`The parameter at ${path.join(".")} is a Zod ${def.type}, which JSON cannot hold.`);
  }
}

export function jsonSchemaOf(parameters: Parameters<unknown, unknown>): JsonSchema {
  const standard = parameters["~standard"];
  if (standard === undefined) return parameters;
  if (typeof standard.jsonSchema?.input !== "function") {
    throw new TypeError("`parameters` must be a JSON Schema, or a schema of Zod 4.2 or later (not of zod/mini).");
  }
  const libraryOptions = standard.vendor === "zod" ? { unrepresentable: "any", override: adjustZodNode } : undefined;
  const schema = { ...standard.jsonSchema.input({ target: "draft-2020-12", libraryOptions }) };
  delete schema.$schema;
  return schema;
}

type Schemas = Record<string, JsonSchema | undefined> | undefined;

/** The ledger wants the list of `each` written in place, and Zod puts a schema that has an id under `$defs`. */
export function withInlineProperty(schema: JsonSchema, name: string): JsonSchema {
  const properties = schema.properties as Schemas;
  const { $ref, ...beside } = properties?.[name] ?? {};
  const target = typeof $ref === "string" && (schema.$defs as Schemas)?.[$ref.replace("#/$defs/", "")];
  return target ? { ...schema, properties: { ...properties, [name]: { ...target, ...beside } } } : schema;
}

const keysOf = (issue: Issue): PropertyKey[] =>
  (issue.path ?? []).map((step) => (typeof step === "object" ? step.key : step));

/** JSON has one kind of number. Where the schema asks for an exact kind, this converts it, and says if it did. */
function convertNumbers(root: unknown, issues: readonly Issue[], base: PropertyKey[] = []): boolean {
  type Container = Record<PropertyKey, unknown> | undefined;
  const converted = issues.map((issue) => {
    const path = [...base, ...keysOf(issue)];
    if (issue.errors) return issue.errors.some((branch) => convertNumbers(root, branch, path));
    const key = path.pop();
    const parent = path.reduce((value, step) => (value as Container)?.[step], root) as Container;
    if (key === undefined || !parent) return false;
    const value = parent[key];
    if (issue.expected === "bigint" && Number.isInteger(value)) {
      parent[key] = BigInt(value as number);
    } else if (issue.expected === Decimal.name && (typeof value === "number" || typeof value === "bigint")) {
      parent[key] = new Decimal(value);
    }
    return parent[key] !== value;
  });
  return converted.includes(true);
}

/** Applies what only the schema's library knows: refinements, transforms and defaults. */
export async function parseArguments(parameters: Parameters<unknown, unknown>, given: unknown): Promise<unknown> {
  const standard = parameters["~standard"];
  if (standard === undefined) return given;
  for (;;) {
    const validation = await standard.validate(given);
    if (!validation.issues) return validation.value;
    if (convertNumbers(given, validation.issues)) continue;
    const problems = validation.issues.map((issue) => `${keysOf(issue).join(".") || "arguments"}: ${issue.message}`);
    throw new TypeError(problems.join("; "));
  }
}

/** As `parseArguments`, for arguments that have one item where the schema has the list `each`. */
export async function parseItemArguments(
  parameters: Parameters<unknown, unknown>,
  given: Record<string, unknown>,
  { each, itemsMin }: { each: string; itemsMin: number },
): Promise<unknown> {
  // The ledger has checked the real list's length. Copies of the item keep the schema's minimum from refusing it now.
  const list = Array.from({ length: Math.max(1, itemsMin) }, () => given[each]);
  const parsed = (await parseArguments(parameters, { ...given, [each]: list })) as Record<string, unknown> | null;
  const items = parsed?.[each];
  if (!Array.isArray(items) || items.length === 0) throw new TypeError(`${each}: a transform has dropped the item.`);
  return { ...parsed, [each]: items[0] as unknown };
}
