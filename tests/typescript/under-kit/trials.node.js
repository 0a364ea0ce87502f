// `assertOnce` passes sound tools, and says what is wrong with others.

import assert from "node:assert/strict";
import { test } from "node:test";
import { AIMessage, HumanMessage } from "@langchain/core/messages";
import { tool as langChainTool } from "@langchain/core/tools";
import { ToolNode } from "@langchain/langgraph/prebuilt";
import { protect } from "opledger/langchain";
import { kit } from "opledger/testing";
import { z } from "zod";
import { askWithKeys, ledger, pay, refund } from "./app.js";

const order = { order: "A1", amount: 500 };
const effects = () => pay.made.length;
const runsIn = (trials) => trials.map(({ runs }) => runs);
let count = 0;

function toolWith(options) {
  const send = (op) => pay.refund({ reference: op.id });
  return ledger.tool({ name: `tool_${++count}`, identity: ["order"], outcome: { id: "/id" }, send, ...options });
}

test("a tool with keys is sent again, and has one effect", async () => {
  const tool = toolWith({ keyLifetime: "24h", send: (op) => pay.refund({ key: op.key }) });
  assert.deepEqual(runsIn(await kit.assertOnce(tool, order)), [1, 2, 1, 2]);
});

test("a protected tool with keys is approved, and sent again by its caller", async () => {
  assert.deepEqual(runsIn(await kit.assertOnce(() => askWithKeys("Book."), { effects })), [1, 2, 1, 2]);
});

test("a list's items each take effect once", async () => {
  const parameters = { type: "object", properties: { order: { type: "array", items: { type: "string" } } } };
  const tool = toolWith({ each: "order", parameters, lookup: (op) => pay.find(op.id) });
  assert.deepEqual(runsIn(await kit.assertOnce(tool, { order: ["a", "b"] }, { effects })), [2, 2, 2, 2]);
});

const wrongs = [
  ["keeps its key to itself", { keyLifetime: "24h" }, {}, /lost reply, it was DUPLICATED.*never reads `op.key`/],
  [
    "reads its key and drops it",
    { keyLifetime: "24h", send: (op) => op.key && pay.refund({}) },
    { effects },
    /DUPLICATED. The function ran twice, and the provider has 2 new effects.*may not pass on/,
  ],
  [
    "has a lookup that finds nothing",
    { lookup: () => [], commitWithin: "1m", readLag: "1s" },
    {},
    /crash after the effect, it was DUPLICATED.*lookup/,
  ],
  ["takes a lost reply for a failure", { failsOn: [TypeError] }, {}, /lost reply, it was DUPLICATED.*`failsOn`/],
  ["is only watched", { watch: true }, {}, /no fault, it was DUPLICATED.*only watched/],
  ["has a lookup that finds anything", { lookup: () => [{ id: "re_0" }] }, {}, /before the effect, it was SWALLOWED/],
  ["hides that it does nothing", { send: () => ({ id: "none" }) }, { effects }, /no fault, it was SWALLOWED.*hide/],
  ["has too narrow an identity", {}, { another: { ...order, amount: 9 } }, /other write was SWALLOWED/],
];

for (const [flaw, options, trial, message] of wrongs) {
  test(`it fails for a tool that ${flaw}`, async () => {
    await assert.rejects(kit.assertOnce(toolWith(options), order, trial), { name: "AssertionError", message });
  });
}

test("it refuses what it cannot try", async () => {
  await assert.rejects(kit.assertOnce(refund, order, { effect: effects }), /nearest is "effects"/);
  await assert.rejects(kit.assertOnce({ name: "a framework's" }), /a function that makes the whole call/);
  await assert.rejects(kit.assertOnce(() => undefined), /no function behind the ledger ran/);
});

test("it takes a real framework's tool, which turns the kit's errors into messages", async () => {
  const own = langChainTool(() => pay.refund({}), { name: "in_a_graph", schema: z.object({ order: z.string() }) });
  const node = new ToolNode(protect([own]));
  const call = { id: "call_1", name: own.name, args: { order: "A1" } };
  const messages = [new HumanMessage("Refund it."), new AIMessage({ content: "", tool_calls: [call] })];
  const ask = () => node.invoke({ messages }, { configurable: { thread_id: "t1" } });
  assert.deepEqual(runsIn(await kit.assertOnce(ask, { tool: own, effects })), [1, 1, 1, 1]);
});
