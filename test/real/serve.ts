import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { afterEach } from "@jest/globals";

const servers: Server[] = [];
afterEach(() => {
  for (const server of servers.splice(0)) server.close().closeAllConnections();
});

/** A loopback server that answers "served", until the test ends. */
export async function serve(host = "127.0.0.1") {
  const asked: string[] = [];
  const server = createServer((request, answer) => {
    asked.push(request.url ?? "");
    answer.end("served");
  });
  servers.push(server);
  await once(server.listen(0, host), "listening");
  const { port } = server.address() as AddressInfo;
  return { asked, port, url: `http://${host}:${port}/` };
}
