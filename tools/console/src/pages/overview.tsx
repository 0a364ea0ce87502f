import type { ComponentChildren, VNode } from "preact";
import { useCallback } from "preact/hooks";
import { count } from "../api/json";
import { useLoad } from "../api/load";
import { OUTCOMES, PERIODS, WEEK, loadTotals, sum, type Totals } from "../api/totals";
import type { LedgerStatus, Tool, Total } from "../api/types";
import { formatCount, formatSpan, plural } from "../format";
import { WritesChart } from "../parts/chart";
import { Empty, Loaded, Notice } from "../parts/states";
import { Title } from "../parts/title";
import { Amount, Fields, Time, WatchedBadge } from "../parts/values";
import { Verify } from "../parts/verify";
import { WatchedNotice } from "../parts/watched";
import { historyLink, operationLink } from "../route";
import { useLedger } from "../session";
import { waitingForPeople } from "../statuses";

const REFRESH_TOTALS_MS = 30_000;

function Figure({ name, hint, children }: { name: string; hint: string; children: ComponentChildren }): VNode {
  return (
    <div class="card">
      <dt>{name}</dt>
      <dd class="large">{children}</dd>
      <dd class="muted">{hint}</dd>
    </div>
  );
}

function Unsettled({ status }: { status: LedgerStatus }): VNode {
  const { oldest_doubt: oldest, unsettled, outstanding } = status;
  if (!unsettled) {
    return (
      <>
        {["Waiting for a person", "Oldest doubt"].map((name) => (
          <Figure key={name} name={name} hint="The store cannot be read">
            Not known
          </Figure>
        ))}
      </>
    );
  }
  const allKnown = count(outstanding?.watched_doubt) > 0 ? "Watched calls are left out" : "Every outcome is known";
  return (
    <>
      <Figure name="Waiting for a person" hint="Approvals, reviews and failed undos, now">
        {formatCount(waitingForPeople(status))}
      </Figure>
      <Figure name="Oldest doubt" hint={oldest ? "Its outcome is still unknown" : allKnown}>
        {oldest ? (
          <a href={operationLink(oldest.operation_id)}>
            {count(oldest.age_seconds) < 2 ? "Just now" : formatSpan(1000 * count(oldest.age_seconds))}
          </a>
        ) : (
          "None"
        )}
      </Figure>
    </>
  );
}

function Figures({ rows, status }: { rows: Total[]; status: LedgerStatus }): VNode {
  return (
    <dl class="figures">
      <Figure name="Writes" hint="Opened in this period">
        {formatCount(sum(rows, "count"))}
      </Figure>
      <Figure name="Duplicates prevented" hint="Retries that sent nothing">
        {formatCount(sum(rows, "replays"))}
      </Figure>
      <Unsettled status={status} />
    </dl>
  );
}

function Backlog({ notices }: Pick<LedgerStatus, "notices">): VNode | null {
  if (!notices || count(notices.waiting) === 0) return null;
  return (
    <Notice tone="warn">
      <span>
        Not yet delivered by <code>notify</code>: {plural(count(notices.waiting), "notice")}. The oldest has waited{" "}
        {formatSpan(1000 * count(notices.oldest_seconds))}.
      </span>
    </Notice>
  );
}

function hasMoney(row: Total): boolean {
  return row.currency !== null || row.amount.text !== "0";
}

function isRawSum(row: Total): boolean {
  return row.status === "succeeded" && hasMoney(row) && !row.amount_text;
}

