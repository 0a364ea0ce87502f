// The business code that every agent's tools call. It knows nothing of a ledger.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { z } from "zod";

export class Declined extends Error {}

export const description = "Refund an order.";
export const shape = { order: z.string().trim(), amount: z.number(), reason: z.string().nullable().default(null) };
export const schema = z.object(shape);

/** `user` is what the framework has injected. */
export async function refund(url, args, user) {
  if (args.amount <= 0) throw new Declined("The amount does not add up.");
  const response = await fetch(`${url}/refunds`, { method: "POST", body: JSON.stringify({ ...args, user }) });
  return response.json();
}

/** Stands for the application's database. */
export function saved(folder, name) {
  const path = join(folder, `${name}.saved`);
  return {
    read: () => (existsSync(path) ? deserialize(readFileSync(path)) : undefined),
    write: (value) => writeFileSync(path, serialize(value)),
  };
}
