import assert from "node:assert/strict";
import { describe, test } from "node:test";

import { PayPal } from "./fakes/paypal.js";
import { Resend } from "./fakes/resend.js";
import { Stripe } from "./fakes/stripe.js";
import { issueCertificate } from "./support/certificates.js";
import { assertOneEffect } from "./support/contract.js";
import { credentials, Ledger, profileTool, startProfile, until } from "./support/ledger.js";
import { startProxy } from "./support/proxy.js";
import { fault, reply, Server } from "./support/server.js";

const retry = { first_delay: "20ms", max_delay: "100ms", max_attempts: 1000 };
const email = { from: "help@shop.example", to: "ann@mail.example", subject: "Hello", text: "Hi." };
const refundOf = (capture) => ({ capture_id: `CAPTURE${capture}`, amount: "1.00", currency: "USD" });

/** A careless provider, whose replies quote the credential. */
class Echo extends Server {
  status = 200;

  handle({ headers }) {
    return reply(this.status, { id: `id-${this.requests.length}`, seen: headers.authorization });
  }
}

async function startEcho(t, http, { env, files = {}, ...configuration } = {}) {
  const echo = await new Echo().start(t);
  const ledger = new Ledger(t, env);
  for (const [name, content] of Object.entries(files)) ledger.write(name, content);
  const tool = { retry, send: { http: { url: echo.url, json: "${args}", ...http } }, outcome: { id: "/id" } };
  return { echo, ledger: await ledger.start({ tools: { tool }, ...configuration }) };
}

const authorizations = (server) => server.requests.map(({ headers }) => headers.authorization);

test("basic credentials are sent, and are struck out of replies that quote them", async (t) => {
  const password = "pä:ss-word-1";
  const auth = { basic: { username: "shop", password: "${env.PASSWORD}" } };
  const { echo, ledger } = await startEcho(t, { auth }, { env: { PASSWORD: password } });
  const encoded = Buffer.from(`shop:${password}`).toString("base64");
  assert.equal((await ledger.call({ n: 1 })).result.seen, "Basic [secret]");
  echo.status = 400;
  assert.match((await ledger.call({ n: 2 })).error.message, /Basic \[secret\]/);
  assert.deepEqual(authorizations(echo), [`Basic ${encoded}`, `Basic ${encoded}`]);
  await ledger.assertKeptSecret(["ss-word-1", encoded]);
});

test("a credential that is typed into the configuration is not stored either", async (t) => {
  const { echo, ledger } = await startEcho(t, { headers: { Authorization: "Bearer typed-in-secret" } });
  await ledger.call({});
  assert.deepEqual(authorizations(echo), ["Bearer typed-in-secret"]);
  await ledger.assertKeptSecret(["typed-in-secret"]);
});

describe("oauth2", () => {
  const start = (t) => startProfile(t, "paypal.refund", PayPal, { retry });

  /** Makes twenty refunds, and holds the token back until all of them wait for it. */
  async function refundTwentyAtOnce(fake, ledger, first) {
    let letGo;
    const gate = new Promise((resolve) => (letGo = resolve));
    fake.beforeToken = () => gate;
    const ids = await Promise.all(Array.from({ length: 20 }, (_, i) => ledger.open(refundOf(first + i))));
    for (const id of ids) await ledger.reaches(id, "sending");
    letGo();
    for (const id of ids) await ledger.reaches(id, "succeeded");
  }

  test("a token is fetched once for many waiting calls, and then cached", async (t) => {
    const { fake, ledger } = await start(t);
    await refundTwentyAtOnce(fake, ledger, 0);
    assert.equal((await ledger.call(refundOf(20))).status, "succeeded");
    assert.deepEqual([fake.tokenRequests.length, fake.objects.length], [1, 21]);
    const basic = fake.tokenRequests[0].headers.authorization.replace("Basic ", "");
    await ledger.assertKeptSecret([credentials.PAYPAL_CLIENT_SECRET, basic, ...fake.issuedTokens]);
  });

  test("a token that has expired is renewed once for many waiting calls", async (t) => {
    const { fake, ledger } = await start(t);
    fake.tokenLifetime = 0;
    await ledger.call(refundOf(0));
    fake.tokenLifetime = 3600;
    await refundTwentyAtOnce(fake, ledger, 1);
    assert.deepEqual([fake.tokenRequests.length, fake.writes.length], [2, 21]);
    assert.equal(fake.writes.at(-1).headers.authorization, `Bearer ${fake.issuedTokens[1]}`);
  });

  test("a token that was revoked is replaced, and the write does not fail", async (t) => {
    const { fake, ledger } = await start(t);
    await ledger.call(refundOf(0));
    fake.revokedTokens.push(fake.issuedTokens[0]);
    assert.equal((await ledger.call(refundOf(1))).status, "succeeded");
    assert.deepEqual([fake.tokenRequests.length, fake.objects.length], [2, 2]);
  });

  test("while no token can be had, the write waits without a doubt", async (t) => {
    const { fake, ledger } = await start(t);
    fake.beforeToken = () => reply(503, {});
    const id = await ledger.open(refundOf(0));
    await ledger.reaches(id, ({ status }) => status === "queued" && fake.tokenRequests.length >= 3);
    assert.equal(fake.writes.length, 0);
    fake.beforeToken = () => null;
    assertOneEffect(fake, await ledger.reaches(id, "succeeded"));
  });
});

