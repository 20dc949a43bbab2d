import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { afterEach } from "@jest/globals";

/** Of every answer. 600 of the input are read from the cache, and 40 of the output are reasoning. */
export const TOKENS = { input: 1000, output: 100 };

/** Those counts as each API gives them. Anthropic also writes 300 to its cache, a third of them for an hour. */
export const USAGE = {
  anthropic: {
    input_tokens: 100,
    cache_read_input_tokens: 600,
    cache_creation_input_tokens: 300,
    cache_creation: { ephemeral_5m_input_tokens: 200, ephemeral_1h_input_tokens: 100 },
    output_tokens: 100,
    service_tier: "standard",
  },
  chat: {
    prompt_tokens: 1000,
    prompt_tokens_details: { cached_tokens: 600, audio_tokens: 0 },
    completion_tokens: 100,
    completion_tokens_details: { reasoning_tokens: 40, audio_tokens: 0 },
    total_tokens: 1100,
  },
  responses: {
    input_tokens: 1000,
    input_tokens_details: { cached_tokens: 600 },
    output_tokens: 100,
    output_tokens_details: { reasoning_tokens: 40 },
    total_tokens: 1100,
  },
  gemini: {
    promptTokenCount: 1000,
    promptTokensDetails: [{ modality: "TEXT", tokenCount: 1000 }],
    cachedContentTokenCount: 600,
    cacheTokensDetails: [{ modality: "TEXT", tokenCount: 600 }],
    candidatesTokenCount: 60,
    thoughtsTokenCount: 40,
    totalTokenCount: 1100,
  },
};

/** What one answer costs, in US dollars: each count times its list price for a million. */
export const COST = {
  "claude-sonnet-4-6": (100 * 3 + 600 * 0.3 + 200 * 3.75 + 100 * 6 + 100 * 15) / 1e6,
  "gpt-4.1": (400 * 2 + 600 * 0.5 + 100 * 8) / 1e6,
  "gpt-5.5": (400 * 5 + 600 * 0.5 + 100 * 30) / 1e6,
  "gemini-2.5-pro": (400 * 1.25 + 600 * 0.125 + 100 * 10) / 1e6,
};

const running: (() => void)[] = [];
afterEach(() => {
  for (const stop of running.splice(0)) stop();
});

/** A loopback server in a vendor's place. It is stopped when the test ends. */
export async function startVendor(respond: (answer: ServerResponse, body: string) => void) {
  const bodies: string[] = [];
  const server = createServer(async (asked, answer) => {
    const body = Buffer.concat(await asked.toArray()).toString();
    bodies.push(body);
    respond(answer, body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  running.push(() => server.close().closeAllConnections());
  return { bodies, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}
