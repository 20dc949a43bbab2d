import { once } from "node:events";
import { createServer, request } from "node:http";
import { afterEach, expect, test } from "@jest/globals";
import { createEgress } from "../../../src/runtime/sandbox/egress.js";

const servers = [];
afterEach(() => {
  for (const server of servers.splice(0)) server.close().closeAllConnections();
});

async function listen(server) {
  servers.push(server);
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

test.each([
  ["127.0.0.1", "127.0.0.1", 200, []],
  [" LOCALHOST ", "localhost", 200, []],
  ["127.0.0.1:PORT", "127.0.0.1", 200, []],
  ["127.0.0.1:1", "127.0.0.1", 403, ["127.0.0.1"]],
  ["", "localhost", 403, ["localhost"]],
  ["*.localhost", "localhost", 403, ["localhost"]],
  ["*", "127.0.0.1", 403, ["127.0.0.1"]],
  ["local*", "localhost", 502, []],
])("with %j listed, a request or a tunnel to %s gets %i", async (pattern, host, status, reported) => {
  const target = await listen(createServer((_, answer) => answer.end()));
  const blocked = new Set<string>();
  const port = await listen(createEgress([pattern.replace("PORT", target)], blocked));
  const send = async (method: string, path: string, event: string) => {
    const [reply] = await once(request({ host: "127.0.0.1", port, method, path, agent: false }).end(), event);
    reply.socket.destroy();
    return reply.statusCode;
  };

  expect(await send("GET", `http://${host}:${target}/`, "response")).toBe(status);
  expect(await send("CONNECT", `${host}:${target}`, "connect")).toBe(status);
  expect([...blocked]).toEqual(reported);
});
