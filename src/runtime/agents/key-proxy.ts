import { randomBytes } from "node:crypto";
import { once } from "node:events";
import http, { type IncomingMessage, type OutgoingHttpHeaders, type ServerResponse } from "node:http";
import https from "node:https";
import type { AddressInfo } from "node:net";
import type { Readable, Transform } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import type { ProxyAccess } from "./adapter.js";
import type { Credential } from "./credential.js";
import type { Meter, MeteredRequest } from "./metering/meter.js";
import { type ModelError, readModelError, readStreamedError } from "./model-errors.js";
import type { Watchdog } from "./watchdog.js";

export interface KeyProxy extends ProxyAccess {
  port: number;
  /** Requests that are still open are cut short, and counted. */
  close(): void;
}

export interface ProxyObserver {
  meter: Meter;
  /** Asked before each request that costs money. */
  maySpend(): boolean;
  /** Told how each such request goes. */
  watchdog: Pick<Watchdog, "active" | "succeeded" | "failed">;
}

const KEY_HEADERS = ["authorization", "x-api-key", "x-goog-api-key"];
const FRAMING_HEADERS = ["content-length", "transfer-encoding"];
const NOT_FORWARDED = [...KEY_HEADERS, ...FRAMING_HEADERS, "host", "connection", "cookie", "upgrade", "expect"];
const MAX_ERROR_BYTES = 64 * 1024;
const MAX_REQUEST_BYTES = 128 * 2 ** 20;

/** For a gateway that compresses its answers though it is asked not to. */
const DECODERS = new Map<string, () => Transform>([
  ["gzip", createUnzip],
  ["deflate", createUnzip],
  ["br", createBrotliDecompress],
]);

/** A loopback server, for one call, that swaps a throwaway key for the real one on the vendor's model routes. */
export async function openKeyProxy(
  credential: Credential & { kind: "proxied" },
  { meter, maySpend, watchdog }: ProxyObserver,
): Promise<KeyProxy> {
  const { api, baseUrl, value } = credential;
  const key = `towpath-${randomBytes(24).toString("hex")}`;
  const client = baseUrl.protocol === "https:" ? https : http;
  const agent = new client.Agent({ keepAlive: true });
  /** What ends each request that has been forwarded and is still open. */
  const open = new Set<() => void>();

  const admit = async (asked: IncomingMessage, answer: ServerResponse): Promise<void> => {
    const [path = ""] = (asked.url ?? "").split("?");
    if (!KEY_HEADERS.some((name) => [key, `Bearer ${key}`].includes(String(asked.headers[name]))))
      return refuse(answer, 401, "Towpath's proxy takes only the key of the present call.");
    if (!api.routes.test(`${asked.method} ${path}`))
      return refuse(answer, 404, "Towpath's proxy forwards only model requests.");
    const body = await readAtMost(asked, MAX_REQUEST_BYTES);
    if (body.length > MAX_REQUEST_BYTES) return refuse(answer, 413, "The request is too large for Towpath's proxy.");
    // Listing models or counting tokens is free, and may be refused to a key that is good for all that matters.
    if (asked.method !== "POST" || /count_?tokens$/i.test(path)) return forward(asked, answer, body);
    if (!maySpend()) return refuse(answer, 402, "Towpath's budget for this call is spent.");
    const metered = meter.open(path, body);
    forward(asked, answer, metered.body, metered);
  };

  const forward = (asked: IncomingMessage, answer: ServerResponse, body: Buffer, metered?: MeteredRequest): void => {
    const headers = without(asked.headers, NOT_FORWARDED);
    headers[api.header] = api.header === "authorization" ? `Bearer ${value}` : value;
    headers["accept-encoding"] = "identity";
    const target = new URL(baseUrl.href.replace(/\/+$/, "") + asked.url);
    let hasFailed = false;
    const report = (error: ModelError): void => {
      if (metered && !hasFailed) watchdog.failed(error, open.size > 1);
      hasFailed = true;
    };
    metered?.reader.on("json", (json: unknown) => {
      const error = readStreamedError(json);
      if (error) report({ ...error, detail: error.detail.replaceAll(value, "***") });
      else watchdog.active();
    });
    /** Unknown until the vendor answers or fails. */
    let isBilled: boolean | undefined;
    const unreachable = (error: Error): void => {
      if (answer.destroyed || answer.writableEnded) return;
      isBilled ??= false;
      const detail = `${baseUrl.host}: ${error.message || (error as NodeJS.ErrnoException).code}`;
      report(readModelError(detail, 502));
      if (answer.headersSent) end();
      else refuse(answer, 502, detail);
    };

    const relay = async (reply: IncomingMessage): Promise<void> => {
      const status = reply.statusCode ?? 502;
      isBilled = status < 300;
      reply.on("error", unreachable);
      const content = decode(reply);
      const kept = without(reply.headers, [...FRAMING_HEADERS, "content-encoding"]);
      if (status < 300) {
        if (content !== reply) content.on("error", unreachable);
        (metered ? content.pipe(metered.reader) : content).pipe(answer.writeHead(status, kept));
        return;
      }
      // Some gateways quote the key that they refuse.
      const text = (await readAtMost(content, MAX_ERROR_BYTES)).toString().replaceAll(value, "***");
      answer.writeHead(status, kept).end(text);
      report(readModelError(text, status, reply.headers));
    };

    const onward = client.request(target, { method: asked.method, headers, agent });
    const end = (): void => {
      if (!open.delete(end)) return;
      // A vendor works on a request that it has been sent, whether or not anybody waits for the answer.
      if (isBilled ?? onward.writableFinished) metered?.settle();
      if (metered && isBilled && !hasFailed) watchdog.succeeded();
      metered?.reader.destroy();
      if (!answer.writableFinished) answer.destroy();
      onward.destroy();
    };
    open.add(end);
    answer.on("close", end);
    onward.on("response", (reply) => relay(reply).catch(unreachable));
    onward.on("error", unreachable).end(body);
  };

  const server = http.createServer((asked, answer) => admit(asked, answer).catch(() => answer.destroy()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  const close = (): void => {
    for (const end of open) end();
    server.close().closeAllConnections();
    agent.destroy();
  };
  return { api, key, port, url: `http://127.0.0.1:${port}`, close };
}

function refuse(answer: ServerResponse, status: number, message: string): void {
  answer.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify({ error: { message } }));
}

function without(headers: OutgoingHttpHeaders, names: readonly string[]): OutgoingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !names.includes(name)));
}

function decode(reply: IncomingMessage): Readable {
  const encoding = reply.headers["content-encoding"]?.toLowerCase() || "identity";
  if (encoding === "identity") return reply;
  const createDecoder = DECODERS.get(encoding);
  if (!createDecoder) throw new Error(`its answer is compressed with ${encoding}, which Towpath cannot read`);
  return reply.pipe(createDecoder());
}

/** Stops at the first chunk that goes beyond `bytes`. */
async function readAtMost(stream: Readable, bytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of stream.iterator({ destroyOnReturn: false })) {
    chunks.push(chunk);
    length += chunk.length;
    if (length > bytes) break;
  }
  return Buffer.concat(chunks);
}
