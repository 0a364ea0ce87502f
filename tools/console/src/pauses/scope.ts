import type { Scope } from "../api/types";

export function covers(wide: Scope, narrow: Scope): boolean {
  return (!wide.tool || wide.tool === narrow.tool) && (!wide.tenant || wide.tenant === narrow.tenant);
}

export function describeScope({ tool, tenant }: Scope): string {
  return `${tool || "all writes"}${tenant ? ` in ${tenant}` : ""}`;
}
