// The protocol itself over stdio, and bad input from either side.

import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { answerOf, connect, textOf } from "./support/clients.js";
import { gateway, suite, test, until } from "./support/scene.js";
import { appending, envelope, greeting, message, openWire } from "./support/wire.js";

const MiB = 1 << 20;

function wrap(scene, ...habits) {
  const server = scene.lines("rough", { habits });
  return { server, wire: openWire(scene, gateway("--", ...server.command)) };
}

suite("a client's messages", () => {
  test("`initialize` agrees on each older revision, and offers the newest for one it does not know", async (scene) => {
    const known = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"];
    const command = gateway(...scene.configure({ tools: { noop: { send: { command: ["true"] } } } }));
    const agreed = [...known, "2020-01-01"].map(async (version) => await openWire(scene, command).initialize(version));
    assert.deepEqual(
      (await Promise.all(agreed)).map((result) => result.protocolVersion),
      [...known, "2025-11-25"],
    );
  });

  test("2026 results have the members that the revision requires, and bad envelopes are refused", async (scene) => {
    const { server, wire } = wrap(scene);
    const _meta = envelope();
    for (const method of [
      "server/discover",
      "tools/list",
      "prompts/list",
      "resources/list",
      "resources/templates/list",
    ]) {
      const { result } = await wire.request(method, { _meta });
      assert.deepEqual([result.resultType, typeof result.ttlMs], ["complete", "number"], method);
      assert.match(result.cacheScope, /^(public|private)$/);
    }
    const append = (meta) => wire.request("tools/call", appending(0, "a", { _meta: meta }).params);
    const { error } = await append(envelope({}, "2099-01-01"));
    assert.deepEqual([error.code, error.data.requested], [-32022, "2099-01-01"]);
    assert.ok(error.data.supported.includes("2026-07-28"));
    assert.equal((await append({ "io.modelcontextprotocol/protocolVersion": "2026-07-28" })).error.code, -32602);
    assert.deepEqual(server.texts(), []);
  });

  test("a subscription is acknowledged, gets only what it asked for, and ends when cancelled", async (scene) => {
    const server = scene.lines("2025");
    const wire = openWire(scene, gateway("--", ...server.command));
    const _meta = envelope();
    const heard = (id) =>
      wire.messages
        .filter(({ params }) => params?._meta?.["io.modelcontextprotocol/subscriptionId"] === id)
        .map(({ method }) => method.replace("notifications/", ""));
    const change = () => wire.request("tools/call", { name: "change_lists", _meta });
    wire.send(message("tools", "subscriptions/listen", { _meta, notifications: { toolsListChanged: true } }));
    wire.send(message(7, "subscriptions/listen", { _meta, notifications: { promptsListChanged: true } }));
    await until("both are acknowledged", () => heard("tools").length && heard(7).length);
    await change();
    await until("both hear", () => heard("tools").length === 2 && heard(7).length === 2);
    wire.send({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: "tools" } });
    await change();
    await until("the other hears again", () => heard(7).length === 3);
    assert.deepEqual(heard("tools"), ["subscriptions/acknowledged", "tools/list_changed"]);
    assert.deepEqual(heard(7), ["subscriptions/acknowledged", "prompts/list_changed", "prompts/list_changed"]);
    assert.equal(wire.messages.filter(({ method }) => method).length, 5);
  });

  test("broken lines and bad requests get errors, and the next call works", async (scene) => {
    const { server, wire } = wrap(scene);
    await wire.initialize();
    const whole = JSON.stringify(appending(1, "cut"));
    for (const line of [
      "not json",
      whole.slice(0, -3),
      whole + whole,
      "[".repeat(100_000),
      Buffer.from([34, 0xff, 34]),
    ]) {
      wire.write(line);
      wire.write("\n");
      assert.equal((await wire.refusal()).error.code, -32700, String(line).slice(0, 80));
    }
    for (const value of [42, null, [], {}, message({}, "ping")]) {
      wire.send(value);
      assert.equal((await wire.refusal()).error.code, -32600, JSON.stringify(value));
    }
    for (const params of [
      undefined,
      {},
      { name: 7 },
      { name: "no_such_tool" },
      { name: "append_line", arguments: [] },
    ]) {
      const { error, result } = await wire.request("tools/call", params);
      assert.ok(error?.code === -32602 || result?.isError, JSON.stringify(params));
    }
    assert.equal((await wire.request("no/such")).error.code, -32601);

    wire.send({ jsonrpc: "2.0", method: "notifications/unheard_of" });
    wire.send({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 99 } });
    wire.send({ jsonrpc: "2.0", method: "notifications/cancelled" });
    wire.send({ jsonrpc: "2.0", id: 99, result: {} });
    wire.send(appending(undefined, "a notification"));
    assert.deepEqual((await wire.request("ping")).result, {});
    await wire.request("tools/call", appending(0, "a").params);
    assert.deepEqual([server.texts(), wire.messages], [["a"], []]);
  });

  test("CRLF, blank lines, split messages and any kind of id are taken", async (scene) => {
    const { server, wire } = wrap(scene);
    await wire.initialize();
    const bytes = Buffer.from(`\r\n\n${JSON.stringify(appending("one", "\u00e9"))}\r\n`);
    for (const byte of bytes) await new Promise((written) => wire.child.stdin.write(Buffer.of(byte), written));
    assert.equal(answerOf((await wire.reply("one")).result).status, "succeeded");
    for (const id of [0, "0", -1, ""]) wire.send(appending(id, "\u00e9"));
    for (const id of [0, "0", -1, ""]) assert.equal(answerOf((await wire.reply(id)).result).replayed, true);
    assert.deepEqual([server.texts(), wire.messages], [["\u00e9"], []]);
  });

  test("a 2025-03-26 batch is answered as a batch", async (scene) => {
    const { server, wire } = wrap(scene);
    await wire.initialize("2025-03-26");
    wire.send([
      appending(1, "a"),
      { jsonrpc: "2.0", method: "notifications/unheard_of" },
      appending(2, "a"),
      message(3, "no/such"),
    ]);
    const batch = (await wire.take("the batch is answered", Array.isArray)).sort((one, other) => one.id - other.id);
    const seen = batch.map(({ id, result, error }) => [id, result?.structuredContent.id ?? error.code]);
    assert.deepEqual(seen, [
      [1, "line_1"],
      [2, "line_1"],
      [3, -32601],
    ]);
    assert.deepEqual(server.texts(), ["a"]);
  });

  test("requests that are piped in before the end of input are all answered", async (scene) => {
    const { server, wire } = wrap(scene);
    wire.send(message(1, "initialize", greeting()));
    wire.send({ jsonrpc: "2.0", method: "notifications/initialized" });
    wire.send(message(2, "tools/list"));
    wire.send(appending(3, "a"));
    wire.child.stdin.end();
    for (const id of [1, 2, 3]) assert.ok((await wire.reply(id)).result);
    assert.deepEqual([await wire.child.exited, server.texts()], [[0, null], ["a"]]);
  });

  test("numbers keep their digits both ways, in a replay too", async (scene) => {
    const { server, wire } = wrap(scene, "exact");
    await wire.initialize();
    for (const [id, digits] of [
      [1, "9007199254740993"],
      [2, "9007199254740993"],
      [3, "9007199254740992"],
    ]) {
      const call = message(id, "tools/call", { name: "append_plain", arguments: { text: "a", amount: "DIGITS" } });
      wire.write(`${JSON.stringify(call).replace('"DIGITS"', digits)}\n`);
      await wire.reply(id);
      assert.match(wire.printed.at(-1), /"id":9007199254740993,"price":0\.10000000000000000001/);
    }
    const sent = server.events("received").flatMap(({ line }) => /"amount":(\d+)/.exec(line)?.[1] ?? []);
    assert.deepEqual(sent, ["9007199254740993", "9007199254740992"]);
  });

  test("wrong usage exits with status 2 and nothing on stdout", async (scene) => {
    for (const args of [
      [],
      ["--"],
      ["--url", "not a url"],
      ["--url", "http://127.0.0.1:1", "--", "true"],
      ["--name", "a b", "--", "true"],
    ]) {
      const { status, stdout, stderr } = await scene.run(gateway(...args));
      assert.deepEqual([status, stdout, stderr !== ""], [2, "", true], args.join(" "));
    }
  });

  test("input and output may be files, and the last line needs no line break", async (scene) => {
    const server = scene.lines();
    writeFileSync(join(scene.cwd, "in"), JSON.stringify(appending(1, "a", { _meta: envelope() })));
    const { status, stderr } = await scene.run([
      "sh",
      "-c",
      '"$@" <in >out',
      "sh",
      ...gateway("--", ...server.command),
    ]);
    assert.equal(status, 0, stderr);
    assert.equal(answerOf(JSON.parse(readFileSync(join(scene.cwd, "out"))).result).status, "succeeded");
  });
});

