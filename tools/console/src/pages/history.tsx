import type { VNode } from "preact";
import { useCallback } from "preact/hooks";
import type { Query } from "../api/client";
import { count } from "../api/json";
import { useLoad } from "../api/load";
import { SEARCH_FIELDS, search, type Found } from "../api/search";
import type { Operation } from "../api/types";
import { plural } from "../format";
import { Export } from "../parts/export";
import { Filters } from "../parts/filters";
import { Empty, Loaded } from "../parts/states";
import { Title } from "../parts/title";
import { Amount, Badges, Time } from "../parts/values";
import { WatchedNotice, wouldInShort } from "../parts/watched";
import { historyLink, operationLink, requestLink } from "../route";
import { useLedger } from "../session";

function Row({ op }: { op: Operation }): VNode {
  const who = [op.actor, op.tenant !== "default" && op.tenant].filter(Boolean).join(" · ");
  return (
    <tr>
      <td>
        <a href={operationLink(op.operation_id)}>{op.tool}</a>
        <div class="muted">{op.resource}</div>
      </td>
      <td>
        <Badges of={op} />
        {count(op.replays) > 0 && <div class="muted">{plural(count(op.replays), "duplicate")} prevented</div>}
        {op.would && op.would.action !== "send" && <div class="muted">{wouldInShort(op.would)}</div>}
      </td>
      <td class="figure">
        <Amount of={op} />
      </td>
      <td>{op.outcome_id && <code>{op.outcome_id}</code>}</td>
      <td>
        {who}
        {op.request && (
          <div class="muted clipped">
            <a href={requestLink(op.request, op.tenant)}>Request {op.request}</a>
          </div>
        )}
      </td>
      <td class="muted">
        <Time at={op.created_at} />
      </td>
    </tr>
  );
}

function Results({ query, found }: { query: Query; found: Found }): VNode {
  if (found.operations.length === 0) {
    return Object.values(query).some(Boolean) ? (
      <Empty title="Nothing matches">
        {query.q && "The search takes a whole value, such as order:A1024, not a part of one. "}
        <a href="#/history">Clear the search and filters</a>
      </Empty>
    ) : (
      <Empty title="No operations yet">Each call that an agent makes through the ledger will be listed here.</Empty>
    );
  }
  return (
    <>
      {found.field && (
        <nav class="tabs" aria-label="Where the search matched">
          <span class="muted">Matched as</span>
          {found.fields.map((field) => (
            <a key={field} href={historyLink({ ...query, in: field, cursor: "" })} aria-current={field === found.field}>
              {SEARCH_FIELDS[field]}
            </a>
          ))}
        </nav>
      )}
      <div class="card flush">
        <table class="operations" aria-label="Operations, newest first">
          <thead>
            <tr>
              <th>Operation</th>
              <th>Status</th>
              <th class="figure">Amount</th>
              <th>Outcome id</th>
              <th>For</th>
              <th>Opened</th>
            </tr>
          </thead>
          <tbody>
            {found.operations.map((op) => (
              <Row key={op.operation_id} op={op} />
            ))}
          </tbody>
        </table>
      </div>
      <nav class="buttons end" aria-label="Paging" onClick={() => scrollTo(0, 0)}>
        {query.cursor && (
          <a class="button" href={historyLink({ ...query, cursor: "" })}>
            Newest
          </a>
        )}
        {found.next_cursor && (
          <a class="button" href={historyLink({ ...query, cursor: found.next_cursor })}>
            Older
          </a>
        )}
      </nav>
    </>
  );
}

export function History({ query }: { query: Query }): VNode {
  const { api } = useLedger();
  const load = useLoad(useCallback((signal: AbortSignal) => search(api, query, signal), [api, query]));
  return (
    <>
      <div class="spread tall">
        <Title>History</Title>
        {load.value?.filters && load.value.operations.length > 0 && <Export filters={load.value.filters} />}
      </div>
      <WatchedNotice tool={query.tool} />
      <Filters query={query} onSameSearch={load.reload} />
      <Loaded load={load}>{(found) => <Results query={query} found={found} />}</Loaded>
    </>
  );
}
