import assert from "node:assert/strict";
import { test } from "node:test";
import { Decimal } from "opledger";
import { z } from "zod";
import { newLedger } from "./support/setting.js";

const digits = "0.10000000000000000000001";

test("numbers that a double would change arrive and return exact", async (t) => {
  const { ledger } = newLedger(t);
  const send = t.mock.fn((op, args) => args);
  const echo = ledger.tool({ name: "echo", identity: ["id"], send });
  const text = 'a "9007199254740993" \\ 1e999';
  const args = { id: 2n ** 53n + 1n, rate: new Decimal(digits), price: 19.99, list: [-(10n ** 30n), 1e-7, 0], text };
  assert.deepEqual((await echo(args)).result, args);
  assert.deepEqual(send.mock.calls[0].arguments[1], args);
  assert.equal((await echo({ ...args, id: 2n ** 53n })).replayed, false);
  assert.equal((await ledger.call("echo", '{"id": 9007199254740995}')).result.id, 9007199254740995n);
});

test("a Zod schema chooses the kind of number, and never rounds", async (t) => {
  const { ledger } = newLedger(t);
  const parameters = z.object({
    lines: z.array(z.object({ id: z.bigint(), price: z.instanceof(Decimal).nullable() })),
    either: z.union([z.string(), z.bigint()]).optional(),
    weight: z.number().optional(),
  });
  const send = t.mock.fn(() => null);
  ledger.tool({ name: "order", parameters, send });
  await ledger.call("order", `{"lines": [{"id": 7, "price": 19.99}, {"id": 8, "price": ${digits}}], "either": 1}`);
  const lines = [
    { id: 7n, price: new Decimal("19.99") },
    { id: 8n, price: new Decimal(digits) },
  ];
  assert.deepEqual(send.mock.calls[0].arguments[1], { lines, either: 1n });
  assert.equal((await ledger.call("order", `{"lines": [], "weight": ${digits}}`)).status, "failed");
  assert.equal(send.mock.callCount(), 1);
  assert.equal((await ledger.tools("openai-chat"))[0].function.strict, true);
});

test("a double that may have been rounded, or is no number, is not sent", async (t) => {
  const send = t.mock.fn();
  const tool = newLedger(t).ledger.tool({ name: "tool", send });
  await assert.rejects(tool({ id: 2 ** 53 }), /"id" is past 2\^53/);
  await assert.rejects(tool({ amount: NaN }), /"amount" is NaN/);
  assert.throws(() => new Decimal("1, 2"), /not a decimal/);
  assert.equal(send.mock.callCount(), 0);
});

test("a turn's items can be given to JSON.stringify", async (t) => {
  const { ledger } = newLedger(t);
  ledger.tool({ name: "echo", send: (op, args) => args });
  const parts = '[{"functionCall": {"name": "echo", "args": {"id": 9007199254740993}}}]';
  const turn = await ledger.turn(
    "gemini",
    `{"candidates": [{"finishReason": "STOP", "content": {"parts": ${parts}}}]}`,
  );
  assert.equal(turn.answers[0].result.id, 9007199254740993n);
  assert.match(JSON.stringify(turn.items), /"functionCall".*"result":\{"id":"9007199254740993"\}/);
});
