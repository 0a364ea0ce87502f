// The manual's first example, word for word, with the real Stripe SDK pointed at a fake.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { newFolder, runNode } from "./support/setting.js";

/** It ignores idempotency keys, and answers its first refund with a 500 after making it. */
async function startFakeStripe(t) {
  const refunds = [];
  const server = createServer(async (request, reply) => {
    if (request.method === "GET") return reply.end(JSON.stringify({ object: "list", data: refunds, has_more: false }));
    const form = new URLSearchParams(await text(request));
    const metadata = { operation: form.get("metadata[operation]") };
    refunds.push({
      id: `re_${refunds.length + 1}`,
      status: "succeeded",
      metadata,
      key: request.headers["idempotency-key"],
    });
    reply.statusCode = refunds.length === 1 ? 500 : 200;
    reply.end(
      JSON.stringify(refunds.length === 1 ? { error: { type: "api_error", message: "Oops." } } : refunds.at(-1)),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  return { refunds, port: server.address().port };
}

test("the example refunds once, however often it is run", async (t) => {
  const { refunds, port } = await startFakeStripe(t);
  const [, example] = /```ts\n(.*?)```/s.exec(
    readFileSync(new URL("../../docs/typescript.md", import.meta.url), "utf8"),
  );
  const cwd = newFolder();
  symlinkSync(new URL("node_modules", import.meta.url), join(cwd, "node_modules"));
  writeFileSync(join(cwd, "example.js"), example);
  writeFileSync(join(cwd, "package.json"), '{"type": "module"}');
  const settings = { host: "127.0.0.1", port, protocol: "http", telemetry: false, maxNetworkRetries: 0 };
  writeFileSync(
    join(cwd, "stripe.js"),
    `import Stripe from "stripe"; export const stripe = new Stripe("sk_test_fake", ${JSON.stringify(settings)});`,
  );

  for (const message of ["Done", "Already done"]) {
    const { stdout, stderr } = await runNode(["example.js"], cwd);
    assert.match(stdout, new RegExp(`^succeeded re_1 ${message}`), stderr);
  }
  assert.equal(refunds.length, 1);
  assert.match(refunds[0].key, /^[0-9a-f-]{36}$/);
});
