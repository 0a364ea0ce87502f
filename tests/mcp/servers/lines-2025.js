// usage: lines-2025.js FOLDER [PORT]
// The lines server on SDK 1.x: it knows only `initialize`, and over HTTP keeps sessions.

import { randomUUID } from "node:crypto";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { ResultSchema } from "@modelcontextprotocol/sdk/types.js";
import { capabilities, identity, instructions, openLines, questions } from "./lines.js";
import { listen } from "./listen.js";

const [folder, port] = process.argv.slice(2);
const { methods, note } = openLines(folder);

function makeServer() {
  const server = new Server(identity, { capabilities, instructions });
  const subscribed = new Set();
  const own = {
    ...methods,
    "resources/subscribe": ({ uri }) => subscribed.add(uri) && {},
    "resources/unsubscribe": ({ uri }) => (subscribed.delete(uri), {}),
  };
  server.fallbackRequestHandler = async ({ method, params = {} }, { signal, sendNotification, sendRequest }) => {
    if (!own[method]) throw Object.assign(new Error("Method not found"), { code: -32601 });
    return own[method](params, {
      meta: params._meta,
      signal,
      notify: sendNotification,
      async ask(kinds, finish) {
        const answers = {};
        for (const kind of kinds) {
          if (!server.getClientCapabilities()[kind]) throw new Error(`lines: the client has no ${kind}`);
          answers[kind] = await sendRequest(questions[kind], ResultSchema);
        }
        return finish(answers);
      },
      async announce(uri) {
        await server.sendToolListChanged();
        await server.sendPromptListChanged();
        await server.sendResourceListChanged();
        if (subscribed.has(uri)) await server.sendResourceUpdated({ uri });
      },
    });
  };
  return server;
}

if (port) {
  const { StreamableHTTPServerTransport } = await import("@modelcontextprotocol/sdk/server/streamableHttp.js");
  const sessions = new Map();
  listen(folder, port, note, async (request, reply) => {
    const id = request.headers["mcp-session-id"];
    if (id) return sessions.has(id) ? sessions.get(id).handleRequest(request, reply) : reply.writeHead(404).end();
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (opened) => sessions.set(opened, transport),
    });
    await makeServer().connect(transport);
    await transport.handleRequest(request, reply);
  });
} else {
  await makeServer().connect(new StdioServerTransport());
  process.stdin.on("end", () => process.exit());
}
