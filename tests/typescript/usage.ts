// Compiled and never run: the published types must infer a tool's arguments and result, and fit the SDKs.

import Anthropic from "@anthropic-ai/sdk";
import { Agent } from "@openai/agents";
import { generateText } from "ai";
import OpenAI from "openai";
import { Decimal, Ledger, undoReportOf } from "opledger";
import { aiTools } from "opledger/ai";
import { agentTools } from "opledger/openai-agents";
import { z } from "zod";

const ledger = new Ledger();
const parameters = z.object({ order: z.bigint(), amount: z.instanceof(Decimal), copies: z.int().default(1) });

const refund = ledger.tool({
  name: "refund",
  parameters,
  identity: ["order", "context.actor"],
  formerly: ["refund_order"],
  ignoreCase: ["order", "/notes/0"],
  failsOn: [RangeError, OpenAI.BadRequestError],
  send: async (op, { amount, copies }) =>
    copies > 1 ? op.failed("One copy only.") : op.succeeded("re_1", { amount: amount.toString() }),
  lookup: (op, { order }) => [op.succeeded(order)],
});
export const refunded: string | undefined = (await refund({ order: 1n, amount: new Decimal("1.10") })).result?.amount;

// @ts-expect-error: an argument has the wrong type.
await refund({ order: "1", amount: new Decimal(1) });
// @ts-expect-error: the result has no such member.
console.log((await refund({ order: 1n, amount: new Decimal(1) })).result?.total);
// @ts-expect-error: there is no such parameter.
ledger.tool({ name: "misspelt", parameters, identity: ["ordr"], send: () => null });
// @ts-expect-error: there is no such parameter.
ledger.tool({ name: "misspelt", parameters, ignoreCase: ["ordr"], send: () => null });

const capped = ledger.tool({
  name: "capped",
  parameters,
  unit: "minor",
  decimals: { ISK: 2 },
  similar: "10m",
  require: { "/state": ["delivered", "lost"] },
  limits: [{ per: "resource", maxAmount: "${facts.total}", maxCount: "${context.labels.refunds}" }],
  approval: { above: 100n, per: "actor", within: "24h", approvers: 2, expiresAfter: 60_000 },
  pauseOn: ["duplicate_effect"],
  facts: async (op, { order }) => (order > 0n ? { total: order } : null),
  send: () => null,
});
export const pausedSince: string | undefined = (await ledger.pause({ tool: capped }))[0]?.since;
export const approvedBy: string[] | undefined = (await ledger.wait("op_1", "5m")).approval?.approved_by;
// @ts-expect-error: no record is null, so that a forgotten `return` is caught.
ledger.tool({ name: "forgetful", facts: () => undefined, send: () => null });
// @ts-expect-error: a model's argument cannot be a bound.
ledger.tool({ name: "unbounded", limits: [{ per: "actor", maxCount: "${args.copies}" }], send: () => null });

const mail = ledger.tool({
  name: "mail",
  parameters: { type: "object", properties: { to: { type: "string" } }, required: ["to"] },
  identity: ["to"],
  send: (op, { to }: { to: string }) => to.length,
});
export const length: number | undefined = (await mail({ to: "ada" })).result;
// @ts-expect-error: an argument has the wrong type.
await mail({ to: 1 });

const context = (app: { shop: string }) => ({ tenant: app.shop });
new Agent({ name: "Support", tools: await agentTools(ledger, { only: [refund, "mail"], context }) });
await generateText({ model: "scripted", prompt: "", tools: await aiTools(ledger, { context: { tenant: "A" } }) });

const messages: Anthropic.MessageParam[] = [];
const tools = await ledger.tools<Anthropic.Tool>("anthropic");
const message = await new Anthropic().messages.create({ model: "scripted", max_tokens: 1, tools, messages });
messages.push(...(await ledger.turn("anthropic", message)).items);
await new OpenAI().responses.create({ model: "scripted", input: "", tools: await ledger.tools("openai-responses") });

const release = ledger.tool({ name: "release", undoes: { tool: "reserve", outcomeId: "${args.id}" }, send: () => 1 });
const reserve = ledger.tool({
  name: "reserve",
  parameters: z.object({ order: z.string(), lines: z.array(z.object({ sku: z.string(), count: z.int().default(1) })) }),
  each: "lines",
  identity: ["order", "/lines/sku"],
  hold: 60_000,
  undo: { tool: release, arguments: { id: "${op.outcome_id}" } },
  send: (op, { order, lines }) => op.succeeded(order + lines.sku, { count: lines.count + 0 }),
  lookup: (op, { lines }) => [op.succeeded(lines.sku)],
});
ledger.tool({ name: "confirm", confirms: { tool: reserve, outcomeId: "${args.id}" }, send: () => null });
const reserved = await reserve({ order: "1", lines: [{ sku: "A" }] });
export const count: number | undefined = reserved.items?.[0].result?.count;
// @ts-expect-error: a call takes the list.
await reserve({ order: "1", lines: { sku: "A" } });
// @ts-expect-error: that parameter is no list.
ledger.tool({ name: "single", parameters, each: "order", send: () => null });

const mailAll = ledger.tool({
  name: "mail_all",
  parameters: { type: "object", properties: { to: { type: "array", items: { type: "string" } } }, required: ["to"] },
  each: "to",
  send: (op, { to }: { to: string }) => to.length,
});
export const sent: boolean = await ledger.undoOnError({}, async () => (await mailAll({ to: ["ada"] })).ok);
// @ts-expect-error: a call takes the list.
await mailAll({ to: "ada" });
export const reason: string | undefined = (await ledger.undo({ request: "r" })).operations[0].undo.reason;
export const undone: boolean | undefined = undoReportOf(new Error())?.ok;
// @ts-expect-error: it undoes a request or one write.
await ledger.undo({ request: "r", operationId: "op_1" });
