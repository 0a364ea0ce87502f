// What only LangChain and LangGraph have: interrupts, commands, artifacts and other kinds of tool.

import assert from "node:assert/strict";
import { test } from "node:test";
import { AIMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { RunnableLambda } from "@langchain/core/runnables";
import { DynamicTool, StructuredTool, tool } from "@langchain/core/tools";
import { convertToOpenAITool } from "@langchain/core/utils/function_calling";
import { Command, MemorySaver, MessagesAnnotation, StateGraph, interrupt } from "@langchain/langgraph";
import { ToolNode } from "@langchain/langgraph/prebuilt";
import { currentOp } from "opledger";
import { protect } from "opledger/langchain";
import { z } from "zod";
import { allOperations, newLedger, noteGuesses } from "../support/setting.js";

const schema = z.object({ room: z.int() });
const thread = { configurable: { thread_id: "t1" } };
const toolCall = (name, args = { room: 1 }) => ({ type: "tool_call", id: `call_${name}`, name, args });
const asking = (...names) => ({
  messages: [new HumanMessage("Book it."), new AIMessage({ content: "", tool_calls: names.map((n) => toolCall(n)) })],
});
const graphOf = (node, checkpointer) =>
  new StateGraph(MessagesAnnotation).addNode("tools", node).addEdge("__start__", "tools").compile({ checkpointer });
const pauseOf = (state) => state.__interrupt__[0];

for (const [manner, resuming, nest] of [
  ["bare value", (pause, value) => value, (node) => node],
  ["value by id, in a subgraph", (pause, value) => ({ [pause.id]: value }), (node) => graphOf(node)],
]) {
  test(`the tool's own interrupt goes on with its operation, and is not given an approval's ${manner}`, async (t) => {
    const { ledger } = newLedger(t);
    const keys = [];
    const book = () => keys.push(currentOp().key) && `Floor ${interrupt("Which floor?")}`;
    const tools = protect([tool(book, { name: "book", schema })], { ledger, rules: { book: { approval: "always" } } });
    const graph = graphOf(nest(new ToolNode(tools)), new MemorySaver());
    const resume = (pause, value) => graph.invoke(new Command({ resume: resuming(pause, value) }), thread);

    const approval = pauseOf(await resume(pauseOf(await graph.invoke(asking("book"), thread)), "too early"));
    await ledger.approve(approval.value.operation_id);
    const own = pauseOf(await resume(approval, "approved"));
    assert.equal(own.value, "Which floor?");
    assert.equal((await resume(own, "3")).messages.at(-1).content, "Floor 3");
    assert.deepEqual(keys, [keys[0], keys[0]]);
  });
}

test("a node that is resumed for one call does not repeat the other", async (t) => {
  const { ledger } = newLedger(t);
  const runs = [];
  const own = ["book", "pay"].map((name) => tool(() => runs.push(name) && "Done.", { name, schema }));
  const [book, pay] = protect(own, { ledger, rules: { pay: { approval: "always" } } });
  const node = async (state, config) => ({
    messages: [await book.invoke(toolCall("book"), config), await pay.invoke(toolCall("pay"), config)],
  });
  const graph = graphOf(node, new MemorySaver());
  await ledger.approve(pauseOf(await graph.invoke(asking("book", "pay"), thread)).value.operation_id);
  await graph.invoke(new Command({ resume: true }), thread);
  assert.deepEqual(runs, ["book", "pay"]);
  assert.ok((await allOperations(ledger)).every(({ request }) => request.startsWith("turn:")));
});

test("a first turn is only a guess, unless it is resumed", async (t) => {
  const { ledger } = newLedger(t);
  const guesses = noteGuesses(t, ledger);
  const rules = { book: { approval: "always" } };
  const tools = protect([tool(assert.fail, { name: "book", schema })], { ledger, rules });
  const graph = graphOf(new ToolNode(tools), new MemorySaver());
  await graph.invoke(asking("book"), thread);
  const later = Date.now() + 3_600_000;
  t.mock.method(Date, "now", () => later);
  await graph.invoke(new Command({ resume: true }), thread);
  assert.deepEqual(guesses, [true, false]);
});

test("with a thread and no checkpointer, the ids that the graph makes up do not tell turns apart", async (t) => {
  let runs = 0;
  const tools = protect([tool(() => `Run ${++runs}.`, { name: "book", schema })], { ledger: newLedger(t).ledger });
  for (let round = 0; round < 2; round++) {
    const messages = [new HumanMessage("Hello."), new AIMessage("Hello."), ...asking("book").messages];
    await graphOf(new ToolNode(tools)).invoke({ messages }, thread);
  }
  assert.equal(runs, 1);
});

test("with no checkpointer the model is told of an approval, and only a denial is an error", async (t) => {
  const { ledger } = newLedger(t);
  const book = tool(assert.fail, { name: "book", schema });
  const tools = protect([book], { ledger, rules: { book: { approval: "always" } } });
  const ask = async () => (await graphOf(new ToolNode(tools)).invoke(asking("book"))).messages.at(-1);
  const waiting = await ask();
  await ledger.deny(JSON.parse(waiting.content).operation_id);
  assert.deepEqual([waiting.status, (await ask()).status], ["success", "error"]);
});

test("every kind of tool keeps its schema and its result, and only content is stored", async (t) => {
  const { ledger } = newLedger(t);
  class Classy extends StructuredTool {
    #word = "Done.";
    name = "classy";
    description = "A class.";
    schema = schema;
    _call = async () => this.#word;
  }
  const message = (id) => new ToolMessage({ content: "Done.", tool_call_id: id });
  const own = [
    new Classy(),
    new DynamicTool({ name: "text", description: "A text.", func: async () => "Done." }),
    RunnableLambda.from(() => "Done.").asTool({ name: "runnable", schema }),
    tool(() => ["Done.", "secret"], { name: "artifact", schema, responseFormat: "content_and_artifact" }),
    tool((args, { toolCall }) => new Command({ update: { token: "secret", messages: [message(toolCall.id)] } }), {
      name: "command",
      schema,
    }),
    tool(async function* () {
      yield "Working.";
      return "Done.";
    }, { name: "streaming", schema }),
  ];
  for (const [index, copy] of protect(own, { ledger }).entries()) {
    const call = toolCall(copy.name, copy.name === "text" ? { input: "1" } : undefined);
    assert.deepEqual(convertToOpenAITool(copy), convertToOpenAITool(own[index]));
    assert.deepEqual(await copy.invoke(call, thread), await own[index].invoke(call, thread));
    const replay = await copy.invoke(call, thread);
    assert.match(replay.content ?? replay, /^Done\.\n\n\[Already done/, copy.name);
  }
  assert.doesNotMatch(JSON.stringify(await allOperations(ledger)), /secret/);
});

test("an error message is a failure, and a read or a hosted tool passes through", async (t) => {
  const { ledger } = newLedger(t);
  const refusal = new ToolMessage({ status: "error", content: "No such room.", tool_call_id: "call_book" });
  const read = tool(() => "", { name: "find", schema, metadata: { annotations: { readOnlyHint: true } } });
  const passing = [read, { type: "web_search_preview" }];
  const [book, ...rest] = protect([tool(() => refusal, { name: "book", schema }), ...passing], { ledger });
  assert.ok(rest.every((each, index) => each === passing[index]));
  assert.equal(await book.invoke(toolCall("book"), thread), refusal);
  assert.equal((await allOperations(ledger))[0].status, "failed");
});

test("an interrupt inside ledger.tool pauses the graph, and goes on with the same operation", async (t) => {
  const { ledger } = newLedger(t);
  const book = ledger.tool({ name: "book", send: () => ({ floor: interrupt("Which floor?") }) });
  const graph = graphOf(async () => ({ messages: [JSON.stringify((await book({})).result)] }), new MemorySaver());
  assert.equal(pauseOf(await graph.invoke({ messages: [] }, thread)).value, "Which floor?");
  assert.equal((await graph.invoke(new Command({ resume: 3 }), thread)).messages.at(-1).content, '{"floor":3}');
  assert.equal((await allOperations(ledger)).length, 1);
});
