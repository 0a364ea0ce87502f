import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Operation } from "../api/types";
import { ApprovalFields, FactsRead } from "../parts/approval";
import { QuietTime } from "../parts/doubt";
import { FormDialog } from "../parts/form-dialog";
import { ListTotal, WholeList, useItems } from "../parts/list";
import { Amount, Arguments } from "../parts/values";
import { covers } from "../pauses/scope";
import { useLedger } from "../session";
import { awaitsWithOthers } from "../statuses";
import { choicesFor, questionFor, receiptFor, type Verb } from "./choices";
import { submitRuling } from "./submit";

interface Props {
  op: Operation;
  verb: Verb;
  onClose: (receipt?: string) => void;
}

export function RulingDialog({ op, verb, onClose }: Props): VNode {
  const { api, status } = useLedger();
  const isPaused = Boolean(op.paused || status?.paused?.some((pause) => covers(pause, op)));
  const tool = status?.tools.find(({ name }) => name === op.tool);
  const choices = choicesFor(verb, op, isPaused, tool);
  // Among several choices none is the default: each must be meant.
  const [chosen, setChosen] = useState<string>();
  const choice = choices.find(({ label }) => label === chosen);
  const [outcomeId, setOutcomeId] = useState(op.outcome_id ?? "");
  const asksForOutcome = verb === "resolve" && choice?.body?.happened;
  const isList = awaitsWithOthers(op);
  const items = useItems(op);

  const submit = async (signature: object): Promise<string> => {
    if (!choice) throw new Error("Choose what you found.");
    if (isList && verb === "approve" && !items.value) throw new Error("The list's items have not been read yet.");
    const outcome = asksForOutcome ? { outcome_id: outcomeId.trim() } : {};
    const after = await submitRuling(api, op, verb, { ...choice.body, ...outcome, ...signature });
    // The reply does not say what a queued write waits for. The ruling stands whether or not this look succeeds.
    const mayWait = after === "queued" && tool?.runs_in_caller;
    const now = mayWait ? await api.operation(op.operation_id).catch(() => undefined) : undefined;
    if (now?.outstanding === "waiting_for_caller") return `${choice.done}, and it waits for its agent to go on`;
    return receiptFor(choice, op, after, isPaused);
  };

  return (
    <FormDialog
      question={questionFor(verb, op)}
      noteLabel={op.status === "awaiting_approval" ? "Note, which the agent is told" : undefined}
      consequence={
        choice && (
          <>
            {isList && (
              <>
                This decides <ListTotal of={op} items={items.value} />.{" "}
              </>
            )}
            {choice.consequence} {choice.body?.happened === false && op.doubt && <QuietTime of={op} />}
          </>
        )
      }
      button={choice?.button ?? "Record"}
      isRisky={choice?.isRisky}
      onSubmit={submit}
      onClose={onClose}
    >
      <div class="inset stack">
        <div>
          {isList ? (
            <WholeList of={op} load={items} />
          ) : (
            <>
              <p class="spread">
                <strong>{op.tool}</strong> <Amount of={op} />
              </p>
              <Arguments of={op} />
            </>
          )}
          {op.amount && !op.amount_text && (
            <small class="muted">The amount is in the tool's own unit, which may be cents.</small>
          )}
        </div>
        {!isList && <FactsRead of={op} />}
        <ApprovalFields of={op} />
      </div>
      {choices.length > 1 && (
        <fieldset aria-labelledby="question">
          {choices.map(({ label }) => (
            <label key={label} class="choice">
              <input type="radio" name="choice" required checked={label === chosen} onChange={() => setChosen(label)} />
              {label}
            </label>
          ))}
        </fieldset>
      )}
      {asksForOutcome && (
        <label>
          The provider's id for it
          <input value={outcomeId} autocomplete="off" onInput={(event) => setOutcomeId(event.currentTarget.value)} />
        </label>
      )}
    </FormDialog>
  );
}
