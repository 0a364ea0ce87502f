// A server that appends a line for each call, wrapped with no configuration.

import assert from "node:assert/strict";
import { answerOf, bare, connect, eras, replies, textOf } from "./support/clients.js";
import { gateway, suite, test, until } from "./support/scene.js";
import { appending, envelope, openWire } from "./support/wire.js";

async function wrap(scene, kind, options) {
  const server = scene.lines(kind);
  const command = gateway("--name", "lines", "--", ...server.command);
  const client = await connect(scene, command, options);
  await client.tools();
  return { server, client, command };
}

const summary = (result) => [answerOf(result)?.status, answerOf(result)?.replayed];

suite("the defaults", () => {
  test("a replay is the first result and a note, and a deliberate repeat adds a line, once", async (scene) => {
    const { server, client } = await wrap(scene);
    const first = await client.append("a");
    const { operation_id } = answerOf(first);
    assert.deepEqual(summary(first), ["succeeded", false]);
    assert.deepEqual(bare(first), {
      content: [{ type: "text", text: '{"id":"line_1"}' }],
      structuredContent: { id: "line_1" },
    });

    const replay = await client.append("a");
    assert.deepEqual([...summary(replay), answerOf(replay).operation_id], ["succeeded", true, operation_id]);
    assert.deepEqual(bare({ ...replay, content: replay.content.slice(0, -1) }), bare(first));
    assert.match(replay.content.at(-1).text, /repeat_of/);
    assert.ok(replay.content.at(-1).text.includes(operation_id));
    assert.deepEqual(summary(await client.append("a", { repeat_of: null })), ["succeeded", true]);
    assert.deepEqual(server.texts(), ["a"]);

    for (const replayed of [false, true]) {
      const repeat = await client.append("a", { repeat_of: operation_id });
      assert.deepEqual([...summary(repeat), repeat.structuredContent.id], ["succeeded", replayed, "line_2"]);
    }
    assert.deepEqual(
      server.calls("append_line").map(({ args }) => args),
      [{ text: "a" }, { text: "a" }],
    );
  });

  test("only write tools are offered `repeat_of`, and one that names nothing is refused", async (scene) => {
    const { server, client } = await wrap(scene);
    const schemas = Object.fromEntries((await client.tools()).map((tool) => [tool.name, tool.inputSchema]));
    assert.ok(schemas.append_line.properties.repeat_of);
    assert.deepEqual(schemas.append_line.required, ["text"]);
    assert.equal(schemas.list_lines.properties.repeat_of, undefined);
    for (const repeat_of of ["op_unheard_of", 7]) {
      assert.equal((await client.append("a", { repeat_of })).isError, true);
    }
    assert.deepEqual(server.texts(), []);
  });

  test("writing X, Y, X leaves X", async (scene) => {
    const { server, client } = await wrap(scene);
    for (const text of ["X", "X", "Y", "X", "X"]) await client.append(text);
    assert.deepEqual(server.texts(), ["X", "Y", "X"]);
    await client.call("put_line", { text: "Z" });
    await client.append("X");
    await client.call("list_lines");
    await client.append("X");
    assert.deepEqual(server.texts(), ["X", "Y", "X", "Z", "X"]);
  });

  test("a read passes through unrecorded, and an idempotent write is recorded and never deduped", async (scene) => {
    const { server, client } = await wrap(scene);
    for (const count of [1, 2]) {
      assert.deepEqual(summary(await client.call("put_line", { text: "a" })), ["succeeded", false]);
      const read = await client.call("list_lines");
      assert.deepEqual([read.structuredContent.lines.length, answerOf(read)], [count, undefined]);
    }
    assert.deepEqual(server.texts(), ["a", "a"]);
    assert.deepEqual(
      (await scene.operations()).map(({ tool }) => tool),
      ["lines:put_line", "lines:put_line"],
    );
  });

  test("equal calls at once make one line, and different ones do not wait for each other", async (scene) => {
    const { server, client } = await wrap(scene);
    server.hold("after");
    const texts = Array.from({ length: 20 }, (_, index) => `text ${index}`);
    const equal = Array.from({ length: 10 }, () => client.append("same"));
    const different = texts.map((text) => client.append(text));
    await until("all are at the server", () => server.texts().length >= 21);
    assert.ok(!(await client.call("list_lines")).isError);
    server.release();
    const results = await Promise.all(equal);
    assert.equal(results.filter((result) => !answerOf(result).replayed).length, 1);
    assert.equal(new Set(results.map((result) => result.structuredContent.id)).size, 1);
    for (const [index, result] of (await Promise.all(different)).entries()) {
      assert.equal(result.structuredContent.id, `line_${server.texts().indexOf(texts[index]) + 1}`);
    }
    assert.deepEqual(server.texts().sort(), ["same", ...texts].sort());
  });

  test("the context comes from flags and `_meta`, and the server is given the key", async (scene) => {
    const server = scene.lines();
    const client = await connect(scene, gateway("--tenant", "shop_A", "--actor", "u_31", "--", ...server.command));
    const meta = { "dev.opledger/request": "req_88", "dev.opledger/intent_key": "k1" };
    await client.append("a", {}, { meta });
    const [operation] = await scene.operations("--tenant", "shop_A", "--actor", "u_31", "--request", "req_88");
    const given = server.calls("append_line")[0].meta;
    assert.deepEqual(
      [given["dev.opledger/key"], given["dev.opledger/operation_id"]],
      [operation.key, operation.operation_id],
    );

    assert.equal(answerOf(await client.append("b", {}, { meta })).error.code, "conflict");
    await client.append("a", {}, { meta: { "dev.opledger/intent_key": "k2" } });
    assert.deepEqual(server.texts(), ["a", "a"]);
  });

  test("a schema that the ledger cannot enforce is left to the server", async (scene) => {
    const { server, client } = await wrap(scene);
    assert.deepEqual(summary(await client.call("append_odd", { text: "Loud" })), ["succeeded", false]);
    assert.deepEqual(summary(await client.call("append_odd", { text: "Loud" })), ["succeeded", true]);
    assert.equal((await client.call("append_odd", { text: "soft" })).content[0].text, "lines: too quiet");
    assert.equal((await client.call("append_line", { text: 7 })).content[0].text, "lines: text must be a string");
    assert.deepEqual(server.texts(), ["Loud"]);
  });

  test("arguments reach the server as they were written", async (scene) => {
    const { server, client } = await wrap(scene);
    const args = { text: "e\u0301 ${env.HOME} $${op.key}", note: null, amount: "12", reference: '{"a": 1}' };
    await client.call("append_plain", args);
    assert.deepEqual(server.calls("append_plain")[0].args, args);
  });
});

