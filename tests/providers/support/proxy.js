import { connect } from "node:net";
import { pipeline } from "node:stream";

import { Server } from "./server.js";

/** A proxy that tunnels to one loopback server and to nothing else. Gives the CONNECT requests in `tunnels`. */
export async function startProxy(t, target) {
  const proxy = Object.assign(await new Server().start(t), { tunnels: [] });
  proxy.server.on("connect", (request, client) => {
    proxy.tunnels.push(request);
    if (request.url !== `127.0.0.1:${target.port}`) return void client.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    client.write("HTTP/1.1 200 Connection established\r\n\r\n");
    pipeline(client, connect(target.port, "127.0.0.1"), client, () => {});
  });
  return proxy;
}
