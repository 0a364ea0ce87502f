import { createServer } from "node:http";

// Serves on loopback, notes each request's headers, and prints its address.
export function listen(port, note, handle) {
  const server = createServer((request, reply) => {
    note("http", { headers: request.headers });
    handle(request, reply);
  });
  server.listen(Number(port), "127.0.0.1", () => console.log(`Listening on http://127.0.0.1:${server.address().port}`));
}
