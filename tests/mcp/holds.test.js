// Holds that a wrapped server's tool makes.

import assert from "node:assert/strict";
import { answerOf, connect, textOf } from "./support/clients.js";
import { gateway, suite, test } from "./support/scene.js";

const tools = {
  append_line: {
    identity: ["text"],
    outcome: { id: "/id" },
    hold: "3s",
    undo: { tool: "append_plain", arguments: { text: "release", note: "${op.outcome_id}" } },
  },
  put_line: { confirms: { tool: "append_line", outcome_id: "${args.note}" } },
  append_plain: { identity: ["note"] },
};

suite("holds", () => {
  test("a lapsed one is released once, by a tool that no client called; a confirmed one is not", async (scene) => {
    const server = scene.lines();
    const flags = scene.configure({ mcp_servers: { lines: { command: server.command, tools } } });
    const client = await connect(scene, gateway(...flags));
    const confirm = (hold) => client.call("put_line", { text: "confirm", note: hold.outcome_id });

    // The confirmed hold is the older, so its time has passed too when the other lapses.
    const kept = answerOf(await client.append("kept"));
    assert.equal(answerOf(await confirm(kept)).status, "succeeded");
    const result = await client.append("left");
    const left = answerOf(result);
    assert.ok(textOf(result).includes(left.lapses_at), textOf(result));

    assert.equal((await scene.reaches("reversed")).operation_id, left.operation_id);
    assert.equal(answerOf(await confirm(left)).error.code, "hold_lapsed");
    assert.equal((await client.status(kept.operation_id)).hold.state, "confirmed");
    await client.close();
    await scene.quiet();
    assert.deepEqual(server.texts(), ["kept", "confirm", "left", "release"]);
    assert.equal(server.calls("append_plain")[0].args.note, left.outcome_id);
  });
});
