import { kit } from "opledger/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { refund } from "./app.js";
import { testControls } from "./controls.js";

testControls(test);

test("fake timers do not stop the kit", async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  kit.loseReply();
  await refund({ order: "A1", amount: 500 });
  await kit.advance("5m");
  expect((await refund({ order: "A1", amount: 500 })).ok).toBe(true);
});
