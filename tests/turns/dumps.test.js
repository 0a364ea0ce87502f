// Python's SDKs dump every field of a response, with null for those that the API left out.

import assert from "node:assert/strict";
import { test } from "node:test";
import { call, formats } from "./support/formats.js";
import { startLedger } from "./support/ledger.js";

const ledger = await startLedger();

function unset(objects, ...names) {
  for (const object of objects.filter(Boolean)) for (const name of names) object[name] ??= null;
}

function dumpGemini(response) {
  const [candidate] = response.candidates;
  unset([response], "promptFeedback", "usageMetadata");
  unset([candidate], "finishMessage", "safetyRatings");
  unset(candidate.content.parts, "text", "thought", "functionCall", "functionResponse", "inlineData");
  unset(
    candidate.content.parts.map((part) => part.functionCall),
    "partialArgs",
    "willContinue",
  );
}

function toSnakeCase(value) {
  if (typeof value !== "object" || value === null) return;
  for (const [name, member] of Object.entries(value)) {
    toSnakeCase(member);
    if (!/[A-Z]/.test(name)) continue;
    delete value[name];
    value[name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)] = member;
  }
}

const dumps = [
  [
    "openai-responses",
    (response) => {
      unset([response], "error", "incomplete_details", "usage");
      unset(response.output, "status", "namespace", "caller", "async", "content");
    },
  ],
  [
    "openai-chat",
    ({ choices: [choice] }) => {
      unset([choice], "logprobs");
      unset([choice.message], "refusal", "function_call", "tool_calls", "audio", "annotations");
      unset(choice.message.tool_calls ?? [], "custom");
    },
  ],
  [
    "anthropic",
    (response) => {
      unset([response], "stop_sequence", "stop_details", "container");
      unset(response.content, "caller", "toolset_name", "citations");
    },
  ],
  ["gemini", dumpGemini],
  ["gemini", (response) => [dumpGemini, toSnakeCase].forEach((change) => change(response)), " in snake case"],
  [
    "bedrock",
    ({ output: { message } }) => {
      unset(message.content, "text", "toolUse", "toolResult", "reasoningContent");
      unset(
        message.content.map((block) => block.toolUse),
        "type",
      );
    },
  ],
];

for (const [format, dump, variant = ""] of dumps) {
  test(`${format}${variant}: a dump with nulls reads like the raw response`, async () => {
    const order_id = format + variant;
    const calling = formats[format].calling([call("c", "refund_order", { order_id, amount: 500 })]);
    await ledger.turn(format, calling);
    for (const [raw, status] of [
      [calling, "ok"],
      [formats[format].saying("Done."), "no_calls"],
    ]) {
      const dumped = structuredClone(raw);
      dump(dumped);
      const [expected, actual] = [await ledger.turn(format, raw), await ledger.turn(format, dumped)];
      assert.deepEqual([actual.status, actual.results], [status, expected.results]);
      if (format === "openai-responses") assert.deepEqual(actual.items, expected.items);
    }
    assert.equal(await ledger.shop.effects(order_id), 1);
  });
}

test("openai-chat: a compatible server's `eos` is a stop", async () => {
  const response = formats["openai-chat"].calling([call("c", "refund_order", { order_id: "eos", amount: 500 })]);
  response.choices[0].finish_reason = "eos";
  assert.equal((await ledger.turn("openai-chat", response)).status, "ok");
});
