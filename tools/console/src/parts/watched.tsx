// Making it plain that a tool is only watched.

import type { VNode } from "preact";
import type { Operation, Would } from "../api/types";
import { formatCount } from "../format";
import { reportLink } from "../route";
import { useLedger } from "../session";
import { mentions } from "./holds";
import { Notice } from "./states";
import { Fields } from "./values";

const TOOLS_NAMED = 5;

const ACTIONS: Record<Would["action"], { short: string; long: string; other: string }> = {
  send: { short: "Would be sent", long: "Sent it too.", other: "After" },
  replay: {
    short: "Would be replayed",
    long: "Answered from the record, and sent nothing.",
    other: "From the record of",
  },
  refuse: { short: "Would be refused", long: "Refused it, and sent nothing.", other: "Because of" },
  ask_approval: { short: "Would need approval", long: "Waited for a person's approval.", other: "After" },
};

export function wouldInShort({ action }: Would): string {
  return ACTIONS[action].short;
}

/** Names the writing tools that are watched now: all of them, or only `tool`. Empty if there are none. */
function useWatchedNames(tool?: string): string {
  const { status } = useLedger();
  const names = (status?.tools ?? [])
    .filter(({ name, watched, read_only }) => watched && !read_only && (!tool || name === tool))
    .map(({ name }) => name);
  const rest = names.splice(TOOLS_NAMED).length;
  return names.join(", ") + (rest > 0 ? ` and ${formatCount(rest)} more` : "");
}

export function WatchedNotice({ tool }: { tool?: string }): VNode | null {
  const names = useWatchedNames(tool);
  if (!names) return null;
  return (
    <Notice tone="warn">
      <span>
        <strong>Only watched: {names}.</strong> Every call is sent, duplicates too, and no limit, approval or pause
        stops it. <a href={reportLink({ tool })}>See what protection would do</a>
      </span>
    </Notice>
  );
}

/** Someone who pauses in an incident must not believe that these have stopped. */
export function NotPaused({ tool }: { tool?: string }): VNode | null {
  const names = useWatchedNames(tool);
  return names ? <strong>A pause does not stop what is only watched: {names}.</strong> : null;
}

export function OnlyWatched({ of }: { of: Operation }): VNode | null {
  if (!of.would) return null;
  const { action, code, operation_id } = of.would;
  return (
    <section class="card item warn" aria-labelledby="watched">
      <h2 id="watched">This call was only watched</h2>
      <p>
        It ran as it would without the ledger.{" "}
        <a href={reportLink({ tool: of.tool, tenant: of.tenant })}>See the report on this tool</a>
      </p>
      <Fields
        fields={[
          ["Protection would have", ACTIONS[action].long],
          ["Refusal", code && <code>{code}</code>],
          [ACTIONS[action].other, operation_id && mentions([operation_id], of)],
        ]}
      />
    </section>
  );
}
