import type { ComponentChildren, VNode } from "preact";
import { useCallback } from "preact/hooks";
import type { Api } from "../api/client";
import { count } from "../api/json";
import { REFRESH_MS, useLoad } from "../api/load";
import { groupBy, oldestFirst, type Operations } from "../api/operations";
import type { Alert, Operation } from "../api/types";
import { formatCount, plural } from "../format";
import { ApprovalFields, FactsRead } from "../parts/approval";
import { WhatIsKnown, WhatToLookFor } from "../parts/doubt";
import { holdFields, undoFields } from "../parts/holds";
import { ListItems, ListTotal } from "../parts/list";
import { useFirst } from "../parts/more";
import { Empty, Loaded } from "../parts/states";
import { Title } from "../parts/title";
import { Age, Amount, Arguments, Fields, PausedBadge, Text } from "../parts/values";
import { historyLink, operationLink, requestLink } from "../route";
import { useRulings } from "../rulings/use-rulings";
import { seesOnlyApprovals, useLedger } from "../session";
import { awaitsWithOthers, standingOf } from "../statuses";

const SHOWN_AT_ONCE = 20;
// The ledger keeps alerts for ever and nobody closes one, so old ones are folded away.
const ALERT_IS_NEW_MS = 7 * 86_400_000;

/** One entry for each decision. It needs every page of the API's, since a list's items may lie on several. */
function byDecision(approvals: Operation[]): Operations[] {
  return [...groupBy(approvals, (op) => op.list?.id ?? op.operation_id).values()];
}

function Group<T>(props: { title: string; items: T[]; children: (item: T) => VNode }): VNode | null {
  const { title, items } = props;
  const [shown, more] = useFirst(items, SHOWN_AT_ONCE);
  if (items.length === 0) return null;
  return (
    <section class="stack" aria-label={title}>
      <h2>
        {title} <span class="muted">{formatCount(items.length)}</span>
      </h2>
      {shown.map(props.children)}
      {more}
    </section>
  );
}

function Background({ op }: { op: Operation }): VNode {
  const { me } = useLedger();
  const link = (id: string | undefined, words: string): ComponentChildren =>
    id && <>{seesOnlyApprovals(me) ? words : <a href={operationLink(id)}>{words}</a>} </>;
  return (
    <div class="stack">
      <div>
        <h4>What is known</h4>
        <p>
          {standingOf(op).meaning} {awaitsWithOthers(op) && "One decision covers all its items. "}
          {count(op.replays) > 0 && `It has been asked for ${plural(count(op.replays), "more time")} since. `}
          {link(op.repeat_of, "It repeats an earlier write on purpose.")}
          {link(op.undo_of, "It undoes an earlier write.")}
          {link(op.confirms, "It confirms a hold.")}
        </p>
      </div>
      {op.outstanding === "undo_failed" ? (
        <Fields
          fields={[
            ["Outcome id", op.outcome_id],
            ...holdFields(op),
            ...undoFields(op),
            ["Request", op.request && <a href={requestLink(op.request, op.tenant)}>{op.request}</a>],
          ]}
        />
      ) : (
        <ApprovalFields of={op} />
      )}
    </div>
  );
}

/** One write, or all the items of a list that await one decision. */
function Item({ writes, children }: { writes: Operations; children: ComponentChildren }): VNode {
  const { status } = useLedger();
  const [op] = writes;
  const isList = awaitsWithOthers(op);
  const description = status?.tools.find(({ name }) => name === op.tool)?.description;
  const asker = op.actor ?? op.opened_by;
  return (
    <article class={`card item ${standingOf(op).tone}`}>
      <header>
        <div class="spread">
          <h3>
            <a href={operationLink(op.operation_id)}>{op.tool}</a> <PausedBadge of={op} />
          </h3>
          {isList ? <ListTotal of={op} items={writes} /> : <Amount of={op} />}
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
            {isList ? <ListItems items={writes} /> : <Arguments of={op} />}
          </div>
          {!isList && <FactsRead of={op} />}
        </div>
        {op.doubt ? <WhatIsKnown of={op} /> : <Background op={op} />}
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

/**
 * A write whose undo failed has a card of its own, which goes once it is decided, so its alert is left out.
 * An undo that succeeded and then failed after all has only its alert.
 */
async function loadAlerts(api: Api, signal: AbortSignal): Promise<Alert[]> {
  const { alerts } = await api.get<{ alerts: Alert[] }>("alerts", { limit: "1000" }, signal);
  return alerts.filter(({ kind, status }) => kind !== "undo_failed" || status === "failed").reverse();
}

export function Inbox(): VNode {
  const { api, me, status } = useLedger();
  const seesAll = !seesOnlyApprovals(me);
  const loadInbox = useCallback(
    (signal: AbortSignal) =>
      Promise.all([
        oldestFirst(api, { status: "awaiting_approval" }, signal).then(byDecision),
        seesAll ? oldestFirst(api, { status: "needs_review" }, signal) : [],
        seesAll ? oldestFirst(api, { outstanding: "undo_failed" }, signal) : [],
        seesAll ? loadAlerts(api, signal) : [],
      ]),
    [api, seesAll],
  );
  const load = useLoad(loadInbox, REFRESH_MS);
  const rulings = useRulings(load.reload);
  const item = (writes: Operations): VNode => (
    <Item key={writes[0].operation_id} writes={writes}>
      {rulings.buttonsFor(writes[0])}
    </Item>
  );
  const isNew = (alert: Alert): boolean => Date.now() - Date.parse(alert.at) < ALERT_IS_NEW_MS;
  const recovering = count(status?.unsettled?.unknown);

  return (
    <>
      <Title>Inbox</Title>
      {rulings.view}
      <Loaded load={load}>
        {([approvals, reviews, failedUndos, alerts]) => (
          <>
            {approvals.length + reviews.length + failedUndos.length === 0 && !alerts.some(isNew) && (
              <Empty title="Nothing needs you">
                {seesAll ? "Approvals, reviews, failed undos and alerts" : "Approvals"} appear here by themselves.
              </Empty>
            )}
            <Group title="Alerts" items={alerts.filter(isNew)}>
              {alertItem}
            </Group>
            <Group title="Failed undos" items={failedUndos}>
              {(op) => item([op])}
            </Group>
            <Group title="Awaiting approval" items={approvals}>
              {item}
            </Group>
            <Group title="Needs review" items={reviews}>
              {(op) => item([op])}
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
