import { Agent, OpenAIProvider, RunState, Runner, tool } from "@openai/agents";
import { protect } from "opledger/openai-agents";
import { description, refund, saved, schema } from "./shop.js";

export async function converse({ url, folder, thread, user, text, options }) {
  const execute = (args, { context }) => refund(url, args, context.user);
  const errorFunction = (context, error) => `Sorry. ${error.message}`;
  const tools = [tool({ name: "refund", description, parameters: schema, execute, errorFunction })];
  const agent = new Agent({ name: "Support", model: "scripted", tools: protect(tools, options) });
  const modelProvider = new OpenAIProvider({ baseURL: url, apiKey: "unused", useResponses: false });

  const file = saved(folder, thread);
  const { history = [], state } = file.read() ?? {};
  const input = text ? [...history, { role: "user", content: text }] : await RunState.fromString(agent, state);
  if (!text) for (const interruption of input.getInterruptions()) input.approve(interruption);
  const runner = new Runner({ modelProvider, groupId: thread, tracingDisabled: true });
  const result = await runner.run(agent, input, { context: { user } });
  file.write({ history: result.history, state: result.state.toString() });
  return { pause: result.interruptions[0]?.name };
}
