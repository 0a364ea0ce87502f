// Once the provider may have a write, no answer says that it was refused.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { aiTools } from "opledger/ai";
import { agentTools } from "opledger/openai-agents";
import { refundOptions } from "./support/refunds.js";
import { newFolder, newLedger, openLedger, shop, startServer } from "./support/setting.js";

const token = "a-token-for-the-client-tests";
const tokens = [{ name: "app", token, role: "worker" }];

const adapters = {
  "Vercel AI SDK": async (ledger, args, abortSignal) =>
    Object.values(await aiTools(ledger))[0].execute(args, { toolCallId: "call_1", abortSignal }),
  "OpenAI Agents SDK": async (ledger, args, signal) =>
    JSON.parse(await (await agentTools(ledger))[0].invoke({}, JSON.stringify(args), { signal })),
};

async function listen(t, handle) {
  const server = createServer(handle).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

function assertUnknown(answer) {
  assert.equal(answer.status, "unknown");
  assert.doesNotMatch(JSON.stringify(answer), /nothing was|refused/i);
  assert.match(answer.message, /make no different call/);
}

for (const [index, [framework, invoke]] of Object.entries(adapters).entries()) {
  test(`${framework}: a ledger that is killed after the provider got the write`, async (t) => {
    let effects = 0;
    const provider = await listen(t, () => {
      effects++;
      void server.stop("SIGKILL");
    });
    const tools = { pay: { send: { http: { url: provider, json: {} } } } };
    const server = await startServer(t, newFolder({ tokens, tools }));
    assertUnknown(await invoke(openLedger(t, { url: server.url, token, patience: 50 }).ledger, {}));
    assert.equal(effects, 1);
  });

  test(`${framework}: a wait that is cut short after the function ran`, async (t) => {
    const { ledger } = newLedger(t);
    const [options, timeout] = [refundOptions(shop.url), new AbortController()];
    const send = (op, args) => options.send(op, args).finally(() => timeout.abort(new RangeError("Too slow.")));
    ledger.tool({ ...options, send });
    assertUnknown(await invoke(ledger, { order_id: `cut${index}`, amount: 5 }, timeout.signal));
    assert.equal(await shop.effects(`cut${index}`), 1);
  });
}

/** A ledger that meets each call with the next step: "lose" writes and hangs up, and [status, code] refuses. */
async function refundThrough(t, order_id, ...steps) {
  const url = await listen(t, async (request, response) => {
    await text(request);
    const reply = (status, body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (request.method === "PUT") return reply(200, {});
    if (request.url !== "/v1/calls") return;
    const step = steps.length > 1 ? steps.shift() : steps[0];
    if (step === "lose") {
      await fetch(`${shop.url}/refunds`, { method: "POST", body: JSON.stringify({ order: order_id, amount: 5 }) });
      return response.destroy();
    }
    const [status, code] = step;
    reply(status, { ok: false, status: "refused", message: "Nothing was sent.", error: { code, message: "No." } });
  });
  return openLedger(t, { url, token, patience: 500 }).ledger.tool(refundOptions(shop.url))({ order_id, amount: 5 });
}

test("a refusal of the client's own repeat says nothing of the request whose reply was lost", async (t) => {
  for (const [status, code] of [
    [403, "forbidden"],
    [503, "overloaded"],
  ]) {
    assertUnknown(await refundThrough(t, code, "lose", [status, code]));
    assert.equal(await shop.effects(code), 1);
  }
});

test("a store that fails during a call leaves its outcome unknown", async (t) => {
  const answer = await refundThrough(t, "store", [503, "store_unavailable"]);
  assertUnknown(answer);
  assert.equal(answer.error.code, "store_unavailable");
});

test("unreadable facts are a refusal at once, though their status is 503", async (t) => {
  const answer = await refundThrough(t, "facts", [503, "facts_unavailable"], "lose");
  assert.deepEqual([answer.status, answer.error.code], ["refused", "facts_unavailable"]);
  assert.equal(await shop.effects("facts"), 0);
});

test("a refusal stays one if no request was acted on", async (t) => {
  const answer = await refundThrough(t, "busy", [503, "overloaded"], [403, "forbidden"]);
  assert.deepEqual([answer.status, answer.error.code, await shop.effects("busy")], ["refused", "forbidden", 0]);
});
