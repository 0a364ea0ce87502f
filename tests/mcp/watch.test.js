import assert from "node:assert/strict";
import { answerOf, connect, textOf } from "./support/clients.js";
import { gateway, suite, test, until } from "./support/scene.js";

async function watch(scene) {
  const server = scene.lines();
  return { server, client: await connect(scene, gateway("--watch", "--", ...server.command)) };
}

suite("watching a server", () => {
  test("every call runs, the client sees only the server, and protection later knows the history", async (scene) => {
    const { server, client } = await watch(scene);
    const direct = await connect(scene, scene.lines("rough", { name: "direct" }).command);
    assert.deepEqual(await client.tools(), await direct.tools());
    for (const args of [{ text: "b", colour: "red" }, { text: "a" }, { text: "a" }]) {
      assert.deepEqual(await client.call("append_line", args), await direct.call("append_line", args));
    }
    assert.deepEqual(server.texts(), ["a", "a"]);
    const actions = (await scene.operations()).map(({ would }) => would.action);
    assert.deepEqual(actions, ["send", "send", "replay"]);
    const [{ calls, replayed, reviews }] = Object.values((await scene.opledger("report")).tools);
    assert.deepEqual({ calls, replayed, reviews }, { calls: 3, replayed: 1, reviews: 1 });

    await client.close();
    const protectedClient = await connect(scene, gateway("--", ...server.command));
    assert.equal(answerOf(await protectedClient.append("a")).replayed, true);
    assert.deepEqual(server.texts(), ["a", "a"]);
  });

  test("a call runs once though the ledger is killed under it", async (scene) => {
    const { server, client } = await watch(scene);
    server.hold("after");
    const call = client.append("a");
    await server.held();
    process.kill((await scene.holders())[0].pid, "SIGKILL");
    server.release();
    assert.deepEqual((await call).structuredContent, { id: "line_1" });
    await client.append("b");
    assert.deepEqual(server.texts(), ["a", "b"]);
  });

  test("a call runs once while the ledger is frozen, and is not recorded as having had no effect", async (scene) => {
    const { server, client } = await watch(scene);
    await client.append("a");
    const [{ pid }] = await scene.holders();
    process.kill(pid, "SIGSTOP");
    const result = await client.append("b").finally(() => process.kill(pid, "SIGCONT"));
    assert.deepEqual(result.structuredContent, { id: "line_2" });
    await client.close();
    await until("the ledger has ended", async () => (await scene.holders()).length === 0);
    assert.deepEqual(server.texts(), ["a", "b"]);
    assert.ok(!(await scene.statuses()).includes("failed"));
  });
});

suite("a wrapped tool's fails_on", () => {
  test("the error that it names is a failure whose retry runs, and another is a doubt", async (scene) => {
    const server = scene.lines();
    const tools = { append_line: { fails_on: ["lines: no such argument"] } };
    const flags = scene.configure({ mcp_servers: { lines: { command: server.command, tools } } });
    const client = await connect(scene, gateway(...flags));
    for (let round = 0; round < 2; round++) {
      assert.match(textOf(await client.append("a", { colour: "red" })), /no such argument: colour/);
      assert.match(textOf(await client.append(7)), /must be a string/);
    }
    assert.deepEqual(await scene.statuses(), ["failed", "needs_review", "failed"]);
    assert.equal(server.calls("append_line").length, 3);
  });
});
