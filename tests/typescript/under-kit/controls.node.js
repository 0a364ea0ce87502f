import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { describe, test } from "node:test";
import { kit } from "opledger/testing";
import { refund } from "./app.js";
import { testControls } from "./controls.js";

const order = { order: "A1", amount: 500 };

if (process.argv[2] === "fork") {
  process.exitCode = (await refund(order)).replayed ? 7 : 1;
} else {
  describe("in a suite", () => testControls(test));

  test("a subtest and a fork go on with the test's ledger", async (t) => {
    await refund(order);
    await t.test("subtest", async () => assert.equal((await refund(order)).replayed, true));
    assert.equal(kit.runs(refund), 1);
    assert.deepEqual(await once(fork(process.argv[1], ["fork"]), "exit"), [7, null]);
  });
}
