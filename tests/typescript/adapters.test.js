// Each adapter inside its real framework, whose real model client talks to a scripted endpoint.

import { createOpenAI } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { Agent, OpenAIProvider, Runner } from "@openai/agents";
import * as ai from "ai";
import * as ai6 from "ai-6";
import { createOpenAI as createOpenAI6 } from "ai-6-openai";
import assert from "node:assert/strict";
import { test } from "node:test";
import OpenAI from "openai";
import { aiTools } from "opledger/ai";
import { agentTools } from "opledger/openai-agents";
import { call, formats } from "../turns/support/formats.js";
import { startScriptedModel } from "../turns/support/scripted-model.js";
import { partialRefundOptions, refundOptions } from "./support/refunds.js";
import { allOperations, newFolder, newLedger, openLedger, shop, startServer } from "./support/setting.js";

const [model, prompt] = ["scripted", "Refund my order."];

async function runAgent(tools, { baseURL, apiKey }, context) {
  const runner = new Runner({ modelProvider: new OpenAIProvider({ baseURL, apiKey }), tracingDisabled: true });
  return runner.run(new Agent({ name: "Support", model, tools }), prompt, { context });
}

const aiLoop = (sdk, provider) => async (ledger, options) =>
  sdk.generateText({
    model: provider(options).chat(model),
    tools: await aiTools(ledger),
    prompt,
    stopWhen: sdk.stepCountIs(5),
  });

const plainLoop = (format, ask) => async (ledger, options) => {
  const [tools, history] = [await ledger.tools(format), [{ role: "user", content: prompt }]];
  for (let turn; turn?.status !== "no_calls"; history.push(...turn.items)) {
    turn = await ledger.turn(format, await ask(options, tools, history));
  }
};

const frameworks = [
  ["OpenAI Agents SDK", "openai-responses", async (ledger, options) => runAgent(await agentTools(ledger), options)],
  ["Vercel AI SDK 7", "openai-chat", aiLoop(ai, createOpenAI)],
  ["Vercel AI SDK 6", "openai-chat", aiLoop(ai6, createOpenAI6)],
  ...Object.entries({
    "openai-responses": (options, tools, input) => new OpenAI(options).responses.create({ model, tools, input }),
    "openai-chat": (options, tools, messages) =>
      new OpenAI(options).chat.completions.create({ model, tools, messages }),
    anthropic: (options, tools, messages) =>
      new Anthropic(options).messages.create({ model, max_tokens: 99, tools, messages }),
  }).map(([format, ask]) => [`a plain ${format} loop`, format, plainLoop(format, ask)]),
];

/** A model that makes these calls, one a turn. `answers` gives what it was told about each. */
async function modelCalling(t, format, ...calls) {
  const { calling, saying, readResults } = formats[format];
  const script = [...calls.map((one) => calling([one])), saying("That is all.")];
  const { options, requests } = await startScriptedModel(t, script);
  const answers = () =>
    requests.slice(1).map(({ input, messages }) => readResults((input ?? messages).slice(-1))[0].answer);
  return { options, requests, answers };
}

for (const [index, [framework, format, loop]] of frameworks.entries()) {
  const refunds = (order_id) =>
    ["damaged", null].map((reason, i) => call(`call_${i + 1}`, "refund_order", { order_id, amount: 500, reason }));

  test(`${framework}: a retry under a new call id has one effect`, async (t) => {
    const { ledger } = newLedger(t);
    ledger.tool(refundOptions(shop.url));
    const { options, requests, answers } = await modelCalling(t, format, ...refunds(`retry${index}`));
    await shop.misbehave("drop_after");
    await ledger.context({ tenant: "shop_A", request: "req_1" }, () => loop(ledger, options));

    const [{ id }, ...duplicates] = await shop.refunds(`retry${index}`);
    assert.deepEqual(duplicates, []);
    assert.deepEqual(
      answers().map(({ outcome_id, replayed }) => [outcome_id, replayed]),
      [
        [id, false],
        [id, true],
      ],
    );
    const [operation] = await allOperations(ledger, { tenant: "shop_A", request: "req_1", call_id: "call_2" });
    assert.equal(operation.outcome_id, id);
    assert.ok(!JSON.stringify(requests).includes(operation.key));
    const [offered] = requests[0].tools;
    const { properties } = offered.input_schema ?? (offered.function ?? offered).parameters;
    assert.deepEqual(Object.keys(properties), ["order_id", "amount", "reason"]);
  });

  test(`${framework}: the model hears of the facts, and can insist on a near repeat`, async (t) => {
    const { ledger } = newLedger(t);
    const order_id = `near${index}`;
    const facts = (op, { amount }) => (amount > 500 ? null : {});
    const refund = ledger.tool({ ...partialRefundOptions(shop.url), similar: "10m", facts });
    const { operation_id: first } = await refund({ order_id, amount: 500 });
    const calls = [
      [499, null],
      [900, first],
      [499, first],
      [499, first],
    ].map(([amount, repeat_of], i) => call(`call_${i}`, "refund_order", { order_id, amount, repeat_of }));
    const { options, requests, answers } = await modelCalling(t, format, ...calls);
    await loop(ledger, options);
    assert.match(JSON.stringify(requests[0].tools), /"repeat_of":/);
    assert.deepEqual(
      answers().map(({ status, error }) => error?.code ?? status),
      ["similar", "precondition_failed", "succeeded", "succeeded"],
    );
    assert.deepEqual([answers()[0].operation_id, await shop.effects(order_id)], [first, 2]);
  });

  test(`${framework}: an unknown outcome reaches the model as a value`, async (t) => {
    const { ledger } = newLedger(t);
    ledger.tool({ ...refundOptions(shop.url), lookup: undefined });
    const { options, answers } = await modelCalling(t, format, ...refunds(`doubt${index}`));
    await shop.misbehave("drop_after");
    await loop(ledger, options);
    assert.deepEqual(
      answers().map(({ status }) => status),
      ["needs_review", "needs_review"],
    );
    assert.equal(await shop.effects(`doubt${index}`), 1);
  });
}

