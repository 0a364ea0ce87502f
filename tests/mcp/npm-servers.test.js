// Published servers, with and without the gateway.

import assert from "node:assert/strict";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { answerOf, bare, connect, eras, replies, textOf, withoutRepeatOf } from "./support/clients.js";
import { gateway, npmServer, suite, test, until } from "./support/scene.js";

// `execution` is about tasks, which the gateway runs itself.
async function definitions(client) {
  const tools = (await client.tools()).filter(({ name }) => name !== "opledger_status");
  return tools.map((tool) => ({ ...withoutRepeatOf(tool), execution: undefined }));
}

async function transcript(client, calls) {
  const tools = await definitions(client);
  const isIdempotent = (name) => tools.find((tool) => tool.name === name).annotations.idempotentHint;
  const seen = [tools];
  for (const [name, args] of calls) {
    const result = await client.call(name, args);
    const hasNote = result.isError && answerOf(result) && !isIdempotent(name);
    seen.push({ name, ...bare(result), content: hasNote ? result.content.slice(0, -1) : result.content });
  }
  return seen;
}

suite("servers from npm", () => {
  for (const era of eras) {
    test(`server-filesystem gives a ${era} client the same results and files as without the gateway`, async (scene) => {
      const folder = scene.path("files");
      const at = (name) => join(folder, name);
      const edit = (oldText, newText) => ["edit_file", { path: at("a/note"), edits: [{ oldText, newText }] }];
      const calls = [
        ["write_file", { path: at("a/note"), content: "one\n" }],
        ["create_directory", { path: at("a") }],
        ["write_file", { path: at("a/note"), content: "one\n" }],
        edit("one", "two"),
        edit("two", "one"),
        edit("one", "two"),
        edit("three", "four"),
        ["move_file", { source: at("missing"), destination: at("moved") }],
        ["move_file", { source: at("a/note"), destination: at("moved") }],
        ["read_text_file", { path: at("moved") }],
        ["read_text_file", { path: at("a/note") }],
        ["directory_tree", { path: folder }],
      ];
      const command = [...npmServer("filesystem"), scene.subfolder("files")];
      const direct = await transcript(await connect(scene, command), calls);
      assert.equal(direct.filter((result) => result.isError).length, 4);
      rmSync(folder, { recursive: true });
      scene.subfolder("files");
      assert.deepEqual(await transcript(await connect(scene, gateway("--", ...command), { era }), calls), direct);
      assert.equal(readFileSync(at("moved"), "utf8"), "two\n");
    });
  }

  test("server-filesystem takes its folders from the client's roots", async (scene) => {
    const folder = scene.subfolder("root");
    const answers = { roots: { roots: [{ uri: pathToFileURL(folder).href }] } };
    const client = await connect(scene, gateway("--", ...npmServer("filesystem"), scene.cwd), { answers });
    await until("the root is allowed", async () =>
      textOf(await client.call("list_allowed_directories")).includes(folder),
    );
    await client.call("write_file", { path: join(folder, "note"), content: "one" });
    assert.equal(readFileSync(join(folder, "note"), "utf8"), "one");
  });

  test("server-memory gives the same results and file as without the gateway", async (scene) => {
    const create = ["create_entities", { entities: [{ name: "Ada", entityType: "person", observations: [] }] }];
    const calls = [
      create,
      ["delete_entities", { entityNames: ["Ada"] }],
      // It is marked as only adding, so the very same call would be a replay.
      ["create_entities", { entities: [{ name: "Ada", entityType: "engineer", observations: [] }] }],
      ["add_observations", { observations: [{ entityName: "Bo", contents: ["is nobody"] }] }],
      ["add_observations", { observations: [{ entityName: "Ada", contents: ["likes engines"] }] }],
      ["read_graph", {}],
    ];
    const use = async (name, command) => {
      const client = await connect(scene, command, { env: { MEMORY_FILE_PATH: scene.path(name) } });
      return [await transcript(client, calls), readFileSync(scene.path(name), "utf8")];
    };
    const command = [...npmServer("memory"), scene.folder];
    const direct = await use("direct", command);
    assert.match(direct[1], /likes engines/);
    assert.deepEqual(await use("wrapped", gateway("--", ...command)), direct);
  });

  for (const era of eras) {
    const everything = (scene) => [...npmServer("everything"), "stdio", scene.folder];

    test(`server-everything shows a ${era} client the same as without the gateway`, async (scene) => {
      const look = async (client) => [
        await transcript(client, [
          ["echo", { message: "hello" }],
          ["get-sum", { a: 1, b: "two" }],
          ["get-tiny-image", {}],
          ["get-annotated-message", { messageType: "error", includeImage: true }],
          ["get-resource-links", { count: 2 }],
          ["get-structured-content", { location: "Chicago" }],
          ["trigger-sampling-request", { prompt: "Say hello." }],
          ["trigger-elicitation-request", {}],
          ["get-roots-list", {}],
        ]),
        bare(await client.sdk.listResources()),
        bare(await client.sdk.listResourceTemplates()),
        bare(await client.sdk.readResource({ uri: "demo://resource/static/document/features.md" })),
        bare(await client.sdk.listPrompts()),
        bare(await client.sdk.getPrompt({ name: "args-prompt", arguments: { city: "Oslo" } })),
        bare(
          await client.sdk.complete({
            ref: { type: "ref/prompt", name: "completable-prompt" },
            argument: { name: "department", value: "E" },
          }),
        ),
      ];
      const direct = await look(await connect(scene, everything(scene), { answers: replies }));
      assert.match(JSON.stringify(direct[0].slice(-3)), /Hello\..*Ada.*projects\/ada/);
      const client = await connect(scene, gateway("--", ...everything(scene)), { era, answers: replies });
      assert.deepEqual(await look(client), direct);
    });

    test(`server-everything's progress, updates and task reach a ${era} client`, async (scene) => {
      const client = await connect(scene, gateway("--", ...everything(scene)), { era, answers: replies });
      const research = (await client.tools()).find(({ name }) => name === "simulate-research-query");
      assert.notEqual(research.execution?.taskSupport, "required");
      const report = client.call(research.name, { topic: "ledgers", ambiguous: true });

      const steps = [];
      const onprogress = ({ progress }) => steps.push(progress);
      await client.call("trigger-long-running-operation", { duration: 3, steps: 6 }, { onprogress });
      assert.equal(steps[0], 1);

      const uri = "demo://resource/dynamic/text/1";
      await client.subscribe(uri);
      await client.call("toggle-subscriber-updates");
      assert.equal((await until("an update comes", () => client.heard("resources/updated")[0])).params.uri, uri);

      assert.match(textOf(await report), /Research Report: ledgers/);
      assert.equal(answerOf(await report).status, "succeeded");
      assert.ok(client.asked.some(({ kind }) => kind === "elicitation"));
    });
  }

  test("server-everything's log messages pass through", async (scene) => {
    const client = await connect(scene, gateway("--", ...npmServer("everything"), "stdio", scene.folder));
    await client.sdk.setLoggingLevel("debug");
    await client.call("toggle-simulated-logging");
    assert.match((await until("a message comes", () => client.heard("message")[0])).params.data, /message/i);
  });
});
