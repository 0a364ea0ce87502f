// The same stories for an agent in each real framework, with a scripted model. Refunds are counted at the shop.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { describe, test } from "node:test";
import { Declined } from "../agents/shop.js";
import { startAgent } from "../support/agents.js";
import { allOperations } from "../support/setting.js";

const all = { hasThreads: true };
const agents = [
  ["LangChain", "langchain", { ...all, namesOperation: true, pausesAgain: true }],
  ["LangChain, as middleware", "langchain", { ...all, namesOperation: true, pausesAgain: true, variant: true }],
  ["OpenAI Agents SDK", "openai-agents", {}],
  ["Vercel AI SDK 7", "ai", {}],
  ["Vercel AI SDK 6", "ai", { variant: true }],
  ["Mastra", "mastra", { ...all, namesOperation: true, pausesAgain: true }],
  ["Google ADK", "google-adk", { ...all, namesOperation: true }],
  ["Claude Agent SDK", "claude-agent-sdk", { ...all, pausesAgain: true }],
];

const ask = "Refund A1, please.";
// The tools' schema trims the order, so the function's arguments are not the model's.
const a1 = { order: " A1", amount: 500 };
const made = { order: "A1", amount: 500, reason: null, user: "alice" };
const replay = /re_1.*Already done/s;
const approval = { rules: { refund: { approval: "always" } } };
// An SDK may ask again by itself.
const failures = Array(9).fill((reply) => reply.writeHead(400).end('{"error": {"message": "Out of credit."}}'));

