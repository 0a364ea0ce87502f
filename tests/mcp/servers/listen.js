import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";

// Serves on loopback, notes each request's headers, and prints its address. While the folder has a file named
// `http-status`, that status is the reply to everything.
export function listen(folder, port, note, handle) {
  const refusal = join(folder, "http-status");
  const server = createServer((request, reply) => {
    note("http", { headers: request.headers });
    if (existsSync(refusal)) reply.writeHead(Number(readFileSync(refusal))).end("No.");
    else handle(request, reply);
  });
  server.listen(Number(port), "127.0.0.1", () => console.log(`Listening on http://127.0.0.1:${server.address().port}`));
}
