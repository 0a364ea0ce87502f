import { createSdkMcpServer, query, tool } from "@anthropic-ai/claude-agent-sdk";
import { protect, protectHook } from "opledger/claude-agent-sdk";
import { description, refund, saved, shape } from "./shop.js";

/** Nothing of this machine's own settings is inherited, and any other request would go to the fake as a proxy. */
const environment = (url, folder) => ({
  PATH: process.env.PATH,
  HOME: folder,
  TMPDIR: folder,
  ANTHROPIC_BASE_URL: url,
  ANTHROPIC_API_KEY: "unused",
  HTTP_PROXY: url,
  HTTPS_PROXY: url,
  NO_PROXY: "127.0.0.1",
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  CLAUDE_CODE_MAX_RETRIES: "0",
  DISABLE_AUTOUPDATER: "1",
  DISABLE_ERROR_REPORTING: "1",
  DISABLE_TELEMETRY: "1",
});

export async function converse({ url, folder, thread, user, text, options, variant, own }) {
  const asResult = (value) => ({ content: [{ type: "text", text: JSON.stringify(value) }] });
  const handler = async (args) => asResult(await refund(url, args, user));
  const tools = protect([tool("refund", description, shape, handler)], options);

  const file = saved(folder, thread);
  const run = query({
    prompt: text ?? "",
    options: {
      mcpServers: { shop: createSdkMcpServer({ name: "shop", tools }) },
      hooks: variant ? {} : { PreToolUse: [protectHook(tools)] },
      allowedTools: ["mcp__shop__refund"],
      tools: [],
      settingSources: [],
      systemPrompt: "Help.",
      resume: file.read(),
      cwd: folder,
      env: environment(url, folder),
      ...own,
    },
  });
  let pause, answerId;
  for await (const message of run) {
    file.write(message.session_id);
    if (message.type === "assistant") answerId = message.uuid;
    if (message.type === "result") pause = message.deferred_tool_use?.name;
  }
  return { pause, answerId };
}
