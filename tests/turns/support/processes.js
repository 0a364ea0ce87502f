// The real binary, as a sandbox shop and as a server.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";

export const binary = resolve(process.env.OPLEDGER_BIN ?? "build/opledger");

export async function startListening(args, options = {}) {
  const child = spawn(binary, args, { ...options, stdio: ["ignore", "pipe", "pipe"] });
  const exited = once(child, "exit");
  let printed = "";
  const url = await new Promise((found, failed) => {
    const read = (text) => {
      printed += text;
      const match = /(?:Listening on|shop is at) (http:\/\/[\d.]+:\d+)\D/.exec(printed);
      if (match) found(match[1]);
    };
    child.stdout.on("data", read);
    child.stderr.on("data", read);
    exited.then(() => failed(new Error(`opledger ${args[0]} exited: ${printed}`)), failed);
  });
  const stop = async (signal = "SIGTERM") => {
    child.kill(signal);
    await exited;
  };
  return { url, stop };
}

export async function startShop(...flags) {
  const { url, stop } = await startListening(["sandbox", "--listen", "127.0.0.1:0", ...flags]);
  const get = async (path) => (await fetch(url + path)).json();
  return {
    url,
    stop,
    counts: () => get("/counts"),
    effects: async (subject) => (await get("/counts")).by_subject[subject] ?? 0,
    refunds: async (order) => (await get(`/refunds?order=${encodeURIComponent(order)}`)).data,
    misbehave: (...faults) => fetch(`${url}/faults`, { method: "POST", body: JSON.stringify({ faults }) }),
  };
}
