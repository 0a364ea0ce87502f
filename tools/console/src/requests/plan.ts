// What undoing a request would do to each of its writes, as far as the record tells beforehand.

import type { Operation, Tool } from "../api/types";
import type { Tone } from "../statuses";

interface Fate {
  words: string;
  tone: Tone;
  stands?: boolean;
}

/** Writes in a row that have one tool and one fate. */
export interface PlanStep extends Fate {
  tool: string;
  writes: Operation[];
}

/** Nothing, for a write that is over. `later` has the newer writes that will be gone by its turn. */
function fateOf(op: Operation, later: Set<string>, tool?: Tool): Fate | undefined {
  const stands = (reason: string): Fate => ({ words: `Stands: ${reason}`, tone: "bad", stands: true });
  if (op.status === "failed" || op.status === "denied" || op.status === "reversed") return undefined;
  if (op.status === "awaiting_approval" || op.status === "queued") {
    return { words: "Dropped, and never sent", tone: "plain" };
  }
  if (op.undo?.state === "failed") return { words: "Holds up those below until a person decides", tone: "bad" };
  if (op.undo?.state === "cannot") return stands("it could not be undone before");
  if (op.undo) return { words: "Is being undone already", tone: "busy" };
  if (op.erased) return stands("it has been erased");
  if (tool?.has_undo === false) return stands("its tool has no undo");
  if (op.hold?.confirms?.some((id) => !later.has(id))) {
    return op.hold.state === "confirming"
      ? { words: "Undone only if its confirm fails", tone: "warn" }
      : stands("it is confirmed");
  }
  if (!tool) return { words: "Waits until its tool is declared", tone: "warn" };
  if (op.status !== "succeeded") return { words: "Settled first, and then undone", tone: "warn" };
  return { words: "Will be undone", tone: "busy" };
}

/** Newest first, which is the order of undoing. */
export function planUndo(oldestFirst: Operation[], tools: Tool[]): PlanStep[] {
  const steps: PlanStep[] = [];
  const later = new Set<string>();
  for (const op of oldestFirst.toReversed()) {
    const tool = tools.find(({ name }) => name === op.tool);
    const fate = fateOf(op, later, tool);
    if (!fate?.stands) later.add(op.operation_id);
    if (!fate) continue;
    const last = steps.at(-1);
    if (last?.tool === op.tool && last.words === fate.words) last.writes.push(op);
    else steps.push({ ...fate, tool: op.tool, writes: [op] });
  }
  return steps;
}