suite("sizes", () => {
  test("a write's arguments may have 1 MiB, a read's more, and a message 64 MiB", async (scene) => {
    const { server, wire } = wrap(scene);
    await wire.initialize();
    const call = (name, size) => wire.request("tools/call", { name, arguments: { text: "x".repeat(size) } });
    assert.equal(answerOf((await call("append_line", MiB - 100)).result).status, "succeeded");
    const { result } = await call("append_line", MiB + 1);
    assert.deepEqual([result.isError, answerOf(result).error.code], [true, "too_large"]);
    assert.equal(textOf((await call("read_slowly", 2 * MiB)).result), "Read.");
    wire.send(appending(1, "x".repeat(64 * MiB)));
    await wire.take("the long line is refused", ({ error }) => error);
    assert.deepEqual((await wire.request("ping")).result, {});
    assert.equal(server.texts().length, 1);
  });

  test("a large result is replayed; one over 16 MiB is passed on, and its retry sends nothing", async (scene) => {
    const { server, wire } = wrap(scene);
    await wire.initialize();
    const call = async (size) => (await wire.request("tools/call", { name: "append_big", arguments: { size } })).result;
    for (let round = 0; round < 2; round++) assert.equal((await call(6 * MiB)).content[0].text.length, 6 * MiB);
    assert.equal((await call(17 * MiB)).content[0].text.length, 17 * MiB);
    const replay = await call(17 * MiB);
    assert.deepEqual([answerOf(replay).status, answerOf(replay).replayed], ["succeeded", true]);
    assert.ok(textOf(replay).length < MiB);
    assert.deepEqual(server.texts(), ["big", "big"]);
  });

  test("a result over 64 MiB is a doubt", async (scene) => {
    const { server, wire } = wrap(scene);
    await wire.initialize();
    const { result } = await wire.request("tools/call", { name: "append_big", arguments: { size: 65 * MiB } });
    assert.deepEqual([result.isError, answerOf(result).status], [true, "needs_review"]);
    await wire.request("tools/call", appending(0, "a").params);
    assert.deepEqual(server.texts(), ["big", "a"]);
  });
});

