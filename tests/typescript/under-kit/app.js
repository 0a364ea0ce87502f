// An application that makes its ledger and tools at import, and a fake of its provider.

import { Ledger, currentOp, protectTools } from "opledger";

export const pay = {
  made: [],
  refund({ key, reference }) {
    const earlier = key && pay.made.find((refund) => refund.key === key);
    return earlier || pay.made[pay.made.push({ id: `re_${pay.made.length}`, key, reference }) - 1];
  },
  find: (reference) => pay.made.filter((refund) => refund.reference === reference),
};

export const ledger = new Ledger({ log: () => undefined });

export const refund = ledger.tool({
  name: "refund_order",
  identity: ["order"],
  amount: "${args.amount}",
  currency: "USD",
  approval: { above: 10_000 },
  commitWithin: "1m",
  readLag: "1s",
  outcome: { id: "/id" },
  send: (op) => pay.refund({ reference: op.id }),
  lookup: (op) => pay.find(op.id),
});

const adapter = {
  describe: ({ name }) => ({ name }),
  wrap: (tool, guard) => (content) =>
    guard.call({ arguments: { room: 7 }, thread: "t1", history: [{ role: "user", content }], run: tool.run }),
};
const run = () => pay.refund({ key: currentOp().key });

export const [askAgent, askWithKeys] = protectTools(
  [
    { name: "book_room", run },
    { name: "book_with_keys", run },
  ],
  { rules: { book_with_keys: { keyLifetime: "24h", approval: "always" } } },
  adapter,
);
