import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Operation } from "../api/types";
import { operationLink } from "../route";
import { useLedger } from "../session";
import { VERBS, verbsFor, type Choice, type Verb } from "./choices";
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
  const [last, setLast] = useState<{ op: Operation; made: Choice }>();
  const receipt = useRef<HTMLParagraphElement>(null);

  // The button that had the focus is about to go.
  useEffect(() => receipt.current?.focus(), [last]);

  const close = (made?: Choice): void => {
    if (open && made) setLast({ op: open.op, made });
    setOpen(undefined);
    reloadPage();
    refreshStatus();
  };

  const buttonsFor = (op: Operation): VNode | null => {
    const tool = status?.tools.find(({ name }) => name === op.tool);
    const verbs = me.role === "operator" ? verbsFor(op, tool) : [];
    if (verbs.length === 0) return null;
    return (
      <div class="buttons">
        {verbs.map((verb, index) => (
          <button
            key={verb}
            type="button"
            class={index === 0 && verb !== "recheck" ? "primary" : undefined}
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
        <p ref={receipt} class="notice good" role="status" tabIndex={-1}>
          <span>
            {last.made.done}: <a href={operationLink(last.op.operation_id)}>{last.op.tool}</a>
          </span>
        </p>
      )}
      {open && <RulingDialog {...open} onClose={close} />}
    </>
  );
  return { buttonsFor, view };
}
