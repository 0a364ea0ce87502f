import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { button, field, follow, launch, press, sees, signIn } from "./browser.js";
import { Ledger } from "./ledger.js";
import { WATCHED_TOOLS, setWatchedScene } from "./scene.js";

const browser = await launch();
after(() => browser.close());

const CLIPBOARD = { permissions: ["clipboard-read", "clipboard-write"] };
const card = (page, heading) => page.getByRole("article").filter({ hasText: heading });
const cells = (scope, name) => scope.getByRole("row", { name }).getByRole("cell").allInnerTexts();
const opened = (page, { operation_id }) => page.waitForURL(`**/operations/${operation_id}`);

test("the report has the counts, and each case with its calls, the writes between and a cost", async (t) => {
  const ledger = await Ledger.start(t, WATCHED_TOOLS);
  const { first, move } = await setWatchedScene(ledger);
  const page = await signIn(t, browser, ledger, "audit");
  await follow(page, "Report");
  await sees(page, "What protection would do");
  const near = card(page, "book_courier: a near repeat would run");
  await sees(near, "It changes no other call that succeeded.");
  assert.deepEqual(await cells(page.getByRole("group"), "book_courier"), ["4", "3", "1", "0", "0", "1", "1"]);
  assert.deepEqual(await cells(near, "card differs"), ['"visa"', '"gift"']);
  assert.equal(await near.getByText("differs").count(), 1);
  await sees(card(page, "move_courier: it would be refused as conflict"), 'identity: ["order", "day"]');
  await sees(card(page, "book_courier: 1 call would go to a person"), "500");

  const replayed = card(page, "book_courier: it would be replayed");
  await follow(replayed, "move_courier");
  await opened(page, move);
  await page.goBack();
  await follow(replayed, "The earlier call");
  await opened(page, first);
  assert.equal((await ledger.counts()).requests, 6);
});

test("copied lines, pasted into the configuration, change the case; a model's text stays text", async (t) => {
  const ledger = await Ledger.start(
    t,
    `\n  post:\n    watch: true\n    send: {command: [echo, '{"verdict": "succeeded"}']}\n`,
  );
  const odd = '<img src=x onerror="alert(1)">\u202e\nwatch: false';
  for (const card of ["9007199254740993", JSON.stringify(odd)]) {
    const args = `{"order": "A1", ${JSON.stringify(odd)}: 1, "constructor": 2, "card": ${card}}`;
    ledger.command("call", "post", args, "--actor", "maria");
  }
  const page = await signIn(t, browser, ledger, "support", "#/report", CLIPBOARD);
  const near = card(page, "a near repeat would run");
  await sees(near, "9007199254740993");
  await sees(near, '<img src=x onerror="alert(1)">\\u202e');
  assert.equal(await page.locator("main img").count(), 0);

  await press(near.getByRole("listitem").filter({ hasText: "ignore:" }), "Copy the lines");
  await sees(near, "Copied");
  const [tool, ...lines] = (await page.evaluate(() => navigator.clipboard.readText())).trimEnd().split("\n");
  assert.equal(tool, "post:");
  appendFileSync(join(ledger.folder, "opledger.yaml"), lines.map((line) => `  ${line}\n`).join(""));
  ledger.command("reload");
  await press(page, "Rehearse again");
  await sees(page, "post: it would be replayed");
  assert.equal(await near.count(), 0);

  await page.evaluate(() => Object.defineProperty(navigator, "clipboard", { value: undefined }));
  await button(page, "Copy the lines").first().click();
  await sees(page, "Selected");
  assert.match(await page.evaluate(() => String(getSelection())), /^post:\n {2}ignore: \[\]/);
});

test("a wrapped tool's lines say where they go", async (t) => {
  const ledger = await Ledger.start(
    t,
    `\n  "notes:get_note": {watch: true, send: {command: [echo, '{"verdict": "succeeded"}']}}\n`,
  );
  for (let round = 0; round < 2; round++) await ledger.call("notes:get_note", { id: "n1" });
  const page = await signIn(t, browser, ledger, "audit", "#/report");
  assert.match(
    await page.locator("pre").innerText(),
    /^get_note: +# under mcp_servers.notes.tools.*\n {2}read_only: true$/,
  );
});

