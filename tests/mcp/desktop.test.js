// Several gateways that a desktop client starts, with no configuration.

import assert from "node:assert/strict";
import { existsSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { answerOf, connect, textOf } from "./support/clients.js";
import { gateway, suite, test, until } from "./support/scene.js";

suite("desktop use", () => {
  test("gateways started at once share one holder, keep servers apart, and `list` finds the store", async (scene) => {
    const servers = ["a", "b", "c", "d", "e"].map((name) => scene.lines("rough", { name }));
    const folders = servers.map((_, index) => scene.subfolder(`cwd-${index}`));
    const clients = await Promise.all(
      servers.map((server, index) => connect(scene, gateway("--", ...server.command), { cwd: folders[index] })),
    );
    const results = await Promise.all(clients.map((client) => client.append("same")));
    assert.deepEqual(
      results.map((result) => answerOf(result).replayed),
      servers.map(() => false),
    );
    await until("one holder is left", async () => (await scene.holders()).length === 1);

    // Writes to the other servers do not end this one's replay.
    for (const client of clients) assert.equal(answerOf(await client.append("same")).replayed, true);
    for (const server of servers) assert.deepEqual(server.texts(), ["same"]);
    const names = async () => new Set((await scene.operations()).map(({ tool }) => tool));
    assert.equal((await names()).size, 5);
    for (const name of await names()) assert.match(name, /^[\w.-]+:append_line$/);

    await Promise.all(clients.map((client) => client.close()));
    await scene.quiet();
    assert.equal((await names()).size, 5);
    for (const folder of [...folders, scene.cwd, scene.env.HOME]) assert.deepEqual(readdirSync(folder), []);
    assert.equal(statSync(join(scene.env.XDG_STATE_HOME, "opledger")).mode & 0o777, 0o700);
  });

  for (const [how, end] of Object.entries({
    exits: (client) => client.close(),
    "is killed": (client) => process.kill(client.pid, "SIGKILL"),
  })) {
    test(`the gateway that started the holder ${how} first, and another's write goes on`, async (scene) => {
      const [first, second] = ["first", "second"].map((name) => scene.lines("rough", { name }));
      const starter = await connect(scene, gateway("--", ...first.command));
      await starter.append("a");
      const client = await connect(scene, gateway("--", ...second.command));
      second.hold("before");
      const call = client.append("b");
      await second.held();
      await end(starter);
      await first.gone();
      second.release();
      assert.equal(answerOf(await call).status, "succeeded");
      await client.append("c");
      assert.deepEqual([first.texts(), second.texts()], [["a"], ["b", "c"]]);
    });
  }

  test("two gateways of one command share its history, and each sends to its own server", async (scene) => {
    const server = scene.lines();
    const command = gateway("--", ...server.command);
    const clients = [await connect(scene, command), await connect(scene, command, { cwd: scene.subfolder("other") })];
    server.hold("after");
    const calls = clients.map((client) => client.append("same"));
    await server.held();
    server.release();
    assert.deepEqual((await Promise.all(calls)).map((result) => answerOf(result).replayed).sort(), [false, true]);
    for (let index = 0; index < 6; index++) await clients[index % 2].append(`text ${index}`);
    const pids = server
      .calls("append_line")
      .slice(1)
      .map(({ pid }) => pid);
    assert.notEqual(pids[0], pids[1]);
    assert.deepEqual(pids, [pids[0], pids[1], pids[0], pids[1], pids[0], pids[1]]);
  });

  test("--name keeps apart servers that differ only in their environment", async (scene) => {
    const server = scene.lines();
    for (const name of ["work", "home"]) {
      const env = { ACCOUNT: name, OPLEDGER_TOKEN: "secret-of-the-client" };
      await (await connect(scene, gateway("--name", name, "--", ...server.command), { env })).append("same");
    }
    assert.deepEqual(server.texts(), ["same", "same"]);
    const given = server.events("started").map(({ env }) => [env.ACCOUNT, env.OPLEDGER_TOKEN]);
    assert.deepEqual(given, [
      ["work", undefined],
      ["home", undefined],
    ]);
    assert.deepEqual(
      (await scene.operations()).map(({ tool }) => tool),
      ["work:append_line", "home:append_line"],
    );
  });

  test("a secret among a server's arguments does not become part of a name", async (scene) => {
    const server = scene.lines("rough", { habits: ["--key", "hunter2"] });
    await (await connect(scene, gateway("--", ...server.command))).append("a");
    const [{ operation_id }] = await scene.operations();
    assert.doesNotMatch(JSON.stringify(await scene.opledger("show", operation_id)), /hunter2/);
  });

  test("a configuration that lies in the working directory is not read", async (scene) => {
    writeFileSync(join(scene.cwd, "opledger.yaml"), "not: [valid");
    const server = scene.lines();
    await (await connect(scene, gateway("--", ...server.command))).append("a");
    assert.deepEqual([server.texts(), readdirSync(scene.cwd)], [["a"], ["opledger.yaml"]]);
  });

  test("the store is under HOME without XDG_STATE_HOME, or where --store says, however long", async (scene) => {
    delete scene.env.XDG_STATE_HOME;
    const server = scene.lines();
    await (await connect(scene, gateway("--", ...server.command))).append("a");
    assert.ok(existsSync(join(scene.env.HOME, ".local/state/opledger")));
    assert.deepEqual(await scene.statuses(), ["succeeded"]);

    scene.storeFlags = ["--store", `../${"long ".repeat(30)}/store`];
    await (await connect(scene, gateway(...scene.storeFlags, "--", ...server.command))).append("a");
    assert.deepEqual([await scene.statuses(), server.texts()], [["succeeded"], ["a", "a"]]);
  });

  test("a relative path tells servers apart, and names the same one once the file exists", async (scene) => {
    const server = scene.lines("rough", { habits: ["--database", "./lines.db"] });
    const appendIn = async (cwd) => (await connect(scene, gateway("--", ...server.command), { cwd })).append("same");
    await appendIn(scene.cwd);
    writeFileSync(join(scene.cwd, "lines.db"), "");
    assert.equal(answerOf(await appendIn(scene.cwd)).replayed, true);
    writeFileSync(join(scene.subfolder("other"), "lines.db"), "");
    assert.equal(answerOf(await appendIn(scene.path("other"))).replayed, false);
    assert.deepEqual(server.texts(), ["same", "same"]);
  });

  test("with a store that cannot be opened, no write is sent, and the cause is told", async (scene) => {
    writeFileSync(scene.env.XDG_STATE_HOME, "");
    const server = scene.lines();
    const told = await connect(scene, gateway("--", ...server.command))
      .then((client) => client.append("a"))
      .then(textOf, String);
    await until("the store is named", () => (told + scene.log).includes(scene.env.XDG_STATE_HOME));
    assert.deepEqual(server.texts(), []);
  });
});
