import type { VNode } from "preact";
import { useCallback } from "preact/hooks";
import { REFRESH_MS, useLoad } from "../api/load";
import type { OperationWithEvents } from "../api/types";
import { WhatIsKnown, WhatToLookFor } from "../parts/doubt";
import { Loaded } from "../parts/states";
import { Title } from "../parts/title";
import { Amount, Arguments, Badge, Fields, Text, Time, Value, type Field } from "../parts/values";
import { historyLink, operationLink } from "../route";
import { useRulings } from "../rulings/use-rulings";
import { useLedger } from "../session";
import { STATUSES } from "../statuses";
import { Timeline } from "../timeline/timeline";

function details(op: OperationWithEvents): Field[] {
  const operation = (id?: string): VNode | undefined =>
    id ? (
      <a href={operationLink(id)}>
        <code>{id}</code>
      </a>
    ) : undefined;
  const search = (field: "resource" | "actor" | "request"): VNode | undefined => {
    const text = op[field];
    return text ? <a href={historyLink({ q: text, in: field })}>{text}</a> : undefined;
  };
  return [
    ["Operation", <code class="whole">{op.operation_id}</code>],
    ["Outcome id", op.outcome_id],
    ["Key", <code class="whole">{op.key}</code>],
    ["Repeats", operation(op.repeat_of)],
    ["Undoes", operation(op.undoes)],
    ["Undone by", operation(op.undone_by)],
    ["Tenant", op.tenant],
    ["Resource", search("resource")],
    ["Actor", search("actor")],
    ["Request", search("request")],
    ["Token", op.opened_by],
    ["Labels", op.labels && <Value json={op.labels} />],
    ["Opened", <Time at={op.created_at} />],
    ["Next step", op.next_step_at && <Time at={op.next_step_at} />],
  ];
}

export function OperationPage({ id }: { id: string }): VNode {
  const { api, status } = useLedger();
  const loadOperation = useCallback((signal: AbortSignal) => api.operation(id, signal), [api, id]);
  const load = useLoad(loadOperation, REFRESH_MS);
  const rulings = useRulings(load.reload);
  const onlyReads = status?.tools.find(({ name }) => name === load.value?.tool)?.read_only;
  return (
    <>
      <div class="spread">
        <div class="heading">
          <Title>{load.value?.tool ?? "Operation"}</Title>
          {load.value && <Badge status={load.value.status} />}
          {load.value && <Amount of={load.value} />}
        </div>
        {load.value && rulings.buttonsFor(load.value)}
      </div>
      {rulings.view}
      <Loaded load={load}>
        {(op) => (
          <>
            <p>
              {onlyReads ? "This tool only reads." : STATUSES[op.status].meaning}{" "}
              {op.error && <Text>{op.error.message}</Text>}
            </p>
            {op.doubt && (
              <section class="card item warn" aria-labelledby="doubt">
                <h2 id="doubt">The doubt</h2>
                <div class="columns">
                  <WhatIsKnown of={op} />
                  <WhatToLookFor of={op} />
                </div>
              </section>
            )}
            <div class="sided">
              <Timeline op={op} />
              <div class="stack">
                <section class="card stack">
                  <h2>What was asked</h2>
                  <Arguments of={op} />
                </section>
                {op.result !== undefined && (
                  <section class="card stack">
                    <h2>What the provider said</h2>
                    <Value json={op.result} />
                  </section>
                )}
                <section class="card stack">
                  <h2>Details</h2>
                  <Fields fields={details(op)} />
                </section>
              </div>
            </div>
          </>
        )}
      </Loaded>
    </>
  );
}