test("the report narrows to a tenant, a tool and a period, and a token sees only its tenants", async (t) => {
  const ledger = await Ledger.start(t, WATCHED_TOOLS);
  const page = await signIn(t, browser, ledger, "support", "#/report");
  await sees(page, "No call has been watched");
  for (const tenant of ["shop_A", "shop_A", "shop_B"]) {
    await ledger.call("book_courier", { order: `of ${tenant}` }, { context: { tenant } });
  }
  await press(page, "Rehearse again");
  await sees(page, "of shop_A");
  await page.getByLabel("Tenant").fill("shop_B");
  await page.keyboard.press("Enter");
  await sees(page, "No case needs a look");
  const asked = page.waitForRequest("**/v1/report?tenant=shop_B&since=24h");
  await follow(page, "24 hours");
  await asked;
  await page.getByLabel("Tool").selectOption("move_courier");
  await sees(page, "No watched call matches");
  await follow(page, "Clear the filters");
  await sees(page, "of shop_A");
  assert.equal(await page.getByLabel("Tenant").inputValue(), "");

  await sees(await signIn(t, browser, ledger, "shop_b", "#/report"), "No case needs a look");
  await sees(await signIn(t, browser, ledger, "ann", "#/report"), "An approver sees only what awaits approval");
});

test("every page says what is only watched, and a watched doubt asks for nobody", async (t) => {
  const ledger = await Ledger.start(t, WATCHED_TOOLS);
  const { first, replay, conflict, doubt } = await setWatchedScene(ledger);
  await ledger.call("refund_order", { order_id: "A1", amount: 5 });
  const page = await signIn(t, browser, ledger, "support", "#/overview");
  await sees(page, "Only watched: book_courier, move_courier.");
  assert.equal(await field(page, "Waiting for a person").innerText(), "0");
  assert.equal(await field(page, "Oldest doubt").innerText(), "None");
  await follow(page, "Inbox");
  await sees(page, "Nothing needs you");
  assert.equal(await page.getByText("The ledger is working on").count(), 0);

  await follow(page, "History");
  await sees(page, "Would be replayed");
  const marked = page.getByRole("row").filter({ hasText: "Only watched" });
  assert.deepEqual([await marked.count(), await marked.filter({ hasText: "refund_order" }).count()], [6, 0]);

  await page.goto(`${ledger.url}/#/operations/${conflict.operation_id}`);
  await sees(field(page, "Refusal"), "conflict");
  await page.goto(`${ledger.url}/#/operations/${replay.operation_id}`);
  await sees(field(page, "Protection would have"), "Answered from the record");
  await follow(field(page, "From the record of"), "book_courier");
  await opened(page, first);

  await page.goto(`${ledger.url}/#/operations/${doubt.operation_id}`);
  await sees(page, "nobody needs to settle it");
  assert.equal(await button(page, "Resolve").count(), 0);
  await follow(page, "See the report on this tool");
  await sees(page, "1 call would go to a person");
  assert.equal(await card(page, "move_courier: ").count(), 0);
});

test("a pause says that it does not stop what is only watched", async (t) => {
  const ledger = await Ledger.start(t, WATCHED_TOOLS);
  const page = await signIn(t, browser, ledger, "support");
  const warning = "A pause does not stop what is only watched: book_courier, move_courier.";
  await press(page, "Pause");
  await page.getByLabel("Tool").selectOption("refund_order");
  await page.getByText("A pause does not stop").waitFor({ state: "detached" });
  await page.getByLabel("Tool").selectOption("");
  await sees(page.getByRole("dialog"), warning);
  await press(page, "Pause now");
  await sees(page.getByRole("alert"), warning);
  await ledger.call("book_courier", { order: "A1" });
  assert.equal((await ledger.counts()).effects, 1);
});

test("an approved write that only its own agent can send says so", async (t) => {
  const ledger = await Ledger.start(t, "\n  send_gift: {send: caller, needs_caller: true, approval: always}\n");
  const call = { tool: "send_gift", arguments: { to: "maria" }, context: { actor: "maria" } };
  await ledger.ask("finance", "calls", call);
  const page = await signIn(t, browser, ledger, "support");
  await press(page, "Approve");
  await sees(page, "or when the agent that asked goes on");
  await press(page, "Approve and send");
  await sees(page, "Approved, and it waits for its agent to go on");
  await follow(page, "send_gift");
  await sees(page, "Waiting for its caller");
  await sees(page, "Only the agent that asked for it can send it");

  const { task } = await ledger.ask("finance", "calls", call);
  await ledger.ask("finance", `tasks/${task.id}`, { verdict: "succeeded" });
  await sees(page, "It took effect.");
  await sees(page, "Its caller came back for it");
});
