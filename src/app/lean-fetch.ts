import { once } from "node:events";
import { request as http, type IncomingMessage } from "node:http";
import { request as https } from "node:https";
import { gunzipSync } from "node:zlib";

/**
 * As much of `fetch` as Octokit uses. A command takes some fifteen requests, and the web streams of the built-in one
 * cost enough processor time and memory to put a busy server behind.
 */
export const leanFetch = (async (url: string, init: RequestInit) => {
  const { method, body, signal } = init;
  const headers = { ...(init.headers as Record<string, string>), "accept-encoding": "gzip" };
  const request = (url.startsWith("https:") ? https : http)(url, { method, headers, signal: signal ?? undefined });
  const chunks: Buffer[] = [];
  const response = await new Promise<IncomingMessage>((done, fail) =>
    request.on("response", done).on("error", fail).end(body),
  );
  await once(
    response.on("data", (chunk) => chunks.push(chunk)),
    "end",
  );
  const { statusCode: status = 0, statusMessage: statusText } = response;
  // A repository that was renamed.
  if (status >= 300 && status < 400 && response.headers.location) return fetch(url, init);
  const sent = Buffer.concat(chunks);
  const bytes = response.headers["content-encoding"] === "gzip" && sent.length > 0 ? gunzipSync(sent) : sent;
  const answered = new Map(Object.entries(response.headers).map(([name, value]) => [name, String(value)]));
  return {
    url,
    status,
    statusText,
    headers: answered,
    text: async () => new TextDecoder().decode(bytes),
    arrayBuffer: async () => Uint8Array.from(bytes).buffer,
  };
}) as unknown as typeof fetch;
