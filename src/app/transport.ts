import { Agent, interceptors, request } from "undici";
import type { Transport } from "../github/client/api.js";

/** A repository that was renamed answers with a redirect. */
const dispatcher = new Agent().compose(interceptors.redirect({ maxRedirections: 5 }));

/** A command takes some fifteen requests, and the web streams of `fetch` cost enough to put a busy server behind. */
export const transport: Transport = async (url, { method, headers, body, signal }) => {
  const answer = await request(url, { method, headers, body, signal, dispatcher } as Parameters<typeof request>[1]);
  return {
    url,
    status: answer.statusCode,
    headers: new Map(Object.entries(answer.headers).map(([name, value]) => [name, String(value)])),
    arrayBuffer: () => answer.body.arrayBuffer(),
  };
};
