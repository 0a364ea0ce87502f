// The framework validates a protected tool's arguments, and its schemas may hold what the ledger would refuse. So the
// ledger is sent only what it compares calls by: the names, their defaults and a few formats.

import type { StandardSchema } from "../parameters.js";
import type { JsonSchema } from "../types.js";

const formats: unknown[] = ["date-time", "email", "uuid", "hostname"];
const depthMax = 6;

const isObject = (value: unknown): value is JsonSchema => typeof value === "object" && value !== null;

function asJsonSchema(schema: unknown): unknown {
  const standard = (schema as Partial<StandardSchema> | undefined)?.["~standard"];
  if (!standard) return schema;
  try {
    return standard.jsonSchema.input({ target: "draft-2020-12", libraryOptions: { unrepresentable: "any" } });
  } catch {
    return undefined;
  }
}

function outline(given: unknown, depth: number): JsonSchema {
  const schema = asJsonSchema(given);
  if (!isObject(schema) || depth > depthMax) return {};
  const choices = (Array.isArray(schema.anyOf) ? (schema.anyOf as JsonSchema[]) : []).filter((c) => c.type !== "null");
  const kept = choices.length === 1 ? outline(choices[0], depth + 1) : {};
  if (schema.default !== undefined) kept.default = schema.default;
  if (formats.includes(schema.format)) kept.format = schema.format;
  if (isObject(schema.items)) kept.items = outline(schema.items, depth + 1);
  if (isObject(schema.properties)) {
    const properties = Object.entries(schema.properties).map(([name, value]) => [name, outline(value, depth + 1)]);
    kept.properties = Object.fromEntries(properties);
  }
  return kept;
}

/** Takes a JSON Schema or a Standard one, at any level. Of anything else nothing is kept. */
export function outlineOf(parameters: unknown): JsonSchema {
  return { type: "object", properties: outline(parameters, 0).properties };
}
