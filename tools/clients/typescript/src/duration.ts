/** Milliseconds, or text such as `"250ms"`, `"30s"`, `"5m"`, `"24h"` or `"7d"`. */
export type Duration = number | string;

const unitMs: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

export function durationText(duration: Duration): string {
  return typeof duration === "number" ? `${Math.max(0, Math.ceil(duration))}ms` : duration;
}

export function durationMs(duration: Duration): number {
  const [, count, unit = ""] = /^(\d+(?:\.\d+)?)(ms|s|m|h|d)$/.exec(durationText(duration)) ?? [];
  const factor = unitMs[unit];
  if (factor === undefined) throw new TypeError(`${duration} is not a duration such as "250ms", "30s" or "5m".`);
  return Number(count) * factor;
}

/** Node fires a timer at once if it is longer than this. */
export const timerMsMax = 2 ** 31 - 1;

/** Gives the milliseconds since this call. It errs on the long side: only the wall clock runs during a suspend. */
export function stopwatch(): () => number {
  const [steady, wall] = [performance.now(), Date.now()];
  return () => Math.max(performance.now() - steady, Date.now() - wall);
}
