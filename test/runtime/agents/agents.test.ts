import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterEach, describe, expect, test } from "@jest/globals";
import { writeFiles } from "../../../src/runtime/agents/call-folder.js";
import { type JobOptions, startJob } from "../sandbox/job.js";
import { asStream, ERRORS } from "./vendor-errors.js";

const running = [];
afterEach(() => Promise.all(running.splice(0).map((one) => one.stop())));

function start(options: JobOptions = {}) {
  const job = startJob({ ...options, config: { sandbox: false, ...options.config } });
  running.push(job);
  return job;
}

const script = (text: string) => ({ name: "script", command: ["sh", "-c", text] });
const problem = (code: string, text = "") => ({ problem: { code, message: expect.stringContaining(text) } });

describe("a command agent", () => {
  test("reads the prompt, works in the folder, and answers on stdout", async () => {
    const job = start();
    const agent = { ...script('cat >prompt; echo "{}"; echo "$TOWPATH_READ_ONLY $TOWPATH_MODEL"'), model: "m" };

    const reply = await job.ask(agent, { readOnly: true, prompt: "Hello" });

    expect(reply).toMatchObject({ kind: "answered", text: "{}\n1 m", usage: { calls: 1, cost: 0, unpriced: 1 } });
    expect(reply.session).toBeUndefined();
    expect(readFileSync(join(job.folder, "prompt"), "utf8")).toBe("Hello");
    expect(readdirSync(job.scratch)).toEqual([]);
  });

  test.each([
    ["exit 75", {}, { kind: "unavailable", ...problem("agent.unavailable") }],
    ["echo broken >&2; exit 3", {}, { kind: "failed", exitCode: 3, timedOut: false, problem: { detail: "broken" } }],
    ["sleep 60", {}, { kind: "failed", timedOut: true, ...problem("agent.idle") }],
    ["while echo; do sleep 0.05; done", { timeoutSeconds: 2 }, { timedOut: true, ...problem("agent.timeout") }],
  ])("`%s` ends as it should", async (text, request, reply) => {
    expect(await start({ config: { idle_minutes: 0.025 } }).ask(script(text), request)).toMatchObject(reply);
  });

  test("cannot have links, pipes or huge files read back", async () => {
    const job = start();
    const [secret] = writeFiles(job.root, { "private/secret": '{"cost": 9}' });
    const leave = `cd "$TOWPATH_SESSION_DIR"; ln -s ${secret} file; ln -s ${job.root}/private folder; mkfifo pipe
      ln -s ${secret} "$TOWPATH_USAGE_FILE"; echo kept >plain`;
    const huge = 'cd "$TOWPATH_SESSION_DIR"; for f in a b; do dd if=/dev/null of=$f bs=1048576 seek=20; done';

    const reply = await job.ask(script(leave));

    expect(Object.keys(reply.session.files)).toEqual(["towpath-session/plain"]);
    expect(reply.usage.cost).toBe(0);
    expect((await job.ask(script(huge))).session).toBeUndefined();
  });

  test("gets from a session only the session's own files", async () => {
    const job = start();
    const files = { "towpath-session/a": "", ".profile": "", "towpath-session/../../escaped": "" };

    const reply = await job.ask(script("cd; find . -type f"), {
      session: { mode: "continue", from: { agent: "script", id: "x", files } },
    });

    expect(reply.text).toBe("./towpath-session/a");
    expect(readdirSync(job.scratch)).toEqual([]);
  });
});

