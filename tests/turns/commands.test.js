import assert from "node:assert/strict";
import { test } from "node:test";
import { call, formats } from "./support/formats.js";
import { startLedger } from "./support/ledger.js";

const ledger = await startLedger();
const { calling } = formats.anthropic;
const turn = (response, ...flags) =>
  ledger.command(["turn", "--format", "anthropic", ...flags], JSON.stringify(response));

test("`opledger tools` prints what the API gives", async () => {
  const printed = (...args) => JSON.parse(ledger.command(["tools", ...args]).stdout);
  for (const format of Object.keys(formats)) {
    assert.deepEqual(printed("--format", format), await ledger.get(`/v1/tools?format=${format}`));
    const setting = await ledger.get(`/v1/outputs/stock_panel?format=${format}`);
    assert.deepEqual(printed("--format", format, "--output", "stock_panel"), setting);
  }
  const { status, stderr } = ledger.command(["tools", "--format", "openai"]);
  assert.notEqual(status, 0);
  assert.match(stderr, /openai-responses, openai-chat/);
});

test("`opledger turn` runs a response once", async () => {
  const response = calling([call("c", "refund_order", { order_id: "piped", amount: 5 })]);
  for (const replayed of [false, true]) {
    const { status, stdout } = turn(response, "--request", "req_1");
    assert.deepEqual([status, JSON.parse(stdout).answers[0].replayed], [0, replayed]);
  }
  assert.equal(await ledger.shop.effects("piped"), 1);
});

test("its exit status tells refused from not settled", async () => {
  const theirs = calling([call("c", "get_weather", {})]);
  assert.deepEqual([turn(theirs).status, turn(theirs, "--skip-unknown").status], [1, 0]);
  await ledger.shop.misbehave("drop_after");
  assert.equal(turn(calling([call("c", "billing__credit", { account: "lost" })])).status, 3);
  const misnamed = turn(formats.gemini.saying("Hello."));
  assert.notEqual(misnamed.status, 0);
  assert.match(misnamed.stderr, /looks like gemini/);
});
