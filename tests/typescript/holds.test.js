// Holds, undoing and lists, for tools that are functions.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Error as DbosErrors } from "@dbos-inc/dbos-sdk";
import { Decimal, undoReportOf } from "opledger";
import { aiTools } from "opledger/ai";
import { agentTools } from "opledger/openai-agents";
import { z } from "zod";
import { allOperations, newFolder, newLedger, openLedger, reaches, startServer } from "./support/setting.js";

/** The provider has no idempotency keys, so every needless run shows in `effects`. */
function defineStock(ledger, { hold = "15m", releaseOptions } = {}) {
  const effects = [];
  const reserve = ledger.tool({
    name: "reserve",
    identity: ["sku"],
    hold,
    undo: { tool: "release", arguments: { holdId: "${op.outcome_id}" } },
    send: (op, { sku }) => op.succeeded(`${sku}#${effects.push(`reserve ${sku}`)}`),
  });
  const define = (name, more) =>
    ledger.tool({ name, identity: ["holdId"], send: (op, { holdId }) => effects.push(`${name} ${holdId}`), ...more });
  const link = { tool: reserve, outcomeId: "${args.holdId}" };
  define("release", { undoes: link, ...releaseOptions });
  return { effects, reserve, confirm: define("confirm", { confirms: link }) };
}

/** Runs `work` in a block that then throws `error`, and checks that this very error comes out. */
async function failAfter(ledger, options, work, error = new Error("No courier.")) {
  const block = ledger.undoOnError(options, async (request) => {
    await work(request);
    throw error;
  });
  await assert.rejects(block, (thrown) => thrown === error || assert.fail(thrown));
  return undoReportOf(error);
}

test("a hold lapses once, and a late confirm is refused", async (t) => {
  const { ledger } = newLedger(t);
  const { effects, reserve, confirm } = defineStock(ledger, { hold: 300 });
  const { operation_id, outcome_id } = await reserve({ sku: "hat" });
  await reaches(ledger, operation_id, "reversed");
  const { hold, undo } = await ledger.operation(operation_id);
  assert.deepEqual([hold.state, (await ledger.operation(undo.operation_id)).undo_of], ["lapsed", operation_id]);
  assert.equal((await confirm({ holdId: outcome_id })).error.code, "hold_lapsed");
  assert.deepEqual(effects, ["reserve hat", "release hat#1"]);
});

test("a hold is outstanding until it is confirmed, and then cannot be undone", async (t) => {
  const { ledger } = newLedger(t);
  const { effects, reserve, confirm } = defineStock(ledger);
  const { operation_id, outcome_id, lapses_at } = await reserve({ sku: "hat" });
  const [held] = await allOperations(ledger, { outstanding: "held" });
  assert.deepEqual([held.hold.lapses_at, (await ledger.status()).outstanding.held], [lapses_at, 1]);
  assert.equal((await confirm({ holdId: outcome_id })).ok, true);
  assert.deepEqual(await allOperations(ledger, { outstanding: "held" }), []);
  const { status, operations } = await ledger.undo({ operationId: operation_id });
  assert.deepEqual([status, operations[0].undo.state], ["incomplete", "cannot"]);
  assert.deepEqual(effects, ["reserve hat", "confirm hat#1"]);
});

test("no write is made if its undo cannot be declared", async (t) => {
  const { effects, reserve } = defineStock(newLedger(t).ledger, { releaseOptions: { misspelt: true } });
  await assert.rejects(reserve({ sku: "hat" }), /release cannot be declared/);
  assert.deepEqual(effects, []);
});

test("a block undoes its own writes, newest first, and closes only its own request", async (t) => {
  const { ledger, logged } = newLedger(t);
  const { effects, reserve } = defineStock(ledger);
  const mail = ledger.tool({ name: "mail", send: () => effects.push("mail") });
  await ledger.context({ tenant: "north", request: "r1" }, async () => {
    await reserve({ sku: "hat" });
    await assert.rejects(ledger.undoOnError({}, mail), /inside the request "r1"/);
    const work = async () => [await reserve({ sku: "cap" }), await mail({}), await reserve({ sku: "fez" })];
    const report = await failAfter(ledger, { request: "r1/part" }, work, Object.freeze(new Error()));
    const states = report.operations.map(({ undo }) => undo.state);
    assert.deepEqual([report.status, states], ["incomplete", ["done", "cannot", "done"]]);
    assert.deepEqual(await ledger.undo({ request: "r1/part" }), report);
    assert.equal((await reserve({ sku: "wig" }, { context: { request: "r1/part" } })).error.code, "request_undone");
    await reserve({ sku: "wig" });
  });
  assert.deepEqual(effects.slice(4), ["release fez#4", "release cap#2", "reserve wig"]);
  assert.match(logged.join("\n"), /r1\/part failed, and is not wholly undone/);
  for (const subject of [{}, { request: "" }, { request: "r1", operationId: "op_1" }]) {
    await assert.rejects(ledger.undo(subject), /either/);
  }
});

