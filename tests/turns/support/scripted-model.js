// A model's endpoint on loopback. It gives its responses in order and keeps the requests that it saw.

import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

export async function startScriptedModel(test, responses) {
  const requests = [];
  const server = createServer(async (request, reply) => {
    const response = responses[requests.push(await json(request)) - 1];
    reply.writeHead(response ? 200 : 400, { "content-type": "application/json", connection: "close" });
    reply.end(JSON.stringify(response ?? { error: { message: "The script has ended." } }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  test.after(() => server.close());
  const options = { baseURL: `http://127.0.0.1:${server.address().port}`, apiKey: "unused", maxRetries: 0 };
  return { requests, options };
}