describe("the key proxy", () => {
  const CLIENT = `
    const { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: own } = process.env;
    const send = async (path, key = own) => {
      const reply = await fetch(url + path, { method: "POST", headers: { "x-api-key": key }, body: "{}" });
      return reply.status + " " + (await reply.text());
    };`;

  async function startWith(answers: [number, string?, object?][], options: JobOptions = {}) {
    const seen = [];
    const vendor = createServer((request, answer) => {
      seen.push([request.url, request.headers["x-api-key"]]);
      const [status, body, headers] = answers.length > 1 ? answers.shift() : answers[0];
      answer.writeHead(status, headers).end(body);
    });
    await once(vendor.listen(0, "127.0.0.1"), "listening");
    const stop = () => vendor.close().closeAllConnections();
    running.push({ stop });
    const ANTHROPIC_BASE_URL = `http://127.0.0.1:${vendor.address().port}/gateway/`;
    const job = start({ ...options, env: () => ({ ANTHROPIC_API_KEY: "real-key\n", ANTHROPIC_BASE_URL }) });
    const ask = (code: string) =>
      job.ask({
        name: "client",
        api: "claude",
        command: [process.execPath, "--input-type=module", "-e", CLIENT + code],
      });
    return { seen, ask, stop };
  }
  const RETRY =
    'while (!(await send("/v1/messages")).startsWith("200")) await new Promise((go) => setTimeout(go, 50));';

  test("forwards only model routes, only for the call's key, and only while the call lasts", async () => {
    const { seen, ask } = await startWith([[200, "hi"]]);

    const { text } = await ask(`console.log(JSON.stringify([url, own, await send("/v1/messages?beta=true"),
      await send("/v1/files"), await send("/v1/messages/batches"), await send("/v1/messages", "other")]))`);

    const [url, key, ...answers] = JSON.parse(text);
    expect(answers.map((answer) => answer.slice(0, 6))).toEqual(["200 hi", '404 {"', '404 {"', '401 {"']);
    expect(seen).toEqual([["/gateway/v1/messages?beta=true", "real-key"]]);
    expect(key).not.toContain("real-key");
    await expect(fetch(`${url}/v1/messages`, { method: "POST", headers: { "x-api-key": key } })).rejects.toThrow();
  });

  test.each([
    [401, "bad key real-key"],
    [403, "forbidden"],
    [400, "API_KEY_INVALID"],
  ])("ends the call at a %i and names the secret", async (status, body) => {
    const reply = await (await startWith([[status, body]])).ask(RETRY);

    expect(reply).toMatchObject({ kind: "failed", ...problem("agent.key-rejected", "ANTHROPIC_API_KEY") });
    expect(JSON.stringify(reply)).not.toContain("real-key");
  });

  test("lets a short outage pass", async () => {
    expect((await (await startWith([[529], [429], [200]])).ask(RETRY)).kind).toBe("answered");
  });

  test("counts an error in the middle of a stream, though its status is 200", async () => {
    const { ask } = await startWith([[200, asStream("/v1/messages", ERRORS.anthropic.outage)]], {
      patienceSeconds: 0.2,
    });

    const reply = await ask('for (;;) await send("/v1/messages");');

    expect(reply).toMatchObject({ kind: "unavailable", ...problem("agent.unavailable", "cannot reach its model.") });
  });

  test("gives up on an outage that lasts, a long Retry-After, and a server that is gone", async () => {
    const lasting = await startWith([[500]], { patienceSeconds: 0.2 });
    const told = await startWith([[429, "", { "retry-after": "3600" }]]);

    expect(await lasting.ask(RETRY)).toMatchObject({ kind: "unavailable", ...problem("agent.unavailable", "500") });
    expect(await told.ask(RETRY)).toMatchObject({ kind: "unavailable", ...problem("agent.unavailable", "429") });
    expect(told.seen).toHaveLength(1);
    lasting.stop();
    expect(await lasting.ask(RETRY)).toMatchObject({ kind: "unavailable", ...problem("agent.unavailable", "502") });
  });
});

test.each([
  ["codex", undefined, { OPENAI_API_KEY: " " }, "agent.key-missing", "OPENAI_API_KEY"],
  ["opencode", "google/gemini", { OPENAI_API_KEY: "k" }, "agent.key-missing", "GEMINI_API_KEY"],
  ["opencode", "sonnet", { OPENAI_API_KEY: "k" }, "agent.model", "sonnet"],
  ["gemini", undefined, { GEMINI_API_KEY: "a\nb" }, "agent.key-rejected", "GEMINI_API_KEY"],
  ["codex", undefined, { OPENAI_API_KEY: "k", OPENAI_BASE_URL: "gateway" }, "agent.base-url", "OPENAI_BASE_URL"],
])("%s (%s) with %j is refused before anything is installed", async (name, model, env, code, named) => {
  const job = start({ env: () => ({ PATH: "", ...env }) });

  await expect(job.agents.prepare({ name, model })).rejects.toMatchObject(problem(code, named));
  expect(job.logged).toEqual([]);
});
