// Folders, ledgers and applications that last for one test.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Ledger } from "opledger";
import { startListening, startShop } from "../../turns/support/processes.js";

const root = mkdtempSync(join(tmpdir(), "opledger-ts-"));
export const shop = await startShop();

after(async () => {
  await shop.stop();
  await until(() => privateServers(root).length === 0);
  rmSync(root, { recursive: true });
});

export async function until(condition) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(25)) {
    const value = await condition();
    if (value) return value;
  }
  throw new Error(`It never happened: ${condition}`);
}

/** The process ids of the private servers whose stores are inside one of this file's own folders. */
export function privateServers(folder) {
  const serves = (pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(`\0--local\0--store\0${folder}/`);
    } catch {
      return false;
    }
  };
  return readdirSync("/proc").filter(serves).map(Number);
}

export function newFolder(configuration) {
  const folder = mkdtempSync(join(root, "test-"));
  if (configuration) writeFileSync(join(folder, "opledger.yaml"), JSON.stringify(configuration));
  return folder;
}

export function openLedger(t, options) {
  const logged = [];
  const ledger = new Ledger({ log: (line) => logged.push(line), ...options });
  t.after(() => ledger.close());
  return { ledger, logged };
}

export function newLedger(t, configuration = {}) {
  const folder = newFolder(configuration);
  return { folder, ...openLedger(t, { config: join(folder, "opledger.yaml") }) };
}

export async function startServer(t, cwd, address = "127.0.0.1:0") {
  const server = await startListening(["serve", "--listen", address], { cwd });
  t.after(() => server.stop());
  return server;
}

/** Runs Node to its end, which also shows that a Ledger does not keep a process alive. */
export async function runNode(args, cwd, env) {
  const child = spawn(process.execPath, args, { cwd, env: { ...process.env, ...env }, timeout: 90_000 });
  const [stdout, stderr, [code, signal]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "exit"),
  ]);
  return { stdout, stderr, code, signal };
}

export const appPath = (name) => fileURLToPath(new URL(`../apps/${name}`, import.meta.url));

export async function allOperations(ledger, filter) {
  const operations = [];
  for await (const operation of ledger.operations(filter)) operations.push(operation);
  return operations;
}

export const reaches = (ledger, id, status) => until(async () => (await ledger.operation(id)).status === status);

/** A promise, and the function that fulfils it. */
export function gate() {
  let open;
  return { opened: new Promise((resolve) => (open = resolve)), open };
}

/** Has the `guessed_request` of each call that is made from now on. */
export function noteGuesses(t, { connection }) {
  const [guesses, ask] = [[], connection.ask.bind(connection)];
  t.mock.method(connection, "ask", (request) => {
    if (request.path === "/v1/calls") guesses.push(JSON.parse(request.body).guessed_request === true);
    return ask(request);
  });
  return guesses;
}
