import { FunctionTool, Gemini, InMemorySessionService, LlmAgent, Runner, setLogger } from "@google/adk";
import { protect } from "opledger/google-adk";
import { description, refund, saved, schema } from "./shop.js";

setLogger(null);

class FileSessions extends InMemorySessionService {
  constructor(file) {
    super();
    Object.assign(this, { file }, file.read());
  }

  appendEvent = (given) => super.appendEvent(given).finally(() => this.file.write({ sessions: this.sessions }));
}

class LocalGemini extends Gemini {
  getHttpOptions() {
    return { baseUrl: this.url };
  }
}

export async function converse({ url, folder, thread, user, text, options, own }) {
  const execute = (args, { state }) => refund(url, args, state.get("user"));
  const tools = [new FunctionTool({ name: "refund", description, parameters: schema, execute, ...own })];
  const model = new LocalGemini({ model: "gemini-scripted", apiKey: "unused", vertexai: false });
  model.url = url;
  const agent = new LlmAgent({ name: "support", model, tools: protect(tools, options) });
  const sessionService = new FileSessions(saved(folder, "sessions"));
  const ids = { appName: "shop", userId: "customer", sessionId: thread };
  if (!(await sessionService.getSession(ids))) await sessionService.createSession(ids);

  const file = saved(folder, thread);
  const confirmation = { id: file.read(), name: "adk_request_confirmation", response: { confirmed: true } };
  const newMessage = { role: "user", parts: [text ? { text } : { functionResponse: confirmation }] };
  const runner = new Runner({ appName: "shop", agent, sessionService });
  let asked;
  for await (const event of runner.runAsync({ ...ids, newMessage, stateDelta: { user } })) {
    if (event.errorMessage) throw new Error(event.errorMessage);
    asked ??= event.content?.parts?.find((part) => part.functionCall?.name === confirmation.name)?.functionCall;
  }
  file.write(asked?.id);
  return { pause: asked?.args.toolConfirmation.payload };
}
