import assert from "node:assert/strict";
import { test } from "node:test";
import { toStrictJsonSchema } from "openai/lib/transform";
import { call, formats } from "./support/formats.js";
import { startLedger } from "./support/ledger.js";

const ledger = await startLedger();
const chatFunctions = Object.fromEntries((await ledger.tools("openai-chat")).map((t) => [t.function.name, t.function]));
const run = async (name, args) =>
  (await ledger.turn("openai-chat", formats["openai-chat"].calling([call("c", name, args)]))).answers[0];

test("optional properties become required and nullable, in their enums too", () => {
  const { strict, parameters } = chatFunctions.refund_order;
  assert.equal(strict, true);
  assert.deepEqual(parameters.required, ["order_id", "amount", "reason", "speed"]);
  assert.deepEqual(parameters.properties.amount, { type: "integer", minimum: 1 });
  assert.deepEqual(parameters.properties.speed, { type: ["string", "null"], enum: ["standard", "instant", null] });
});

test("OpenAI's own converter finds nothing to change in a strict definition", async () => {
  const output = (await ledger.get("/v1/outputs/stock_panel?format=openai-responses")).format.schema;
  const schemas = Object.values(chatFunctions)
    .filter(({ strict }) => strict)
    .map(({ parameters }) => parameters);
  assert.equal(schemas.length, 4);
  for (const schema of [...schemas, output]) assert.deepEqual(toStrictJsonSchema(structuredClone(schema)), schema);
});

test("a null for an optional property reads as absent", async () => {
  assert.equal((await run("refund_order", { order_id: "nulls", amount: 5, reason: null, speed: null })).ok, true);
  assert.equal((await run("refund_order", { order_id: "nulls", amount: 5 })).replayed, true);
  assert.ok(!("speed" in (await ledger.shop.refunds("nulls"))[0]));
});

test("a keyword outside the subset moves to the description, and is still enforced", async () => {
  const { reason } = chatFunctions.refund_order.parameters.properties;
  assert.deepEqual(reason, { type: ["string", "null"], description: "(maxLength: 40)" });
  const answer = await run("refund_order", { order_id: "long", amount: 5, reason: "x".repeat(41) });
  assert.equal(answer.error.code, "invalid_arguments");

  const { input_schema } = (await ledger.tools("anthropic")).find(({ name }) => name === "refund_order");
  assert.deepEqual(input_schema.properties.amount, { type: "integer", description: "(minimum: 1)" });
});

test("Anthropic and Bedrock get no enum under a list of types, and Bedrock no strict: false", async () => {
  const { input_schema } = (await ledger.tools("anthropic")).find(({ name }) => name === "refund_order");
  const choices = chatFunctions.refund_order.parameters.properties.speed.enum.filter(Boolean);
  assert.deepEqual(input_schema.properties.speed, { anyOf: [{ type: "string", enum: choices }, { type: "null" }] });
  const specs = Object.fromEntries((await ledger.tools("bedrock")).map(({ toolSpec }) => [toolSpec.name, toolSpec]));
  assert.deepEqual(specs.refund_order.inputSchema.json, input_schema);
  assert.deepEqual([specs.refund_order.strict, "strict" in specs.tag_order], [true, false]);
});

test("strictness is not dropped silently", async () => {
  assert.equal(chatFunctions.tag_order.strict, false);
  const { warnings } = await ledger.get("/v1/tools?format=openai-chat");
  assert.match(warnings.join(), /tag_order\.parameters\.properties\.tags .* not strict/);
  const { stdout, stderr, status } = ledger.command(["check"]);
  assert.equal(status, 0);
  assert.match(stdout + stderr, /tag_order\.parameters\.properties\.tags .* not strict/);
  assert.match(stdout + stderr, /refund_order\.parameters\.properties\.reason\.maxLength .* strict subset/);
});

test("a dotted name is a namespace where the API has them", async () => {
  const spaces = (await ledger.tools("openai-responses")).filter(({ type }) => type === "namespace");
  assert.deepEqual(
    spaces.map(({ name, tools }) => `${name} ${tools[0].name}`),
    ["billing credit", "loyalty credit"],
  );
  for (const name of Object.keys(chatFunctions)) assert.match(name, /^[\w-]{1,64}$/);
});

test("model_may_repeat adds repeat_of, which repeats a write once", async () => {
  assert.deepEqual(chatFunctions.billing__credit.parameters.required, ["account", "repeat_of"]);
  const credit = (repeat_of) => run("billing__credit", { account: "twice", repeat_of });
  const { operation_id } = await credit(null);
  assert.deepEqual([(await credit(operation_id)).replayed, (await credit(operation_id)).replayed], [false, true]);
  assert.equal(await ledger.shop.effects("twice"), 2);
});
