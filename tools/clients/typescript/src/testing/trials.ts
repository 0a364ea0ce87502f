// `assertOnce`: one write through each fault.

import { AssertionError } from "node:assert";
import type { ToolName } from "../definitions.js";
import { Crash, LedgerError, describeError } from "../errors.js";
import { isRecord } from "../protect/results.js";
import { checkNames } from "../protect/rules.js";
import { Director } from "./director.js";
import { type Fault, type Run, isNamed } from "./faults.js";
import { Wrong, eventsOf, judge, wrongFind } from "./judgement.js";
import type { Kit } from "./kit.js";
import type { Found, Stage } from "./stage.js";

export interface TrialOptions<Input = never> {
  /** Which tool to try, if the function calls several. */
  tool?: ToolName;
  /** Your own count of effects at your fake provider. */
  effects?: () => number | PromiseLike<number>;
  /** Clears that provider before each fault, if its lookup would find an earlier trial's effect. */
  reset?: () => unknown;
  /** How many writes of the tool one call makes: by default 1, or the length of its `each` list. */
  writes?: number;
  /** Arguments, or a function, for a different write that is wanted too. It must not be taken for a repeat. */
  another?: Input | (() => unknown);
}

export interface Trial {
  fault: Fault | undefined;
  runs: number;
  /** By your own count. */
  effects: number | undefined;
  /** It went to a person, for whom the kit ruled truthfully. */
  reviewed: boolean;
}

interface Plan extends Pick<TrialOptions, "effects" | "reset"> {
  name: string | undefined;
  writes: number;
  another: (() => unknown) | undefined;
}

const titles = new Map<Fault | undefined, string>([
  [undefined, "With no fault"],
  ["loseReply", "After a lost reply"],
  ["crashBefore", "After a crash before the effect"],
  ["crashAfter", "After a crash after the effect"],
]);
const atRest = ["succeeded", "pending", "failed", "denied", "reversed"];
const recoveryMsMax = 90 * 86_400_000;
const approversMax = 10;

export function checkTrialOptions(options: object): TrialOptions<object> {
  const keys = ["tool", "effects", "reset", "writes", "another"];
  checkNames(options, keys, (key) => `\`assertOnce\` has no option "${key}".`);
  return options;
}

export class Trials {
  /** What the last call gave, in words. */
  #last = "";

  constructor(
    private readonly kit: Kit,
    private readonly call: () => unknown,
    private readonly plan: Plan,
  ) {}

  async run(): Promise<Trial[]> {
    Director.present.checkFaultsStruck();
    const [trials, problems] = [[] as Trial[], [] as string[]];
    for (const [fault, title] of titles) {
      try {
        trials.push(await this.#try(fault));
      } catch (error) {
        if (!(error instanceof Wrong)) throw error;
        problems.push(`${title}, ${error.message}`);
        if (!fault) break;
      } finally {
        this.#stage.faults.armed = [];
      }
    }
    if (problems.length === 0) return trials;
    const heading = `${this.plan.name ?? "The call"} does not take effect once.`;
    throw new AssertionError({ message: [heading, ...problems].join("\n- ") });
  }

  get #stage(): Stage {
    return Director.present.stage;
  }

