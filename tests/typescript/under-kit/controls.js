// The kit's controls, under either runner.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { Ledger, defaultLedger } from "opledger";
import { Crash, LostReply, kit } from "opledger/testing";
import { askAgent, ledger, pay, refund } from "./app.js";

const order = { order: "A1", amount: 500 };

export function testControls(test) {
  test("one that skips itself leaves no record", async (context) => {
    await refund(order);
    context.skip();
  });

  for (const round of [1, 2]) {
    test(`ledgers made at import are fresh, and have the configuration (${round})`, async () => {
      assert.deepEqual([(await refund(order)).replayed, (await refund(order)).replayed], [false, true]);
      assert.deepEqual([(await askAgent("Book.")).kind, (await askAgent("Book.")).kind], ["ran", "replayed"]);
      assert.deepEqual([kit.runs(refund), kit.runs("book_room")], [1, 1]);
      const { store, tools } = await defaultLedger().status();
      assert.deepEqual([store.kind, tools.some(({ name }) => name === "configured")], ["memory", true]);
      assert.deepEqual(await new Ledger({ store: "elsewhere" }).totals(["tool"]), []);
    });
  }

  test("a lost reply is a doubt until the lookup has settled it", async () => {
    const before = pay.made.length;
    kit.loseReply(refund);
    const { status, operation_id } = await refund(order);
    assert.equal(status, "unknown");
    await kit.advance("5m");
    assert.deepEqual([(await ledger.operation(operation_id)).status, pay.made.length], ["succeeded", before + 1]);
  });

  test("a write that crashed before its effect is sent once its absence is proven", async () => {
    kit.crashBefore();
    await assert.rejects(refund(order), Crash);
    assert.deepEqual([(await refund(order)).ok, kit.runs(refund)], [false, 0]);
    await kit.advance("1h");
    assert.equal(kit.runs(refund), 1);
  });

  test("a protected tool's faults reach its caller, and leave doubts", async () => {
    const faults = [["loseReply", LostReply, 1], ["crashBefore", Crash, 0], ["crashAfter", Crash, 1]];
    for (const [fault, kind, runs] of faults) {
      await kit.renew();
      kit[fault]("book_room");
      await assert.rejects(askAgent("Book."), kind);
      await kit.advance("1h");
      assert.deepEqual([(await askAgent("Book.")).value.status, kit.runs("book_room")], ["needs_review", runs]);
    }
  });

  test("an approved write runs, and a denied one does not", async () => {
    const [first, second] = await Promise.all(["A1", "A2"].map((order) => refund({ order, amount: 20_000 })));
    await kit.deny(second);
    assert.equal(kit.runs(refund), 0);
    await kit.approve();
    assert.deepEqual([(await ledger.operation(first.operation_id)).status, kit.runs(refund)], ["succeeded", 1]);
    await assert.rejects(kit.approve(), /No write awaits approval/);
    assert.throws(() => kit.runs("refund_ordr"), /No function of this process/);
  });

  test("a turn's write is run in the background", async () => {
    const call = { id: "call_1", type: "function", function: { name: refund.name, arguments: JSON.stringify(order) } };
    const choices = [{ finish_reason: "tool_calls", message: { role: "assistant", tool_calls: [call] } }];
    assert.equal((await ledger.turn("openai-chat", { choices })).answers[0].ok, true);
  });

  test("a process that the test starts shares its ledger", async () => {
    await refund(order);
    const source = `import { refund } from "./app.js"; console.log((await refund(${JSON.stringify(order)})).replayed);`;
    const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", source]);
    assert.equal(stdout, "true\n");
  });
}
