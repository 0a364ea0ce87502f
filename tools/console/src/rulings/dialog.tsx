import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../api/client";
import type { Operation } from "../api/types";
import { QuietTime } from "../parts/doubt";
import { Notice } from "../parts/states";
import { Amount, Arguments } from "../parts/values";
import { useLedger } from "../session";
import { VERBS, choicesFor, type Choice, type Verb } from "./choices";
import { Overtaken, submitRuling } from "./submit";

const NAME_KEY = "opledger.name";

interface Props {
  op: Operation;
  verb: Verb;
  /** `made` is the decision, if one was recorded. */
  onClose: (made?: Choice) => void;
}

export function RulingDialog({ op, verb, onClose }: Props): VNode {
  const { api } = useLedger();
  const dialog = useRef<HTMLDialogElement>(null);
  const made = useRef<Choice | undefined>(undefined);
  const choices = choicesFor(verb, op);
  // Among several choices none is the default: each must be meant.
  const [choice, setChoice] = useState(choices.length === 1 ? choices[0] : undefined);
  const [name, setName] = useState(localStorage.getItem(NAME_KEY) ?? "");
  const [note, setNote] = useState("");
  const [outcomeId, setOutcomeId] = useState(op.outcome_id ?? "");
  const [isBusy, setBusy] = useState(false);
  const [problem, setProblem] = useState<unknown>();
  const isOver = problem instanceof Overtaken;

  useLayoutEffect(() => dialog.current?.showModal(), []);

  const submit = async (event: Event): Promise<void> => {
    event.preventDefault();
    if (!choice || isBusy || isOver) return;
    setBusy(true);
    setProblem(undefined);
    localStorage.setItem(NAME_KEY, name.trim());
    const outcome = choice.body?.happened ? { outcome_id: outcomeId.trim() } : {};
    try {
      await submitRuling(api, op, verb, { ...choice.body, ...outcome, note: note.trim(), by: name.trim() });
      made.current = choice;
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
      onClose={() => onClose(made.current)}
      onCancel={(event) => isBusy && event.preventDefault()}
    >
      <form class="stack" onSubmit={(event) => void submit(event)}>
        <h2 id="question">{VERBS[verb].question}</h2>
        <div class="inset">
          <p class="spread">
            <strong>{op.tool}</strong> <Amount of={op} />
          </p>
          <Arguments of={op} />
          {op.amount && <small class="muted">The amount is in the tool's own unit, which may be cents.</small>}
        </div>
        {choices.length > 1 && (
          <fieldset aria-labelledby="question">
            {choices.map((each) => (
              <label key={each.label} class="choice">
                <input type="radio" name="choice" required checked={each === choice} onChange={() => setChoice(each)} />
                {each.label}
              </label>
            ))}
          </fieldset>
        )}
        {choice?.body?.happened && (
          <label>
            The provider's id for it
            <input value={outcomeId} autocomplete="off" onInput={(event) => setOutcomeId(event.currentTarget.value)} />
          </label>
        )}
        <label>
          Note
          <textarea rows={2} maxLength={4000} value={note} onInput={(event) => setNote(event.currentTarget.value)} />
        </label>
        <label>
          Your name
          <input maxLength={200} value={name} autocomplete="name" onInput={(e) => setName(e.currentTarget.value)} />
        </label>
        <footer class="stack">
          {choice && !isOver && (
            <Notice tone={choice.isRisky ? "warn" : "busy"}>
              <span>
                {choice.consequence} {choice.body?.happened === false && op.doubt && <QuietTime of={op} />}
              </span>
            </Notice>
          )}
          {problem !== undefined && <Notice tone="bad">{messageOf(problem)}</Notice>}
          <div class="buttons end">
            <button type="button" disabled={isBusy} onClick={() => dialog.current?.close()}>
              {isOver ? "Close" : "Cancel"}
            </button>
            {!isOver && (
              <button type="submit" class={choice?.isRisky ? "danger" : "primary"} aria-disabled={isBusy}>
                {choice?.button ?? "Record"}
              </button>
            )}
          </div>
        </footer>
      </form>
    </dialog>
  );
}