  get #runs(): Run[] {
    const { name } = this.plan;
    return this.#stage.faults.runs.filter(({ tool }) => !tool.options.readOnly && (!name || isNamed(tool, name)));
  }

  async #operations(): Promise<Found[]> {
    return this.#stage.operations({ tool: this.plan.name });
  }

  async #try(fault: Fault | undefined): Promise<Trial> {
    const { plan } = this;
    await this.kit.renew();
    await plan.reset?.();
    const { faults } = this.#stage;
    const before = await this.#count();
    if (fault) faults.armed.push({ fault, name: plan.name });
    await this.#make(this.call);
    if (!fault) this.#checkFirstCall();
    if (faults.armed.length > 0) throw new Wrong(`the function did not run on a fresh ledger. It got: ${this.#last}`);
    await this.#make(this.call);
    const reviewed = await this.#recover();
    await this.#make(this.call);
    const effects = before === undefined ? undefined : (await this.#count())! - before;
    const [runs, found, hasStruck] = [this.#runs, await this.#operations(), faults.struck.size > 0];
    await judge({ runs, found, effects, hasStruck, writes: plan.writes, last: this.#last });
    if (!fault && plan.another) await this.#checkAnother(plan.another);
    return { fault, runs: runs.length, effects, reviewed };
  }

  async #count(): Promise<number | undefined> {
    const count = await this.plan.effects?.();
    if (!this.plan.effects || Number.isInteger(count)) return count;
    throw new TypeError("`effects` must give a count.");
  }

  #checkFirstCall(): void {
    const runs = this.#runs;
    const names = [...new Set(runs.map(({ tool }) => tool.options.name))].sort();
    if (names.length === 0) throw new Wrong(`no function behind the ledger ran in this process. It got: ${this.#last}`);
    if (names.length > 1) throw new TypeError(`The call runs ${names.join(" and ")}. Say which to try, as \`tool\`.`);
    this.plan.name = names[0];
    const made = new Set(runs.map(({ operationId }) => operationId)).size;
    if (made > this.plan.writes && !runs[0]?.isWatched) {
      throw new Wrong(`one call made ${made} writes. If that is meant, give \`writes: ${made}\`.`);
    }
  }

  async #checkAnother(another: () => unknown): Promise<void> {
    const [runs, before] = [this.#runs.length, await this.#count()];
    await this.#make(another);
    if (this.#runs.length > runs && (before === undefined || (await this.#count()) !== before)) return;
    throw new Wrong(`the other write was SWALLOWED. Does the \`identity\` tell the two apart? It got: ${this.#last}`);
  }

  /** Lets time pass, with the caller and a person doing their parts. True if it took the person. */
  async #recover(): Promise<boolean> {
    let reviewed = false;
    for (let passed = 0; ; passed += Math.max(passed, 1000)) {
      const open = (await this.#operations()).filter(({ operation }) => !atRest.includes(operation.status));
      if (!open[0] || this.#runs.some(({ isWatched }) => isWatched)) return reviewed;
      if (passed > recoveryMsMax) throw new Wrong(`the write is still ${open[0].operation.status} after 90 days.`);
      for (const found of open) {
        if (found.operation.status === "needs_review" && (await this.#ruleOn(found))) reviewed = true;
      }
      if (open.some(({ operation }) => operation.outstanding === "waiting_for_caller")) await this.#make(this.call);
      await this.#stage.pass([Math.max(passed, 1000)]);
    }
  }

  /** False if the ledger says that it is too early. */
  async #ruleOn(found: Found): Promise<boolean> {
    const { operation_id: id, doubt } = found.operation;
    if (!this.#stage.faults.struck.has(id)) throw new Wrong(`the write went to review by itself: ${doubt?.reason}`);
    const happened = this.#runs.some(({ operationId }) => operationId === id);
    const matches = (await eventsOf(found, "lookup")).flatMap((data) => data.found || []);
    if (!happened && matches.length > 0) {
      throw new Wrong(`it would be SWALLOWED, were there only one match. The function did not run. ${wrongFind}`);
    }
    try {
      await found.audit.resolve(id, { happened, by: "test", note: "The test kit saw it." });
      return true;
    } catch (error) {
      if (error instanceof LedgerError) return false;
      throw error;
    }
  }

  /** One call, with any approvals that it needs. */
  async #make(call: () => unknown): Promise<void> {
    for (let approver = 1; approver <= approversMax; approver++) {
      const { faults } = this.#stage;
      const wasArmed = faults.armed.length > 0;
      try {
        const got = await call();
        const isAnswer = isRecord(got) && typeof got.ok === "boolean" && "message" in got;
        this.#last = describeError(isAnswer ? (isRecord(got.error) ? got.error : got).message : got).slice(0, 500);
      } catch (error) {
        // A framework may wrap what the kit threw. Anything else is the test's own error.
        if (!(error instanceof Crash) && (!wasArmed || faults.armed.length > 0)) throw error;
        this.#last = describeError(error);
      }
      if ((await this.#stage.operations({ status: "awaiting_approval" })).length === 0) return this.kit.settle();
      await this.kit.approve(undefined, { by: `approver ${approver}` });
    }
  }
}
