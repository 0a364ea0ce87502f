// A tool's options as a user would write them for the sandbox shop.

import { z } from "zod";

export function refundOptions(shopUrl) {
  return {
    name: "refund_order",
    description: "Refund an order.",
    parameters: z.object({ order_id: z.string(), amount: z.int().min(1), reason: z.string().optional() }),
    identity: ["order_id"],
    ignore: ["reason"],
    // No idempotency key is sent, so that every needless run shows as an effect.
    async send(op, { order_id, amount }) {
      const body = JSON.stringify({ order: order_id, amount, reference: op.id });
      const refund = await (await fetch(`${shopUrl}/refunds`, { method: "POST", body })).json();
      return op.succeeded(refund.id, { amount: refund.amount });
    },
    async lookup(op, { order_id }) {
      const { data } = await (await fetch(`${shopUrl}/refunds?order=${order_id}`)).json();
      return data.filter(({ reference }) => reference === op.id).map(({ id, amount }) => op.succeeded(id, { amount }));
    },
  };
}

/** Another amount is another refund of the same order. */
export function partialRefundOptions(shopUrl) {
  const money = { resource: "order:${args.order_id}", amount: "${args.amount}", currency: "USD" };
  return { ...refundOptions(shopUrl), identity: ["order_id", "amount"], ...money };
}
