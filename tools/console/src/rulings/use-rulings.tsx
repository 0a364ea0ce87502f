import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Operation } from "../api/types";
import { Receipt } from "../parts/states";
import { operationLink } from "../route";
import { seesOnlyApprovals, useLedger } from "../session";
import { VERBS, verbsFor, type Verb } from "./choices";
import { RulingDialog } from "./dialog";

export interface Rulings {
  buttonsFor: (op: Operation) => VNode | null;
  /** The open dialog and the last decision's receipt. */
  view: VNode;
}

/** The page holds the dialog, so that it stays when a refresh takes its operation off the list. */
export function useRulings(reloadPage: () => void): Rulings {
  const { me, status, refreshStatus } = useLedger();
  const [open, setOpen] = useState<{ op: Operation; verb: Verb }>();
  const [last, setLast] = useState<{ op: Operation; receipt: string; number: number }>();

  const close = (receipt?: string): void => {
    if (open && receipt) setLast({ op: open.op, receipt, number: (last?.number ?? 0) + 1 });
    setOpen(undefined);
    reloadPage();
    refreshStatus();
  };

  const buttonsFor = (op: Operation): VNode | null => {
    const tool = status?.tools.find(({ name }) => name === op.tool);
    const verbs = verbsFor(op, me, tool);
    if (verbs.length === 0) return null;
    return (
      <div class="buttons">
        {verbs.map((verb, index) => (
          <button
            key={verb}
            type="button"
            class={verb === "approve" || verb === "undo" || (verb === "resolve" && index === 0) ? "primary" : undefined}
            onClick={() => setOpen({ op, verb })}
          >
            {VERBS[verb].label}
          </button>
        ))}
      </div>
    );
  };

  const view = (
    <>
      {last && (
        <Receipt key={last.number}>
          {last.receipt}:{" "}
          {seesOnlyApprovals(me) ? last.op.tool : <a href={operationLink(last.op.operation_id)}>{last.op.tool}</a>}
        </Receipt>
      )}
      {open && <RulingDialog {...open} onClose={close} />}
    </>
  );
  return { buttonsFor, view };
}
