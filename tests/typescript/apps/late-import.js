// Loads the package and defines a tool inside Alice's request. Prints whose store Bob's approved write is run with.

import { AsyncLocalStorage } from "node:async_hooks";

const users = new AsyncLocalStorage();
const { ledger, pay } = await users.run("alice", async () => {
  const ledger = new (await import("opledger")).Ledger();
  return { ledger, pay: ledger.tool({ name: "pay", approval: "always", send: () => users.getStore() ?? "nobody" }) };
});
const { operation_id } = await users.run("bob", () => pay({}));
await ledger.approve(operation_id);
console.log((await ledger.wait(operation_id)).result);
