import type { ComponentChildren, VNode } from "preact";
import { useCallback, useState } from "preact/hooks";
import type { Api } from "../api/client";
import { count } from "../api/json";
import { REFRESH_MS, useLoad } from "../api/load";
import type { Alert, Operation, OperationPage, Status } from "../api/types";
import { formatCount, plural } from "../format";
import { ApprovalFields, FactsRead } from "../parts/approval";
import { WhatIsKnown, WhatToLookFor } from "../parts/doubt";
import { Empty, Loaded } from "../parts/states";
import { Title } from "../parts/title";
import { Age, Amount, Arguments, PausedBadge, Text } from "../parts/values";
import { historyLink, operationLink } from "../route";
import { useRulings } from "../rulings/use-rulings";
import { seesOnlyApprovals, useLedger } from "../session";
import { STATUSES } from "../statuses";

const REPEATS = "It repeats an earlier write on purpose.";
const SHOWN_AT_ONCE = 20;
// The ledger keeps alerts for ever and nobody closes one, so old ones are folded away.
const ALERT_IS_NEW_MS = 7 * 86_400_000;

/** The API lists newest first, so the oldest are on its last page. */
async function oldestFirst(api: Api, status: Status, signal: AbortSignal): Promise<Operation[]> {
  const all: Operation[] = [];
  let cursor: string | undefined;
  do {
    const page = await api.get<OperationPage>("operations", { status, cursor, limit: "1000" }, signal);
    all.push(...page.operations);
    cursor = page.next_cursor ?? undefined;
  } while (cursor);
  return all.reverse();
}

function Group<T>(props: { title: string; items: T[]; children: (item: T) => VNode }): VNode | null {
  const [shown, setShown] = useState(SHOWN_AT_ONCE);
  const { title, items } = props;
  if (items.length === 0) return null;
  return (
    <section class="stack" aria-label={title}>
      <h2>
        {title} <span class="muted">{formatCount(items.length)}</span>
      </h2>
      {items.slice(0, shown).map(props.children)}
      {items.length > shown && (
        <button type="button" onClick={() => setShown(shown + SHOWN_AT_ONCE)}>
          Show more ({formatCount(items.length - shown)} left)
        </button>
      )}
    </section>
  );
}

function Item({ op, children }: { op: Operation; children: ComponentChildren }): VNode {
  const { me, status } = useLedger();
  const description = status?.tools.find(({ name }) => name === op.tool)?.description;
  const asker = op.actor ?? op.opened_by;
  return (
    <article class={`card item ${STATUSES[op.status].tone}`}>
      <header>
        <div class="spread">
          <h3>
            <a href={operationLink(op.operation_id)}>{op.tool}</a> <PausedBadge of={op} />
          </h3>
          <Amount of={op} />
        </div>
        <p class="muted">
          {description} Asked <Age at={op.created_at} />
          {asker && ` by ${asker}`}
          {op.tenant !== "default" && ` in ${op.tenant}`}.
        </p>
      </header>
      <div class="columns">
        <div class="stack">
          <div>
            <h4>What was asked</h4>
            <Arguments of={op} />
          </div>
          <FactsRead of={op} />
        </div>
        {op.doubt ? (
          <WhatIsKnown of={op} />
        ) : (
          <div class="stack">
            <div>
              <h4>What is known</h4>
              <p>
                {STATUSES[op.status].meaning}{" "}
                {count(op.replays) > 0 && `It has been asked for ${plural(count(op.replays), "more time")} since. `}
                {op.repeat_of &&
                  (seesOnlyApprovals(me) ? REPEATS : <a href={operationLink(op.repeat_of)}>{REPEATS}</a>)}
              </p>
            </div>
            <ApprovalFields of={op} />
          </div>
        )}
      </div>
      {op.doubt && (
        <div class="inset">
          <WhatToLookFor of={op} />
        </div>
      )}
      {children}
    </article>
  );
}

function alertItem(alert: Alert): VNode {
  const isDuplicate = alert.kind === "duplicate_effect";
  return (
    <article key={alert.id} class="card item bad">
      <div class="spread">
        <h3>
          <a href={operationLink(alert.operation_id)}>
            {alert.tool}: {isDuplicate ? "it may have taken effect twice" : alert.kind.replaceAll("_", " ")}
          </a>
        </h3>
        <span class="muted">
          <Age at={alert.at} />
        </span>
      </div>
      <p>
        <Text>{alert.reason ?? ""}</Text> {isDuplicate && "Check at the provider, and undo the extra one there."}
      </p>
    </article>
  );
}

export function Inbox(): VNode {
  const { api, me, status } = useLedger();
  const seesAll = !seesOnlyApprovals(me);
  const loadInbox = useCallback(
    (signal: AbortSignal) =>
      Promise.all([
        oldestFirst(api, "awaiting_approval", signal),
        seesAll ? oldestFirst(api, "needs_review", signal) : [],
        seesAll
          ? api.get<{ alerts: Alert[] }>("alerts", { limit: "1000" }, signal).then(({ alerts }) => alerts.reverse())
          : [],
      ]),
    [api, seesAll],
  );
  const load = useLoad(loadInbox, REFRESH_MS);
  const rulings = useRulings(load.reload);
  const item = (op: Operation): VNode => (
    <Item key={op.operation_id} op={op}>
      {rulings.buttonsFor(op)}
    </Item>
  );
  const isNew = (alert: Alert): boolean => Date.now() - Date.parse(alert.at) < ALERT_IS_NEW_MS;
  const recovering = count(status?.unsettled?.unknown);

  return (
    <>
      <Title>Inbox</Title>
      {rulings.view}
      <Loaded load={load}>
        {([approvals, reviews, alerts]) => (
          <>
            {approvals.length + reviews.length === 0 && !alerts.some(isNew) && (
              <Empty title="Nothing needs you">
                {seesAll ? "Approvals, reviews and alerts" : "Approvals"} appear here by themselves.
              </Empty>
            )}
            <Group title="Alerts" items={alerts.filter(isNew)}>
              {alertItem}
            </Group>
            <Group title="Awaiting approval" items={approvals}>
              {item}
            </Group>
            <Group title="Needs review" items={reviews}>
              {item}
            </Group>
            {!alerts.every(isNew) && (
              <details>
                <summary>Alerts from over a week ago</summary>
                <Group title="Earlier alerts" items={alerts.filter((alert) => !isNew(alert))}>
                  {alertItem}
                </Group>
              </details>
            )}
          </>
        )}
      </Loaded>
      {recovering > 0 && (
        <p class="muted">
          The ledger is working on <a href={historyLink({ status: "unknown" })}>{plural(recovering, "doubt")}</a> by
          itself.
        </p>
      )}
    </>
  );
}
