// Tools whose declarations change: renames, deploys, rollbacks and tenants.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { aiTools } from "opledger/ai";
import { agentTools } from "opledger/openai-agents";
import { refundOptions } from "./support/refunds.js";
import {
  allOperations,
  appPath,
  newFolder,
  newLedger,
  openLedger,
  reaches,
  runNode,
  shop,
  startServer,
  until,
} from "./support/setting.js";

const token = "a-token-for-the-client-tests";
const tokens = [
  { name: "all", token, role: "operator", tenants: "all" },
  { name: "approver", token: `${token}2`, role: "operator" },
  ...["a&b", "c"].map((name) => ({ name, token: token + name, role: "worker", tenants: [name] })),
];
const renamed = { name: "refund", formerly: ["refund_order"] };

const revisionHeld = async (ledger) =>
  (await ledger.events()).events.findLast(({ type }) => type === "declaration").data.revision;
const approve = (t, url, id) => openLedger(t, { url, token: `${token}2` }).ledger.approve(id);
const count = (lines, words = "is outdated") => lines.filter((line) => line.includes(words)).length;

async function startWorker(t, url, changes) {
  const { ledger, logged } = openLedger(t, { url, token });
  const tool = ledger.tool({ ...refundOptions(shop.url), ...changes });
  await ledger.ready();
  return { ledger, logged, refund: (order_id) => tool({ order_id, amount: 5 }) };
}

test("a renamed tool finds its writes after a restart", async (t) => {
  const folder = newFolder({ tokens });
  const server = await startServer(t, folder);
  const before = await startWorker(t, server.url);
  const first = await before.refund("renamed");
  await before.ledger.close();
  await server.stop();

  const { ledger, refund } = await startWorker(t, (await startServer(t, folder)).url, renamed);
  const again = await refund("renamed");
  assert.deepEqual([again.replayed, again.operation_id], [true, first.operation_id]);
  assert.equal((await ledger.call("refund_order", { order_id: "by-old-name", amount: 5 })).status, "succeeded");
  assert.equal((await refund("by-old-name")).replayed, true);
  assert.deepEqual([await shop.effects("renamed"), await shop.effects("by-old-name")], [1, 1]);
});

test("a call by a former name waits for the rename to be declared", async (t) => {
  const { ledger } = newLedger(t);
  ledger.tool({ ...refundOptions(shop.url), ...renamed });
  assert.equal((await ledger.call("refund_order", { order_id: "early", amount: 5 })).status, "succeeded");
});

test("a renamed tool recovers what a crash left under its old name", async (t) => {
  const folder = newFolder({});
  assert.equal((await runNode([appPath("refunder.js"), shop.url, "left", "crash"], folder)).signal, "SIGKILL");
  const { ledger } = openLedger(t, { config: join(folder, "opledger.yaml") });
  const refund = ledger.tool({ ...refundOptions(shop.url), ...renamed });
  const [{ operation_id }] = await allOperations(ledger);
  await reaches(ledger, operation_id, "succeeded");
  assert.equal((await refund({ order_id: "left", amount: 500 })).operation_id, operation_id);
  assert.equal(await shop.effects("left"), 1);
});

test("ignoreCase makes two spellings one write", async (t) => {
  const refund = newLedger(t).ledger.tool({ ...refundOptions(shop.url), ignoreCase: ["order_id"] });
  await refund({ order_id: "Case", amount: 5 });
  assert.equal((await refund({ order_id: "cASE", amount: 5 })).replayed, true);
  assert.deepEqual([await shop.effects("Case"), await shop.effects("cASE")], [1, 0]);
});

test("an old replica does not loosen approval until the newer one has gone", async (t) => {
  const { url } = await startServer(t, newFolder({ tokens }));
  const first = await startWorker(t, url);
  const oldRevision = await revisionHeld(first.ledger);
  await first.ledger.close();
  const newer = await startWorker(t, url, { approval: "always" });
  const { ledger, logged, refund } = await startWorker(t, url);

  const held = await refund("held");
  assert.deepEqual([held.status, count(logged), await shop.effects("held")], ["awaiting_approval", 1, 0]);

  await newer.ledger.close();
  // Its task ends the old replica's poll, which would otherwise last 30 s.
  await approve(t, url, held.operation_id);
  await reaches(ledger, held.operation_id, "succeeded");
  await until(async () => (await revisionHeld(ledger)) === oldRevision);
  assert.equal((await refund("free")).status, "succeeded");
  assert.deepEqual([await shop.effects("held"), await shop.effects("free")], [1, 1]);
  assert.deepEqual([logged.length, newer.logged], [1, []]);
});

