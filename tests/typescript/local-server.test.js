// No set-up: finding, starting, sharing and leaving the private server.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Ledger } from "opledger";
import { appPath, newFolder, newLedger, openLedger, privateServers, runNode, shop, until } from "./support/setting.js";

const refund = (cwd, order, env) => runNode([appPath("refunder.js"), shop.url, order, "call"], cwd, env);

test("processes that start at once share one server, which exits when they have gone", async () => {
  const cwd = newFolder();
  const runs = await Promise.all([1, 2, 3, 4].map(() => refund(cwd, "shared")));
  assert.deepEqual(
    runs.map(({ code, stderr }) => [code, stderr]),
    Array(4).fill([0, ""]),
  );
  assert.equal(new Set(runs.map(({ stdout }) => JSON.parse(stdout).outcome_id)).size, 1);
  assert.equal(await shop.effects("shared"), 1);
  assert.ok(existsSync(join(cwd, "ledger-data")));
  await until(() => privateServers(cwd).length === 0);
});

test("the store is the configuration's, as it is for the command line", async () => {
  const cwd = newFolder({ store: "./${env.STORE_NAME}" });
  assert.equal((await refund(cwd, "configured", { STORE_NAME: "books" })).code, 0);
  assert.deepEqual(
    ["books", "ledger-data"].map((name) => existsSync(join(cwd, name))),
    [true, false],
  );
});

test("a store whose path is too long for a socket", async (t) => {
  const { ledger } = openLedger(t, { store: join(newFolder(), "å long path ".repeat(12)) });
  assert.equal((await ledger.tool({ name: "pay", send: () => "paid" })({})).result, "paid");
});

test("without a binary the error says how to get one, and nothing runs", async () => {
  const cwd = newFolder();
  const { code, stderr } = await refund(cwd, "no-binary", { OPLEDGER_BIN: "", PATH: cwd });
  assert.equal(code, 1);
  assert.match(stderr, /tools\/dev build.*OPLEDGER_BIN/);
  assert.equal(await shop.effects("no-binary"), 0);
});

test("a server that cannot start is quoted", async (t) => {
  const { ledger } = newLedger(t, { toolz: {} });
  await assert.rejects(ledger.ready(), { code: "bad_configuration", message: /toolz/ });
});

test("addresses that cannot work are refused at once", () => {
  assert.throws(() => new Ledger({ url: "ledger:7411" }), /must look like/);
  assert.throws(() => new Ledger({ config: join(newFolder(), "missing.yaml") }), /cannot be read/);
  assert.throws(() => new Ledger({ store: "postgresql:///ledger" }), /OPLEDGER_URL/);
});
