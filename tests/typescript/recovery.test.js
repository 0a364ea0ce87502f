// Crashes, long functions and a ledger that goes away.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { call, formats } from "../turns/support/formats.js";
import { binary } from "../turns/support/processes.js";
import { refundOptions } from "./support/refunds.js";
import {
  allOperations,
  appPath,
  gate,
  newFolder,
  newLedger,
  openLedger,
  privateServers,
  reaches,
  runNode,
  shop,
  startServer,
  until,
} from "./support/setting.js";

const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
const tokens = [{ name: "app", token: "a-token-for-the-client-tests", role: "operator", tenants: "all" }];
const [{ token }] = tokens;

test("kill -9 between the provider's commit and the report: a restart settles it", async () => {
  const cwd = newFolder();
  const run = (mode) => runNode([appPath("refunder.js"), shop.url, "killed", mode], cwd);
  assert.equal((await run("crash")).signal, "SIGKILL");
  const [{ id }] = await shop.refunds("killed");
  await until(() => privateServers(cwd).length === 0);

  const recovered = JSON.parse((await run("recover")).stdout);
  assert.deepEqual([recovered.status, recovered.outcome_id, recovered.attempts], ["succeeded", id, 1]);
  assert.equal(JSON.parse((await run("call")).stdout).replayed, true);
  assert.equal(await shop.effects("killed"), 1);
});

test("heartbeats go on while a function blocks the main thread for several timeouts", async (t) => {
  const { ledger, logged } = newLedger(t);
  const send = t.mock.fn(() => block(8000));
  const { ok, operation_id } = await ledger.tool({ name: "slow", timeout: "3s", idempotent: true, send })({});
  const { attempts, events } = await ledger.operation(operation_id);
  assert.deepEqual([ok, attempts, send.mock.callCount(), logged], [true, 1, 1, []]);
  assert.deepEqual(
    events.filter(({ type }) => type === "verdict").map(({ data }) => data.verdict),
    ["succeeded"],
  );
});

test("a task that lay unread past its deadline is not started", async (t) => {
  const { ledger, folder } = newLedger(t);
  const send = t.mock.fn((op, { isWarmUp }) => isWarmUp);
  const late = ledger.tool({ name: "late", timeout: "1s", send });
  await ledger.turn("anthropic", formats.anthropic.calling([call("c", "late", { isWarmUp: true })]));

  // The command blocks this process while its open poll is handed the task, until that attempt is given up on.
  const { stdout } = spawnSync(binary, ["call", "late", "{}", "--json"], { cwd: folder });
  const { status, operation_id } = JSON.parse(stdout);
  assert.equal(status, "needs_review");
  await until(async () => /time had run out/.test(JSON.stringify(await ledger.operation(operation_id))));
  assert.equal((await late({}, { wait: 0 })).ok, false);
  assert.equal(send.mock.callCount(), 1);
});

test("the private server is killed while a function runs: another takes the report", async (t) => {
  const { ledger, folder } = newLedger(t);
  const options = refundOptions(shop.url);
  const send = async (op, args) => {
    const verdict = await options.send(op, args);
    process.kill(privateServers(folder)[0], "SIGKILL");
    return verdict;
  };
  const answer = await ledger.tool({ ...options, send, lookup: undefined })({ order_id: "orphan", amount: 5 });
  assert.deepEqual([answer.ok, await shop.effects("orphan")], [true, 1]);
});

test("a report that cannot be delivered is an unknown outcome, and is delivered later", async (t) => {
  const cwd = newFolder({ tokens });
  const server = await startServer(t, cwd);
  const { ledger } = openLedger(t, { url: server.url, token, patience: "100ms" });
  const send = t.mock.fn(async (op) => server.stop("SIGKILL").then(() => op.succeeded("id_1")));
  const { status, operation_id } = await ledger.tool({ name: "pay", send })({});
  assert.equal(status, "unknown");

  await startServer(t, cwd, new URL(server.url).host);
  await reaches(ledger, operation_id, "succeeded");
  assert.equal(send.mock.callCount(), 1);
});

test("if the ledger cannot be reached, or refuses the token, the function does not run", async (t) => {
  const server = await startServer(t, newFolder({ tokens }));
  const send = t.mock.fn();
  const define = (token) => openLedger(t, { url: server.url, token, patience: 100 }).ledger.tool({ name: "pay", send });
  await assert.rejects(define("wrong")({}), { code: "unauthorized" });
  const pay = define(token);
  await pay({ first: true });
  await server.stop("SIGKILL");
  await assert.rejects(pay({ first: false }), { code: "store_unavailable" });
  assert.equal(send.mock.callCount(), 1);
});

test("an outcome that an aborted call never heard answers the next request", async (t) => {
  const { ledger } = newLedger(t);
  const leaving = new AbortController();
  const send = t.mock.fn(() => leaving.abort());
  const pay = ledger.tool({ name: "pay", send });
  await assert.rejects(pay({}, { context: { request: "first" }, signal: leaving.signal }), { name: "AbortError" });
  const answer = await pay({}, { context: { request: "try again" } });
  assert.deepEqual([answer.ok, answer.replayed, send.mock.callCount()], [true, true, 1]);
});

test("a call from a client without the function is run by one that has it", async (t) => {
  const { ledger: worker, folder } = newLedger(t);
  worker.tool(refundOptions(shop.url));
  await worker.ready();
  const { ledger: caller } = openLedger(t, { store: join(folder, "ledger-data") });
  assert.equal((await caller.call("refund_order", { order_id: "elsewhere", amount: 5 })).ok, true);
  assert.equal(await shop.effects("elsewhere"), 1);
});

test("close waits for a running function's report", async (t) => {
  const { ledger, folder } = newLedger(t);
  const started = gate();
  const answer = ledger.tool({ name: "slow", send: () => sleep(300, started.open()) })({});
  await started.opened;
  await ledger.close();
  assert.equal((await answer).ok, true);
  await assert.rejects(ledger.status(), /has been closed/);
  const [operation] = await allOperations(openLedger(t, { store: join(folder, "ledger-data") }).ledger);
  assert.equal(operation.status, "succeeded");
});