test("a running worker learns from its poll that it is outdated, and works on", async (t) => {
  const { url } = await startServer(t, newFolder({ tokens }));
  const { ledger, logged, refund } = await startWorker(t, url);
  await startWorker(t, url, { approval: "always" });
  // Tasks go to the longest-waiting poll, so the old worker gets some of them.
  for (const order of ["deploy1", "deploy2", "deploy3"]) {
    const { status, operation_id } = await refund(order);
    assert.equal(status, "awaiting_approval");
    await approve(t, url, operation_id);
    await reaches(ledger, operation_id, "succeeded");
    assert.equal(await shop.effects(order), 1);
  }
  await until(() => count(logged) > 0);
  assert.equal(logged.length, 1);
});

test("tools are those of the context's tenant", async (t) => {
  const { url } = await startServer(t, newFolder({ tokens }));
  for (const [tenant, name] of Object.entries({ "a&b": "first", c: "second" })) {
    const { ledger } = openLedger(t, { url, token: token + tenant });
    ledger.tool({ name, send: () => 1 });
    await ledger.ready();
  }
  const { ledger } = openLedger(t, { url, token });
  const names = (tools) => tools.map(({ name }) => name).sort();
  assert.deepEqual(names(await ledger.tools("anthropic")), ["first", "second"]);
  assert.deepEqual(names(await ledger.context({ tenant: "a&b" }, () => ledger.tools("anthropic"))), ["first"]);
  assert.deepEqual(Object.keys(await aiTools(ledger, { context: { tenant: "c" } })), ["second"]);
  assert.deepEqual(names(await agentTools(ledger, { context: { tenant: "c" } })), ["second"]);
});

/** A worker whose server is `respond`, which gives [status, body] for a route, or nothing to hang up. */
async function scripted(t, respond) {
  const bodies = { tools: [], tasks: [], calls: [] };
  const server = createServer(async (request, response) => {
    const route = request.url.split("/")[2];
    bodies[route]?.push(await json(request).catch(() => undefined));
    await sleep(10);
    // A worker's token may not read the status.
    const forbidden = [403, { status: "refused", error: { code: "forbidden", message: "No." } }];
    const [status, body] = route === "status" ? forbidden : (respond(route, bodies[route].length) ?? []);
    if (!status) return response.destroy();
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const { ledger, logged } = openLedger(t, { url: `http://127.0.0.1:${server.address().port}`, token, patience: 300 });
  t.after(() => server.close().closeAllConnections());
  return { bodies, logged, pay: ledger.tool({ name: "pay", repeat: "never", send: () => 1 }) };
}

test("a refused declaration neither stops an outdated worker nor is repeated hotly", async (t) => {
  const began = performance.now();
  const { bodies, logged } = await scripted(t, (route, nth) => {
    if (route === "tasks") return [200, { task: null, outdated: ["pay"] }];
    if (nth === 1) return [200, { revision: "r1" }];
    return [409, { status: "refused", error: { code: "wrong_state", message: "No." } }];
  });
  await until(() => bodies.tools.length >= 4);
  assert.ok(performance.now() - began >= 2000);
  assert.deepEqual(bodies.tasks.at(-1).revisions, { pay: "r1" });
  assert.deepEqual([count(logged), count(logged, "cannot be declared")], [1, 1]);
});

test("each spell of being outdated has one warning", async (t) => {
  const { bodies, logged } = await scripted(t, (route, nth) =>
    route === "tools"
      ? [200, { revision: "r1", outdated: true }]
      : [200, { task: null, outdated: nth === 3 ? undefined : ["pay"] }],
  );
  await until(() => bodies.tasks.length > 6);
  assert.equal(count(logged), 2);
});

test("a server that gives no revision is sent none", async (t) => {
  const { bodies } = await scripted(t, () => [200, { task: null }]);
  assert.equal("revisions" in (await until(() => bodies.tasks[0])), false);
});

test("an outdated worker does not repeat a call whose reply was lost", async (t) => {
  for (const outdated of [false, true]) {
    const replies = {
      tools: [200, { revision: "r1", outdated }],
      tasks: [200, { task: null, outdated: outdated ? ["pay"] : [] }],
    };
    const { bodies, pay } = await scripted(t, (route) => replies[route]);
    await assert.rejects(pay({}), /may have acted/);
    assert.equal(bodies.calls.length === 1, outdated);
  }
});
