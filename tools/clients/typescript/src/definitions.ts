// Picks some tools out of the definitions that the ledger exports, in whichever API's shape.

import { LedgerError } from "./errors.js";

/** A tool that `ledger.tool` gave, or any tool's name. */
export type ToolName = string | { readonly name: string };

export const nameOf = (tool: ToolName): string => (typeof tool === "string" ? tool : tool.name);

interface Definition {
  name?: string;
  function?: Definition;
  toolSpec?: Definition;
  tools?: Definition[];
  functionDeclarations?: Definition[];
}

/** The name that the ledger exports where an API allows no dots or colons. */
export const plainName = (name: string): string => name.replace(/[.:]/g, "__");

export function pickDefinitions<T>(definitions: T[], only: readonly ToolName[]): T[] {
  const wanted = new Set(only.map((tool) => plainName(nameOf(tool))));
  const missing = new Set(wanted);
  const pick = (all: Definition[], namespace: string): Definition[] =>
    all.flatMap((definition) => {
      const group = (["tools", "functionDeclarations"] as const).find((key) => definition[key]);
      if (group) {
        const members = pick(definition[group] ?? [], definition.name ? `${definition.name}.` : "");
        return members.length > 0 ? [{ ...definition, [group]: members }] : [];
      }
      const name = plainName(namespace + (definition.function ?? definition.toolSpec ?? definition).name);
      missing.delete(name);
      return wanted.has(name) ? [definition] : [];
    });
  const picked = pick(definitions as Definition[], "");
  if (missing.size > 0) throw new LedgerError("unknown_tool", `The ledger has no tool ${[...missing].join(", ")}.`);
  return picked as T[];
}