suite("a call that is cut short", () => {
  for (const era of eras) {
    test(`a ${era} client that times out and retries leaves one line`, async (scene) => {
      const { server, client } = await wrap(scene, era, { era });
      await client.append("earlier");
      server.hold("after");
      await assert.rejects(client.append("a", {}, { timeout: 500 }), /timed out/i);
      await server.held();
      const retry = client.append("a");
      await client.call("list_lines");
      server.release();
      assert.deepEqual(summary(await retry), ["succeeded", true]);
      assert.deepEqual(server.texts(), ["earlier", "a"]);
    });

    test(`a ${era} client's cancellation stops a read, but not a write`, async (scene) => {
      const { server, client } = await wrap(scene, era, { era });
      server.hold("before");
      server.hold("after");
      const cancel = new AbortController();
      const calls = [client.append("a", {}, { signal: cancel.signal })];
      await server.held();
      calls.push(client.call("read_slowly", {}, { signal: cancel.signal }));
      await until("both are held", () => server.events("held").length === 2);
      cancel.abort();
      for (const outcome of await Promise.allSettled(calls)) assert.equal(outcome.status, "rejected");
      await until("the read is cancelled", () => server.events("cancelled").length > 0);
      server.release();
      await scene.reaches("succeeded");
      assert.equal(server.events("cancelled").length, 1);

      // Nobody was told of the write, so another in between does not make its retry new.
      await client.append("b");
      assert.deepEqual(summary(await client.append("a")), ["succeeded", true]);
      assert.deepEqual(server.texts(), ["a", "b"]);
    });

    test(`a ${era} server killed mid-call leaves one line and a doubt, and is restarted`, async (scene) => {
      const { server, client } = await wrap(scene, era, { era, answers: replies });
      server.hold("after");
      const call = client.append("a");
      await server.held();
      await server.kill();
      server.release();
      for (const result of [await call, await client.append("a")]) {
        assert.deepEqual([result.isError, answerOf(result).status], [true, "needs_review"]);
        assert.equal(result.structuredContent, undefined);
      }
      const later = await client.call("append_asking", { text: "b", ask: ["roots"] });
      assert.deepEqual(later.structuredContent?.roots, replies.roots, textOf(later));
      assert.equal(answerOf(await client.append("a")).status, "needs_review");
      assert.deepEqual(server.texts(), ["a", "b"]);
    });

    test(`a ${era} server at a URL that is killed mid-call leaves one line, and is reached again`, async (scene) => {
      const server = scene.lines(era);
      const url = await server.listen();
      const client = await connect(scene, gateway("--url", url));
      server.hold("after");
      const call = client.append("a");
      await server.held();
      await server.kill();
      server.release();
      assert.equal(answerOf(await call).status, "needs_review");
      await server.listen(new URL(url).port);
      assert.equal(answerOf(await client.append("a")).status, "needs_review");
      assert.deepEqual(summary(await client.append("b")), ["succeeded", false]);
      assert.deepEqual(server.texts(), ["a", "b"]);
    });

    test(`a restarted ${era} server is subscribed to again`, async (scene) => {
      const { server, client } = await wrap(scene, era, { era });
      await client.subscribe("lines://all");
      await server.kill();
      await until("the client hears of an update", async () => {
        await client.call("change_lists").catch(() => {});
        return client.heard("resources/updated").length > 0;
      });
      assert.equal(client.heard("resources/updated")[0].params.uri, "lines://all");
    });
  }

  test("a gateway killed mid-call takes its server down and leaves one line", async (scene) => {
    const { server, client, command } = await wrap(scene, "2025");
    server.hold("after");
    const lost = assert.rejects(client.append("a"), /closed/i);
    await server.held();
    process.kill(client.pid, "SIGKILL");
    await Promise.all([lost, server.gone()]);
    server.release();
    const retry = await (await connect(scene, command)).append("a");
    assert.deepEqual([retry.isError, ...summary(retry)], [true, "needs_review", true]);
    assert.deepEqual(server.texts(), ["a"]);
  });

  test("a holder killed mid-call leaves one line, and the gateway goes on", async (scene) => {
    const { server, client } = await wrap(scene);
    server.hold("after");
    const call = client.append("a");
    await server.held();
    process.kill((await scene.holders())[0].pid, "SIGKILL");
    server.release();
    await call;
    await scene.reaches("succeeded");
    assert.deepEqual(summary(await client.append("a")), ["succeeded", true]);
    assert.deepEqual(summary(await client.append("b")), ["succeeded", false]);
    assert.deepEqual(server.texts(), ["a", "b"]);
  });

  test("a write outlives the SDK's close: end of input, SIGTERM and SIGKILL", async (scene) => {
    const { server, client, command } = await wrap(scene, "2025");
    server.hold("before");
    client.append("a").catch(() => {});
    await server.held();
    await client.close();
    await until("the gateway has gone", async () => !(await scene.processes()).some(({ pid }) => pid === client.pid));
    server.release();
    await scene.reaches("succeeded");
    await scene.quiet();
    assert.deepEqual(summary(await (await connect(scene, command)).append("a")), ["succeeded", true]);
    assert.deepEqual(server.texts(), ["a"]);
  });

  for (const [how, leave] of Object.entries({
    "closes all its pipes": (child) => [child.stdin, child.stdout, child.stderr].forEach((pipe) => pipe.destroy()),
    "sends only SIGTERM": (child) => child.kill("SIGTERM"),
  })) {
    test(`a write outlives a client that ${how}`, async (scene) => {
      const server = scene.lines("2025");
      const wire = openWire(scene, gateway("--", ...server.command));
      server.hold("before");
      wire.send(appending(1, "a", { _meta: envelope() }));
      await server.held();
      leave(wire.child);
      assert.deepEqual(await scene.statuses(), ["sending"]);
      server.release();
      await scene.quiet();
      assert.deepEqual([server.texts(), await scene.statuses()], [["a"], ["succeeded"]]);
    });
  }

  test("a server that dies when idle leaves no doubt, and a read that it dies in is an error", async (scene) => {
    const { server, client } = await wrap(scene);
    server.hold("after");
    const read = client.call("read_slowly").catch(() => ({ isError: true }));
    await server.held();
    await server.kill();
    server.release();
    assert.equal((await read).isError, true);
    await client.call("list_lines");
    await server.kill();
    assert.deepEqual(await scene.statuses(), []);
    assert.deepEqual(summary(await client.append("a")), ["succeeded", false]);
    assert.deepEqual(server.texts(), ["a"]);
  });
});

