// One of the agents in ../agents, with a ledger and a world of its own.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { text as readText } from "node:stream/consumers";
import { appPath, newFolder, newLedger } from "./setting.js";
import { startWorld } from "./world.js";

const formats = { "google-adk": "gemini", "claude-agent-sdk": "anthropic" };

/** `say` and `resume` run it in this process. Each gives its pause, and what the model heard after each step. */
export async function startAgent(t, framework, { variant, own, ...options } = {}) {
  const { ledger, logged, folder } = newLedger(t);
  const world = await startWorld(t, formats[framework]);
  const { converse } = await import(`../agents/${framework}.js`);
  const setting = { url: world.url, folder, thread: "t1", user: "alice", variant, own };

  async function say(text, script = [], changes = {}) {
    world.script = [...script];
    world.heard = [];
    const ended = await converse({ ...setting, text, options: { ledger, ...options }, ...changes });
    return { ...ended, heard: text ? world.heard.slice(1) : world.heard };
  }

  /** Runs it in a process of its own. `kill` ends that, with whatever it has started, and waits for the end. */
  function sayElsewhere(text, script) {
    world.script = [...script];
    const args = [appPath("agent.js"), framework, JSON.stringify({ ...setting, text, options })];
    const child = spawn(process.execPath, args, { cwd: folder, detached: true, timeout: 90_000 });
    const ended = Promise.all([readText(child.stdout), readText(child.stderr), once(child, "exit")]).then(
      ([stdout, stderr, [code, signal]]) => ({ ...(code === 0 && JSON.parse(stdout)), stderr, code, signal }),
    );
    return { ended, kill: () => process.kill(-child.pid, "SIGKILL") && ended };
  }

  /** Puts the conversations back as they were before `work`. */
  async function forgetting(work) {
    const copy = newFolder();
    const storesIn = (place) => readdirSync(place).filter((name) => /\.saved$|^mastra\.db|^\.claude$/.test(name));
    for (const name of storesIn(folder)) cpSync(join(folder, name), join(copy, name), { recursive: true });
    await work();
    for (const name of storesIn(folder)) rmSync(join(folder, name), { recursive: true });
    for (const name of storesIn(copy)) cpSync(join(copy, name), join(folder, name), { recursive: true });
  }

  await ledger.ready();
  return { ledger, logged, world, say, sayElsewhere, forgetting, resume: (changes) => say(undefined, [], changes) };
}