test("a block that ends well or is suspended undoes nothing", async (t) => {
  const { ledger } = newLedger(t);
  const { effects, reserve } = defineStock(ledger);
  const options = { request: "r1", unless: (error) => error === "later" };
  const cancelled = new DbosErrors.DBOSWorkflowCancelledError("w1");
  const lost = new DbosErrors.DBOSWorkflowConflictError("w1");
  for (const error of [cancelled, lost, new AggregateError([cancelled]), "later"]) {
    assert.equal(await failAfter(ledger, options, () => reserve({ sku: "hat" }), error), undefined);
  }
  assert.equal((await ledger.undoOnError(options, () => reserve({ sku: "cap" }))).ok, true);
  assert.deepEqual(effects, ["reserve hat", "reserve cap"]);
});

test("a caller can undo, and a ledger that is away hides no error", async (t) => {
  const tokens = ["worker", "caller"].map((role) => ({ name: role, token: role.repeat(4), role, tenants: ["a", "b"] }));
  const { url, stop } = await startServer(t, newFolder({ tokens }));
  const { ledger: worker } = openLedger(t, { url, token: tokens[0].token });
  const { ledger, logged } = openLedger(t, { url, token: tokens[1].token, patience: 0 });
  const { effects } = defineStock(worker);
  await worker.ready();
  const work = () => ledger.call("reserve", { sku: "hat" });
  const report = await ledger.context({ tenant: "b" }, () => failAfter(ledger, {}, work));
  assert.deepEqual([report.status, effects], ["undone", ["reserve hat", "release hat#1"]]);
  await assert.rejects(ledger.undo({ request: "r1", tenant: "c" }), { code: "forbidden" });

  assert.equal(await failAfter(ledger, { request: "r2" }, () => stop("SIGKILL")), undefined);
  assert.match(logged.join("\n"), /r2 failed, and its writes may still stand/);
});

test("every function gets one item, and a retry sends only what is missing", async (t) => {
  const { ledger } = newLedger(t);
  const [effects, lookedUp] = [[], []];
  const line = z.object({ sku: z.string(), price: z.instanceof(Decimal), count: z.int().default(1) });
  const lines = z.array(line.refine(({ sku }) => sku !== "gone", "Out of stock."));
  const reserve = ledger.tool({
    name: "reserve",
    parameters: z.object({ order: z.string(), lines: lines.min(2).meta({ id: "Lines" }) }),
    each: "lines",
    identity: ["order", "/lines/sku"],
    send(op, { lines: { sku } }) {
      effects.push(sku);
      return sku === "cap" ? op.unknown("The reply was lost.") : op.succeeded(sku);
    },
    lookup(op, args) {
      lookedUp.push(args);
      return [op.succeeded(args.lines.sku)];
    },
  });
  const call = (...skus) => reserve({ order: "A1", lines: skus.map((sku) => ({ sku, price: 0.1 })) });

  const { error, items } = await call("hat", "gone", "cap");
  assert.deepEqual([error.code, error.fields], ["items_failed", ["lines.1"]]);
  const outcomes = items.map(({ item, status }) => `${item.sku} ${status}`);
  assert.deepEqual(outcomes, ["hat succeeded", "gone failed", "cap succeeded"]);
  assert.deepEqual(lookedUp, [{ order: "A1", lines: { sku: "cap", price: new Decimal("0.1"), count: 1 } }]);
  const retry = await call("cap", "fez", "hat");
  assert.deepEqual([retry.ok, retry.items.map(({ replayed }) => replayed)], [true, [true, false, true]]);
  assert.deepEqual(effects.sort(), ["cap", "fez", "hat"]);
});

test("the adapters offer the list, and give the model every item's answer", async (t) => {
  const { ledger } = newLedger(t);
  const send = t.mock.fn((op, { to }) => op.succeeded(to));
  const parameters = { type: "object", properties: { to: { type: "array", items: { type: "string" } } } };
  ledger.tool({ name: "mail", parameters: { ...parameters, required: ["to"] }, each: "to", identity: ["to"], send });
  const [[forAgents], { mail: forAi }] = [await agentTools(ledger), await aiTools(ledger)];
  assert.deepEqual([forAgents.parameters.properties, forAi.inputSchema.jsonSchema.properties], [
    parameters.properties,
    parameters.properties,
  ]);
  const idsIn = ({ items }) => items.map(({ outcome_id }) => outcome_id);
  assert.deepEqual(idsIn(JSON.parse(await forAgents.invoke({}, '{"to": ["ada", "bob"]}'))), ["ada", "bob"]);
  assert.deepEqual(idsIn(await forAi.execute({ to: ["cy", "ada"] }, { toolCallId: "call_2" })), ["cy", "ada"]);
  assert.equal(send.mock.callCount(), 3);
});
