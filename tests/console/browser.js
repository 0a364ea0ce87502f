// Chromium, and what a person does in it.

import assert from "node:assert/strict";
import { chromium } from "playwright-core";
import { PATIENCE_MS, tokenOf, until } from "./ledger.js";

export function launch() {
  assert.ok(process.env.CHROMIUM, "Set CHROMIUM to the browser's path, or use tests/console/run.");
  return chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
}

/** A fresh page. The test fails if it throws, breaks the Content-Security-Policy or asks another server for anything. */
export async function visit(t, browser, url, options = {}) {
  const context = await browser.newContext(options);
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.stack));
  page.on("console", (line) => /Content.Security.Policy/i.test(line.text()) && problems.push(line.text()));
  page.on("request", (sent) => new URL(sent.url()).origin !== new URL(url).origin && problems.push(sent.url()));
  t.after(async () => {
    await context.close();
    assert.deepEqual(problems, []);
  });
  await page.goto(url);
  return page;
}

export async function enterToken(page, token) {
  await page.getByLabel("Token").fill(token);
  await press(page, "Sign in");
}

export async function signIn(t, browser, ledger, name, hash = "", options = {}) {
  const page = await visit(t, browser, `${ledger.url}/${hash}`, options);
  await enterToken(page, tokenOf(name));
  await button(page, "Sign out").waitFor();
  return page;
}

export const button = (scope, name) => scope.getByRole("button", { name, exact: true });
export const press = (scope, name) => button(scope, name).click();
export const follow = (scope, name) => scope.getByRole("link", { name }).first().click();
export const sees = (scope, text) => scope.getByText(text).filter({ visible: true }).first().waitFor();

/** Presses Tab until the control of this name has the focus, and then Enter. */
export async function pressByKeyboard(page, name) {
  await until(async () => {
    await page.keyboard.press("Tab");
    return (await page.evaluate(() => document.activeElement.textContent)) === name;
  });
  await page.keyboard.press("Enter");
}

/** The value that stands beside a name in a list of fields. */
export function field(scope, name) {
  return scope.locator(`dt:text-is("${name}") + dd`).first();
}
