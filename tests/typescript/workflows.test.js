// The return in docs/workflows.md, word for word: alone, and in the real DBOS on a real PostgreSQL.

import assert from "node:assert/strict";
import { once } from "node:events";
import { copyFileSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { startPostgres } from "./support/postgres.js";
import { appPath, newFolder, runNode } from "./support/setting.js";

/** They honour idempotency keys. No courier will fetch the order "remote". */
async function startProviders(t) {
  const [requests, effects, idsByKey] = [[], [], new Map()];
  const server = createServer(async (request, reply) => {
    const [name, key, body] = [request.url.slice(1), request.headers["idempotency-key"], await json(request)];
    requests.push(name);
    if (name === "book_courier" && body.order === "remote") return reply.writeHead(422).end("Out of area.");
    if (!idsByKey.has(key)) {
      const subject = body.to ?? body.id ?? body.order;
      idsByKey.set(key, `${name}_${subject}`);
      effects.push(`${name} ${subject}`);
    }
    reply.end(JSON.stringify({ id: idsByKey.get(key) }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  return { requests, effects, url: `http://127.0.0.1:${server.address().port}` };
}

function folderWithThePagesCode() {
  const folder = newFolder();
  const page = readFileSync(new URL("../../docs/workflows.md", import.meta.url), "utf8");
  for (const [, code, name] of page.matchAll(/```js\n(\/\/ (\S+)\n.*?)```/gs)) writeFileSync(join(folder, name), code);
  copyFileSync(appPath("providers.js"), join(folder, "providers.js"));
  symlinkSync(new URL("node_modules", import.meta.url), join(folder, "node_modules"));
  writeFileSync(join(folder, "package.json"), '{"type": "module"}');
  return folder;
}

async function testReturns(t, program, settings) {
  const cwd = folderWithThePagesCode();
  const run = (providers, order, more) => {
    const environment = { ...settings, PROVIDERS_URL: providers.url, ...more };
    return runNode([program, order, "ada@example.com", "bob@example.com"], cwd, environment);
  };

  await t.test("killed once the courier is booked, it finishes with one effect each", async (t) => {
    const providers = await startProviders(t);
    const killed = await run(providers, "A1", { DIE_AFTER: "/book_courier" });
    assert.equal(killed.signal, "SIGKILL", killed.stdout + killed.stderr);
    assert.deepEqual(providers.effects, ["reserve A1", "book_courier A1"]);

    const { stdout, stderr, code } = await run(providers, "A1");
    assert.match(stdout, /^returned$/m, stdout + stderr);
    assert.equal(code, 0);
    assert.deepEqual(providers.effects.slice(2, 4), ["confirm reserve_A1", "refund A1"]);
    assert.deepEqual(providers.effects.slice(4).sort(), ["email ada@example.com", "email bob@example.com"]);
    assert.deepEqual(providers.requests.slice(0, 4), ["reserve", "book_courier", "book_courier", "confirm"]);
  });

  await t.test("when the courier fails, the reservation is released once", async (t) => {
    const providers = await startProviders(t);
    const { stdout, stderr, code } = await run(providers, "remote");
    assert.match(stdout, /^book_courier: failed, undone$/m, stdout + stderr);
    assert.deepEqual([code, (await run(providers, "remote")).code], [1, 1]);
    assert.deepEqual(providers.effects, ["reserve remote", "release reserve_remote"]);
    assert.deepEqual(providers.requests, ["reserve", "book_courier", "release"]);
  });
}

test("a return alone", (t) => testReturns(t, "return.js"));

test("a return as a DBOS workflow", async (t) => {
  // With DBOS__CLOUD, DBOS would set the page's configuration aside and export telemetry.
  const settings = { DBOS_SYSTEM_DATABASE_URL: await startPostgres(t), DBOS__CLOUD: "false" };
  await testReturns(t, "workflow.js", settings);
});
