// usage: refunder.js SHOP_URL ORDER call|crash|recover

import { setTimeout as sleep } from "node:timers/promises";
import { Ledger } from "opledger";
import { refundOptions } from "../support/refunds.js";

const [shopUrl, order_id, mode] = process.argv.slice(2);
const options = refundOptions(shopUrl);

const ledger = new Ledger();
const refund = ledger.tool({
  ...options,
  timeout: "2s",
  async send(op, args) {
    const verdict = await options.send(op, args);
    if (mode === "crash") process.kill(process.pid, "SIGKILL");
    return verdict;
  },
});

if (mode === "recover") {
  // It makes no call: having defined the tool is enough.
  const latest = async () => (await ledger.operations().next()).value;
  while ((await latest()).status !== "succeeded") await sleep(50);
  console.log(JSON.stringify(await latest()));
} else {
  console.log(JSON.stringify(await refund({ order_id, amount: 500 })));
}
