// What is peculiar to each of the other frameworks.

import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { createOpenAI } from "@ai-sdk/openai";
import * as adk from "@google/adk";
import { Agent as MastraAgent } from "@mastra/core/agent";
import { createTool } from "@mastra/core/tools";
import * as agents from "@openai/agents";
import * as ai from "ai";
import { currentOp } from "opledger";
import { protect as protectAi } from "opledger/ai";
import { protect as protectAdk } from "opledger/google-adk";
import { protect as protectMastra } from "opledger/mastra";
import { protect as protectAgents } from "opledger/openai-agents";
import { z } from "zod";
import { Declined, description, schema } from "../agents/shop.js";
import { startAgent } from "../support/agents.js";
import { allOperations, newLedger, until } from "../support/setting.js";
import { startWorld } from "../support/world.js";

const a1 = { order: " A1", amount: 500 };
const approval = { rules: { refund: { approval: "always" } } };
const modelOf = (world) => createOpenAI({ baseURL: world.url, apiKey: "unused" }).chat("scripted");
const statusesIn = async (ledger) => (await allOperations(ledger)).map(({ status }) => status).reverse();

async function runAgents(t, own, script, { runner, ...options } = {}) {
  const [{ ledger }, world] = [newLedger(t), await startWorld(t)];
  world.script = script;
  const refund = agents.tool({ name: "refund", description, parameters: schema, ...own });
  const tools = protectAgents([refund], { ledger, ...options });
  const modelProvider = new agents.OpenAIProvider({ baseURL: world.url, apiKey: "unused", useResponses: false });
  const agent = new agents.Agent({ name: "Support", model: "scripted", tools });
  const result = await new agents.Runner({ modelProvider, ...runner }).run(agent, "Refund it.");
  return { ledger, result, heard: world.heard.slice(1) };
}

test("OpenAI Agents SDK: an error that becomes a text is no success, and one that is handled is", async (t) => {
  async function execute({ amount }) {
    await Promise.reject(new Error("The cache is cold.")).catch(() => undefined);
    if (amount === 1) throw new Declined("No.");
    if (amount === 2) throw new Error("Lost.");
    return "Done.";
  }
  const script = [1, 2, 3].map((amount) => ({ ...a1, amount }));
  const { ledger, heard } = await runAgents(t, { execute }, script, { failsOn: [Declined] });
  assert.match(heard[0], /^An error occurred while running the tool/);
  assert.deepEqual(await statusesIn(ledger), ["failed", "needs_review", "succeeded"]);
});