describe("command", () => {
  const auth = { command: ["sh", "token.sh", "${context.tenant}"] };
  const as = (tenant) => ({ context: { tenant } });

  test("it runs once for each tenant, and what it prints is the bearer token", async (t) => {
    const files = { "token.sh": 'echo "$1" >>runs; echo "printed-token-$1"; echo "printed-token-$1" >&2' };
    const { echo, ledger } = await startEcho(t, { auth }, { files });
    for (const [n, tenant] of ["a", "b", "a"].entries()) await ledger.call({ n }, as(tenant));
    assert.deepEqual(authorizations(echo), ["a", "b", "a"].map((tenant) => `Bearer printed-token-${tenant}`));
    assert.equal(ledger.read("runs"), "a\nb\n");
    await ledger.assertKeptSecret(["printed-token"]);
  });

  test("it may print JSON that says when the token expires", async (t) => {
    const files = { "token.sh": `echo >>runs; echo '{"access_token": "short-lived-token", "expires_in": 0}'` };
    const { echo, ledger } = await startEcho(t, { auth }, { files });
    for (const n of [1, 2]) await ledger.call({ n });
    assert.deepEqual(authorizations(echo), ["Bearer short-lived-token", "Bearer short-lived-token"]);
    assert.equal(ledger.read("runs"), "\n\n");
  });

  test("while it fails, nothing is sent", async (t) => {
    const files = { "token.sh": "echo half-a-secret; exit 1" };
    const { echo, ledger } = await startEcho(t, { auth }, { files });
    const id = await ledger.open({});
    await ledger.reaches(id, (operation) => JSON.stringify(operation).includes("ended with status 1"));
    assert.deepEqual(echo.requests, []);
    ledger.write("token.sh", "echo a-whole-secret");
    await ledger.reaches(id, "succeeded");
    await ledger.assertKeptSecret(["half-a-secret", "a-whole-secret"]);
  });
});

test("each tenant's own key is used to send and to look up, and a tenant without one is refused", async (t) => {
  const fake = await new Stripe().start(t);
  fake.secretKeys = ["key-of-shop-a", "key-of-shop-b"];
  const step = { http: { headers: { Authorization: "Bearer ${tenant.stripe_key}" } } };
  const ledger = await new Ledger(t, { KEY_A: "key-of-shop-a" }).start({
    tenants: { a: { stripe_key: "${env.KEY_A}" }, b: { stripe_key: "key-of-shop-b" } },
    tools: { tool: profileTool("stripe.refund", fake, { send: step, lookup: step, poll: step, listing: step }) },
  });
  const refund = (tenant) => ledger.call({ payment_intent: "pi_1", amount: 500 }, { context: { tenant } });
  for (const tenant of ["a", "b"]) {
    fake.faults.push(fault.dropAfter);
    assert.equal((await refund(tenant)).status, "succeeded");
  }
  assert.equal((await refund("c")).error.code, "forbidden");
  assert.deepEqual(authorizations(fake), ["a", "a", "b", "b"].map((tenant) => `Bearer key-of-shop-${tenant}`));
  await ledger.assertKeptSecret(fake.secretKeys);
});

describe("connections", () => {
  const configuration = (fake, http) => ({ tools: { tool: profileTool("resend.email", fake, { send: { http } }) } });

  test("a private CA is trusted only where ca_file names it", async (t) => {
    const [trusting, wary] = [new Ledger(t), new Ledger(t)];
    const fake = await new Resend().start(t, issueCertificate(trusting));
    await wary.start(configuration(fake, {}));
    const { status, error } = await wary.call(email);
    assert.equal(status, "failed", "No byte was sent, so there is no doubt.");
    assert.match(error.message, /certificate/);
    assert.deepEqual(fake.requests, []);
    await trusting.start(configuration(fake, { ca_file: "ca.pem" }));
    assertOneEffect(fake, await trusting.call(email));
  });

  test("an explicit proxy carries the request, and its password is kept secret", async (t) => {
    const ledger = new Ledger(t);
    const fake = await new Resend().start(t, issueCertificate(ledger));
    const proxy = await startProxy(t, fake);
    ledger.env.EGRESS = proxy.url.replace("//", "//shop:proxy-password@");
    await ledger.start(configuration(fake, { ca_file: "ca.pem", proxy: "${env.EGRESS}" }));
    fake.faults.push(fault.dropAfter);
    assertOneEffect(fake, await ledger.call(email));
    assert.equal(proxy.tunnels.length, 2);
    assert.equal(proxy.tunnels[0].headers["proxy-authorization"], `Basic ${btoa("shop:proxy-password")}`);
    assert.equal(fake.writes[0].headers["proxy-authorization"], undefined);
    await ledger.assertKeptSecret(["proxy-password", credentials.RESEND_API_KEY]);
  });

  test("the environment's proxy variables are not used", async (t) => {
    const fake = await new Resend().start(t);
    const proxy = await startProxy(t, fake);
    const ledger = new Ledger(t, { ...credentials, http_proxy: proxy.url, ALL_PROXY: proxy.url });
    await ledger.start(configuration(fake, {}));
    await ledger.open(email);
    await until(() => fake.objects.length + proxy.requests.length + proxy.tunnels.length > 0);
    assert.deepEqual([fake.objects.length, proxy.requests, proxy.tunnels], [1, [], []]);
  });
});
