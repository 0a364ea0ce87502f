// One test's servers. It polls them for the application's `Ledger`s, so that it knows when nothing is left to do.

import { randomBytes } from "node:crypto";
import { existsSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Audit } from "../audit.js";
import { LedgerError } from "../errors.js";
import { type Target, forTestsAddress } from "../transport/address.js";
import { Connection } from "../transport/connection.js";
import type { Filter, Operation } from "../types.js";
import { keptAlive } from "../waiting.js";
import { detached } from "../worker/detached.js";
import { Faults } from "./faults.js";
import type { Seat } from "./seat.js";

export interface Found {
  operation: Operation;
  audit: Audit;
}

const pollPauseMs = 10;
const taskPauses = 15_000;
const roundsMax = 1000;

export class Stage {
  /** It is made at its first use, so a runner that ends a worker abruptly leaves nothing. */
  readonly folder = join(tmpdir(), `opledger-${randomBytes(9).toString("base64url")}`);
  readonly faults = new Faults();
  /** The `Ledger`s that have used it. */
  readonly seats = new Set<Seat>();
  /** Those that this process has taken, and not reported. */
  readonly tasks = new Set<string>();
  /** The application's requests that are under way. */
  requests = 0;
  isOver = false;
  readonly #servers = new Map<string, { connection: Connection; checked?: Promise<void>; isUp?: true }>();
  #holds = 0;
  #poll?: Promise<unknown>;

  constructor(private readonly residents: ReadonlySet<Seat>) {}

  get isUsed(): boolean {
    const { armed, runs } = this.faults;
    return this.#servers.size + armed.length + runs.length > 0 || existsSync(this.folder);
  }

  /** A server starts at its first use, so it sees the environment that the test has set. */
  async serverFor(target: Target): Promise<Connection> {
    if (this.isOver) throw new LedgerError("wrong_state", "The test that this ledger was for has ended.");
    if (this.#servers.size === 0) detached(() => void this.#keepPolling());
    const server = this.#servers.get(target.name) ?? {
      connection: new Connection(forTestsAddress(this.folder, target), 0),
    };
    this.#servers.set(target.name, server);
    try {
      await (server.checked ??= checkIsForTests(server.connection));
    } catch (error) {
      server.checked = undefined;
      throw error;
    }
    server.isUp = true;
    return server.connection;
  }

  /** Of all servers, oldest first. */
  async operations(filter?: Filter): Promise<Found[]> {
    const found: Found[] = [];
    for (const audit of this.#connections.map((connection) => new Audit(connection))) {
      for await (const operation of audit.operations(filter)) found.push({ operation, audit });
    }
    return found.reverse();
  }

  /** Declares what a running application would have by now. A tool's own call tells of a failure. */
  async declareTools(name: string): Promise<void> {
    for (const seat of this.#seatsAt(name)) await seat.workshop()?.settled();
  }

  async moveClocks(ms: number): Promise<void> {
    const request = { method: "POST", path: "/v1/test/clock", body: `{"advance":"${Math.round(ms)}ms"}` } as const;
    await Promise.all(this.#connections.map((connection) => connection.json(request)));
  }

  /** Moves the clocks by each of `steps`, and before and after each runs the tasks that are due. */
  async pass(steps: readonly number[] = []): Promise<void> {
    this.#holds++;
    try {
      await keptAlive(this.#pass(steps));
    } finally {
      this.#holds--;
    }
  }

  /** No task begins after this, and those that run are given some time to end. */
  async stop(): Promise<void> {
    this.#holds = Infinity;
    await keptAlive(this.#poll ?? Promise.resolve());
    await this.#awaitTasks(taskPauses / 15);
  }

  end(): void {
    this.isOver = true;
    for (const { connection } of this.#servers.values()) connection.close({ killsServer: true });
    for (const seat of this.seats) seat.workshop()?.forget();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }

  get #connections(): Connection[] {
    return [...this.#servers.values()].flatMap(({ connection, isUp }) => (isUp ? connection : []));
  }

  /** A `Ledger` that an earlier test has left open must not take this one's tasks. */
  #seatsAt(name: string): Seat[] {
    return [...new Set([...this.residents, ...this.seats])].filter((seat) => seat.isAt(name));
  }

  async #pass(steps: readonly number[]): Promise<void> {
    await this.#poll;
    await this.#settle();
    for (const step of steps) await this.#settle(step);
  }

  async #settle(stepMs = 0): Promise<void> {
    for (let round = 0; round < roundsMax; round++) {
      if (!(await this.#awaitTasks(taskPauses))) {
        const advice = "To move the clock under a function that runs, give `{wait: false}`.";
        throw new LedgerError("wrong_state", `A tool's function still runs after 30 seconds. ${advice}`);
      }
      await this.moveClocks(round === 0 ? stepMs : 0);
      if (!(await this.#startDueTasks())) return;
    }
    throw new LedgerError("wrong_state", `Recovery has not come to rest after ${roundsMax} tasks.`);
  }

  // It counts pauses, since the test may have stopped the process's clocks.
  async #awaitTasks(pauses: number): Promise<boolean> {
    while (this.tasks.size > 0 && pauses-- > 0) await sleep(2);
    return this.tasks.size === 0;
  }

  async #startDueTasks(): Promise<boolean> {
    const seats = [...this.#servers].flatMap(([name, { isUp }]) => (isUp ? this.#seatsAt(name) : []));
    const started = await Promise.all(seats.map(async (seat) => seat.workshop()?.startDueTask()));
    return started.includes(true);
  }

  async #keepPolling(): Promise<void> {
    for (let wasBusy = false; !this.isOver;) {
      if (!wasBusy) await sleep(pollPauseMs, undefined, { ref: false });
      // After a fault, nothing is sent again behind the test's back, when its fake provider may be gone.
      const isHeld = this.isOver || this.#holds > 0 || (this.faults.struck.size > 0 && this.requests === 0);
      wasBusy = !isHeld && (await (this.#poll = this.#startDueTasks().catch(() => false)));
    }
  }
}

async function checkIsForTests(connection: Connection): Promise<void> {
  const { store } = await new Audit(connection).status();
  if ((store as { kind?: string } | undefined)?.kind === "memory") return;
  throw new LedgerError("bad_configuration", "The test kit works only on a ledger for tests, and met a real one.");
}
