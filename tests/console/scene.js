/** Gives a ledger one of everything that the console shows. Returns the answers that tests look at. */
export async function setScene(ledger) {
  const context = (actor) => ({ tenant: "shop_A", actor });
  const refund = (order_id, amount, reason, rest) =>
    ledger.call("refund_order", { order_id, amount, reason }, { context: context("maria"), ...rest });

  await refund("A1021", 19.99, "Wrong size");
  await refund("A1022", 42, "Arrived late", { fault: "drop_after" });
  await refund("A1023", 15, "Changed their mind", { fault: "http400" });
  const recovered = await refund("A1024", 64.5, "The lamp was cracked", { fault: "drop_before" });
  await refund("A1024", 64.5, "Cracked lamp");
  await refund("A1024", 64.5, "Refund for the broken lamp");
  await refund("A1030", 1249.99, "The whole order arrived broken");
  const credit = { order_id: "A1031", amount: 15, reason: "Late delivery" };
  const doubt = await ledger.call("goodwill_credit", credit, { fault: "drop_after", context: context("jonas") });
  return { recovered, doubt };
}

export const WATCHED_TOOLS = `
  book_courier:
    watch: true
    send: &courier
      http: {url: "SHOP_URL/couriers", json: {order: "\${args.order}"}}
    outcome: {id: /id}
  move_courier: {watch: true, identity: [order], send: *courier, outcome: {id: /id}}
`;

/** One case of each kind, on the tools above. */
export async function setWatchedScene(ledger) {
  const context = { actor: "maria", request: "req_21" };
  const call = (tool, args, fault) => ledger.call(tool, args, { context, fault });
  const booking = {
    order: "A1070",
    day: "Monday",
    address: { street: "12 Harbour Road", city: "Leith" },
    card: "visa",
  };
  const first = await call("book_courier", booking);
  const move = await call("move_courier", { order: "A1070", day: "Friday" });
  const replay = await call("book_courier", booking);
  const near = await call("book_courier", { ...booking, card: "gift" });
  const conflict = await call("move_courier", { order: "A1070", day: "Sunday" });
  const doubt = await call("book_courier", { order: "A1071" }, "http500_after");
  return { first, move, replay, near, conflict, doubt };
}
