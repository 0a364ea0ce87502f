// The real clients run a tool loop. The shop's first reply is lost, and the model asks again under a new call id.

import Anthropic from "@anthropic-ai/sdk";
import assert from "node:assert/strict";
import { test } from "node:test";
import OpenAI from "openai";
import { call, formats } from "./support/formats.js";
import { startLedger } from "./support/ledger.js";
import { startScriptedModel } from "./support/scripted-model.js";

const ledger = await startLedger();
const model = "scripted";

const clients = {
  "openai-responses": (options, tools, input) => new OpenAI(options).responses.create({ model, tools, input }),
  "openai-chat": (options, tools, messages) => new OpenAI(options).chat.completions.create({ model, tools, messages }),
  anthropic: (options, tools, messages) =>
    new Anthropic(options).messages.create({ model, max_tokens: 1024, tools, messages }),
};

for (const [format, ask] of Object.entries(clients)) {
  test(`${format}: a retried refund has one effect`, async (t) => {
    const { calling, saying, ownItems, readResults } = formats[format];
    const refund = (id, reason) => calling([call(id, "refund_order", { order_id: format, amount: 500, reason })]);
    const script = [refund("call_1", "damaged"), refund("call_2", "arrived broken"), saying("Refunded.")];
    const endpoint = await startScriptedModel(t, script);
    await ledger.shop.misbehave("drop_after");

    const tools = await ledger.tools(format);
    const history = [{ role: "user", content: "Refund my order." }];
    const statuses = [];
    while (statuses.length < script.length) {
      const turn = await ledger.turn(format, await ask(endpoint.options, tools, history));
      history.push(...turn.items);
      statuses.push(turn.status);
    }

    assert.deepEqual(statuses, ["ok", "ok", "no_calls"]);
    assert.equal(await ledger.shop.effects(format), 1);
    const [{ id: refundId }] = await ledger.shop.refunds(format);
    for (const step of [0, 1]) {
      const request = endpoint.requests[step + 1];
      const sent = request.input ?? request.messages;
      const own = ownItems(script[step]);
      assert.deepEqual(request.tools, tools);
      assert.deepEqual(sent.slice(-own.length - 1, -1), own);
      const [{ id, answer }] = readResults(sent.slice(-1));
      assert.deepEqual([id, answer.outcome_id, answer.replayed], [`call_${step + 1}`, refundId, step === 1]);
    }
  });
}
