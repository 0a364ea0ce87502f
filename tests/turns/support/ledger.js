// A server on ../opledger.yaml, with a shop of its own, for the length of a test file.

import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { binary, startListening, startShop } from "./processes.js";

export async function startLedger() {
  const shop = await startShop();
  const cwd = mkdtempSync(join(tmpdir(), "opledger-turns-"));
  const configuration = readFileSync(new URL("../opledger.yaml", import.meta.url), "utf8");
  writeFileSync(join(cwd, "opledger.yaml"), configuration.replaceAll("SHOP_URL", shop.url));
  const server = await startListening(["serve", "--listen", "127.0.0.1:0"], { cwd }).catch(async (error) => {
    await shop.stop();
    throw error;
  });
  after(async () => {
    await Promise.all([server.stop(), shop.stop()]);
    rmSync(cwd, { recursive: true });
  });

  const headers = { authorization: "Bearer a-token-for-the-turn-tests" };
  const get = async (path) => (await fetch(server.url + path, { headers })).json();
  const post = async (path, body) =>
    (await fetch(server.url + path, { method: "POST", headers, body: JSON.stringify(body) })).json();
  return {
    shop,
    get,
    post,
    tools: async (format) => (await get(`/v1/tools?format=${format}`)).tools,
    turn: (format, response, more) => post("/v1/turns", { format, response, ...more }),
    command: (args, input) => spawnSync(binary, args, { cwd, input, encoding: "utf8" }),
  };
}
