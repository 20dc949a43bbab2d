import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { Readable } from "node:stream";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { afterEach, expect, test } from "@jest/globals";
import fc from "fast-check";
import { openKeyProxy } from "../../../src/runtime/agents/key-proxy.js";
import { Meter } from "../../../src/runtime/agents/metering/meter.js";
import { ANTHROPIC, GOOGLE, OPENAI } from "../../../src/runtime/agents/model-apis.js";
import { COST, startVendor, TOKENS, USAGE } from "./vendor-answers.js";

const stream = (events: readonly object[]) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");

/** 40 characters, which are guessed to be 10 tokens. */
const TEXT = "Grüße ".padEnd(40, ".");
const CANDIDATES = [{ content: { role: "model", parts: [{ text: TEXT }] } }];

const APIS = {
  anthropic: {
    ...{ api: ANTHROPIC, path: "/v1/messages", model: "claude-sonnet-4-6" },
    whole: { type: "message", model: "claude-sonnet-4-6-20250929", content: [{ text: TEXT }], usage: USAGE.anthropic },
    events: [
      { type: "message_start", message: { content: [], usage: { ...USAGE.anthropic, output_tokens: 1 } } },
      { type: "content_block_delta", delta: { type: "text_delta", text: TEXT } },
      { type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { input_tokens: null, output_tokens: 100 } },
      { type: "message_stop" },
    ],
  },
  chat: {
    ...{ api: OPENAI, path: "/chat/completions", model: "gpt-4.1" },
    whole: { model: "gpt-4.1-2025-04-14", choices: [{ message: { content: TEXT } }], usage: USAGE.chat },
    events: [
      { choices: [{ delta: { role: "assistant" } }], usage: null },
      { choices: [{ delta: { content: TEXT } }], usage: null },
      { choices: [], usage: USAGE.chat },
    ],
  },
  responses: {
    ...{ api: OPENAI, path: "/responses", model: "gpt-5.5" },
    whole: { model: "gpt-5.5", error: null, output: [{ content: [{ text: TEXT }] }], usage: USAGE.responses },
    events: [
      { type: "response.created", response: { service_tier: "auto", usage: null } },
      { type: "response.output_text.delta", delta: TEXT },
      { type: "response.completed", response: { service_tier: "default", usage: USAGE.responses } },
    ],
  },
  gemini: {
    ...{ api: GOOGLE, path: "/v1beta/models/gemini-2.5-pro:streamGenerateContent", model: "gemini-2.5-pro" },
    whole: { modelVersion: "gemini-2.5-pro", candidates: CANDIDATES, usageMetadata: USAGE.gemini },
    events: [
      { usageMetadata: { promptTokenCount: 1000 } },
      { candidates: CANDIDATES, usageMetadata: { promptTokenCount: 1000 } },
      { candidates: [{ finishReason: "STOP" }], usageMetadata: USAGE.gemini },
    ],
  },
};
type ApiName = keyof typeof APIS;
const NAMES = Object.keys(APIS) as ApiName[];

const proxies = [];
afterEach(() => {
  for (const proxy of proxies.splice(0)) proxy.close();
});

async function startProxy(name: ApiName, respond: (answer: ServerResponse) => void, budget = 1) {
  const { api, path, model } = APIS[name];
  const vendor = await startVendor(respond);
  let told = 0;
  const meter = new Meter(api.vendor, (dollars) => {
    told += dollars;
  });
  const proxy = await openKeyProxy(
    { kind: "proxied", api, baseUrl: new URL(vendor.url), secret: api.secret, value: "real-key" },
    { meter, maySpend: () => told < budget, watchdog: { active() {}, succeeded() {}, failed() {} } },
  );
  proxies.push(proxy);
  const send = (body: object = {}, to = path) =>
    fetch(proxy.url + to, {
      method: "POST",
      headers: { "x-api-key": proxy.key },
      body: JSON.stringify({ ...(name !== "gemini" && { model }), ...body }),
    });
  const close = () => {
    proxy.close();
    expect(told).toBeCloseTo(meter.total.cost, 9);
    return meter.total;
  };
  return { vendor, meter, send, close };
}

const oneAnswer = (name: ApiName) => ({
  inputTokens: TOKENS.input,
  outputTokens: TOKENS.output,
  cost: expect.closeTo(COST[APIS[name].model], 9),
});