suite("input_required", () => {
  const asking = { name: "append_asking", arguments: { text: "a", ask: ["elicitation"] } };
  const _meta = envelope({ elicitation: {} });
  const answering = ({ inputRequests, requestState }) => ({
    ...asking,
    _meta,
    requestState,
    inputResponses: { [Object.keys(inputRequests)[0]]: replies.elicitation },
  });

  for (const era of eras) {
    test(`a round with a ${era} server is no outcome, and its continuation can be sent twice`, async (scene) => {
      const server = scene.lines(era);
      const wire = openWire(scene, gateway("--", ...server.command));
      const { result: round } = await wire.request("tools/call", { ...asking, _meta });
      assert.equal(round.resultType, "input_required");
      assert.ok(!(await scene.statuses()).includes("succeeded"));
      for (const replayed of [false, true]) {
        const { result, error } = await wire.request("tools/call", answering(round));
        assert.deepEqual([error, result?.resultType], [undefined, "complete"]);
        assert.deepEqual(summary(result), ["succeeded", replayed]);
      }
      assert.deepEqual(server.texts(), ["a"]);
      assert.equal((await scene.operations("--status", "succeeded")).length, 1);
    });

    test(`a client that lost a ${era} server's question and calls afresh is asked again`, async (scene) => {
      const server = scene.lines(era);
      const wire = openWire(scene, gateway("--", ...server.command));
      await wire.request("tools/call", { ...asking, _meta });
      const { result: round } = await wire.request("tools/call", { ...asking, _meta });
      assert.equal(round.resultType, "input_required");
      assert.equal(answerOf((await wire.request("tools/call", answering(round))).result).status, "succeeded");
      assert.deepEqual(server.texts(), ["a"]);
    });

    test(`a client that leaves a ${era} server's question unanswered leaves nothing running`, async (scene) => {
      const server = scene.lines(era);
      const wire = openWire(scene, gateway("--", ...server.command));
      assert.equal((await wire.request("tools/call", { ...asking, _meta })).result.resultType, "input_required");
      wire.child.stdin.end();
      await scene.quiet();
      assert.deepEqual(server.texts(), []);
      assert.ok(!(await scene.statuses()).includes("sending"));
    });

    test(`a ${era} client that refuses a question gets an error, and can call again`, async (scene) => {
      let isWilling = false;
      const elicitation = () => (isWilling ? replies.elicitation : Promise.reject(new Error("Not now.")));
      const { server, client } = await wrap(scene, "2026", { era, answers: { elicitation } });
      const refused = await client.call(asking.name, asking.arguments).catch(() => ({ isError: true }));
      assert.deepEqual([refused.isError, server.texts()], [true, []]);
      isWilling = true;
      // A 2026 client never sent its refusal, so its question is still open. The other's write is in doubt.
      const again = era === "2026" ? {} : { repeat_of: answerOf(refused).operation_id };
      assert.equal(answerOf(await client.call(asking.name, { ...asking.arguments, ...again })).status, "succeeded");
      assert.deepEqual(server.texts(), ["a"]);
    });
  }

  for (const [clientEra, serverEra] of [
    ["2025", "2026"],
    ["2026", "2025"],
    ["2026", "2026"],
  ]) {
    test(`several writes at a ${serverEra} server can ask a ${clientEra} client at once`, async (scene) => {
      const { server, client } = await wrap(scene, serverEra, { era: clientEra, answers: replies });
      const kinds = Object.keys(replies);
      const results = await Promise.all(kinds.map((kind) => client.call("append_asking", { text: kind, ask: [kind] })));
      assert.deepEqual(
        kinds.map((kind, index) => results[index].structuredContent?.[kind]),
        Object.values(replies),
      );
      assert.deepEqual([server.texts().sort(), client.asked.length], [kinds.sort(), 3]);
    });
  }

  test("a continuation that comes to a new gateway completes the write once", async (scene) => {
    const server = scene.lines("2026");
    const first = openWire(scene, gateway("--", ...server.command));
    const { result: round } = await first.request("tools/call", { ...asking, _meta });
    first.child.stdin.end();
    await scene.quiet();
    const { result } = await openWire(scene, gateway("--", ...server.command)).request("tools/call", answering(round));
    assert.deepEqual(
      [result.structuredContent, server.texts()],
      [{ id: "line_1", elicitation: replies.elicitation }, ["a"]],
    );
  });
});