test("OpenAI Agents SDK: a result that comes after the SDK's timeout is kept", async (t) => {
  const execute = (args, run, { signal }) => once(signal, "abort").then(() => "Done.");
  const { ledger, heard } = await runAgents(t, { execute, timeoutMs: 3000 }, [a1, a1]);
  assert.match(heard.join("|"), /timed out.*\|Done\.\n\n\[Already done/);
  assert.deepEqual(await statusesIn(ledger), ["succeeded"]);
});

test("OpenAI Agents SDK: the tool's own policy gets its parsed input", async (t) => {
  const needsApproval = (run, { order }) => order === "A1";
  const { result } = await runAgents(t, { execute: assert.fail, needsApproval }, [a1]);
  assert.equal(result.interruptions.length, 1);
});

test("OpenAI Agents SDK: arguments that are not JSON pause nothing", async (t) => {
  const { result, heard } = await runAgents(t, { execute: assert.fail }, ['{"order": ']);
  assert.deepEqual(result.interruptions, []);
  assert.match(heard[0], /valid JSON/);
});

/** Each turn has a new agent, and the model refunds twice in it. Gives the count of runs after each turn. */
async function runsByTurn(t, settings, options) {
  const [{ ledger }, world] = [newLedger(t), await startWorld(t)];
  const modelProvider = new agents.OpenAIProvider({ baseURL: world.url, apiKey: "unused", useResponses: false });
  const counts = [];
  let runs = 0;
  for (const text of ["Refund it.", "Refund it again."]) {
    world.script = [a1, a1];
    const refund = agents.tool({ name: "refund", description, parameters: schema, execute: () => `Run ${++runs}.` });
    const tools = protectAgents([refund], { ledger });
    const agent = new agents.Agent({ name: "Support", model: "scripted", tools, ...settings });
    await new agents.Runner({ modelProvider }).run(agent, text, options);
    counts.push(runs);
  }
  return counts;
}

test("OpenAI Agents SDK: a session's later turn runs again, also where a tool ends each turn", async (t) => {
  for (const settings of [{}, { toolUseBehavior: "stop_on_first_tool" }]) {
    assert.deepEqual(await runsByTurn(t, settings, { session: new agents.MemorySession() }), [1, 2]);
  }
});

test("OpenAI Agents SDK: a session forgets a failed run, and other words for it are the same turn", async (t) => {
  const [{ ledger }, world] = [newLedger(t), await startWorld(t)];
  const modelProvider = new agents.OpenAIProvider({ baseURL: world.url, apiKey: "unused", useResponses: false });
  let runs = 0;
  const refund = agents.tool({ name: "refund", description, parameters: schema, execute: () => `Run ${++runs}.` });
  const agent = new agents.Agent({ name: "Support", model: "scripted", tools: protectAgents([refund], { ledger }) });
  const [runner, session] = [new agents.Runner({ modelProvider }), new agents.MemorySession()];
  for (const turn of [1, 2]) {
    world.script = [a1, (reply) => reply.writeHead(400).end("{}"), a1];
    await assert.rejects(runner.run(agent, "Refund it.", { session }));
    await runner.run(agent, "Try again.", { session });
    assert.equal(runs, turn);
  }
});

test("OpenAI Agents SDK: a streamed run has its turn too", async (t) => {
  const { ledger } = newLedger(t);
  const call = { type: "function_call", name: "refund", arguments: JSON.stringify(a1) };
  const content = [{ type: "output_text", text: "Done." }];
  const answer = { type: "message", role: "assistant", status: "completed", content };
  const usage = { inputTokens: 0, outputTokens: 0, totalTokens: 0 };
  let [steps, runs] = [0, 0];
  async function* getStreamedResponse() {
    const output = [++steps % 3 ? { ...call, callId: `call_${steps}` } : answer];
    yield { type: "response_done", response: { id: `r${steps}`, usage, output } };
  }
  const refund = agents.tool({ name: "refund", description, parameters: schema, execute: () => `Run ${++runs}.` });
  const tools = protectAgents([refund], { ledger });
  const agent = new agents.Agent({ name: "Support", model: { getStreamedResponse }, tools });
  const session = new agents.MemorySession();
  for (const turn of [1, 2]) {
    await (await agents.run(agent, "Refund it.", { session, stream: true })).completed;
    assert.equal(runs, turn);
  }
});

test("OpenAI Agents SDK: a conversation that the vendor keeps has no turns", async (t) => {
  assert.deepEqual(await runsByTurn(t, {}, { conversationId: "conv_1" }), [1, 1]);
});

test("OpenAI Agents SDK: the group is the thread, and agents and hosted tools pass through", async (t) => {
  // With no processor, a trace goes nowhere.
  agents.setTraceProcessors([]);
  agents.setTracingDisabled(false);
  t.after(() => agents.setTracingDisabled(true));
  const { ledger } = await runAgents(t, { execute: () => "Done." }, [a1], { runner: { groupId: "g1" } });
  assert.equal((await allOperations(ledger))[0].actor, "thread:g1");
  const passing = [new agents.Agent({ name: "Expert" }).asTool({}), agents.webSearchTool()];
  assert.ok(protectAgents(passing, { ledger }).every((tool, index) => tool === passing[index]));
});

test("Vercel AI SDK: progress is passed on, and toModelOutput gets only the tool's own results", async (t) => {
  const [{ ledger }, world] = [newLedger(t), await startWorld(t)];
  const refund = ai.tool({
    inputSchema: schema,
    async *execute() {
      yield { ids: [] };
      yield { ids: ["re_1"] };
    },
    toModelOutput: ({ output }) => ({ type: "text", value: output.ids.join() }),
  });
  const tools = protectAi({ refund }, { ledger, rules: { refund: { identity: ["order"] } } });
  const progress = [];
  for await (const { ids } of tools.refund.execute({ order: "B2" }, { toolCallId: "c" })) progress.push(ids);
  assert.deepEqual(progress, [[], ["re_1"]]);

  world.script = [a1, a1, { ...a1, amount: 1 }];
  const model = modelOf(world);
  const { steps } = await ai.generateText({ model, tools, prompt: "Refund it.", stopWhen: ai.stepCountIs(9) });
  assert.match(world.heard.slice(1).join("|"), /^re_1\|re_1\n\n\[Already done.*\|.*conflict/);
  assert.equal(steps[2].content.at(-1).type, "tool-error");
});

test("Mastra: the tool's own suspension follows an approval, with the same operation", async (t) => {
  const keys = [];
  const own = {
    suspendSchema: z.object({ question: z.string() }),
    resumeSchema: z.literal("go on"),
    execute: (args, { agent }) => keys.push(currentOp().key) && (agent.resumeData ?? agent.suspend({ question: "?" })),
  };
  const { say, resume, ledger } = await startAgent(t, "mastra", { ...approval, own });
  await ledger.approve((await say("Refund it.", [a1])).pause.operation_id);
  assert.deepEqual((await resume()).pause, { question: "?" });
  assert.equal((await resume()).heard.at(-1), "go on");
  assert.deepEqual([new Set(keys).size, await statusesIn(ledger)], [1, ["succeeded"]]);
});

test("Mastra: an agent that could not be resumed tells the model of an approval", async (t) => {
  const [{ ledger }, world] = [newLedger(t), await startWorld(t)];
  world.script = [a1];
  const refund = createTool({ id: "refund", description, inputSchema: schema, execute: assert.fail });
  const tools = protectMastra({ refund }, { ledger, ...approval });
  await new MastraAgent({ id: "support", instructions: "Help.", model: modelOf(world), tools }).generate("Refund it.");
  assert.match(world.heard[1], /a person must approve/);
});

test("Mastra: a result that fails its schema is a doubt", async (t) => {
  const { say, world, ledger } = await startAgent(t, "mastra", { own: { outputSchema: z.string() } });
  await say("Refund it.", [a1, a1]);
  assert.deepEqual([world.refunds.length, await statusesIn(ledger)], [1, ["needs_review"]]);
});

test("Google ADK: the tool's own confirmation comes before the ledger is asked", async (t) => {
  const { say, resume, world, ledger } = await startAgent(t, "google-adk", { own: { requireConfirmation: true } });
  await say("Refund it.", [a1]);
  assert.deepEqual(await statusesIn(ledger), []);
  await resume();
  assert.deepEqual([world.refunds.length, await statusesIn(ledger)], [1, ["succeeded"]]);
});

test("Google ADK: a toolset's tools are protected, and the ADK's own are not", async (t) => {
  const { ledger } = newLedger(t);
  const runAsync = t.mock.fn(async () => ({ id: "re_1" }));
  class Refund extends adk.BaseTool {
    _getDeclaration = () => ({ name: "refund" });
    runAsync = runAsync;
  }
  class Shop extends adk.BaseToolset {
    #tools = [new Refund({ name: "refund", description })];
    async getTools() {
      return this.#tools;
    }
  }
  const expert = new adk.AgentTool({ agent: new adk.LlmAgent({ name: "expert" }) });
  const passing = [adk.EXIT_LOOP, adk.GOOGLE_SEARCH, expert];
  const [shop, ...rest] = protectAdk([new Shop([]), ...passing], { ledger });
  assert.ok(rest.every((tool, index) => tool === passing[index]));
  const invocationContext = { userId: "u", session: adk.createSession({ id: "s", appName: "shop" }) };
  const call = async () => {
    const [refund] = await new adk.LlmAgent({ name: "support", tools: [shop] }).canonicalTools();
    return refund.runAsync({ args: a1, toolContext: new adk.Context({ invocationContext, functionCallId: "c" }) });
  };
  assert.deepEqual([(await call()).id, (await call()).id, runAsync.mock.callCount()], ["re_1", "re_1", 1]);
});

test("Claude Agent SDK: without the hook, the model is told of an approval and asks again", async (t) => {
  const { say, world, ledger } = await startAgent(t, "claude-agent-sdk", { ...approval, variant: true });
  const { operation_id } = JSON.parse((await say("Refund it.", [a1])).heard[0]);
  await ledger.approve(operation_id);
  await until(async () => (await ledger.status()).outstanding.waiting_for_caller === 1);
  assert.match((await say("And now?", [a1, a1])).heard[1], /re_1.*Already done/s);
  assert.equal(world.refunds.length, 1);
  assert.equal((await allOperations(ledger, { call_id: "call_1" })).length, 1);
});

test("Claude Agent SDK: an answer that is regenerated from an earlier message replays", async (t) => {
  const { say, world } = await startAgent(t, "claude-agent-sdk");
  const { answerId } = await say("Hello.");
  await say("Refund it.", [a1]);
  assert.match((await say("Refund it.", [a1], { own: { resumeSessionAt: answerId } })).heard[0], /Already done/);
  assert.equal(world.refunds.length, 1);
});
