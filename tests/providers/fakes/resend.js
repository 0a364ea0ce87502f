// Resend's e-mails, after the sources that executors/profiles/resend.email.yaml names.
import { randomUUID } from "node:crypto";

import { credentials } from "../support/ledger.js";
import { Keys, Provider, reply } from "../support/server.js";

export const resendError = (statusCode, name, message) => reply(statusCode, { statusCode, name, message });

export class Resend extends Provider {
  #keys = new Keys();

  authenticate({ headers }) {
    if (headers.authorization === `Bearer ${credentials.RESEND_API_KEY}`) return null;
    return resendError(403, "invalid_api_key", "The API key is invalid.");
  }

  write(request) {
    const key = request.headers["idempotency-key"];
    if (this.held.some((other) => other.headers["idempotency-key"] === key)) {
      return resendError(409, "concurrent_idempotent_requests", "A request with this key is in progress.");
    }
    return this.#keys.once(key, request, {
      execute: () => this.#execute(request),
      reused: () => resendError(409, "invalid_idempotent_request", "The key was used with another payload."),
    });
  }

  #execute({ path, body }) {
    if (path !== "/emails") return this.read();
    if (!body.from || !body.to || !body.subject) return resendError(422, "missing_required_field", "One is missing.");
    if (!(body.tags ?? []).flatMap(Object.values).every((text) => /^[\w-]{1,256}$/.test(text))) {
      return resendError(422, "validation_error", "Tags may hold only letters, digits, underscores and dashes.");
    }
    return reply(200, { id: this.add({ id: randomUUID(), ...body }).id });
  }

  read() {
    return resendError(404, "not_found", "The endpoint does not exist.");
  }
}
