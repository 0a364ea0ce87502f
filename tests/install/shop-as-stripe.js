// The two calls of Stripe's client that the manual's example makes, sent to `opledger sandbox`.
// It passes no idempotency key on, so a second send would be a second refund.

async function ask(path, options) {
  return (await fetch(process.env.SHOP + path, options)).json();
}

export const stripe = {
  refunds: {
    create: ({ charge, ...rest }) =>
      ask("/refunds", { method: "POST", body: JSON.stringify({ order: charge, ...rest }) }),
    list: ({ charge }) => ({ autoPagingToArray: async () => (await ask(`/refunds?order=${charge}`)).data }),
  },
};
