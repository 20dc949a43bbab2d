import { once } from "node:events";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { basename, dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";

/** Lets a sandboxed agent add to its log of calls, and read it and the play beside it, over a loopback port. */
export async function serveCallLog(file: string) {
  const readable = new Map([basename(file), "play.json"].map((name) => [`/${name}`, join(dirname(file), name)]));
  const server = createServer(async (request, response) => {
    if (request.method === "POST") {
      // An agent that is killed leaves its request unfinished.
      appendFileSync(file, await buffer(request).catch(() => ""));
      return void response.end();
    }
    const path = readable.get(request.url ?? "");
    response.end(path && existsSync(path) ? readFileSync(path) : "");
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const { port } = server.address() as AddressInfo;
  return { port, url: `http://127.0.0.1:${port}/${basename(file)}`, close: () => void server.close() };
}
