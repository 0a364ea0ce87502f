// The test kit. Importing this turns it on: from then on every `Ledger` is one in memory, and fresh for each test.

import type { TestContext } from "node:test";
import { isMainThread } from "node:worker_threads";
import { folderVariable } from "../transport/stand-in.js";
import { Director } from "./director.js";
import { Kit } from "./kit.js";

export { Crash, LostReply } from "../errors.js";
export type { Fault } from "./faults.js";
export type { AnyTool, Kit } from "./kit.js";
export type { Trial, TrialOptions } from "./trials.js";

export const kit = new Kit();

interface Vitest {
  beforeEach(run: (context: { task: object; onTestFinished: (run: () => unknown) => void }) => unknown): void;
  afterAll(run: () => unknown): void;
}

// A test's end is not left to `afterEach`, which the runners pass over after a skip, or after another hook's error.
async function hookIntoVitest(director: Director): Promise<void> {
  const name = "vitest";
  const vitest = (await import(name)) as Vitest;
  vitest.beforeEach(({ task, onTestFinished }) => {
    onTestFinished(() => director.end(task));
    return director.begin(task);
  });
  vitest.afterAll(() => director.renew());
}

async function hookIntoNode(director: Director): Promise<void> {
  const { beforeEach } = await import("node:test");
  beforeEach((context) => {
    const test = context as TestContext;
    test.after(() => director.end(test));
    return director.begin(test, test.fullName);
  });
}

const isVitest = "__vitest_worker__" in globalThis;
// Node passes `--import` on to a test's forks and threads, which are to join that test's ledger.
const isTestsOwn = !isVitest && Boolean(process.env[folderVariable]) && (process.send !== undefined || !isMainThread);

if (!isTestsOwn) {
  Director.install();
  await (isVitest ? hookIntoVitest : hookIntoNode)(Director.present);
}
