// The dialog of everything that goes on record: its own fields, then a note, a name, the consequence and the button.

import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../api/client";
import { Notice } from "./states";

const NAME_KEY = "opledger.name";

/** A failure that trying again cannot mend. The dialog then offers only to close. */
export class FinalError extends Error {}

interface Props {
  question: string;
  children: ComponentChildren;
  noteLabel?: string;
  consequence: ComponentChildren;
  button: string;
  isRisky?: boolean;
  /** Gives the words of the receipt. If it throws, the dialog stays open and shows why. */
  onSubmit: (signature: { note: string; by: string }) => Promise<string>;
  /** Has a receipt only if something was recorded. */
  onClose: (receipt?: string) => void;
}

export function FormDialog(props: Props): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const receipt = useRef<string | undefined>(undefined);
  const [name, setName] = useState(localStorage.getItem(NAME_KEY) ?? "");
  const [note, setNote] = useState("");
  const [isBusy, setBusy] = useState(false);
  const [problem, setProblem] = useState<unknown>();
  const isOver = problem instanceof FinalError;

  useLayoutEffect(() => dialog.current?.showModal(), []);

  const submit = async (event: Event): Promise<void> => {
    event.preventDefault();
    if (isBusy || isOver) return;
    setBusy(true);
    setProblem(undefined);
    localStorage.setItem(NAME_KEY, name.trim());
    try {
      receipt.current = await props.onSubmit({ note: note.trim(), by: name.trim() });
      dialog.current?.close();
    } catch (error) {
      setProblem(error);
    }
    setBusy(false);
  };

  return (
    <dialog
      ref={dialog}
      aria-labelledby="question"
      onClose={() => props.onClose(receipt.current)}
      onCancel={(event) => isBusy && event.preventDefault()}
    >
      <form class="stack" onSubmit={(event) => void submit(event)}>
        <h2 id="question">{props.question}</h2>
        {props.children}
        <label>
          {props.noteLabel ?? "Note"}
          <textarea rows={2} maxLength={4000} value={note} onInput={(event) => setNote(event.currentTarget.value)} />
        </label>
        <label>
          Your name
          <input maxLength={200} value={name} autocomplete="name" onInput={(e) => setName(e.currentTarget.value)} />
        </label>
        <footer class="stack">
          {props.consequence && !isOver && (
            <Notice tone={props.isRisky ? "warn" : "busy"}>
              <span>{props.consequence}</span>
            </Notice>
          )}
          {problem !== undefined && <Notice tone="bad">{messageOf(problem)}</Notice>}
          <div class="buttons end">
            <button type="button" disabled={isBusy} onClick={() => dialog.current?.close()}>
              {isOver ? "Close" : "Cancel"}
            </button>
            {!isOver && (
              <button type="submit" class={props.isRisky ? "danger" : "primary"} aria-disabled={isBusy}>
                {props.button}
              </button>
            )}
          </div>
        </footer>
      </form>
    </dialog>
  );
}