test.each(NAMES)("%s is metered whole, streamed and compressed, and passed on as it is", async (name) => {
  const [whole, events] = [JSON.stringify(APIS[name].whole), stream(APIS[name].events)];
  const bodies = [whole, events, events.replaceAll("\n", "\r\n"), events.trim()];
  if (name === "gemini") bodies.push(JSON.stringify(APIS.gemini.events, null, 2));
  for (const body of bodies)
    for (const [encoding, encode] of Object.entries({ identity: String, gzip: gzipSync, br: brotliCompressSync })) {
      const { send, close } = await startProxy(name, (answer) =>
        answer.setHeader("content-encoding", encoding).end(encode(body)),
      );
      expect(await (await send()).text()).toBe(body);
      expect(close()).toEqual(oneAnswer(name));
    }
});

test("where an answer is split into chunks makes no difference", async () => {
  const cases = fc.tuple(fc.constantFrom(...NAMES), fc.boolean(), fc.integer({ min: 1, max: 50 }));
  await fc.assert(
    fc.asyncProperty(cases, async ([name, isWhole, size]) => {
      const { api, path, model, whole, events } = APIS[name];
      const bytes = Buffer.from(isWhole ? JSON.stringify(whole) : stream(events));
      const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) =>
        bytes.subarray(n * size, (n + 1) * size),
      );
      const meter = new Meter(api.vendor, () => {});
      const { reader, settle } = meter.open(path, Buffer.from(JSON.stringify({ model })));
      expect(Buffer.concat(await Readable.from(chunks).pipe(reader).toArray())).toEqual(bytes);
      settle();
      expect(meter.total).toEqual(oneAnswer(name));
    }),
    { seed: 1, numRuns: 40 },
  );
});

test("no JSON in a request or an answer makes the meter throw, or its total unsound", async () => {
  const json = fc.jsonValue({ maxDepth: 2 });
  const some = (keys: string[], value: fc.Arbitrary<unknown>) =>
    fc.record(Object.fromEntries(keys.map((key) => [key, value])), { requiredKeys: [] });
  const counts = some([...Object.values(USAGE).flatMap(Object.keys), "iterations"], fc.oneof(json, fc.integer()));
  const event = some(["usage", "usageMetadata", "model", "delta", "choices", "message"], fc.oneof(counts, json));
  const request = fc.oneof(json, some(["model", "stream", "stream_options"], json));
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...NAMES),
      request,
      fc.array(event, { maxLength: 3 }),
      async (name, body, events) => {
        const meter = new Meter(APIS[name].api.vendor, () => {});
        const { reader, settle } = meter.open(APIS[name].path, Buffer.from(JSON.stringify(body)));
        await reader.end(stream(events)).toArray();
        settle();
        for (const amount of Object.values(meter.total)) expect(amount).toBeGreaterThan(-1e-6);
      },
    ),
    { seed: 1, numRuns: 100 },
  );
});

test("a chat's stream is asked for its counts, which a client that did not ask never sees", async () => {
  const { events } = APIS.chat;
  const { send, close, vendor } = await startProxy("chat", (answer) => answer.end(`${stream(events)}data: [DONE]\n\n`));

  const text = await (await send({ stream: true })).text();

  expect(JSON.parse(vendor.bodies[0])).toEqual({
    model: "gpt-4.1",
    stream: true,
    stream_options: { include_usage: true },
  });
  expect(text).toBe(`${stream(events.slice(0, -1))}data: [DONE]\n\n`);
  expect(close()).toEqual(oneAnswer("chat"));
});

test.each([
  ["anthropic", 1000, 11],
  ["chat", 502, 10],
  ["responses", 502, 10],
  ["gemini", 1000, 10],
] as const)(
  "a stream of %s that is cut short counts %i tokens in and %i out",
  async (name, inputTokens, outputTokens) => {
    for (const by of ["vendor", "agent", "the call's end"]) {
      let open: ServerResponse;
      const { send, close, meter } = await startProxy(name, (answer) => {
        open = answer;
        answer.write(stream(APIS[name].events.slice(0, 2)));
      });
      const body = (await send({ input: "word ".repeat(400), picture: "iVBO".repeat(9999) })).body.getReader();
      await body.read();
      if (by === "vendor") {
        open.destroy();
        await expect(body.read()).rejects.toThrow();
      }
      if (by === "agent") await Promise.all([body.cancel(), once(open, "close")]);
      if (by === "the call's end") close();
      expect(meter.total).toMatchObject({ inputTokens, outputTokens });
      expect(close().cost).toBeGreaterThan(0);
    }
  },
);

