import { once } from "node:events";
import { chmodSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterEach, describe, expect, test } from "@jest/globals";
import { ADAPTERS } from "../../src/agents/adapters.js";
import { writeFiles } from "../../src/agents/call-folder.js";
import { type JobOptions, startJob } from "../sandbox/job.js";

const running = [];
afterEach(() => Promise.all(running.splice(0).map((one) => one.stop())));

function start(options: JobOptions = {}) {
  const job = startJob({ ...options, config: { sandbox: false, ...options.config } });
  running.push(job);
  return job;
}

const script = (text: string) => ({ name: "script", command: ["sh", "-c", text] });
const problem = (code: string, text = "") => ({ problem: { code, message: expect.stringContaining(text) } });

function program(root: string, name: string, text: string) {
  const [path] = writeFiles(root, { [`bin/${name}`]: `#!/bin/sh\n${text}\n` });
  chmodSync(path, 0o755);
  return path;
}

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

  test("reports usage and keeps a session, which can be carried on twice", async () => {
    const job = start();
    const agent = script(`cat >>"$TOWPATH_SESSION_DIR/log"; cat "$TOWPATH_SESSION_DIR/log"
      echo '{"input_tokens": 10, "output_tokens": 2, "cost": 0.5}' >"$TOWPATH_USAGE_FILE"`);

    const { session: from } = await job.ask(agent, { prompt: "a" });
    const continued = await job.ask(agent, { prompt: "b", session: { mode: "continue", from } });
    const forked = await job.ask(agent, { prompt: "c", session: { mode: "fork", from } });

    expect(continued).toMatchObject({
      text: "ab",
      usage: { inputTokens: 10, outputTokens: 2, cost: 0.5, unpriced: 0 },
    });
    expect(forked.text).toBe("ac");
    const foreign = await job.ask(agent, { session: { mode: "continue", from: { ...from, agent: "claude" } } });
    expect(foreign.kind).toBe("no-session");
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

describe("on a runner", () => {
  /** An npm that records its calls and installs a CLI which prints its log-in as Copilot's answer. */
  function startWithNpm(env = {}, config = {}) {
    const cli = `node_modules/${ADAPTERS.get("copilot").npm.program}`;
    const answer = '{"type": "assistant.message", "data": {"content": "%s"}}';
    return start({
      config,
      env(root) {
        const fake = program(root, "fake-cli", `printf '${answer}\\n' "$COPILOT_GITHUB_TOKEN"`);
        program(
          root,
          "npm",
          `echo "$* $OPENAI_API_KEY" >>${root}/npm.log; mkdir -p $(dirname ${cli}); cp ${fake} ${cli}`,
        );
        return { PATH: `${root}/bin:${process.env.PATH}`, ...env };
      },
    });
  }

  test.each([
    ["claude", undefined, {}, "agent.key-missing", "ANTHROPIC_API_KEY"],
    ["codex", undefined, { OPENAI_API_KEY: " " }, "agent.key-missing", "OPENAI_API_KEY"],
    ["opencode", "google/gemini", { OPENAI_API_KEY: "k" }, "agent.key-missing", "GEMINI_API_KEY"],
    ["opencode", "sonnet", { OPENAI_API_KEY: "k" }, "agent.model", "sonnet"],
    ["copilot", undefined, { COPILOT_GITHUB_TOKEN: "t" }, "agent.login-exposed", "COPILOT_GITHUB_TOKEN"],
    ["gemini", undefined, { GEMINI_API_KEY: "a\nb" }, "agent.key-rejected", "GEMINI_API_KEY"],
    ["codex", undefined, { OPENAI_API_KEY: "k", OPENAI_BASE_URL: "gateway" }, "agent.base-url", "OPENAI_BASE_URL"],
  ])("%s (%s) with %j is refused before anything is installed", async (name, model, env, code, named) => {
    const job = startWithNpm(env);

    await expect(job.agents.prepare({ name, model })).rejects.toMatchObject(problem(code, named));
    expect(existsSync(join(job.root, "npm.log"))).toBe(false);
  });

  test("installs the pinned version once, without scripts or keys", async () => {
    const job = startWithNpm({ OPENAI_API_KEY: "real-key" });

    await Promise.all([job.agents.prepare({ name: "copilot" }), job.agents.prepare({ name: "copilot" })]);
    const later = start({ toolCache: join(job.root, "tools"), env: () => job.env });
    await later.agents.prepare({ name: "copilot" });

    expect(readFileSync(join(job.root, "npm.log"), "utf8")).toMatch(
      /^install .*--ignore-scripts.* @github\/copilot@[\d.]+ \n$/,
    );
  });

  test("leaves nothing behind when the installation fails", async () => {
    const job = startWithNpm({ OPENAI_API_KEY: "k" });

    await expect(job.agents.prepare({ name: "codex" })).rejects.toMatchObject(problem("agent.install"));
    expect(readdirSync(join(job.root, "tools"))).toEqual([]);
  });

  test("hands over a log-in only when the configuration accepts that", async () => {
    const env = { COPILOT_GITHUB_TOKEN: "login", OPENAI_API_KEY: "k" };

    expect((await startWithNpm(env, { accept_exposed_login: ["copilot"] }).ask({ name: "copilot" })).text).toBe(
      "login",
    );
    expect((await startWithNpm(env).ask({ name: "copilot" })).text).toBe("");
  });
});

describe("on a person's computer", () => {
  const standIn = (name: string, text: string, env = {}) =>
    start({
      mode: "local",
      env: (root) => ({
        [`SPECKIT_INTEGRATION_${name.toUpperCase()}_EXECUTABLE`]: program(root, "stand-in", text),
        ...env,
      }),
    });

  test("a stand-in gets the person's environment and arguments, and answers in plain text", async () => {
    const env = { ANTHROPIC_API_KEY: "own", SPECKIT_INTEGRATION_CLAUDE_EXTRA_ARGS: "--note 'two words'" };
    const job = standIn("claude", 'for last; do :; done; echo "$last"; echo "$ANTHROPIC_API_KEY"; echo 42', env);

    expect(await job.ask({ name: "claude" })).toMatchObject({ kind: "answered", text: "two words\nown\n42" });
  });

  test.each([
    ["claude", "--dangerously-skip-permissions"],
    ["codex", "--sandbox=danger-full-access"],
    ["copilot", "--allow-all-tools"],
    ["gemini", "-y"],
    ["opencode", "--auto"],
  ])("%s is never told to skip its permission checks", async (name, flag) => {
    const job = standIn(name, 'echo "$*"');

    for (const readOnly of [false, true]) {
      expect((await job.ask({ name }, { readOnly })).text).not.toMatch(/bypass|danger|yolo|allow-all|--auto\b/i);
    }
    await expect(job.ask({ name }, { extraArgs: [flag] })).rejects.toMatchObject(problem("agent.bypass"));
  });

  test("a log-in that Claude Code keeps retrying is cut short", async () => {
    const retry = '{"type": "system", "subtype": "api_retry", "error_status": 401}';

    const reply = await standIn("claude", `while echo '${retry}'; do sleep 0.05; done`).ask({ name: "claude" });

    expect(reply).toMatchObject({ kind: "failed", ...problem("agent.key-rejected", "log-in") });
  });

  test("a CLI that is missing is named", async () => {
    const job = start({ mode: "local", env: (root) => ({ PATH: root }) });

    await expect(job.agents.prepare({ name: "gemini" })).rejects.toMatchObject(
      problem("agent.not-installed", "gemini"),
    );
  });
});
