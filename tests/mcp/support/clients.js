// The official clients behind one face: SDK 1.x for the era of `initialize`, and 2.x pinned to 2026-07-28.

import assert from "node:assert/strict";
import * as modern from "@modelcontextprotocol/client";
import * as modernStdio from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import {
  CreateMessageRequestSchema,
  ElicitRequestSchema,
  ListRootsRequestSchema,
} from "@modelcontextprotocol/sdk/types.js";

export const eras = ["2025", "2026"];

export const replies = {
  elicitation: { action: "accept", content: { name: "Ada" } },
  sampling: { role: "assistant", model: "scripted", content: { type: "text", text: "Hello." } },
  roots: { roots: [{ uri: "file:///projects/ada", name: "Ada's" }] },
};

const requests = {
  elicitation: { 2025: ElicitRequestSchema, 2026: "elicitation/create" },
  sampling: { 2025: CreateMessageRequestSchema, 2026: "sampling/createMessage" },
  roots: { 2025: ListRootsRequestSchema, 2026: "roots/list" },
};

export const answerOf = (result) => result._meta?.["dev.opledger/answer"];
export const textOf = (result) => result.content.map((block) => block.text ?? "").join("\n");

// A result without what the gateway or the era adds to it.
export function bare(result) {
  const isAdded = (key) => key === "dev.opledger/answer" || key.startsWith("io.modelcontextprotocol/");
  const meta = Object.entries(result._meta ?? {}).filter(([key]) => !isAdded(key));
  const copy = { ...result, _meta: Object.fromEntries(meta) };
  for (const key of ["resultType", "ttlMs", "cacheScope", ...(meta.length ? [] : ["_meta"])]) delete copy[key];
  return copy;
}

// A tool's definition without `repeat_of`.
export function withoutRepeatOf(tool) {
  const copy = structuredClone(tool);
  delete copy.inputSchema.properties?.repeat_of;
  return copy;
}

function makeTransport(scene, era, target, { env, cwd }) {
  if (target.url) {
    const Transport = era === "2026" ? modern.StreamableHTTPClientTransport : StreamableHTTPClientTransport;
    const headers = target.token ? { authorization: `Bearer ${target.token}` } : {};
    return new Transport(new URL(target.url), { requestInit: { headers } });
  }
  const Transport = era === "2026" ? modernStdio.StdioClientTransport : StdioClientTransport;
  const [command, ...args] = target;
  const transport = new Transport({
    command,
    args,
    cwd: cwd ?? scene.cwd,
    env: { ...scene.env, ...env },
    stderr: "pipe",
  });
  scene.keepLog(transport.stderr);
  return transport;
}

// `target` is a command, or {url, token}. `answers` has a reply, or a function that gives one, for each kind of
// request that the client can take from a server.
export async function connect(scene, target, { era = "2025", answers = {}, sdkOptions, ...options } = {}) {
  const identity = { name: "opledger-tests", version: "1.0.0" };
  const capabilities = Object.fromEntries(Object.keys(answers).map((kind) => [kind, {}]));
  const sdk =
    era === "2026"
      ? new modern.Client(identity, {
          capabilities,
          versionNegotiation: { mode: { pin: "2026-07-28" } },
          ...sdkOptions,
        })
      : new Client(identity, { capabilities });

  const asked = [];
  for (const [kind, answer] of Object.entries(answers)) {
    sdk.setRequestHandler(requests[kind][era], ({ params }) => {
      asked.push({ kind, params });
      return typeof answer === "function" ? answer() : answer;
    });
  }
  const notifications = [];
  sdk.fallbackNotificationHandler = async (notification) => notifications.push(notification);
  const unreadable = [];
  sdk.onerror = (error) => /SyntaxError|ZodError/.test(error.name) && unreadable.push(error.message);

  const transport = makeTransport(scene, era, target, options);
  scene.atEnd(async () => {
    await sdk.close();
    assert.deepEqual(unreadable, []);
  });
  await sdk.connect(transport);

  const call = (name, args = {}, { meta, ...how } = {}) => {
    const params = { name, arguments: args, ...(meta && { _meta: meta }) };
    return era === "2026" ? sdk.callTool(params, how) : sdk.callTool(params, undefined, how);
  };

  async function pages(method) {
    const found = [];
    const lister = { "tools/list": "listTools", "resources/list": "listResources" }[method];
    do {
      const params = found.length ? { cursor: found.at(-1).nextCursor } : {};
      found.push(await (era === "2026" ? sdk.request({ method, params }) : sdk[lister](params)));
    } while (found.at(-1).nextCursor);
    return found;
  }

  return {
    sdk,
    asked,
    call,
    pages,
    pid: transport.pid,
    append: (text, more, how) => call("append_line", { text, ...more }, how),
    tools: async () => (await pages("tools/list")).flatMap((page) => page.tools),
    status: async (id) => JSON.parse((await call("opledger_status", { operation_id: id })).content[0].text),
    heard: (method) => notifications.filter((notification) => notification.method === `notifications/${method}`),
    close: () => sdk.close(),

    // Asks for list changes and for one resource's updates, and gives a function that ends the latter.
    async subscribe(uri) {
      if (era === "2025") return sdk.subscribeResource({ uri }).then(() => () => sdk.unsubscribeResource({ uri }));
      await sdk.listen({ toolsListChanged: true, promptsListChanged: true, resourcesListChanged: true });
      const subscription = await sdk.listen({ resourceSubscriptions: [uri] });
      return () => subscription.close();
    },
  };
}
