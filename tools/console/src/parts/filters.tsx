import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { Query } from "../api/client";
import { historyLink } from "../route";
import { seesSeveralTenants, useLedger } from "../session";
import { STATUSES } from "../statuses";

/** The history's search form. The address is its only lasting state. */
export function Filters({ query, onSameSearch }: { query: Query; onSameSearch: () => void }): VNode {
  const { me, status } = useLedger();
  const [draft, setDraft] = useState(query);
  useLayoutEffect(() => setDraft(query), [query]);
  // A tool that has left the configuration still has a history.
  const tools = new Set([...(status?.tools.map(({ name }) => name) ?? []), ...(query.tool ? [query.tool] : [])]);

  const apply = (next: Query): void => {
    const q = next.q?.trim();
    const link = historyLink({ ...next, q, in: q === query.q ? query.in : undefined, cursor: undefined });
    if (link === historyLink(query)) onSameSearch();
    else location.hash = link;
  };
  const valueOf = (event: Event): string => (event.currentTarget as HTMLInputElement).value;
  const typed = (name: string): { value: string; onInput: (event: Event) => void } => ({
    value: draft[name] ?? "",
    onInput: (event) => setDraft({ ...draft, [name]: valueOf(event) }),
  });
  const picked = (name: string): { value: string; onChange: (event: Event) => void } => ({
    value: draft[name] ?? "",
    onChange: (event) => apply({ ...draft, [name]: valueOf(event) }),
  });
  const submit = (event: Event): void => {
    event.preventDefault();
    apply(draft);
  };

  return (
    <form class="filters" role="search" onSubmit={submit}>
      <div class="search">
        <input
          type="search"
          aria-label="Search"
          placeholder="Operation id, outcome id, call id, resource, actor or request"
          {...typed("q")}
        />
        <button type="submit" class="primary">
          Search
        </button>
      </div>
      <label>
        Status
        <select {...picked("status")}>
          <option value="">Any</option>
          {Object.entries(STATUSES).map(([name, { label }]) => (
            <option key={name} value={name}>
              {label}
            </option>
          ))}
        </select>
      </label>
      <label>
        Tool
        <select {...picked("tool")}>
          <option value="">Any</option>
          {[...tools].map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </label>
      <label>
        From
        <input type="date" {...typed("from")} />
      </label>
      <label>
        To
        <input type="date" {...typed("to")} />
      </label>
      {seesSeveralTenants(me) && (
        <label>
          Tenant
          <input placeholder="Any" {...typed("tenant")} />
        </label>
      )}
    </form>
  );
}
