import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { messageOf } from "../api/client";
import { count } from "../api/json";
import type { Verification } from "../api/types";
import { plural } from "../format";
import { useLedger } from "../session";
import { Notice } from "./states";

/** Verifying reads the whole history, so it waits to be asked. */
export function Verify(): VNode {
  const { api, me } = useLedger();
  const [isBusy, setBusy] = useState(false);
  const [outcome, setOutcome] = useState<Verification | string>();
  if (me.tenants !== "all") return <p class="muted">Verifying the history needs a token for all tenants.</p>;

  const verify = async (): Promise<void> => {
    if (isBusy) return;
    setBusy(true);
    setOutcome(undefined);
    setOutcome(await api.get<Verification>("verify").catch(messageOf));
    setBusy(false);
  };
  return (
    <>
      <p>Each event is chained to the one before it. Verifying reads them all, to find any that was changed or lost.</p>
      {typeof outcome === "string" && <Notice tone="bad">It could not be checked. {outcome}</Notice>}
      {typeof outcome === "object" &&
        (outcome.ok ? (
          <Notice tone="good">
            <span>
              The chain verifies: {plural(count(outcome.events), "event")}. Head:{" "}
              <code class="whole">{outcome.head}</code>
            </span>
          </Notice>
        ) : (
          <Notice tone="bad">The chain is broken. {outcome.problem}</Notice>
        ))}
      <div class="buttons">
        <button type="button" aria-disabled={isBusy} onClick={() => void verify()}>
          {isBusy ? "Verifying…" : "Verify the history"}
        </button>
      </div>
    </>
  );
}
