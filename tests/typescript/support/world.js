// All that an agent talks to, on loopback: a scripted model in three vendors' formats, and a shop that counts refunds.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { formats } from "../../turns/support/formats.js";

const textOf = (content) => (typeof content === "string" ? content : content.map(({ text }) => text).join("\n"));

/** The last tool result in a request. */
const lastResult = {
  "openai-chat": ({ messages }) => textOf(messages.findLast(({ role }) => role === "tool")?.content ?? ""),
  gemini: ({ contents }) =>
    JSON.stringify(contents.flatMap(({ parts }) => parts).findLast((part) => part.functionResponse) ?? ""),
  anthropic: ({ messages }) =>
    textOf(messages.flatMap(({ content }) => content).findLast(({ type }) => type === "tool_result")?.content ?? ""),
};

function asEvents(message) {
  const blocks = message.content.filter(({ type }) => type === "text" || type === "tool_use");
  const emptied = (block) => ({ ...block, ...(block.input ? { input: {} } : { text: "" }) });
  const deltaOf = ({ text, input }) =>
    input ? { type: "input_json_delta", partial_json: JSON.stringify(input) } : { type: "text_delta", text };
  const events = [
    { type: "message_start", message: { ...message, content: [], stop_reason: null } },
    ...blocks.flatMap((block, index) => [
      { type: "content_block_start", index, content_block: emptied(block) },
      { type: "content_block_delta", index, delta: deltaOf(block) },
      { type: "content_block_stop", index },
    ]),
    { type: "message_delta", delta: { stop_reason: message.stop_reason }, usage: message.usage },
    { type: "message_stop" },
  ];
  return events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");
}

/**
 * Each step of `script` is the arguments of a refund, their text, or a function that is run in place of an answer. With
 * no step left the model ends its turn. `heard` has the last tool result of each request.
 */
export async function startWorld(t, format = "openai-chat") {
  const world = { script: [], heard: [], requests: [], refunds: [] };
  const strays = [];
  const name = format === "anthropic" ? "mcp__shop__refund" : "refund";
  const server = createServer(async (request, reply) => {
    if (request.method !== "POST") return reply.writeHead(404).end();
    const body = await json(request);
    reply.setHeader("content-type", "application/json");
    if (request.url === "/refunds") {
      const id = `re_${world.refunds.push(body)}`;
      await world.onRefund?.();
      return reply.end(JSON.stringify({ id }));
    }
    const count = world.requests.push(body);
    world.heard.push(lastResult[format](body));
    const step = world.script.shift();
    if (typeof step === "function") return step(reply);
    const { calling, saying } = formats[format];
    const answer = step ? calling([{ id: `call_${count}`, name, args: step }]) : saying("That is all.");
    if (typeof step === "string") answer.choices[0].message.tool_calls[0].function.arguments = step;
    if (answer.id) answer.id += `_${count}`;
    if (!body.stream) return reply.end(JSON.stringify(answer));
    reply.setHeader("content-type", "text/event-stream").end(asEvents(answer));
  });
  server.on("connect", (request, socket) => strays.push(request.url) && socket.destroy());
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => {
    server.close().closeAllConnections();
    assert.deepEqual(strays, [], "An SDK asked for another host.");
  });
  return Object.assign(world, { url: `http://127.0.0.1:${server.address().port}` });
}
