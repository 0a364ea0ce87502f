// A test's controls.

import { type ToolName, nameOf } from "../definitions.js";
import { type Duration, durationMs } from "../duration.js";
import { LedgerError } from "../errors.js";
import { type Owner, type Tool, ownerKey } from "../ledger.js";
import type { Answer } from "../types.js";
import { Director } from "./director.js";
import { type Fault, isNamed } from "./faults.js";
import { type Trial, type TrialOptions, Trials, checkTrialOptions } from "./trials.js";

/** A name, or a tool of the ledger's or of a framework. */
export type AnyTool = ToolName;
type Remarks = { by?: string; note?: string };

const firstStepMs = 250;

function ownerOf(tool: unknown): Owner | undefined {
  const owner = (tool as { [ownerKey]?: Owner } | undefined)?.[ownerKey];
  if (!owner || owner.connection.isStandIn) return owner;
  throw new LedgerError("wrong_state", `${owner.tool.options.name} is a real ledger's. The test kit works on none.`);
}

function checkedName(tool: AnyTool): string {
  const name: unknown = ownerOf(tool)?.tool.options.name ?? (tool && nameOf(tool));
  if (typeof name === "string" && name !== "") return name;
  throw new TypeError("Give a tool that has a `name`, or the name itself.");
}

export class Kit {
  /** The tool's next run, or any write's, takes effect and then throws `LostReply` in place of its result. */
  loseReply(tool?: AnyTool): void {
    this.#arm("loseReply", tool);
  }

  /** The next attempt is recorded, and ends before the function runs. Its caller gets `Crash`. */
  crashBefore(tool?: AnyTool): void {
    this.#arm("crashBefore", tool);
  }

  /** The next run takes effect, and the ledger never hears of it. Its caller gets `Crash`. */
  crashAfter(tool?: AnyTool): void {
    this.#arm("crashAfter", tool);
  }

  /** How often the tool's function has really run in this process, on this test's ledger. */
  runs(tool: AnyTool): number {
    const [name, { stage, tools }] = [checkedName(tool), Director.present];
    const count = stage.faults.runs.filter((run) => isNamed(run.tool, name)).length;
    if (count > 0 || tools.some((each) => isNamed(each, name))) return count;
    throw new LedgerError("unknown_tool", `No function of this process is the tool ${name}.`);
  }

  /** Moves the ledger's clock, and lets recovery do what it can on the way. Without `wait` it is one jump. */
  async advance(duration: Duration, { wait = true } = {}): Promise<void> {
    const [totalMs, { stage }] = [durationMs(duration), Director.present];
    if (!wait) return stage.moveClocks(totalMs);
    // Each step doubles the time: recovery gets its early rounds while a key lives, and a year is 28 steps.
    const steps: number[] = [];
    for (let passed = 0; passed < totalMs; passed += steps.at(-1)!) {
      steps.push(Math.min(Math.max(passed, firstStepMs), totalMs - passed));
    }
    await stage.pass(steps);
  }

  /** Returns once the work that is due has been done. */
  settle(): Promise<void> {
    return this.advance(0);
  }

  /** Approves that write, or all that await approval, and lets it run unless it waits for its caller. */
  approve(operation?: Answer | string, remarks?: Remarks): Promise<void> {
    return this.#decide("approve", operation, remarks);
  }

  deny(operation?: Answer | string, remarks?: Remarks): Promise<void> {
    return this.#decide("deny", operation, remarks);
  }

  /** Gives every `Ledger` a fresh ledger, with its tools as they are. */
  renew(): Promise<void> {
    return Director.present.renew();
  }

  /** Takes a write through every fault, each on a fresh ledger and with retries. It must take effect once. */
  assertOnce<Input>(
    tool: Tool<Input, unknown>,
    args: NoInfer<Input>,
    options: TrialOptions<NoInfer<Input>>,
  ): Promise<Trial[]>;
  /** `call` must make the same call in the same turn each time. */
  assertOnce(call: () => unknown, options?: TrialOptions): Promise<Trial[]>;
  assertOnce<Input>(tool: Tool<Input, unknown>, args: NoInfer<Input>): Promise<Trial[]>;
  async assertOnce(given: (...all: never[]) => unknown, second: object = {}, third: object = {}): Promise<Trial[]> {
    const own = ownerOf(given)?.tool;
    if (typeof given !== "function") {
      throw new TypeError("Give a tool of the ledger's with its arguments, or a function that makes the whole call.");
    }
    const { tool, another, ...options } = checkTrialOptions(own ? third : second);
    const callerOf = (what: object): (() => unknown) => {
      if (typeof what === "function") return what as () => unknown;
      if (!own) throw new TypeError("Where the call is a function, `another` must be one too.");
      // With no wait: the items of a list, and all recovery, are run by the kit.
      return () => (given as Tool<object, unknown>)(what, { wait: 0 });
    };
    const list: unknown = own?.options.each && (second as Record<string, unknown>)[own.options.each];
    return new Trials(this, callerOf(own ? second : given), {
      ...options,
      name: tool === undefined ? own?.options.name : checkedName(tool),
      writes: options.writes ?? (Array.isArray(list) ? list.length : 1),
      another: another && callerOf(another),
    }).run();
  }

  #arm(fault: Fault, tool?: AnyTool): void {
    Director.present.stage.faults.armed.push({ fault, name: tool === undefined ? undefined : checkedName(tool) });
  }

  async #decide(verb: "approve" | "deny", given?: Answer | string, remarks?: Remarks): Promise<void> {
    const named = typeof given === "object" ? [given, ...(given.items ?? [])].map((one) => one.operation_id) : [given];
    const waiting = await Director.present.stage.operations({ status: "awaiting_approval" });
    const chosen = waiting.filter(({ operation }) => given === undefined || named.includes(operation.operation_id));
    if (chosen.length === 0) {
      throw new LedgerError("wrong_state", `No ${given === undefined ? "" : "such "}write awaits approval.`);
    }
    // A decision on one item of a list is one on all.
    const decisions = new Map(chosen.map((found) => [found.operation.list?.id ?? found.operation, found]));
    for (const { audit, operation } of decisions.values()) {
      await audit[verb](operation.operation_id, { by: "test", ...remarks });
    }
    await this.settle();
  }
}
