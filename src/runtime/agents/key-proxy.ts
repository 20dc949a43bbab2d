import { randomBytes } from "node:crypto";
import { once } from "node:events";
import http, { type IncomingMessage, type OutgoingHttpHeaders, type ServerResponse } from "node:http";
import https from "node:https";
import type { AddressInfo } from "node:net";
import type { ProxyAccess } from "./adapter.js";
import type { Credential } from "./credential.js";

/** How the vendor answered one request. */
export interface ModelAnswer {
  /** 502 when it could not be reached. */
  status: number;
  /** The start of an error's body. */
  detail: string;
  retryAfterSeconds: number;
}

export interface KeyProxy extends ProxyAccess {
  port: number;
  close(): void;
}

const KEY_HEADERS = ["authorization", "x-api-key", "x-goog-api-key"];
const NOT_FORWARDED = [...KEY_HEADERS, "host", "connection", "cookie", "upgrade", "expect", "accept-encoding"];
const MAX_ERROR_BYTES = 64 * 1024;

/** A loopback server, for one call, that swaps a throwaway key for the real one on the vendor's model routes. */
export async function openKeyProxy(
  credential: Credential & { kind: "proxied" },
  onAnswer: (answer: ModelAnswer) => void,
): Promise<KeyProxy> {
  const { api, baseUrl, value } = credential;
  const key = `towpath-${randomBytes(24).toString("hex")}`;
  const client = baseUrl.protocol === "https:" ? https : http;
  const agent = new client.Agent({ keepAlive: true });

  const forward = (asked: IncomingMessage, answer: ServerResponse): void => {
    const refuse = (status: number, message: string): void =>
      void answer.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify({ error: { message } }));
    const [path = ""] = (asked.url ?? "").split("?");
    if (!KEY_HEADERS.some((name) => [key, `Bearer ${key}`].includes(String(asked.headers[name])))) {
      refuse(401, "Towpath's proxy takes only the key of the present call.");
      return;
    }
    if (!api.routes.test(`${asked.method} ${path}`)) {
      refuse(404, "Towpath's proxy forwards only model requests.");
      return;
    }

    const headers: OutgoingHttpHeaders = { ...asked.headers };
    for (const name of NOT_FORWARDED) delete headers[name];
    headers[api.header] = api.header === "authorization" ? `Bearer ${value}` : value;
    const target = new URL(baseUrl.href.replace(/\/+$/, "") + asked.url);
    // Listing models or counting tokens may be refused to a key that is good for all that matters.
    const report = asked.method === "POST" && !/count_?tokens$/i.test(path) ? onAnswer : () => {};
    const unreachable = (error: Error): void => {
      if (answer.destroyed) return;
      const detail = `${baseUrl.host}: ${error.message || (error as NodeJS.ErrnoException).code}`;
      report({ status: 502, detail, retryAfterSeconds: 0 });
      if (answer.headersSent) answer.destroy();
      else refuse(502, detail);
    };

    const onward = client.request(target, { method: asked.method, headers, agent }, (reply) => {
      const status = reply.statusCode ?? 502;
      if (status < 300) {
        report({ status, detail: "", retryAfterSeconds: 0 });
        reply.on("error", unreachable).pipe(answer.writeHead(status, reply.headers));
        return;
      }
      errorText(reply).then((text) => {
        // Some gateways quote the key that they refuse.
        const body = text.replaceAll(value, "***");
        const { "content-length": _, ...kept } = reply.headers;
        answer.writeHead(status, kept).end(body);
        report({
          // Google answers a bad key with 400.
          status: status === 400 && body.includes("API_KEY_INVALID") ? 401 : status,
          detail: body.slice(0, 1000),
          retryAfterSeconds: Number(reply.headers["retry-after"]) || 0,
        });
      }, unreachable);
    });
    answer.on("close", () => answer.writableFinished || onward.destroy());
    asked.pipe(onward.on("error", unreachable));
  };

  const server = http.createServer(forward);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  const close = (): void => {
    server.close().closeAllConnections();
    agent.destroy();
  };
  return { api, key, port, url: `http://127.0.0.1:${port}`, close };
}

async function errorText(reply: IncomingMessage): Promise<string> {
  let text = "";
  for await (const chunk of reply.setEncoding("utf8")) {
    text += chunk;
    if (text.length > MAX_ERROR_BYTES) break;
  }
  return text;
}
