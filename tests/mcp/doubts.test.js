import assert from "node:assert/strict";
import { answerOf, connect, textOf } from "./support/clients.js";
import { gateway, suite, test, until } from "./support/scene.js";

async function wrap(scene, ...flags) {
  const server = scene.lines();
  return { server, client: await connect(scene, gateway(...flags, "--", ...server.command)) };
}

async function leaveDoubt({ server, client }, when) {
  server.hold(when);
  const call = client.append("a");
  await server.held();
  await server.kill();
  server.release();
  return call;
}

// Runs a command from the message as a person would: in a shell of their own, without the client's environment.
async function runAdvice(scene, result, pattern) {
  const commands = [...textOf(result).matchAll(/`([^`]*opledger[^`]* resolve [^`]*)`/g)].map((match) => match[1]);
  const command = commands.find((candidate) => pattern.test(candidate));
  assert.ok(command, textOf(result));
  const env = { ...scene.env, XDG_STATE_HOME: undefined };
  const { status, stdout, stderr } = await scene.run(["sh", "-c", command], { cwd: scene.subfolder("elsewhere"), env });
  assert.equal(status, 0, `${command}\n${stdout}${stderr}`);
}

suite("a way out of doubt", () => {
  test("the message's command for `it happened` works as it stands, and the model sees the ruling", async (scene) => {
    scene.env.XDG_STATE_HOME = scene.path("Ada's $tate");
    const { server, client } = await wrap(scene);
    const doubt = await leaveDoubt({ server, client }, "after");
    const { operation_id } = answerOf(doubt);
    assert.equal((await client.status(operation_id)).status, "needs_review");
    await runAdvice(scene, doubt, /--happened/);
    assert.equal((await client.status(operation_id)).status, "succeeded");

    // append_line has an output schema, and the SDK throws unless the result meets it or is an error.
    await client.tools();
    const retry = await client.append("a");
    assert.deepEqual([answerOf(retry).status, answerOf(retry).replayed], ["succeeded", true]);
    assert.deepEqual(server.texts(), ["a"]);
  });

  test("its command for `it did not happen` works with no gateway running, and frees the call", async (scene) => {
    const server = scene.lines();
    const command = gateway(...scene.configure({ mcp_servers: { lines: { command: server.command } } }));
    const client = await connect(scene, command);
    const doubt = await leaveDoubt({ server, client }, "before");
    await client.close();
    await scene.quiet();
    await runAdvice(scene, doubt, /--not-happened(?! --resend)/);
    assert.equal(answerOf(await (await connect(scene, command)).append("a")).status, "succeeded");
    assert.deepEqual(server.texts(), ["a"]);
  });

  test("a ruling to resend is carried out by the running gateway", async (scene) => {
    const { server, client } = await wrap(scene);
    const { operation_id } = answerOf(await leaveDoubt({ server, client }, "before"));
    await scene.opledger("resolve", operation_id, "--not-happened", "--resend");
    await scene.reaches("succeeded");
    assert.deepEqual((await client.append("a")).structuredContent, { id: "line_1" });
    assert.deepEqual(server.texts(), ["a"]);
  });

  test("the model can read a status, and can neither rule nor repeat its way past a doubt", async (scene) => {
    const { server, client } = await wrap(scene);
    const { operation_id } = answerOf(await leaveDoubt({ server, client }, "after"));
    const added = (await client.tools()).filter(({ name }) => name.startsWith("opledger"));
    assert.deepEqual(
      added.map((tool) => [tool.name, tool.annotations.readOnlyHint]),
      [["opledger_status", true]],
    );
    for (const name of ["opledger_resolve", "opledger_approve"]) {
      await assert.rejects(client.call(name, { operation_id, happened: false }), { code: -32602 });
    }
    assert.equal((await client.append("a", { repeat_of: operation_id })).isError, true);

    const status = await client.call("opledger_status", { operation_id });
    const [operation, ...others] = await scene.operations("--status", "needs_review");
    assert.deepEqual([operation.operation_id, others, server.texts()], [operation_id, [], ["a"]]);
    assert.match(textOf(status), /needs_review/);
    assert.ok(!JSON.stringify(status).includes(operation.key));
  });

  test("the status of an unknown operation, or of another tenant's, is an error", async (scene) => {
    const { client: theirs } = await wrap(scene, "--tenant", "shop_A");
    const { client } = await wrap(scene, "--tenant", "shop_B");
    const { operation_id } = answerOf(await theirs.append("a"));
    assert.equal((await theirs.status(operation_id)).status, "succeeded");
    for (const args of [{ operation_id }, { operation_id: "op_none" }, { operation_id: "../status" }, {}]) {
      assert.equal((await client.call("opledger_status", args)).isError, true, JSON.stringify(args));
    }
  });
});

suite("a server's own errors", () => {
  test("a bad path shows the server's error, and a corrected call runs", async (scene) => {
    const { server, client } = await wrap(scene);
    await client.tools();
    const first = await client.append("a", { file: "missing/lines" });
    assert.equal(first.isError, true);
    assert.match(first.content[0].text, /^ENOENT/);
    assert.equal(first.content.length, 2);
    assert.equal(answerOf(await client.append("a", { file: "lines" })).status, "succeeded");
    assert.deepEqual(server.texts(), ["a"]);
  });

  test("the same call gets the same error and advice, until `repeat_of` names it", async (scene) => {
    const { server, client } = await wrap(scene);
    const args = { file: "later/lines" };
    const first = await client.append("a", args);
    const { operation_id } = answerOf(first);
    scene.subfolder("lines/later");
    const again = await client.append("a", args);
    assert.deepEqual([again.isError, again.content[0], answerOf(again).replayed], [true, first.content[0], true]);
    assert.match(again.content.at(-1).text, /check.*repeat_of/is);
    assert.ok(again.content.at(-1).text.includes(operation_id));
    assert.equal(server.calls("append_line").length, 1);

    for (const replayed of [false, true]) {
      const repeat = answerOf(await client.append("a", { ...args, repeat_of: operation_id }));
      assert.deepEqual([repeat.status, repeat.replayed], ["succeeded", replayed]);
    }
    assert.equal(server.calls("append_line").length, 2);
  });

  for (const how of ["result", "protocol"]) {
    test(`a ${how} error after the effect is shown, and a blind retry adds no line`, async (scene) => {
      const { server, client } = await wrap(scene);
      for (let round = 0; round < 2; round++) {
        assert.match(await client.call("append_then_fail", { how }).then(textOf, String), /the disk caught fire/);
      }
      assert.deepEqual(server.texts(), [how]);
    });
  }

  test("an idempotent tool's error comes alone, after one attempt, and the same call runs again", async (scene) => {
    const { server, client } = await wrap(scene);
    const args = { text: "a", file: "later/lines" };
    const first = await client.call("put_line", args);
    assert.deepEqual([first.isError, first.content.length, server.calls("put_line").length], [true, 1, 1]);
    assert.match(first.content[0].text, /^ENOENT/);
    scene.subfolder("lines/later");
    assert.equal(answerOf(await client.call("put_line", args)).status, "succeeded");
    assert.equal(server.calls("put_line").length, 2);
  });

  test("a result that comes after the tool's timeout still settles the doubt", async (scene) => {
    const server = scene.lines();
    const lines = { command: server.command, tools: { append_line: { timeout: "1s" } } };
    const client = await connect(scene, gateway(...scene.configure({ mcp_servers: { lines } })));
    await client.call("list_lines");
    server.hold("after");
    const doubt = await client.append("a");
    assert.equal(doubt.isError, true);
    server.release();
    await until("it succeeds", async () => (await client.status(answerOf(doubt).operation_id)).status === "succeeded");
    assert.deepEqual((await client.append("a")).structuredContent, { id: "line_1" });
    assert.deepEqual(server.texts(), ["a"]);
  });

  // Servers also give this code for a result that breaks their own schema, after the tool has run.
  test("a protocol error for invalid parameters passes through, and is a doubt", async (scene) => {
    const { server, client } = await wrap(scene);
    const code = -32602;
    await assert.rejects(client.call("append_then_fail", { code }), { code });
    assert.equal((await client.call("append_then_fail", { code })).isError, true);
    assert.deepEqual([server.calls("append_then_fail").length, await scene.statuses()], [1, ["needs_review"]]);
  });

  test("a protocol error that a rule calls a refusal passes through, and may be sent again", async (scene) => {
    const server = scene.lines();
    const code = -32042;
    const tools = { append_then_fail: { send: { rules: [{ when: { "/error/code": code }, verdict: "failed" }] } } };
    const lines = { command: server.command, tools };
    const client = await connect(scene, gateway(...scene.configure({ mcp_servers: { lines } })));
    for (let round = 0; round < 2; round++) await assert.rejects(client.call("append_then_fail", { code }), { code });
    assert.deepEqual([server.calls("append_then_fail").length, await scene.statuses()], [2, ["failed", "failed"]]);
  });

  test("a server that never answers holds the gateway only until the timeout", async (scene) => {
    const server = scene.lines();
    const lines = { command: server.command, tools: { append_line: { timeout: "3s" } } };
    const client = await connect(scene, gateway(...scene.configure({ mcp_servers: { lines } })));
    server.hold("after");
    client.append("a").catch(() => {});
    await server.held();
    await client.close();
    await scene.quiet();
    server.release();
    const retry = await (await connect(scene, gateway(...scene.storeFlags))).append("a");
    assert.deepEqual([answerOf(retry).status, server.texts()], ["needs_review", ["a"]]);
  });
});