for (const [title, framework, { variant, hasThreads, namesOperation, pausesAgain }] of agents) {
  describe(title, () => {
    const start = (t, options) => startAgent(t, framework, { variant, ...options });

    test("a retry runs once, and the same call in a later turn runs again", async (t) => {
      const { say, world, ledger, logged } = await start(t);
      const { heard } = await say(ask, [a1, a1]);
      assert.match(heard[0], /\{"id":"re_1"\}/);
      assert.doesNotMatch(heard[0], /op_|done/i);
      assert.match(heard[1], replay);
      assert.deepEqual(world.refunds, [made]);
      assert.match(logged[0], /^Taken for writes.*: refund\./);

      const [operation] = await allOperations(ledger, { call_id: "call_1" });
      assert.doesNotMatch(JSON.stringify(await ledger.operation(operation.operation_id)), /alice|please/);

      await say(ask, [a1]);
      assert.equal(world.refunds.length, 2);
      if (!hasThreads) return assert.match(logged[1], /no thread and no actor/);
      await say(ask, [a1], { thread: "t2", user: "bob" });
      assert.deepEqual(world.refunds[2], { ...made, user: "bob" });
    });

    test("only watched, every call runs, with no note and no pause", async (t) => {
      const { say, world, ledger, logged } = await start(t, { ...approval, watch: true });
      const { heard, pause } = await say(ask, [a1, a1, { ...a1, amount: -5 }]);
      assert.deepEqual([world.refunds, pause], [[made, made], undefined]);
      assert.match(heard.join("|"), /re_1.*re_2.*The amount does not add up/s);
      assert.doesNotMatch(heard.join(), /op_|done/i);
      assert.match(logged[0], /^ONLY WATCHED, not protected: refund\./);
      const operations = (await allOperations(ledger)).reverse();
      assert.deepEqual(operations.map(({ status }) => status).slice(0, 2), ["succeeded", "succeeded"]);
      assert.deepEqual([operations.length, operations[0].would.action], [3, "ask_approval"]);
    });

    test("killed inside the tool, it does not run it again", async (t) => {
      const { say, sayElsewhere, world } = await start(t, { rules: { refund: { timeout: "2s" } } });
      const first = sayElsewhere(ask, [a1]);
      world.onRefund = first.kill;
      const { signal, stderr } = await first.ended;
      assert.equal(signal, "SIGKILL", stderr);
      world.onRefund = undefined;
      const { heard } = await say("Try again.", [a1]);
      assert.match(heard[0], /not known whether this took effect/);
      assert.equal(world.refunds.length, 1);
    });

    test("killed before the model's answer, and asked again, it replays", async (t) => {
      const { say, sayElsewhere, world, ledger } = await start(t);
      const first = sayElsewhere(ask, [a1, () => first.kill()]);
      const { signal, stderr } = await first.ended;
      assert.equal(signal, "SIGKILL", stderr);
      assert.match(stderr, /opledger: Taken for writes/);
      assert.equal((await allOperations(ledger))[0].status, "succeeded");
      const { heard } = await say(ask, [a1]);
      assert.match(heard[0], replay);
      assert.equal(world.refunds.length, 1);
    });

    test("when the model fails after the tool has run, the same message again replays", async (t) => {
      const { say, world } = await start(t);
      await say(ask, [a1, ...failures]).catch(() => undefined);
      assert.match((await say(ask, [a1])).heard[0], replay);
      assert.equal(world.refunds.length, 1);
    });

    test("when nothing is kept of a failed run, other words for it replay", async (t) => {
      const { say, forgetting, world } = await start(t, hasThreads ? {} : { context: { actor: "alice" } });
      // That SDK would otherwise make up another thread.
      const opening = framework === "claude-agent-sdk" ? { own: { sessionId: randomUUID() } } : {};
      for (const [turn, changes] of [opening, {}].entries()) {
        await forgetting(() => say(ask, [a1, ...failures], changes).catch(() => undefined));
        assert.match((await say("Try again.", [a1], changes)).heard[0], /Already done/);
        assert.equal(JSON.stringify(world.requests.at(-1)).includes(ask), false);
        assert.equal(world.refunds.length, turn + 1);
      }
    });

    test("the model sees the tool's refusal, and a corrected call runs", async (t) => {
      const { say, world, ledger, logged } = await start(t, { failsOn: [Declined] });
      const wrong = { ...a1, amount: -5 };
      const { heard } = await say(ask, [wrong, wrong, { ...a1, amount: "all" }, a1]);
      for (const result of heard.slice(0, 2)) assert.match(result, /The amount does not add up/);
      assert.deepEqual(world.refunds, [made]);
      const statuses = (await allOperations(ledger)).map(({ status }) => status);
      assert.deepEqual(new Set(statuses), new Set(["failed", "succeeded"]));
      assert.doesNotMatch(logged.join(), /threw/);
    });

    test("any other error is a doubt, and the ledger's refusal reaches the model", async (t) => {
      const { say, world, ledger, logged } = await start(t, { rules: { refund: { identity: ["order"] } } });
      const wrong = { ...a1, amount: -5 };
      const { heard } = await say(ask, [wrong, wrong, a1]);
      assert.match(heard[0], /The amount does not add up/);
      assert.match(heard[1], /not known whether this took effect/);
      assert.match(heard[2], /already asked for with another amount/);
      assert.match(logged.at(-1), /failsOn: \[Declined\].* opledger resolve --tool refund --error Declined /);
      assert.deepEqual(world.refunds, []);

      const { resolved } = await ledger.resolveAll({ tool: "refund", error: Declined, happened: false, note: "Seen." });
      assert.equal(resolved.length, 1);
      await say("And now?", [a1]);
      assert.deepEqual(world.refunds, [made]);
    });

    test("an approval pauses the run, and the tool runs in the process that resumes it", async (t) => {
      const { resume, sayElsewhere, world, ledger } = await start(t, approval);
      const { pause, stderr } = await sayElsewhere(ask, [a1]).ended;
      assert.ok(pause, stderr);
      const [{ operation_id }] = await allOperations(ledger, { status: "awaiting_approval" });
      if (namesOperation) assert.deepEqual([pause.operation_id, pause.tool], [operation_id, "refund"]);
      await ledger.approve(operation_id);
      assert.deepEqual([world.refunds, world.requests.length], [[], 1]);

      const { heard } = await resume();
      assert.match(heard.at(-1), /\{"id":"re_1"\}/);
      assert.deepEqual(world.refunds, [made]);
      assert.equal((await allOperations(ledger)).length, 1);
    });

    test("a resume approves nothing, and the model is told of a denial", async (t) => {
      const { say, resume, world, ledger } = await start(t, approval);
      assert.ok((await say(ask, [a1])).pause);
      const early = await resume();
      if (pausesAgain) assert.ok(early.pause);
      else assert.match(early.heard.at(-1), /a person must approve/);
      await ledger.deny((await allOperations(ledger))[0].operation_id);
      const { heard } = await (pausesAgain ? resume() : say("And now?", [a1]));
      assert.match(heard.at(-1), /A person declined this/);
      assert.deepEqual(world.refunds, []);
    });
  });
}