suite("a server's bad habits", () => {
  for (const habits of [
    ["junk", "crlf"],
    ["chatty"],
    ["ignores-unknown-methods"],
    ["dies-of-unknown-methods"],
    ["stubborn"],
  ]) {
    test(`a server that is ${habits.join(", ")} works, and is gone at the end`, async (scene) => {
      const { server, wire } = wrap(scene, ...habits);
      for (const replayed of [false, true]) {
        const { result } = await wire.request("tools/call", appending(0, "a", { _meta: envelope() }).params);
        assert.deepEqual([result.structuredContent, answerOf(result).replayed], [{ id: "line_1" }, replayed]);
      }
      assert.deepEqual([server.texts(), wire.messages], [["a"], []]);
      if (habits.includes("chatty")) assert.match(scene.log, /still here/);
    });
  }

  test("a server behind a shell goes down with a killed gateway", async (scene) => {
    const server = scene.lines("rough", { habits: ["stubborn"] });
    const client = await connect(scene, gateway("--", "sh", "-c", '"$@"; exit', "sh", ...server.command));
    await client.append("a");
    process.kill(client.pid, "SIGKILL");
    await server.gone();
    assert.deepEqual(await scene.statuses(), ["succeeded"]);
  });

  for (const [what, flags, complaint] of [
    ["does not exist", (scene) => ["--", scene.path("no-such-program")], /no-such-program/],
    ["is not executable", (scene) => (writeFileSync(scene.path("plain"), ""), ["--", scene.path("plain")]), /plain/],
    ["exits at once", () => ["--", "sh", "-c", "echo API_KEY is missing >&2; exit 3"], /API_KEY is missing/],
  ]) {
    test(`a server that ${what} is reported`, async (scene) => {
      const wire = openWire(scene, gateway(...flags(scene)));
      wire.send(message(1, "initialize", greeting()));
      wire.send(appending(2, "a"));
      for (const id of [1, 2]) assert.ok((await wire.reply(id)).error);
      await until("the cause is told", () => complaint.test(scene.log + wire.printed.join("\n")));
    });
  }

  test("a write to a URL that has stopped listening is no doubt", async (scene) => {
    const server = scene.lines("2026");
    const url = await server.listen();
    const lines = { url, tools: { append_line: { retry: { max_attempts: 2 } } } };
    const client = await connect(scene, gateway(...scene.configure({ mcp_servers: { lines } })));
    await client.append("a");
    await server.kill();
    // A dying process keeps its sockets for a moment, and a request sent into one is rightly a doubt.
    const isRefused = (error) => error.cause?.code === "ECONNREFUSED";
    await until("the port is closed", () => fetch(url).then(() => false, isRefused));
    const unsent = await client.append("b").catch(() => ({ isError: true }));
    assert.equal(unsent.isError, true);
    await server.listen(new URL(url).port);
    assert.equal(answerOf(await client.append("b")).status, "succeeded");
    assert.deepEqual(server.texts(), ["a", "b"]);
  });

  test("tools work whatever their names, and keep a `repeat_of` of their own", async (scene) => {
    const server = scene.lines("rough", { habits: ["awkward-names"] });
    const client = await connect(scene, gateway("--name", "lines", "--", ...server.command));
    const names = (await client.tools()).map(({ name }) => name);
    const own = ["add line", "add/line", "\u884c", "x".repeat(128)];
    assert.deepEqual(names, ["lines_opledger_status", ...own, "opledger_status"]);
    for (const name of names.slice(0, -1)) {
      for (const replayed of [false, true]) {
        assert.equal(answerOf(await client.call(name, { repeat_of: "theirs" })).replayed, replayed, name);
      }
    }
    assert.deepEqual(server.texts(), ["opledger_status", ...own]);
    for (const { args } of server.calls("append_plain")) assert.equal(args.repeat_of, "theirs");
  });

  for (const [what, value] of Object.entries({
    "a NUL": { text: "a\0b" },
    "half of an emoji": { text: "\u{1f9fe}".slice(0, 1) },
    "100 levels": JSON.parse(`${'{"in":'.repeat(100)}1${"}".repeat(100)}`),
  })) {
    test(`a result with ${what} arrives, and its write is recorded`, async (scene) => {
      const { server, wire } = wrap(scene, "echoes");
      await wire.initialize();
      const call = async (name) =>
        (await wire.request("tools/call", { name, arguments: { text: JSON.stringify(value) } })).result;
      // Half a character may come as U+FFFD.
      const whole = (found) => JSON.stringify(found).replace(/\\ud83e/i, "\ufffd");
      for (const name of ["read_slowly", "append_plain"]) {
        assert.equal(whole((await call(name)).structuredContent), whole(value));
      }
      const { status, replayed } = answerOf(await call("append_plain"));
      assert.deepEqual([status, replayed, server.texts().length], ["succeeded", true, 1]);
    });

    test(`a call with ${what} is answered under its id`, async (scene) => {
      const { server, wire } = wrap(scene);
      await wire.initialize();
      const { result } = await wire.request("tools/call", { name: "append_plain", arguments: value });
      assert.equal(server.texts().length, result && !result.isError ? 1 : 0);
    });
  }

  for (const [status, isDoubt] of [
    [401, false],
    [500, true],
  ]) {
    test(`HTTP ${status} from a URL is ${isDoubt ? "a" : "no"} doubt`, async (scene) => {
      const server = scene.lines("2025");
      const client = await connect(scene, gateway("--url", await server.listen()));
      await client.append("a");
      writeFileSync(join(server.folder, "http-status"), String(status));
      assert.match(await client.append("b").then(textOf, String), new RegExp(`\\b${status}\\b`));
      rmSync(join(server.folder, "http-status"));
      assert.equal(answerOf(await client.append("b")).status, isDoubt ? "needs_review" : "succeeded");
      assert.deepEqual(server.texts(), isDoubt ? ["a"] : ["a", "b"]);
    });
  }
});
