// Compiled and never run: the published types must infer a tool's arguments and result, and fit the SDKs.

import { createSdkMcpServer, query, tool as claudeTool } from "@anthropic-ai/claude-agent-sdk";
import Anthropic from "@anthropic-ai/sdk";
import { FunctionTool, LlmAgent } from "@google/adk";
import { Agent as MastraAgent } from "@mastra/core/agent";
import { createTool } from "@mastra/core/tools";
import { Agent, tool as agentsTool } from "@openai/agents";
import { generateText, tool as aiTool } from "ai";
import { createAgent, tool as langChainTool } from "langchain";
import OpenAI from "openai";
import { Decimal, Ledger, type Op, undoReportOf } from "opledger";
import { kit } from "opledger/testing";
import { aiTools, protect as protectAi } from "opledger/ai";
import * as claude from "opledger/claude-agent-sdk";
import { protect as protectAdk } from "opledger/google-adk";
import * as langChain from "opledger/langchain";
import { protect as protectMastra } from "opledger/mastra";
import { agentTools, protect as protectAgents } from "opledger/openai-agents";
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

// `protect` gives back what each framework takes.

const shape = { order: z.string() };
const described = { name: "refund", description: "Refund an order." };
const rules = { refund: { identity: ["order"], lookup: (op: Op, args: { order: string }) => [args.order, op.id] } };

const forLangChain = [langChainTool(({ order }) => order, { ...described, schema: z.object(shape) })];
createAgent({ model: "m", tools: langChain.protect(forLangChain, { rules, context: (config) => config.context }) });
createAgent({ model: "m", tools: forLangChain, middleware: [langChain.protectMiddleware({ ledger })] });

const forAgents = [agentsTool({ ...described, parameters: z.object(shape), execute: ({ order }) => order })];
new Agent({ name: "a", tools: protectAgents(forAgents, { context: (run: { id: string }) => ({ actor: run.id }) }) });

const forAi = { refund: aiTool({ inputSchema: z.object(shape), execute: ({ order }) => ({ order }) }) };
const { staticToolResults } = await generateText({ model: "m", prompt: "", tools: protectAi(forAi) });
export const ordered: string = staticToolResults[0].output.order;

const forMastra = { refund: createTool({ id: "refund", description: "", execute: async () => "" }) };
new MastraAgent({ id: "a", name: "a", instructions: "", model: "m/m", tools: protectMastra(forMastra) });

const forAdk = [new FunctionTool({ ...described, execute: () => "" })];
new LlmAgent({ name: "a", tools: protectAdk(forAdk, { context: ({ userId }) => ({ actor: userId }) }) });

const forClaude = claude.protect([claudeTool("refund", "", shape, async () => ({ content: [] }))]);
const mcpServers = { shop: createSdkMcpServer({ name: "shop", tools: forClaude }) };
query({ prompt: "", options: { mcpServers, hooks: { PreToolUse: [claude.protectHook(forClaude)] } } });

// @ts-expect-error: there is no such key.
protectAi(forAi, { rules: { refund: { read_only: true } } });

const watched = ledger.tool({ name: "watched", parameters: z.object(shape), watch: true, send: () => "" });
protectAi(forAi, { watch: true, rules: { refund: { watch: false } } });
export const replayed: number = (await ledger.report({ tool: "watched" })).tools.watched.replayed;
ledger.operations({ outstanding: "watched_doubt" });
kit.loseReply(forAgents[0]);
await kit.assertOnce(watched, { order: "A1" });
await kit.assertOnce(watched, { order: "A1" }, { another: { order: "A2" }, effects: async () => 1 });
await kit.assertOnce(() => watched({ order: "A1" }), { tool: watched });
// @ts-expect-error: the order is text.
await kit.assertOnce(watched, { order: 1 });
