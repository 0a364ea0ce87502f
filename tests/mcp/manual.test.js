// The examples in docs/mcp.md, as they stand.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { answerOf, connect } from "./support/clients.js";
import { gateway, here, npmServer, suite, test } from "./support/scene.js";

const manual = readFileSync(here("../../docs/mcp.md"), "utf8");
const example = (language) => new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, "s").exec(manual)[1];

// Puts a program on the scene's PATH that runs `command` and ignores its own arguments.
function install(scene, name, command) {
  const words = command.map((word) => `'${word.replaceAll("'", "'\\''")}'`);
  writeFileSync(scene.path("bin", name), `#!/bin/sh\nexec ${words.join(" ")}\n`, { mode: 0o755 });
}

suite("the manual", () => {
  test("its client configuration changes one line, and a retried edit is then made once", async (scene) => {
    const lines = example("diff").split("\n");
    const commandWithout = (sign) => {
      const kept = lines.filter((line) => line[0] !== sign);
      assert.equal(kept.length, lines.length - 1);
      const { command, args } = JSON.parse(kept.map((line) => line.slice(1)).join("\n")).mcpServers.files;
      return [command, ...args];
    };
    const [before, after] = [commandWithout("+"), commandWithout("-")];
    assert.deepEqual(after, ["opledger", "mcp", "--", ...before]);

    install(scene, "npx", [...npmServer("filesystem"), scene.subfolder("notes")]);
    const path = scene.path("notes", "list");
    for (const [command, expected] of [
      [before, "milk, eggs, eggs"],
      [after, "milk, eggs"],
    ]) {
      writeFileSync(path, "milk");
      const client = await connect(scene, command);
      const edit = () => client.call("edit_file", { path, edits: [{ oldText: "milk", newText: "milk, eggs" }] });
      await edit();
      await edit();
      assert.equal(readFileSync(path, "utf8"), expected);
    }
  });

  test("its declarations do what they say", async (scene) => {
    const server = scene.lines("2025");
    install(scene, "journal-server", server.command);
    scene.env.JOURNAL_KEY = "the-journals-key";
    const client = await connect(scene, gateway(...scene.configure(example("yaml"))));
    const status = async (text, more) => answerOf(await client.append(text, { amount: 1, ...more })).status;

    assert.deepEqual([await status("a", { note: "x" }), await status("a", { note: "y" })], ["succeeded", "succeeded"]);
    assert.equal(await status("b", { amount: 101 }), "awaiting_approval");
    assert.equal(await status("c", { file: "missing/lines" }), "failed");
    server.hold("after");
    const interrupted = status("d");
    await server.held();
    await server.kill();
    assert.deepEqual([await interrupted, server.texts()], ["succeeded", ["a", "d"]]);
  });
});
