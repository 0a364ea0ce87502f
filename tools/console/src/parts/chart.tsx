import { BarController, BarElement, CategoryScale, Chart, Legend, LinearScale, Tooltip } from "chart.js";
import type { VNode } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import { OUTCOMES, sum } from "../api/totals";
import type { Total } from "../api/types";
import { formatCount } from "../format";

Chart.register(BarController, BarElement, CategoryScale, LinearScale, Legend, Tooltip);

interface Column {
  label: string;
  /** One for each of OUTCOMES. */
  counts: number[];
}

function draw(canvas: HTMLCanvasElement, columns: Column[]): Chart {
  const style = getComputedStyle(canvas);
  const color = (name: string): string => style.getPropertyValue(`--${name}`);
  const ticks = { color: color("muted"), maxRotation: 0, precision: 0, autoSkipPadding: 16 };
  return new Chart(canvas, {
    type: "bar",
    data: {
      labels: columns.map(({ label }) => label),
      datasets: OUTCOMES.map(({ label, tone }, index) => ({
        label,
        data: columns.map(({ counts }) => counts[index] ?? 0),
        backgroundColor: color(`${tone}-fill`),
        maxBarThickness: 56,
      })),
    },
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "index", intersect: false },
      scales: {
        x: { stacked: true, ticks, grid: { display: false }, border: { color: color("line") } },
        y: { stacked: true, ticks, grid: { color: color("line") }, border: { display: false } },
      },
      plugins: { legend: { position: "bottom", labels: { color: color("text"), boxWidth: 12 } } },
    },
  });
}

export function WritesChart({ slots, rows }: { slots: string[]; rows: Total[] }): VNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  const columns = useMemo(
    () =>
      slots.map((slot): Column => {
        const inSlot = rows.filter(({ day, hour }) => (day ?? hour) === slot);
        const day = new Date(slot).toLocaleDateString("en", { month: "short", day: "numeric", timeZone: "UTC" });
        const counts = OUTCOMES.map(({ statuses }) => sum(inSlot, "count", statuses));
        return { label: slot.slice(11, 16) || day, counts };
      }),
    [slots, rows],
  );

  useEffect(() => {
    const element = canvas.current;
    if (!element) return;
    let chart = draw(element, columns);
    // A canvas does not follow the style sheet into dark mode.
    const scheme = matchMedia("(prefers-color-scheme: dark)");
    const redraw = (): void => {
      chart.destroy();
      chart = draw(element, columns);
    };
    scheme.addEventListener("change", redraw);
    return () => {
      scheme.removeEventListener("change", redraw);
      chart.destroy();
    };
  }, [columns]);

  return (
    <>
      <div class="chart">
        <canvas ref={canvas} role="img" aria-label="Writes over time by outcome. The table below has the figures." />
      </div>
      <details>
        <summary>As a table</summary>
        <div class="scroll" tabIndex={0} role="group" aria-label="The chart's figures">
          <table>
            <thead>
              <tr>
                <th>UTC</th>
                {OUTCOMES.map(({ label }) => (
                  <th key={label} class="figure">
                    {label}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {columns.map(({ label, counts }) => (
                <tr key={label}>
                  <th scope="row">{label}</th>
                  {counts.map((value, index) => (
                    <td key={index} class="figure">
                      {formatCount(value)}
                    </td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      </details>
    </>
  );
}
