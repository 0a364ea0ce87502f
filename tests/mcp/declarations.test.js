// What `mcp_servers` adds to a wrapped server's tools.

import assert from "node:assert/strict";
import { answerOf, connect, textOf } from "./support/clients.js";
import { binary, gateway, suite, test, until } from "./support/scene.js";

const lookup = {
  mcp: { tool: "list_lines", arguments: {} },
  items: "/lines",
  match: { "/reference": "${op.id}" },
  pages: { cursor: "/next", param: "cursor" },
};
const outcome = { id: "/id" };

async function declare(scene, tools) {
  const server = scene.lines();
  const command = gateway(...scene.configure({ mcp_servers: { lines: { command: server.command, tools } } }));
  return { server, command, client: await connect(scene, command) };
}

async function killMidCall(server, when, call) {
  server.hold(when);
  const result = call();
  await server.held();
  await server.kill();
  server.release();
  return result;
}

suite("declarations", () => {
  test("with an identity, rewording replays after other writes too, and other terms conflict", async (scene) => {
    const { server, client } = await declare(scene, { append_line: { identity: ["text"], ignore: ["note"] } });
    await client.append("a", { amount: 1, note: "first" });
    await client.append("b");
    assert.equal(answerOf(await client.append("a", { amount: 1, note: "reworded" })).replayed, true);
    const conflict = await client.append("a", { amount: 2 });
    assert.deepEqual([conflict.isError, answerOf(conflict).error.code], [true, "conflict"]);
    assert.match(textOf(conflict), /amount/);
    assert.deepEqual(server.texts(), ["a", "b"]);
  });

  test("`repeat` sets how long a result is replayed, and `read_only` ends replays", async (scene) => {
    const tools = {
      append_line: { repeat: "250ms" },
      append_rich: { repeat: "always" },
      append_plain: { read_only: true },
    };
    const { server, client } = await declare(scene, tools);
    await client.append("a");
    await until("the same call is new", async () => !answerOf(await client.append("a")).replayed);
    for (const tool of ["append_plain", "append_plain", "append_rich", "append_rich"]) {
      assert.ok(!(await client.call(tool, { text: "b" })).isError);
    }
    assert.deepEqual(server.texts(), ["a", "a", "b", "b", "rich", "rich"]);
  });

  test("a declaration overrides a server's hints", async (scene) => {
    const { server, client } = await declare(scene, {
      put_line: { identity: ["text"] },
      read_rich: { read_only: false },
    });
    for (const replayed of [false, true]) {
      assert.equal(answerOf(await client.call("put_line", { text: "a" })).replayed, replayed);
    }
    for (const replayed of [false, true]) assert.equal(answerOf(await client.call("read_rich"))?.replayed, replayed);
    assert.deepEqual([server.texts(), server.calls("read_rich").length], [["a"], 1]);
  });

  test("an approved write is sent with no further call, and a denied one never", async (scene) => {
    const { server, client } = await declare(scene, {
      append_line: { amount: "${args.amount}", approval: { above: 10 } },
    });
    await client.tools();
    await client.append("small", { amount: 10 });
    const wanted = answerOf(await client.append("wanted", { amount: 11 }));
    const unwanted = answerOf(await client.append("unwanted", { amount: 12 }));
    assert.deepEqual([wanted.status, unwanted.status], ["awaiting_approval", "awaiting_approval"]);
    assert.deepEqual(server.texts(), ["small"]);

    await scene.run([binary, "deny", unwanted.operation_id, ...scene.storeFlags]);
    await scene.opledger("approve", wanted.operation_id);
    await until("it is done", async () => (await client.status(wanted.operation_id)).status === "succeeded");
    assert.deepEqual((await client.append("wanted", { amount: 11 })).structuredContent, { id: "line_2" });
    const denied = await client.append("unwanted", { amount: 12 });
    assert.deepEqual([denied.isError, answerOf(denied).status], [true, "denied"]);
    assert.deepEqual(server.texts(), ["small", "wanted"]);
  });

  test("a write approved while no gateway runs is sent by the next one", async (scene) => {
    const { server, client, command } = await declare(scene, { append_line: { approval: "always" } });
    const { operation_id } = answerOf(await client.append("a"));
    await client.close();
    await scene.quiet();
    await scene.opledger("approve", operation_id, "--wait", "250ms");
    await (await connect(scene, command)).tools();
    await scene.reaches("succeeded");
    assert.deepEqual(server.texts(), ["a"]);
  });

  test("limits refuse a write before the server sees it", async (scene) => {
    const limits = [{ per: "tenant", max_amount: 10, within: "24h" }];
    const { server, client } = await declare(scene, { append_line: { amount: "${args.amount}", limits } });
    await client.append("a", { amount: 6 });
    const refused = await client.append("b", { amount: 5 });
    assert.deepEqual([refused.isError, answerOf(refused).error.code], [true, "limit_exceeded"]);
    await client.append("c", { amount: 4 });
    assert.deepEqual(server.texts(), ["a", "c"]);
  });

  test("a resource in doubt refuses a reworded write", async (scene) => {
    const { server, client } = await declare(scene, { append_line: { resource: "file:${args.file}" } });
    await killMidCall(server, "after", () => client.append("a", { file: "lines" }));
    assert.equal(answerOf(await client.append("A", { file: "lines" })).error.code, "resource_busy");
    assert.deepEqual(server.texts(), ["a"]);
  });

  test("a rule turns an error into a failure, so the same call runs again", async (scene) => {
    const rules = [{ when: { "/content/0/text": { contains: "ENOENT" } }, verdict: "failed" }];
    const { server, client } = await declare(scene, { append_line: { send: { rules } } });
    const failed = await client.append("a", { file: "later/lines" });
    assert.deepEqual([failed.isError, answerOf(failed).status], [true, "failed"]);
    assert.match(failed.content[0].text, /^ENOENT/);
    scene.subfolder("lines/later");
    assert.equal(answerOf(await client.append("a", { file: "later/lines" })).status, "succeeded");
    assert.equal(server.calls("append_line").length, 2);
  });

  test("a lookup through another tool follows its pages and finds the line", async (scene) => {
    const { server, client } = await declare(scene, { append_line: { lookup, outcome } });
    await client.tools();
    for (const text of ["1", "2", "3", "4"]) await client.append(text);
    const found = await killMidCall(server, "after", () => client.append("a"));
    assert.deepEqual([answerOf(found).status, answerOf(found).outcome_id], ["succeeded", "line_5"]);
    assert.equal(answerOf(await client.append("a")).replayed, true);
    assert.deepEqual(server.texts(), ["1", "2", "3", "4", "a"]);
    assert.ok(server.calls("list_lines").some(({ args }) => args.cursor === "at:4"));
  });

  test("a lookup that proves absence lets the write be sent again", async (scene) => {
    const send = { mcp: { arguments: { text: "${args.text}!", reference: "${op.id}" } } };
    const provider = { commit_within: "250ms" };
    const { server, client } = await declare(scene, { append_plain: { send, lookup, outcome, provider } });
    const { status, outcome_id, operation_id } = answerOf(
      await killMidCall(server, "before", () => client.call("append_plain", { text: "a" })),
    );
    assert.deepEqual([status, outcome_id, server.texts()], ["succeeded", "line_1", ["a!"]]);
    const sent = { text: "a!", reference: operation_id };
    assert.deepEqual(
      server.calls("append_plain").map(({ args }) => args),
      [sent, sent],
    );
  });

  test("a lookup may match on arguments", async (scene) => {
    const byText = { ...lookup, match: { "/text": "${args.text}" }, created_at: "/created_at" };
    const { server, client } = await declare(scene, { append_line: { resource: "lines", lookup: byText, outcome } });
    await client.append("other");
    const found = answerOf(await killMidCall(server, "after", () => client.append("a")));
    assert.deepEqual([found.status, found.outcome_id, server.texts()], ["succeeded", "line_2", ["other", "a"]]);
  });

  test("a lookup that fails is no evidence", async (scene) => {
    const broken = { ...lookup, mcp: { tool: "append_odd", arguments: { text: "refused" } } };
    const retry = { review_after: "1s" };
    const provider = { commit_within: "250ms" };
    const { server, client } = await declare(scene, { append_line: { lookup: broken, outcome, provider, retry } });
    const doubt = await killMidCall(server, "after", () => client.append("a"));
    assert.equal(answerOf(doubt).status, "needs_review");
    assert.ok(server.calls("append_odd").length > 0);
    assert.deepEqual(server.texts(), ["a"]);
  });

  test("the next gateway's lookup settles the write of one that was killed", async (scene) => {
    const { server, client, command } = await declare(scene, { append_line: { lookup, outcome } });
    server.hold("after");
    client.append("a").catch(() => {});
    await server.held();
    process.kill(client.pid, "SIGKILL");
    await server.gone();
    server.release();
    assert.equal(answerOf(await (await connect(scene, command)).append("a")).status, "succeeded");
    assert.deepEqual(server.texts(), ["a"]);
  });

  test("a top-level tool sends and looks up through a server, under `opledger call` too", async (scene) => {
    const server = scene.lines();
    const add_note = {
      parameters: { type: "object", properties: { words: { type: "string" } }, required: ["words"] },
      send: {
        mcp: { server: "lines", tool: "append_line", arguments: { text: "${args.words}", reference: "${op.id}" } },
      },
      lookup: { ...lookup, mcp: { server: "lines", ...lookup.mcp } },
      outcome,
    };
    const flags = scene.configure({ mcp_servers: { lines: { command: server.command } }, tools: { add_note } });
    for (const replayed of [false, true]) {
      const answer = await scene.opledger("call", "add_note", '{"words": "a"}');
      assert.deepEqual([answer.status, answer.outcome_id, answer.replayed], ["succeeded", "line_1", replayed]);
    }
    const client = await connect(scene, gateway(...flags));
    server.hold("after");
    const call = client.call("add_note", { words: "b" });
    await server.held();
    const operation = await scene.reaches("sending");
    process.kill(server.calls("append_line").at(-1).pid, "SIGKILL");
    const { operation_id, outcome_id } = (await call).structuredContent;
    assert.deepEqual([operation_id, outcome_id, server.texts()], [operation.operation_id, "line_2", ["a", "b"]]);
  });

  test("several servers' tools have prefixes, and --name picks one server", async (scene) => {
    const [red, blue] = ["red", "blue"].map((name) => scene.lines("rough", { name }));
    const flags = scene.configure({ mcp_servers: { red: { command: red.command }, blue: { command: blue.command } } });
    const both = await connect(scene, gateway(...flags));
    const names = (await both.tools()).map(({ name }) => name);
    assert.deepEqual(names.filter((name) => /append_line|status/.test(name)).sort(), [
      "blue_append_line",
      "opledger_status",
      "red_append_line",
    ]);
    for (const name of ["red", "blue", "red"]) await both.call(`${name}_append_line`, { text: "a" });
    await assert.rejects(both.append("a"), { code: -32602 });

    const one = await connect(scene, gateway(...flags, "--name", "blue"));
    assert.equal(answerOf(await one.append("a")).replayed, true);
    assert.deepEqual([red.texts(), blue.texts()], [["a"], ["a"]]);
    assert.deepEqual(
      (await scene.operations()).map(({ tool }) => tool),
      ["red:append_line", "blue:append_line"],
    );
  });

  test("a server that cannot start does not hide the others", async (scene) => {
    const lines = scene.lines();
    const mcp_servers = { broken: { command: [scene.path("no-such-program")] }, lines: { command: lines.command } };
    const client = await connect(scene, gateway(...scene.configure({ mcp_servers })));
    assert.ok((await client.tools()).some(({ name }) => name === "lines_append_line"));
    await client.call("lines_append_line", { text: "a" });
    assert.deepEqual(lines.texts(), ["a"]);
  });

  test("a server gets its `env`, and none of the ledger's tokens", async (scene) => {
    const server = scene.lines();
    const env = { OPLEDGER_TOKEN: "secret-of-the-client", AGENT: "secret-of-the-agent", OWN: "own", PLAIN: "plain" };
    const configuration = {
      tokens: [{ name: "agent", token: "${env.AGENT}", role: "caller" }],
      mcp_servers: { lines: { command: server.command, env: { API_KEY: "key-${env.OWN}" } } },
    };
    await (await connect(scene, gateway(...scene.configure(configuration)), { env })).append("a");
    await scene.opledger("list");
    const served = await scene.serve({ ...configuration, store: "served" }, env);
    await (await connect(scene, { url: served.url, token: env.AGENT })).append("b");

    assert.deepEqual(server.texts(), ["a", "b"]);
    for (const { env } of server.events("started")) assert.deepEqual([env.API_KEY, env.PLAIN], ["key-own", "plain"]);
    assert.doesNotMatch(JSON.stringify([server.events("started"), server.events("received")]), /secret-of/);
  });

  test("a server at a URL gets its `headers`, and not the client's token", async (scene) => {
    const server = scene.lines("2026");
    const lines = { url: await server.listen(), headers: { Authorization: "Bearer ${env.LINES_KEY}" } };
    const served = await scene.serve({ mcp_servers: { lines } }, { LINES_KEY: "the-servers-own" });
    await (await connect(scene, served)).append("a");
    const seen = new Set(server.events("http").map(({ headers }) => headers.authorization));
    assert.deepEqual([[...seen], server.texts()], [["Bearer the-servers-own"], ["a"]]);
  });

  test("mistakes in a declaration are named before anything starts", async (scene) => {
    const server = scene.lines();
    const { command } = server;
    for (const [lines, complaint] of [
      [{ comand: command }, /command/],
      [{}, /command.*url/],
      [{ command, url: "http://127.0.0.1:1/mcp" }, /command.*url/],
      [{ command, tools: { append_line: { idenity: ["text"] } } }, /identity/],
      [
        { command, tools: { append_line: { lookup: { ...lookup, match: { "/text": "${args.text}" } } } } },
        /resource|created_at/,
      ],
    ]) {
      const flags = scene.configure({ mcp_servers: { lines } });
      for (const verb of ["check", "mcp"]) {
        const { status, stdout, stderr } = await scene.run([binary, verb, ...flags]);
        assert.deepEqual([status, stdout], [2, ""], `${verb} ${JSON.stringify(lines)}`);
        assert.match(stderr, complaint);
      }
    }
    const unknown = await scene.run(
      gateway(...scene.configure({ mcp_servers: { lines: { command } } }), "--name", "nope"),
    );
    assert.equal(unknown.status, 2);
    assert.match(unknown.stderr, /nope/);
    assert.deepEqual(server.events("started"), []);
  });

  for (const isWrapped of [true, false]) {
    test(`a ${isWrapped ? "wrapped" : "top-level"} tool's pending outcome is followed by a poll`, async (scene) => {
      const server = scene.lines();
      const through = (tool, args) => ({ mcp: { ...(!isWrapped && { server: "lines" }), tool, arguments: args } });
      const tool = {
        send: through("append_queued", { text: "${args.text}" }),
        poll: through("get_line", { id: "${op.outcome_id}" }),
        outcome: { id: "/id", state: { from: "/state", succeeded: ["done"], pending: ["queued"] } },
      };
      const configuration = isWrapped
        ? { mcp_servers: { lines: { command: server.command, tools: { append_queued: tool } } } }
        : { mcp_servers: { lines: { command: server.command } }, tools: { enqueue: tool } };
      const client = await connect(scene, gateway(...scene.configure(configuration)));
      server.hold("queue");
      await client.call(isWrapped ? "append_queued" : "enqueue", { text: "a" });
      assert.deepEqual(await scene.statuses(), ["pending"]);
      server.release();
      assert.equal((await scene.reaches("succeeded")).outcome_id, "line_1");
      assert.deepEqual([server.texts(), server.calls("get_line")[0].args], [["a"], { id: "line_1" }]);
    });
  }

  test("an identity for a tool with history needs `identity_version`, and the refusal says so", async (scene) => {
    const appendWith = async (append_line) => {
      const { server, client } = await declare(scene, { append_line });
      const result = await client.append("a");
      await client.close();
      await scene.quiet();
      return [result, server.texts().length];
    };
    await appendWith({});
    const [refusal, count] = await appendWith({ identity: ["text"] });
    assert.match(textOf(refusal), /identity_version/);
    assert.deepEqual([refusal.isError, count], [true, 1]);
    assert.equal((await appendWith({ identity: ["text"], identity_version: 2 }))[1], 2);
  });
});
