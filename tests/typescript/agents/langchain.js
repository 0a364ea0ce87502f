import { Command, MemorySaver } from "@langchain/langgraph";
import { ChatOpenAI } from "@langchain/openai";
import { createAgent, tool } from "langchain";
import { protect, protectMiddleware } from "opledger/langchain";
import { description, refund, saved, schema } from "./shop.js";

class FileSaver extends MemorySaver {
  constructor(file) {
    super();
    Object.assign(this, { file }, file.read());
  }

  put = (...given) => super.put(...given).finally(() => this.#save());
  putWrites = (...given) => super.putWrites(...given).finally(() => this.#save());

  #save() {
    this.file.write({ storage: this.storage, writes: this.writes });
  }
}

export async function converse({ url, folder, thread, user, text, options, variant }) {
  const tools = [tool((args, { context }) => refund(url, args, context.user), { name: "refund", description, schema })];
  const agent = createAgent({
    model: new ChatOpenAI({ model: "scripted", apiKey: "unused", maxRetries: 0, configuration: { baseURL: url } }),
    checkpointer: new FileSaver(saved(folder, "checkpoints")),
    ...(variant ? { tools, middleware: [protectMiddleware(options)] } : { tools: protect(tools, options) }),
  });
  const input = text ? { messages: [{ role: "user", content: text }] } : new Command({ resume: "go on" });
  const result = await agent.invoke(input, { configurable: { thread_id: thread }, context: { user } });
  return { pause: result.__interrupt__?.[0].value };
}
