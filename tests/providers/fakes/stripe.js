// Stripe's refunds, after the sources that executors/profiles/stripe.refund.yaml names.
import { credentials } from "../support/ledger.js";
import { Keys, Provider, reply } from "../support/server.js";

const paymentAmount = 10_000;

export const stripeError = (status, type, code, message) => reply(status, { error: { type, code, message } });
const invalid = (status, code, message) => stripeError(status, "invalid_request_error", code, message);

export class Stripe extends Provider {
  secretKeys = [credentials.STRIPE_SECRET_KEY];
  newStatus = "succeeded";
  /** That of every payment, and so of the next refund. */
  currency = "usd";
  /** The next write that executes ends in a 500, which is saved under its key. */
  breaksDown = false;
  #keys = new Keys();

  authenticate({ headers }) {
    if (this.secretKeys.some((key) => headers.authorization === `Bearer ${key}`)) return null;
    return invalid(401, undefined, "Invalid API Key provided.");
  }

  write(request) {
    const key = request.headers["idempotency-key"];
    if (this.held.some((other) => other.headers["idempotency-key"] === key)) {
      return invalid(409, "idempotency_key_in_use", "Another request with this key is in progress.");
    }
    return this.#keys.once(key, request, {
      execute: () => this.#execute(request),
      replay: (saved) => ({ ...saved, headers: { "Idempotent-Replayed": "true" } }),
      reused: () => stripeError(400, "idempotency_error", undefined, "The key was used with other parameters."),
    });
  }

  #execute({ path, body }) {
    if (path !== "/v1/refunds") return invalid(404, undefined, "Unrecognized request URL.");
    if (this.breaksDown) {
      this.breaksDown = false;
      return stripeError(500, "api_error", undefined, "An unknown error occurred.");
    }
    const earlier = this.objects.filter((refund) => refund.payment_intent === body.payment_intent);
    const left = earlier.reduce((sum, refund) => sum - refund.amount, paymentAmount);
    const amount = Number(body.amount ?? left);
    if (left === 0) return invalid(400, "charge_already_refunded", "The charge has already been refunded.");
    if (amount > left) return invalid(400, "amount_too_large", "The amount is greater than the unrefunded amount.");
    return reply(200, this.refund(body, amount));
  }

  /** Makes a refund from a request's form. */
  refund(form, amount = Number(form.amount)) {
    const metadata = Object.entries(form).filter(([name]) => name.startsWith("metadata["));
    return this.add({
      id: `re_${this.objects.length + 1}`,
      object: "refund",
      amount,
      currency: this.currency,
      created: Math.floor(Date.now() / 1000),
      payment_intent: form.payment_intent,
      reason: form.reason ?? null,
      metadata: Object.fromEntries(metadata.map(([name, value]) => [name.slice("metadata[".length, -1), value])),
      status: this.newStatus,
    });
  }

  read({ path, query }) {
    if (path !== "/v1/refunds") {
      const refund = this.find(path.replace("/v1/refunds/", ""));
      return refund ? reply(200, refund) : invalid(404, "resource_missing", "No such refund.");
    }
    const all = this.objects
      .filter((refund) => !query.payment_intent || refund.payment_intent === query.payment_intent)
      .filter((refund) => refund.created >= Number(query["created[gte]"] ?? 0))
      .reverse();
    const start = all.findIndex((refund) => refund.id === query.starting_after) + 1;
    const end = start + Math.min(Number(query.limit ?? 10), this.pageSize);
    return reply(200, { object: "list", url: path, data: all.slice(start, end), has_more: end < all.length });
  }
}
