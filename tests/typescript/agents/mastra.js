import { createOpenAI } from "@ai-sdk/openai";
import { Agent } from "@mastra/core/agent";
import { Mastra } from "@mastra/core/mastra";
import { RequestContext } from "@mastra/core/request-context";
import { createTool } from "@mastra/core/tools";
import { LibSQLStore } from "@mastra/libsql";
import { Memory } from "@mastra/memory";
import { protect } from "opledger/mastra";
import { description, refund, saved, schema } from "./shop.js";

export async function converse({ url, folder, thread, user, text, options, own }) {
  const execute = (args, { requestContext }) => refund(url, args, requestContext.get("user"));
  const tools = { refund: createTool({ id: "refund-order", description, inputSchema: schema, execute, ...own }) };
  const support = new Agent({
    id: "support",
    instructions: "Help.",
    model: createOpenAI({ baseURL: url, apiKey: "unused" }).chat("scripted"),
    tools: protect(tools, options),
    memory: new Memory(),
  });
  const storage = new LibSQLStore({ id: "store", url: `file:${folder}/mastra.db` });
  const agent = new Mastra({ agents: { support }, storage, logger: false }).getAgent("support");

  const file = saved(folder, thread);
  const requestContext = new RequestContext([["user", user]]);
  const run = { memory: { thread, resource: "shop" }, requestContext, maxSteps: 9 };
  const result = await (text ? agent.generate(text, run) : agent.resumeGenerate("go on", { ...run, ...file.read() }));
  file.write({ runId: result.runId });
  return { pause: result.finishReason === "suspended" ? result.suspendPayload.suspendPayload : undefined };
}
