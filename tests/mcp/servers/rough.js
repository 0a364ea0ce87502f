// usage: rough.js FOLDER [HABIT...]
// The lines server with no SDK, and with the bad habits of servers that are written that way.

import { createInterface } from "node:readline";
import { capabilities, identity, openLines } from "./lines.js";

const [folder, ...habits] = process.argv.slice(2);
const has = (habit) => habits.includes(habit);
const { methods, note } = openLines(folder);
const peer = { signal: new AbortController().signal, notify: (message) => send(message) };
const print = (line) => process.stdout.write(line + (has("crlf") ? "\r\n" : "\n"));

function send(message) {
  if (has("junk")) for (const line of ["Server ready!", "", "{broken", "42", '{"level":"info"}']) print(line);
  if (has("chatty")) process.stderr.write(`lines: ${"still here ".repeat(10_000)}\n`);
  // JavaScript cannot hold these numbers, so they go in as text.
  print(JSON.stringify({ jsonrpc: "2.0", ...message }).replace(/"exactly ([\d.]+)"/g, "$1"));
}

const own = {
  ...methods,
  initialize: () => ({ protocolVersion: "2024-11-05", capabilities, serverInfo: identity }),
};
if (has("exact")) {
  own["tools/call"] = async (params, peer) => ({
    ...(await methods["tools/call"](params, peer)),
    structuredContent: { id: "exactly 9007199254740993", price: "exactly 0.10000000000000000001" },
  });
}

if (has("awkward-names")) {
  const inputSchema = { type: "object", properties: { repeat_of: { type: "string" } } };
  const names = ["opledger_status", "add line", "add/line", "\u884c", "x".repeat(128)];
  own["tools/list"] = () => ({ tools: names.map((name) => ({ name, inputSchema })) });
  own["tools/call"] = ({ name, arguments: args }, peer) =>
    methods["tools/call"]({ name: "append_plain", arguments: { ...args, text: name } }, peer);
}
if (has("echoes")) {
  own["tools/call"] = async (params, peer) => ({
    ...(await methods["tools/call"](params, peer)),
    structuredContent: JSON.parse(params.arguments.text),
  });
}

if (has("stubborn")) {
  process.on("SIGTERM", () => {});
  setInterval(() => {}, 1000);
}

for await (const line of createInterface({ input: process.stdin })) {
  note("received", { line });
  const { id, method, params = {} } = JSON.parse(line);
  if (id === undefined || !method) continue;
  if (own[method]) {
    (async () => own[method](params, { ...peer, meta: params._meta }))().then(
      (result) => send({ id, result }),
      ({ code, message }) => send({ id, error: { code, message } }),
    );
  } else if (has("dies-of-unknown-methods")) {
    process.exit(1);
  } else if (!has("ignores-unknown-methods")) {
    send({ id, error: { code: -32601, message: "Method not found" } });
  }
}
if (!has("stubborn")) process.exit();