function ToolTotals({ rows, tools }: { rows: Total[]; tools: Tool[] }): VNode {
  const groups = new Map<string, [Total, ...Total[]]>();
  for (const row of rows) {
    const key = JSON.stringify([row.tool, row.currency?.toUpperCase()]);
    groups.set(key, [row, ...(groups.get(key) ?? [])]);
  }
  return (
    <div class="scroll" tabIndex={0} role="group" aria-labelledby="totals">
      <table>
        <thead>
          <tr>
            <th>Tool</th>
            {["Sum succeeded", ...OUTCOMES.map(({ label }) => label), "Duplicates prevented"].map((label) => (
              <th key={label} class="figure">
                {label}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {[...groups].map(([key, group]) => {
            const { tool, currency } = group[0];
            const paid = group.find(({ status }) => status === "succeeded");
            return (
              <tr key={key}>
                <th scope="row">
                  <a href={historyLink({ tool })}>{tool}</a>{" "}
                  {tools.some(({ name, watched }) => watched && name === tool) && <WatchedBadge />}
                </th>
                <td class="figure">
                  {paid
                    ? hasMoney(paid) && <Amount of={paid} />
                    : currency && <span class="muted">None in {currency}</span>}
                </td>
                {OUTCOMES.map(({ label, statuses }) => (
                  <td key={label} class="figure">
                    {formatCount(sum(group, "count", statuses))}
                  </td>
                ))}
                <td class="figure">{formatCount(sum(group, "replays"))}</td>
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}

function Guard({ guard }: Pick<LedgerStatus, "guard">): VNode {
  if (!guard.since) return <p>The guard is off. It goes on after a restore or repair, when writes may be forgotten.</p>;
  const blind = guard.tools_needing_review ?? [];
  return (
    <p>
      The guard has been on since <Time at={guard.since} />.{" "}
      {blind.length > 0 && `Every new write of ${blind.join(", ")} needs review. `}
      An operator ends it with <code>opledger guard --end</code>.
    </p>
  );
}

function Report({ totals, status }: { totals: Totals; status: LedgerStatus }): VNode {
  return (
    <>
      <WatchedNotice />
      <Backlog notices={status.notices} />
      <Figures rows={totals.byTool} status={status} />
      {totals.byTool.length === 0 ? (
        <Empty title="No writes in this period">Choose a longer one, or come back when an agent has made a call.</Empty>
      ) : (
        <>
          <section class="card stack">
            <h2>Writes by outcome</h2>
            <WritesChart slots={totals.slots} rows={totals.overTime} />
          </section>
          <section class="card stack">
            <h2 id="totals">Totals by tool and currency</h2>
            <ToolTotals rows={totals.byTool} tools={status.tools} />
            {totals.byTool.some(isRawSum) && (
              <p class="muted">
                A sum with a grey currency code, or none, includes writes with no declared <code>unit</code>, and may be
                in cents.
              </p>
            )}
          </section>
        </>
      )}
      <div class="columns">
        <section class="card stack">
          <h2>The record</h2>
          <Verify />
        </section>
        <section class="card stack">
          <h2>The guard</h2>
          <Guard guard={status.guard} />
        </section>
      </div>
      <section class="card stack roomy">
        <h2>How each tool is protected</h2>
        {status.tools.length === 0 && <p class="muted">No tool has been declared.</p>}
        <Fields fields={status.tools.map(({ name, protection }) => [name, protection])} />
      </section>
    </>
  );
}

export function Overview(props: { period?: string }): VNode {
  const { api, status } = useLedger();
  const period = PERIODS.get(props.period ?? "") ?? WEEK;
  const loadWrites = useCallback(
    async (signal: AbortSignal): Promise<{ totals: Totals; status: LedgerStatus }> => {
      const [all, now] = await Promise.all([
        loadTotals(api, period, signal),
        api.get<LedgerStatus>("status", {}, signal),
      ]);
      const isWrite = (row: Total): boolean => !now.tools.some((tool) => tool.read_only && tool.name === row.tool);
      const totals = { ...all, overTime: all.overTime.filter(isWrite), byTool: all.byTool.filter(isWrite) };
      return { totals, status: now };
    },
    [api, period],
  );
  const load = useLoad(loadWrites, REFRESH_TOTALS_MS);
  return (
    <>
      <div class="spread">
        <Title>Overview</Title>
        <nav class="tabs" aria-label="Period">
          {[...PERIODS].map(([name, each]) => (
            <a key={name} href={`#/overview?period=${name}`} aria-current={each === period}>
              {each.label}
            </a>
          ))}
        </nav>
      </div>
      <Loaded load={load}>{(report) => <Report totals={report.totals} status={status ?? report.status} />}</Loaded>
    </>
  );
}
