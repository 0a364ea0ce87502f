// usage: scripted.js FILE
// A 2026-07-28 server whose one tool adds a line to FILE, and then answers with its `reply` argument.

import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

const results = {
  "server/discover": { supportedVersions: ["2026-07-28"], capabilities: { tools: {} } },
  "tools/list": { tools: [{ name: "write", inputSchema: { type: "object" } }] },
};

export function answer({ id, method, params }, file) {
  if (method === "initialize") return { jsonrpc: "2.0", id, error: { code: -32601, message: "No handshake" } };
  if (method !== "tools/call") return { jsonrpc: "2.0", id, result: results[method] ?? {} };
  if (params.requestState) return { jsonrpc: "2.0", id, result: { content: [] } };
  appendFileSync(file, "written\n");
  const reply = JSON.parse(JSON.stringify(params.arguments.reply).replace("KEY", process.env.SHOP_KEY));
  return { jsonrpc: "2.0", id, ...reply };
}

if (process.argv[1].endsWith("scripted.js")) {
  for await (const line of createInterface({ input: process.stdin })) {
    const message = JSON.parse(line);
    if (message.id !== undefined) console.log(JSON.stringify(answer(message, process.argv[2])));
  }
}
