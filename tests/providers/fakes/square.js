// Square's refunds and bookings, after the sources that executors/profiles/square.*.yaml name.
import { credentials } from "../support/ledger.js";
import { Keys, Provider, reply } from "../support/server.js";

const day = 86_400_000;

export const squareError = (status, category, code, detail) => reply(status, { errors: [{ category, code, detail }] });
const invalid = (status, code, detail) => squareError(status, "INVALID_REQUEST_ERROR", code, detail);

/** What the two APIs share. Subclasses have a `noun`, `execute` and `listed`. */
class Square extends Provider {
  /** Lists are eventually consistent: while this is true they show nothing. */
  listsLag = false;
  #keys = new Keys();

  authenticate({ headers }) {
    if (headers.authorization === `Bearer ${credentials.SQUARE_ACCESS_TOKEN}`) return null;
    return squareError(401, "AUTHENTICATION_ERROR", "UNAUTHORIZED", "This request could not be authorized.");
  }

  write(request) {
    if (request.path !== `/v2/${this.noun}s`) return invalid(404, "NOT_FOUND", "There is no such endpoint.");
    return this.#keys.once(request.body.idempotency_key, request, {
      execute: () => this.execute(request.body),
      reused: () => invalid(400, "IDEMPOTENCY_KEY_REUSED", "The key has already been used."),
    });
  }

  create(fields) {
    const id = `${this.noun}-${this.objects.length + 1}`;
    const object = this.add({ id, status: this.newStatus, created_at: new Date().toISOString(), ...fields });
    return reply(200, { [this.noun]: object });
  }

  read({ path, query }) {
    if (path !== `/v2/${this.noun}s`) {
      const object = this.find(path.replace(`/v2/${this.noun}s/`, ""));
      return object ? reply(200, { [this.noun]: object }) : invalid(404, "NOT_FOUND", "There is no such object.");
    }
    const all = this.listsLag ? [] : this.objects.filter((object) => this.listed(object, query)).reverse();
    const start = Number(query.cursor ? atob(query.cursor) : 0);
    const end = start + this.pageSize;
    // An empty list, and the cursor after the last page, are left out.
    return reply(200, {
      [`${this.noun}s`]: all.length > 0 ? all.slice(start, end) : undefined,
      cursor: end < all.length ? btoa(end) : undefined,
    });
  }
}

export class SquareRefunds extends Square {
  noun = "refund";
  newStatus = "COMPLETED";

  execute({ idempotency_key: key, payment_id, amount_money, reason = "" }) {
    if (!key || !amount_money) return invalid(400, "MISSING_REQUIRED_PARAMETER", "A required field is missing.");
    if (key.length > 45 || reason.length > 192) return invalid(400, "VALUE_TOO_LONG", "A field is too long.");
    return this.create({ payment_id, amount_money, reason });
  }

  listed(refund, query) {
    return Date.parse(refund.created_at) >= (query.begin_time ? Date.parse(query.begin_time) : Date.now() - 365 * day);
  }
}

export class SquareBookings extends Square {
  noun = "booking";
  newStatus = "ACCEPTED";

  execute({ booking }) {
    const { team_member_id, service_variation_id, service_variation_version } = booking.appointment_segments[0];
    const required = [booking.location_id, booking.start_at, team_member_id, service_variation_id];
    if (required.includes(undefined) || typeof service_variation_version !== "number") {
      return invalid(400, "MISSING_REQUIRED_PARAMETER", "A required field is missing.");
    }
    return this.create(booking);
  }

  listed(booking, query) {
    const ahead = Date.parse(booking.start_at) - (query.start_at_min ? Date.parse(query.start_at_min) : Date.now());
    return ahead >= 0 && ahead <= 31 * day && (!query.customer_id || booking.customer_id === query.customer_id);
  }
}
