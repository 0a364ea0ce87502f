import { protect } from "opledger/ai";
import { description, refund, saved, schema } from "./shop.js";

export async function converse({ url, folder, thread, user, text, options, variant }) {
  const { generateText, stepCountIs, tool } = await import(variant ? "ai-6" : "ai");
  const { createOpenAI } = await import(variant ? "ai-6-openai" : "@ai-sdk/openai");
  const execute = (args, { context, experimental_context }) => refund(url, args, context ?? experimental_context);
  const tools = { refund: tool({ description, inputSchema: schema, execute }) };

  const file = saved(folder, thread);
  const { messages = [], approvalId } = file.read() ?? {};
  const approval = { type: "tool-approval-response", approvalId, approved: true };
  messages.push(text ? { role: "user", content: text } : { role: "tool", content: [approval] });
  const result = await generateText({
    model: createOpenAI({ baseURL: url, apiKey: "unused" }).chat("scripted"),
    tools: protect(tools, options),
    messages,
    stopWhen: stepCountIs(9),
    ...(variant ? { experimental_context: user } : { toolsContext: { refund: user } }),
  });
  const asked = result.content.find(({ type }) => type === "tool-approval-request");
  const added = result.responseMessages ?? result.response.messages;
  file.write({ messages: [...messages, ...added], approvalId: asked?.approvalId });
  return { pause: asked?.toolCall.toolName };
}
