// `opledger profiles` and `opledger init --profile`. These only read configurations, and send nothing.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";

import { Workspace } from "./support/ledger.js";

const folder = new URL("../../executors/profiles/", import.meta.url);
const expectations = {
  "github.issue": { variable: "GITHUB_TOKEN", protection: /looks for.*a person must rule/ },
  "paypal.refund": { variable: "PAYPAL_CLIENT_SECRET", protection: /opledger sends it again.*45d/ },
  "resend.email": { variable: "RESEND_API_KEY", protection: /opledger sends it again.*24h/ },
  "square.booking": { variable: "SQUARE_ACCESS_TOKEN", protection: /looks for.*a person must rule/ },
  "square.refund": { variable: "SQUARE_ACCESS_TOKEN", protection: /looks for.*a person must rule/ },
  "stripe.refund": { variable: "STRIPE_SECRET_KEY", protection: /looks for.*then sends it again.*24h/ },
};

test("profiles lists every file", async (t) => {
  const workspace = new Workspace(t, {});
  const names = readdirSync(folder).filter((name) => name.endsWith(".yaml")).map((name) => name.slice(0, -5)).sort();
  const { profiles } = JSON.parse((await workspace.run(["profiles", "--json"])).stdout);
  assert.deepEqual(profiles.map(({ name }) => name), names);
  assert.deepEqual(Object.keys(expectations), names);
  assert.match((await workspace.run(["profiles"])).stdout, /^stripe\.refund +Refund part or all/m);
});

for (const [name, { variable, protection }] of Object.entries(expectations)) {
  test(`profiles prints ${name} with its sources, and it invents no bound`, async (t) => {
    const workspace = new Workspace(t, {});
    const source = readFileSync(new URL(`${name}.yaml`, folder), "utf8");
    assert.equal((await workspace.run(["profiles", name])).stdout, source);
    const profile = JSON.parse((await workspace.run(["profiles", name, "--json"])).stdout);
    assert.equal(profile.provider?.commit_within, undefined);
  });

  test(`init --profile ${name} is valid and strict-ready, and needs ${variable}`, async (t) => {
    const workspace = new Workspace(t);
    assert.equal((await workspace.run(["init", "--profile", name])).status, 0);
    const report = JSON.parse((await workspace.run(["check", "--json"])).stdout);
    assert.deepEqual(report.strict_notes, []);
    assert.match(report.tools[0].protection, protection);

    delete workspace.env[variable];
    const { status, stderr } = await workspace.run(["check"]);
    assert.equal(status, 2);
    assert.match(stderr, new RegExp(`needs the environment variable ${variable}`));
  });
}

test("an unknown profile is an error that lists the known ones", async (t) => {
  const workspace = new Workspace(t);
  for (const command of [["profiles"], ["init", "--profile"]]) {
    const { status, stderr } = await workspace.run([...command, "stripe.refunds"]);
    assert.equal(status, 2);
    assert.match(stderr, /not a known profile.*square\.refund, stripe\.refund/);
  }
  assert.deepEqual(readdirSync(workspace.folder), []);
});

test("null takes a profile's key away", async (t) => {
  const workspace = new Workspace(t);
  workspace.write("opledger.yaml", "tools: {refund: {profile: stripe.refund, lookup: null}}");
  assert.match((await workspace.run(["check"])).stdout, /^refund: After a timeout opledger sends it again/);
});

test("every configuration in docs/providers.md is valid", async (t) => {
  const page = readFileSync(new URL("../../docs/providers.md", import.meta.url), "utf8");
  const examples = [...page.matchAll(/```yaml\n([^]*?)```/g)].map((match) => match[1]);
  assert.ok(examples.length > 0);
  for (const example of examples) {
    const workspace = new Workspace(t);
    for (const [, name] of example.matchAll(/\$\{env\.(\w+)\}/g)) workspace.env[name] = "a-value";
    workspace.write("opledger.yaml", example);
    const { status, stderr } = await workspace.run(["check"]);
    assert.equal(status, 0, stderr);
  }
});