test("OpenAI Agents SDK: the run's context, a dotted name and the model's own digits", async (t) => {
  const { ledger } = newLedger(t);
  ledger.tool({ name: "billing.credit", send: (op, { id }) => `${op.context.tenant} ${id}` });
  const response = formats["openai-responses"].calling([call("c", "billing__credit", {})]);
  response.output[1].arguments = '{"id": 9007199254740993}';
  const { options, requests } = await startScriptedModel(t, [response, formats["openai-responses"].saying("Done.")]);
  await runAgent(await agentTools(ledger, { context: ({ shop }) => ({ tenant: shop }) }), options, { shop: "B" });
  assert.equal(JSON.parse(requests[1].input.at(-1).output).result, "B 9007199254740993");
});

test("Vercel AI SDK: a rounded number and a lost ledger are answers, and nothing runs", async (t) => {
  const token = "a-token-for-the-client-tests";
  const server = await startServer(t, newFolder({ tokens: [{ name: "app", token, role: "worker" }] }));
  const { ledger } = openLedger(t, { url: server.url, token, patience: 50 });
  const send = t.mock.fn();
  ledger.tool({ name: "pay", send });
  const tools = await aiTools(ledger);
  await server.stop("SIGKILL");
  const { options, answers } = await modelCalling(
    t,
    "openai-chat",
    call("a", "pay", { id: 2 ** 53 }),
    call("b", "pay", {}),
  );
  await ai.generateText({ model: createOpenAI(options).chat(model), tools, prompt, stopWhen: ai.stepCountIs(5) });
  assert.deepEqual(
    answers().map(({ error }) => error.code),
    ["invalid_arguments", "store_unavailable"],
  );
  assert.equal(send.mock.callCount(), 0);
});

test("Vercel AI SDK: a stream that is read elsewhere keeps the context that it began in", async (t) => {
  const { ledger } = newLedger(t);
  ledger.tool({ name: "who", send: (op) => op.context.tenant });
  const delta = { tool_calls: [{ index: 0, id: "c", type: "function", function: { name: "who", arguments: "{}" } }] };
  const chunk = JSON.stringify({ choices: [{ index: 0, delta, finish_reason: "tool_calls" }] });
  const fetch = async () => new Response(`data: ${chunk}\n\ndata: [DONE]\n\n`);
  const request = {
    model: createOpenAI({ apiKey: "unused", fetch }).chat(model),
    tools: await aiTools(ledger),
    prompt,
  };
  const stream = ledger.context({ tenant: "B" }, () => ai.streamText(request));
  assert.equal((await stream.toolResults)[0].output.result, "B");
});

test("only the tools that are asked for are offered, in every format", async (t) => {
  const { ledger } = newLedger(t);
  const [kept] = ["billing.kept", "billing.hidden", "other.hidden", "plain"].map((name) =>
    ledger.tool({ name, send() {} }),
  );
  for (const format of Object.keys(formats)) {
    const names = JSON.stringify(await ledger.tools(format, [kept, "plain"])).match(/kept|plain|hidden|other/g);
    assert.deepEqual(names, ["kept", "plain"]);
  }
  assert.deepEqual(Object.keys(await aiTools(ledger, { only: [kept] })), ["billing__kept"]);
  await assert.rejects(ledger.tools("anthropic", ["absent"]), { code: "unknown_tool" });
});
