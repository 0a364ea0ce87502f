// Stands in for every ledger of the process, and gives each test a stage of its own.

import { AssertionError } from "node:assert";
import { LedgerError } from "../errors.js";
import type { Target } from "../transport/address.js";
import { type StandIn, folderVariable, standIn } from "../transport/stand-in.js";
import type { LocalTool } from "../worker/local-tool.js";
import type { Workshop } from "../worker/workshop.js";
import { Seat } from "./seat.js";
import { Stage } from "./stage.js";

export class Director implements StandIn {
  /** The `Ledger`s that were made outside any test, as at import. */
  readonly #residents = new Set<Seat>();
  /** The tests that have begun and not ended, with their full names. */
  readonly #tests = new Map<object, string | undefined>();
  #seats: Seat[] = [];
  #overlap = false;
  stage = this.#newStage();

  static install(): void {
    if (standIn.kit) return;
    // First, so that a real ledger goes no further even if the error below is caught.
    const director = (standIn.kit = new Director());
    process.once("exit", () => director.stage.end());
    if (standIn.realConnections === 0) return;
    throw new LedgerError(
      "wrong_state",
      "A Ledger was made before the test kit was turned on, so it is a real one. Run `node --import opledger/testing " +
        "--test`, or give Vitest `setupFiles: [\"opledger/testing\"]`.",
    );
  }

  static get present(): Director {
    if (standIn.kit) return standIn.kit as Director;
    throw new LedgerError("wrong_state", "The test kit's controls work only in the test's own process and thread.");
  }

  connect(target: Target, workshop: () => Workshop | undefined): Seat {
    const seat = new Seat(target, () => this.stage, workshop);
    if (this.#tests.size === 0) this.#residents.add(seat);
    this.#seats = [...this.#seats.filter(({ isClosed }) => !isClosed), seat];
    return seat;
  }

  get tools(): LocalTool[] {
    return this.#seats.flatMap((seat) => [...(seat.workshop()?.tools.values() ?? [])]);
  }

  /** A subtest goes on with its parent's ledger. */
  async begin(test: object, fullName?: string): Promise<void> {
    if (this.#tests.has(test)) return;
    const others = [...this.#tests.values()];
    this.#tests.set(test, fullName);
    this.#overlap ||= others.some((name) => name === undefined || !fullName?.startsWith(`${name} > `));
    if (others.length === 0) await this.renew();
  }

  async end(test: object): Promise<void> {
    if (!this.#tests.delete(test)) return;
    try {
      if (this.#overlap && this.stage.isUsed) {
        const message = "Tests of one file that use a ledger must not run concurrently: these have shared one.";
        throw new AssertionError({ message });
      }
      if (this.#tests.size === 0) this.checkFaultsStruck();
    } finally {
      if (this.#tests.size === 0) {
        this.#overlap = false;
        await this.renew();
      }
    }
  }

  async renew(): Promise<void> {
    const old = this.stage;
    if (!old.isUsed) return;
    await old.stop();
    if (this.stage === old) this.stage = this.#newStage();
    old.end();
  }

  /** A fault that never came means that the test has not tested what it says. */
  checkFaultsStruck(): void {
    const [armed] = this.stage.faults.armed;
    if (!armed) return;
    const cause = "no such function was about to run in this process after it";
    throw new AssertionError({ message: `${armed.fault}(${armed.name ?? ""}) never struck: ${cause}.` });
  }

  #newStage(): Stage {
    const stage = new Stage(this.#residents);
    process.env[folderVariable] = stage.folder;
    return stage;
  }
}
