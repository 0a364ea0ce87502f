// A client with no SDK, for what an SDK would not send or would hide.

import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { until } from "./scene.js";

export const envelope = (capabilities = {}, version = "2026-07-28") => ({
  "io.modelcontextprotocol/protocolVersion": version,
  "io.modelcontextprotocol/clientCapabilities": capabilities,
});
export const message = (id, method, params) => ({ jsonrpc: "2.0", id, method, params });
export const appending = (id, text, more) =>
  message(id, "tools/call", { name: "append_line", arguments: { text }, ...more });
export const greeting = (protocolVersion = "2025-11-25") => ({
  protocolVersion,
  capabilities: {},
  clientInfo: { name: "wire", version: "1" },
});

// Every line that the command prints must be JSON-RPC.
export function openWire(scene, command, env) {
  const child = scene.spawn(command, env);
  const printed = [];
  const messages = [];
  const strays = [];
  createInterface({ input: child.stdout }).on("line", (line) => {
    printed.push(line);
    try {
      const parsed = JSON.parse(line);
      assert.ok([parsed].flat().every(({ jsonrpc }) => jsonrpc === "2.0"));
      messages.push(parsed);
    } catch {
      strays.push(line);
    }
  });
  scene.atEnd(async () => {
    child.stdin.end();
    await until("the gateway exits", () => child.exitCode !== null || child.signalCode !== null);
    assert.deepEqual(strays, []);
  });

  async function take(what, isWanted) {
    await until(what, () => messages.some(isWanted));
    return messages.splice(messages.findIndex(isWanted), 1)[0];
  }
  let lastId = 1000;
  const wire = {
    child,
    printed,
    messages,
    take,
    write: (text) => child.stdin.write(text),
    send: (value) => wire.write(`${JSON.stringify(value)}\n`),
    reply: (id) => take(`request ${id} is answered`, (found) => !found.method && found.id === id),
    refusal: () => take("an error with no id comes", (found) => found.error && (found.id ?? null) === null),
    request(method, params) {
      wire.send(message(++lastId, method, params));
      return wire.reply(lastId);
    },
    async initialize(version) {
      const { result } = await wire.request("initialize", greeting(version));
      wire.send({ jsonrpc: "2.0", method: "notifications/initialized" });
      return result;
    },
  };
  return wire;
}

// One POST to /mcp. A header that is null is left out.
export async function post({ url, token }, body, headers = {}, signal) {
  const all = {
    authorization: `Bearer ${token}`,
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
    ...headers,
  };
  const reply = await fetch(url, {
    method: "POST",
    headers: Object.entries(all).filter(([, value]) => value !== null),
    body: typeof body === "string" ? body : JSON.stringify(body),
    signal,
  });
  const text = await reply.text();
  const isStream = reply.headers.get("content-type")?.startsWith("text/event-stream");
  const last = isStream ? [...text.matchAll(/^data: ?(.+)$/gm)].at(-1)[1] : text;
  return { status: reply.status, headers: reply.headers, body: last ? JSON.parse(last) : undefined };
}