test("a request that is still unanswered at the call's end counts its input", async () => {
  const { send, close } = await startProxy("responses", () => close());
  await expect(send({ input: "word ".repeat(400) })).rejects.toThrow();
  expect(close()).toMatchObject({ inputTokens: 502, outputTokens: 0 });
});

test.each<[string, (answer: ServerResponse) => void, string]>([
  ["a refusal", (answer) => answer.writeHead(429).end("{}"), "/v1/messages"],
  ["a broken connection", (answer) => answer.destroy(), "/v1/messages"],
  [
    "an overload in the stream",
    (answer) => answer.end(stream([{ type: "error", error: { message: "Overloaded" } }])),
    "/v1/messages",
  ],
  ["counting tokens", (answer) => answer.end('{"input_tokens": 9}'), "/v1/messages/count_tokens"],
])("%s costs nothing", async (_, respond, path) => {
  const { send, close } = await startProxy("anthropic", respond);
  await (await send({}, path)).text();
  expect(close()).toEqual({ inputTokens: 0, outputTokens: 0, cost: 0 });
});

test("an answer that cannot be read is not passed on", async () => {
  const { send } = await startProxy("chat", (answer) => answer.setHeader("content-encoding", "zstd").end("?"));
  const reply = await send();
  expect([reply.status, await reply.text()]).toEqual([502, expect.stringContaining("compressed with zstd")]);
});

const SONNET = COST["claude-sonnet-4-6"];
const iterations = [
  { type: "compaction", input_tokens: 100_000, output_tokens: 0 },
  { type: "advisor_message", model: "claude-opus-4-6", input_tokens: 0, output_tokens: 1000 },
  { type: "message", ...USAGE.anthropic },
];

test.each<[string, ApiName, object, number]>([
  ["the model that answered", "responses", { model: "gpt-4.1" }, COST["gpt-4.1"]],
  ["the model that was asked for, behind an alias", "responses", { model: "our-own" }, COST["gpt-5.5"]],
  ["a gateway's name for another vendor's model", "chat", { model: "google/gemini-2.5-pro" }, COST["gemini-2.5-pro"]],
  ["the service tier", "responses", { service_tier: "priority" }, COST["gpt-5.5"] * 2.5],
  ["a long context", "gemini", { usageMetadata: { promptTokenCount: 1e6, candidatesTokenCount: 1e6 } }, 2.5 + 15],
  ["compaction and an advisor", "anthropic", { usage: { ...USAGE.anthropic, iterations } }, SONNET + 0.3 + 0.025],
  ["totals, if their parts are larger", "chat", { usage: { ...USAGE.chat, prompt_tokens: 500 } }, 0.0018],
  ["the text's length, if there are no counts", "chat", { usage: undefined }, (2 * 2 + 10 * 8) / 1e6],
])("the price goes by %s", async (_, name, answered, cost) => {
  const { send, close, meter } = await startProxy(name, (answer) =>
    answer.end(JSON.stringify({ ...APIS[name].whole, ...answered })),
  );
  await (await send()).text();
  expect(close().cost).toBeCloseTo(cost, 9);
  expect(meter.priceNote).toBeUndefined();
});

test("a model that the table lacks gets a high price, and is named", async () => {
  const { send, close, meter } = await startProxy("chat", (answer) =>
    answer.end(JSON.stringify({ usage: USAGE.chat })),
  );
  await (await send({ model: "new <@model>" })).text();
  expect(close().cost).toBeCloseTo((400 * 10 + 600 * 1 + 100 * 50) / 1e6, 9);
  expect(meter.priceNote).toContain("no price for new???model?.");
});

test("the request after the one that spent the budget is refused, even while that one's answer is open", async () => {
  const { send, vendor } = await startProxy(
    "responses",
    (answer) => answer.write(stream(APIS.responses.events)),
    0.001,
  );
  await (await send()).body.getReader().read();
  expect((await send()).status).toBe(402);
  expect(vendor.bodies).toHaveLength(1);
});
