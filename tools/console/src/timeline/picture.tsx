// Steps are spaced evenly, with the time between them written below: one history has both milliseconds and days.

import type { VNode } from "preact";
import type { OperationWithEvents } from "../api/types";
import { formatSpan, formatTime } from "../format";
import { attemptSpans, doubtSpans, quietSpans, type Span, type Step } from "./model";

const ROW = 34;

export function Picture({ op, steps }: { op: OperationWithEvents; steps: Step[] }): VNode {
  const doubts = doubtSpans(steps);
  const waits = quietSpans(op, steps);
  const used = new Set<string>(steps.map(({ lane }) => lane));
  if (doubts.length > 0) used.add("In doubt");
  if (waits.length > 0) used.add("Could land");
  const lanes = ["Calls", "Facts", "Attempts", "In doubt", "Could land", "Lookups", "Hold", "Undo", "Decisions"].filter(
    (l) => used.has(l),
  );

  const percent = (index: number): number => Math.min(100, (100 * (index + 0.5)) / steps.length);
  const x = (index: number): string => `${percent(index)}%`;
  const y = (lane: string): number => (lanes.indexOf(lane) + 0.5) * ROW;
  const bottom = lanes.length * ROW;
  const bar = (lane: string, tone: string, { from, to }: Span, title: string): VNode => (
    <rect
      class={`span ${tone}`}
      x={x(from)}
      width={`${percent(to) - percent(from)}%`}
      y={y(lane) - 6}
      height={12}
      rx={6}
    >
      <title>{title}</title>
    </rect>
  );

  return (
    <div class="picture">
      <div class="lanes" aria-hidden="true">
        {lanes.map((lane) => (
          <span key={lane} style={{ height: `${ROW}px` }}>
            {lane}
          </span>
        ))}
      </div>
      <div class="scroll" tabIndex={0} role="img" aria-label="A picture of the steps that are listed below">
        <svg width="100%" height={bottom + 22} style={{ "--steps": String(steps.length) }}>
          {lanes.map((lane) => (
            <line key={lane} x1="0" x2="100%" y1={y(lane)} y2={y(lane)} />
          ))}
          {attemptSpans(steps).map((span) => bar("Attempts", "busy", span, "On its way"))}
          {doubts.map((span) => bar("In doubt", "warn", span, "Nobody knew whether it took effect"))}
          {waits.map((span) => bar("Could land", "plain", span, `The quiet time: ${formatTime(span.until)}`))}
          {steps.map((step, index) => {
            const before = steps[index - 1];
            return (
              <g key={step.number} class={step.tone}>
                <title>{step.title}</title>
                <line class="drop" x1={x(index)} x2={x(index)} y1={y(step.lane)} y2={bottom} />
                <circle cx={x(index)} cy={y(step.lane)} r={11} />
                <text class="number" x={x(index)} y={y(step.lane)}>
                  {step.number}
                </text>
                <text class="gap" x={x(index)} y={bottom + 12}>
                  {before ? `+${formatSpan(Date.parse(step.first.at) - Date.parse(before.first.at), true)}` : "start"}
                </text>
              </g>
            );
          })}
        </svg>
      </div>
    </div>
  );
}
