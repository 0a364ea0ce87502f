// What holds for a response in every format.

import assert from "node:assert/strict";
import { test } from "node:test";
import { call, formats } from "./support/formats.js";
import { startLedger } from "./support/ledger.js";

const ledger = await startLedger();
const refund = (id, order_id) => call(id, "refund_order", { order_id, amount: 500 });

for (const [format, { calling, saying, ownItems, readResults }] of Object.entries(formats)) {
  test(`${format}: another format's response is a bad request`, async () => {
    for (const other of Object.keys(formats).filter((name) => name !== format)) {
      for (const response of [formats[other].calling([refund("c", "misnamed")]), formats[other].saying("Hello.")]) {
        const { error } = await ledger.turn(format, response);
        assert.equal(error?.code, "bad_request");
        assert.match(error.message, new RegExp(`looks like ${other}`));
      }
    }
    assert.equal((await ledger.turn(format, {})).error.code, "bad_request");
    assert.equal(await ledger.shop.effects("misnamed"), 0);
  });

  test(`${format}: the model's own items and signatures come back untouched`, async () => {
    const response = calling([refund("c", `signed-${format}`)]);
    const { items, results } = await ledger.turn(format, response);
    assert.equal(results.length, 1);
    assert.equal(JSON.stringify(items), JSON.stringify([...ownItems(response), ...results]));
  });

  test(`${format}: 200 calls are answered in order, and posting them again repeats none`, async () => {
    const calls = Array.from({ length: 200 }, (_, i) => refund(`call_${i}`, `${format}-${i}`));
    const before = await ledger.shop.counts();
    for (const replayed of [false, true]) {
      const results = readResults((await ledger.turn(format, calling(calls), { wait: "2m" })).results);
      assert.deepEqual(
        results.map(({ id, answer }) => [id, answer.result.order, answer.replayed]),
        calls.map(({ id, args }) => [id, args.order_id, replayed]),
      );
    }
    assert.equal((await ledger.shop.counts()).effects - before.effects, 200);
  });

  test(`${format}: a cut-off response runs nothing`, async () => {
    const turn = await ledger.turn(format, calling([refund("c", "cut-off")], true));
    assert.deepEqual([turn.status, turn.results], ["incomplete", []]);
    assert.equal(await ledger.shop.effects("cut-off"), 0);
  });

  test(`${format}: a bad call is an error, and a doubt beside it is not`, async () => {
    await ledger.shop.misbehave("drop_after");
    const calls = [
      call("bad", "refund_order", { order_id: "A" }),
      call("lost", "billing__credit", { account: format }),
    ];
    const [bad, lost] = readResults((await ledger.turn(format, calling(calls))).results);
    assert.match(bad.answer.message, /amount/);
    assert.equal(bad.isError, format.startsWith("openai") ? undefined : true);
    assert.equal(lost.answer.status, "needs_review");
    assert.ok(!lost.isError);
    assert.equal(await ledger.shop.effects(format), 1);
  });

  test(`${format}: skip_unknown leaves the application's own tools to it`, async () => {
    const response = calling([call("theirs", "get_weather", { city: "Oslo" }), refund("ours", `skip-${format}`)]);
    const turn = await ledger.turn(format, response, { skip_unknown: true });
    assert.deepEqual(
      readResults(turn.results).map(({ id }) => id),
      ["ours"],
    );
    assert.deepEqual(
      turn.unhandled.map(({ call_id, name }) => [call_id, name]),
      [["theirs", "get_weather"]],
    );
    assert.equal((await ledger.turn(format, response)).answers[0].error.code, "unknown_tool");
  });

  test(`${format}: a typed answer must agree with the reads`, async () => {
    const context = { request: `panel-${format}` };
    const reads = ["SKU-17", "SKU-28"].map((sku) => call(sku, "lookup_stock", { sku }));
    await ledger.turn(format, calling(reads), { context });
    const check = (text) =>
      ledger.post("/v1/checks", { context, format, output: "stock_panel", response: saying(text) });
    const panel = (...products) => JSON.stringify({ products });
    const [eight, none] = [
      { sku: "SKU-17", quantity: 8 },
      { sku: "SKU-28", quantity: 0 },
    ];

    assert.deepEqual((await check(panel({ ...eight, note: null }, none))).object, { products: [eight, none] });
    const wrong = await check(panel(eight, { ...none, quantity: 3 }));
    assert.deepEqual([wrong.ok, wrong.object], [false, undefined]);
    assert.deepEqual(wrong.checks[1].differences, [{ field: "result.quantity", claimed: 3, recorded: 0 }]);
    const partial = await check(panel(eight));
    assert.deepEqual([partial.ok, partial.omitted[0].arguments], [false, { sku: "SKU-28" }]);
    assert.equal((await check("Eight.")).status, "invalid");
  });
}

test("a custom tool's free text fills the tool's one parameter", async () => {
  const output = [{ type: "custom_tool_call", call_id: "c", name: "lookup_stock", input: "SKU-17" }];
  const [result] = (await ledger.turn("openai-responses", { status: "completed", output })).results;
  assert.equal(result.type, "custom_tool_call_output");
  assert.equal(JSON.parse(result.output).result.quantity, 8);

  const chat = formats["openai-chat"].calling([]);
  chat.choices[0].message.tool_calls.push({
    id: "c",
    type: "custom",
    custom: { name: "lookup_stock", input: "SKU-28" },
  });
  assert.equal((await ledger.turn("openai-chat", chat)).answers[0].result.quantity, 0);
});

test("one function name in two namespaces is two tools", async () => {
  const output = ["billing", "loyalty"].map((namespace) => ({
    type: "function_call",
    call_id: namespace,
    namespace,
    name: "credit",
    arguments: '{"account": "both"}',
  }));
  const { answers } = await ledger.turn("openai-responses", { status: "completed", output });
  assert.deepEqual(
    answers.map(({ result }) => result.from),
    ["billing", "loyalty"],
  );
});

test("calls that run at the provider, and unknown items, are left alone", async () => {
  const input = { order_id: "hosted", amount: 1 };
  const responses = {
    "openai-responses": {
      status: "completed",
      output: [
        { type: "mcp_call", name: "refund_order", arguments: JSON.stringify(input) },
        { type: "novel", x: [1] },
      ],
    },
    anthropic: {
      stop_reason: "end_turn",
      content: [{ type: "server_tool_use", id: "s", name: "refund_order", input }],
    },
  };
  for (const [format, response] of Object.entries(responses)) {
    const turn = await ledger.turn(format, response);
    assert.deepEqual([turn.status, turn.items], ["no_calls", formats[format].ownItems(response)]);
  }
  assert.equal(await ledger.shop.effects("hosted"), 0);
});
