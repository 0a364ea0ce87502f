// What a function returned or threw, as a report. When in any doubt, these say so.

import type { AnyToolOptions } from "../declaration.js";
import { type Log, LostReply, describeError } from "../errors.js";
import { Verdict } from "../op.js";
import type { Report, Task } from "./task.js";

// Half of a surrogate pair is not text that the ledger can store.
export const storable = (text: string): string => Buffer.from(text.slice(0, 2000)).toString();

export const suspension: Report = { verdict: "retry_later", suspended: true, message: "It waits for its caller." };

const hasNoVerdict = (task: Task): boolean => task.do === "lookup" || task.do === "facts";

function reportOfValue(value: unknown): Report {
  if (value instanceof Verdict) return value.report;
  // As JSON each of these is an empty object, which would read as a success.
  if (value instanceof Error) throw value;
  if (value instanceof Response) throw new TypeError("Return a Response's body, after checking its status.");
  if (value instanceof Promise) throw new TypeError("A lookup's list must not hold promises.");
  return { value: value ?? null };
}

function reportOfFacts(returned: unknown): Report {
  const { value, found } = reportOfValue(returned);
  if (returned === null || found === false) return { facts: null };
  // A forgotten `return` must not fail an approved write for good.
  if (typeof value !== "object" || value === null || Array.isArray(value)) {
    throw new TypeError("Facts must be an object, or null if there is no such record.");
  }
  return { facts: value };
}

export function reportOfReturn(task: Task, value: unknown): Report {
  if (task.do === "facts") return reportOfFacts(value);
  if (task.do !== "lookup") return reportOfValue(value);
  // A forgotten `return` must not prove that the write is absent.
  if (!Array.isArray(value)) throw new TypeError("A lookup must return a list, which is empty if nothing was found.");
  if (value.some((item) => !item)) throw new TypeError("A lookup's list must hold only what was found.");
  return { found: value.map(reportOfValue) };
}

/** For a function that was not started. */
export function reportOfNoRun(task: Task, verdict: "failed" | "retry_later", reason: string): Report {
  const message = storable(reason);
  return hasNoVerdict(task) ? { error: message } : { verdict: task.do === "send" ? verdict : "unknown", message };
}

export function meansNothingWasDone(error: unknown, failsOn: AnyToolOptions["failsOn"] = []): boolean {
  try {
    return typeof failsOn === "function" ? failsOn(error) === true : failsOn.some((kind) => error instanceof kind);
  } catch {
    return false;
  }
}

export function reportOfThrow(task: Task, error: unknown, tool: AnyToolOptions, log: Log): Report {
  const message = storable(describeError(error));
  if (task.do === "send" && meansNothingWasDone(error, tool.failsOn)) return { verdict: "failed", message };
  const advice =
    task.do === "send" && !tool.readOnly && !task.watched
      ? "\nThe write may have happened, so it is in doubt. If this error means that nothing was done, name it in " +
        `\`failsOn\` or return \`op.failed(…)\`. To rule on it yourself: opledger resolve ${task.operation_id}`
      : "";
  if (!(error instanceof LostReply)) log(`The ${task.do} of ${task.tool} threw ${message}${advice}`);
  return hasNoVerdict(task) ? { error: message } : { verdict: "unknown", message };
}

/** The essence of a report that the ledger cannot take whole: its result may be circular, or too large. */
export function reportWithoutResult(task: Task, report: Report, needsReading: boolean, problem: string): Report {
  const message = storable(`What the function returned could not be recorded. ${problem}`);
  if (hasNoVerdict(task)) return { error: message };
  const verdict = report.verdict ?? (needsReading ? "unknown" : "succeeded");
  return { verdict, outcome_id: report.outcome_id, message };
}
