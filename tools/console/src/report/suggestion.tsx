// An edit that would change a case: its lines, and what it would cost elsewhere.

import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { count } from "../api/json";
import { asYaml, type Suggestion } from "../api/report";
import { formatCount, plural } from "../format";

function costOf({ elsewhere, fewer_reviews }: Suggestion): string {
  const [stopped, run, fewer] = [count(elsewhere.stopped), count(elsewhere.run), count(fewer_reviews)];
  const sentences = [
    stopped > 0 && `It would also stop ${plural(stopped, "other call")} that succeeded.`,
    run > 0 && `It would also let ${plural(run, "other call")} run.`,
    stopped + run === 0 && "It changes no other call that succeeded.",
    fewer !== 0 && `${formatCount(Math.abs(fewer))} ${fewer > 0 ? "fewer" : "more"} would go to a person.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

export function SuggestedEdit({ suggestion }: { suggestion: Suggestion }): VNode {
  const lines = asYaml(suggestion);
  const shown = useRef<HTMLPreElement>(null);
  const [receipt, setReceipt] = useState("");
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(`${lines}\n`);
      setReceipt("Copied");
    } catch {
      // A page that came over plain HTTP from another machine has no clipboard.
      if (shown.current) getSelection()?.selectAllChildren(shown.current);
      setReceipt("Selected, for you to copy");
    }
  };
  return (
    <li class="inset stack">
      <pre ref={shown}>
        <code>{lines}</code>
      </pre>
      <p>
        {costOf(suggestion)} {suggestion.caution && <span class="toned warn">{suggestion.caution}</span>}
      </p>
      <div class="buttons">
        <button type="button" onClick={() => void copy()} onBlur={() => setReceipt("")}>
          Copy the lines
        </button>
        <span class="muted" role="status">
          {receipt}
        </span>
      </div>
    </li>
  );
}
