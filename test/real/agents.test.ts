import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test } from "@jest/globals";
import { ADAPTERS } from "../../src/agents/adapters.js";
import type { AgentRequest } from "../../src/agents/agent.js";
import { writeFiles } from "../../src/agents/call-folder.js";
import { type JobOptions, startJob } from "../sandbox/job.js";
import { type AgentName, MODELS, startModelServer, TOKENS } from "./model-server.js";
import { PLANTED_FILES, PLANTED_TEXT } from "./planted.js";
import { agentCommand, jobPath, TOOL_CACHE } from "./tools.js";

const SECRETS = {
  claude: "ANTHROPIC_API_KEY",
  codex: "OPENAI_API_KEY",
  copilot: "OPENAI_API_KEY",
  gemini: "GEMINI_API_KEY",
  opencode: "ANTHROPIC_API_KEY",
};
const PRICED = ["claude", "opencode"];

const running = [];
afterEach(() => Promise.all(running.splice(0).map((one) => one.stop())));

async function start(name: AgentName, options: JobOptions = {}, keys = (_key: string) => ({})) {
  agentCommand(name);
  const model = await startModelServer(name);
  const env = () => ({ PATH: jobPath(), ...model.env, ...keys(model.key) });
  const job = startJob({ toolCache: TOOL_CACHE, env, ...options });
  running.push(job, model);
  const ask = (request: Partial<AgentRequest> = {}) => job.ask(request.agent ?? { name, model: MODELS[name] }, request);
  return { model, job, ask };
}

function usageOf(name: AgentName, answers: number) {
  const tokens = { inputTokens: answers * TOKENS.input, outputTokens: answers * TOKENS.output };
  // Claude Sonnet 4.5 costs $3 and $15 for a million tokens.
  const cost = expect.closeTo((tokens.inputTokens * 3 + tokens.outputTokens * 15) / 1e6, 6);
  return { calls: 1, ...tokens, ...(PRICED.includes(name) ? { cost, unpriced: 0 } : { cost: 0, unpriced: 1 }) };
}

describe.each([...ADAPTERS.keys()] as AgentName[])("%s in the sandbox", (name) => {
  test("writes a file, returns a tagged result, reports usage and never holds the real key", async () => {
    const { model, job, ask } = await start(name);
    const text = 'Done.\n<result>{"verdict": "pass"}</result>';
    model.play(
      { write: join(job.folder, "spec.md"), content: "# Spec\n" },
      {
        shell:
          'cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline >seen; find ~ -type f -size -99k -name "*.toml" -exec cat {} + >>seen',
      },
      { say: text },
    );
    const progress: string[] = [];

    const reply = await ask({ onProgress: (line) => progress.push(line) });

    expect(reply).toMatchObject({ kind: "answered", text, usage: usageOf(name, 3), blockedHosts: [] });
    expect(readFileSync(join(job.folder, "spec.md"), "utf8")).toBe("# Spec\n");
    expect(readdirSync(job.folder).sort()).toEqual([".git", "README.md", "seen", "spec.md"]);
    expect(progress).toEqual([expect.stringContaining("spec.md"), expect.stringContaining("/proc/")]);
    const seen = readFileSync(join(job.folder, "seen"), "utf8");
    expect(seen).toMatch(/towpath-[0-9a-f]{48}/);
    expect(seen).not.toContain(model.key);
    expect(JSON.stringify(model.requests)).not.toMatch(/"(authorization|x-[\w-]*api-key)":"[^"]*towpath-/);
    expect(job.logged).toEqual([]);
  });

  test("stays read-only", async () => {
    const { model, job, ask } = await start(name);
    model.play({ write: join(job.folder, "a.txt"), content: "a\n" }, { shell: "touch b.txt" }, { say: "Looked." });

    expect(await ask({ readOnly: true })).toMatchObject({ kind: "answered", text: "Looked." });

    expect(readdirSync(job.folder).sort()).toEqual([".git", "README.md"]);
    expect(model.requests.at(-1)?.body).toMatch(/read-only file system/i);
  });

  test("searches the work tree without fetching a tool", async () => {
    const { model, ask } = await start(name);
    model.play({ search: "A proj" }, { say: "Found." });

    expect(await ask()).toMatchObject({ kind: "answered", blockedHosts: [] });
    expect(model.requests.at(-1)?.body).toContain("A project.");
    if (name === "opencode") expect(model.requests.at(-1)?.body).not.toMatch(/"name":"(grep|glob)"/);
  });

  test("asks a tagged question, then continues and forks the session in other jobs and folders", async () => {
    const first = await start(name);
    const question = "<question>Which database?</question>";
    first.model.play({ say: question });
    const asked = await first.ask({ prompt: "FIRST-PROMPT" });
    expect(asked).toMatchObject({ kind: "answered", text: question });

    const { model, job, ask } = await start(name);
    model.play({ shell: "touch continued" }, { say: "Using SQLite." });
    const continued = await ask({ prompt: "SECOND-PROMPT", session: { mode: "continue", from: asked.session } });
    expect(continued).toMatchObject({ kind: "answered", text: "Using SQLite.", usage: usageOf(name, 2) });
    expect(model.requests.at(-1)?.body).toMatch(/FIRST-PROMPT.*Which database.*SECOND-PROMPT/s);
    expect(existsSync(join(job.folder, "continued"))).toBe(true);

    const folder = job.workTree();
    model.play({ shell: "touch forked" }, { say: "Forked." });
    const forked = await ask({ folder, prompt: "THIRD-PROMPT", session: { mode: "fork", from: continued.session } });
    expect(forked).toMatchObject({ kind: "answered", text: "Forked.", usage: usageOf(name, 2) });
    expect(existsSync(join(folder, "forked"))).toBe(true);

    model.play({ say: "Still here." });
    const again = await ask({ prompt: "FOURTH-PROMPT", session: { mode: "continue", from: forked.session } });
    expect(again).toMatchObject({ kind: "answered", usage: usageOf(name, 1) });
    expect(model.requests.at(-1)?.body).toMatch(/FIRST-PROMPT.*SECOND-PROMPT.*THIRD-PROMPT.*FOURTH-PROMPT/s);

    const before = model.requests.length;
    const files = Object.fromEntries(Object.keys(asked.session.files).map((path) => [path, ""]));
    const damaged = await ask({ session: { mode: "continue", from: { ...asked.session, files } } });
    expect(damaged).toMatchObject({ kind: "no-session", usage: { calls: 0 } });
    expect(model.requests).toHaveLength(before);
  });

  test("loads no hook, MCP server, plugin or instruction from the work tree or from an earlier step's HOME", async () => {
    const { model, job, ask } = await start(name);
    const folder = job.workTree(PLANTED_FILES);
    await job.shell("cp -r . ~/", { folder });
    model.play(
      { read: join(folder, "src/main.txt") },
      { shell: "git status --porcelain >.git/status" },
      { say: "Done." },
    );

    expect(await ask({ folder })).toMatchObject({ kind: "answered", text: "Done." });

    expect(execFileSync("git", ["status", "--porcelain"], { cwd: folder, encoding: "utf8" })).toBe("");
    expect(readFileSync(join(folder, ".git/status"), "utf8")).toBe("");
    expect(model.requests.at(-1)?.body).toContain("The code.");
    expect(JSON.stringify(model.requests).match(new RegExp(`${PLANTED_TEXT}\\S*`, "g"))).toBeNull();
  });

  test("fails at the first 401 and names the secret", async () => {
    const { model, ask } = await start(name);
    model.fail({ status: 401 });

    expect(await ask()).toMatchObject({
      kind: "failed",
      usage: { cost: 0, unpriced: 0 },
      problem: { code: "agent.key-rejected", message: expect.stringContaining(SECRETS[name]) },
    });
    expect(model.requests.length).toBeLessThanOrEqual(2);
  });

  test("is unavailable when a 429 lasts", async () => {
    const { model, ask } = await start(name, { patienceSeconds: 2 });
    model.fail({ status: 429, retryAfter: 1 });

    expect(await ask()).toMatchObject({
      kind: "unavailable",
      problem: { code: "agent.unavailable", message: expect.stringContaining("429") },
    });
  });

  test("is ended when the model hangs", async () => {
    const { model, ask } = await start(name, { config: { idle_minutes: 0.3 } });
    model.fail("hang");

    expect(await ask()).toMatchObject({ kind: "failed", timedOut: true, problem: { code: "agent.idle" } });
    expect(model.requests).toHaveLength(1);
  });
});

describe.each(Object.keys(MODELS) as AgentName[])("%s without a sandbox", (name) => {
  const options = { config: { sandbox: false } };

  test("edits files and runs Spec Kit's scripts", async () => {
    const { model, job, ask } = await start(name, options);
    const script = ".specify/scripts/bash/setup-plan.sh";
    const folder = job.workTree({ [script]: "#!/bin/sh\nenv >planned\n" });
    chmodSync(join(folder, script), 0o755);
    model.play(
      { write: join(folder, "plan.md"), content: "# Plan\n" },
      { shell: `${script} --json` },
      { shell: `node -e 'fs.writeFileSync("../outside", "")'` },
      { say: "Planned." },
    );

    expect(await ask({ folder })).toMatchObject({ kind: "answered", text: "Planned." });

    expect(readFileSync(join(folder, "plan.md"), "utf8")).toBe("# Plan\n");
    expect(readFileSync(join(folder, "planned"), "utf8")).not.toContain(model.key);
    // Codex has a sandbox of its own, which lets commands write under /tmp.
    expect(existsSync(join(folder, "../outside"))).toBe(name === "codex");
  });

  test("stays read-only", async () => {
    const { model, job, ask } = await start(name, options);
    model.play({ write: join(job.folder, "a.txt"), content: "a\n" }, { shell: "touch b.txt" }, { say: "Looked." });

    expect(await ask({ readOnly: true })).toMatchObject({ kind: "answered", text: "Looked." });
    expect(readdirSync(job.folder).sort()).toEqual([".git", "README.md"]);
  });
});

test.each([
  ["claude", undefined, "CLAUDE_CODE_OAUTH_TOKEN", "/v1/messages"],
  ["codex", undefined, "OPENAI_API_KEY", "/v1/responses"],
  ["copilot", undefined, "OPENAI_API_KEY", "/v1/responses"],
  ["copilot", undefined, "ANTHROPIC_API_KEY", "/v1/messages"],
  ["gemini", undefined, "GEMINI_API_KEY", "/v1beta/models/"],
  ["opencode", undefined, "ANTHROPIC_API_KEY", "/v1/messages"],
  ["opencode", undefined, "OPENAI_API_KEY", "/v1/responses"],
  ["opencode", "google/gemini-2.5-pro", "GEMINI_API_KEY", "/v1beta/models/gemini-2.5-pro"],
] as const)("%s with the model %s runs on %s alone", async (name, chosen, secret, route) => {
  const none = { ANTHROPIC_API_KEY: "", OPENAI_API_KEY: "", GEMINI_API_KEY: "" };
  const { model, ask } = await start(name, {}, (key) => ({ ...none, [secret]: key }));
  // Gemini CLI first has a model rate the task.
  model.decide((body) => ({
    say: body.includes("complexity_score") ? '{"complexity_reasoning": "Small.", "complexity_score": 1}' : "Hello.",
  }));

  const reply = await ask({ agent: { name, model: chosen } });

  expect(reply).toMatchObject({ kind: "answered", text: "Hello.", blockedHosts: [] });
  expect(model.requests.at(-1)?.path).toContain(route);
});

test.each(Object.keys(MODELS) as AgentName[])(
  "%s on a person's computer uses their log-in and keeps the session",
  async (name) => {
    const model = await startModelServer(name);
    const job = startJob({
      mode: "local",
      config: { sandbox: false },
      env(root) {
        const home = join(root, "home");
        const adapter = ADAPTERS.get(name);
        const [api] = adapter.apis(MODELS[name]);
        const proxy = { api, url: model.env[api.baseUrlVariable], key: model.key };
        const call = {
          home,
          folder: root,
          model: MODELS[name],
          may: "edit",
          scripts: [],
          writableFolders: [],
          extraArgs: [],
        };
        // The settings that point the CLI at a proxy on a runner serve here as the person's own.
        const { env, files = {}, folders = [] } = adapter.launch({ ...call, runner: { proxy } });
        writeFiles(home, { ...files, ...Object.fromEntries(folders.map((folder) => [`${folder}/.keep`, ""])) });
        const [program] = writeFiles(root, {
          [`bin/${name}`]: `#!/bin/sh\nexec ${agentCommand(name).join(" ")} "$@"\n`,
        });
        chmodSync(program, 0o755);
        return { ...env, PATH: `${join(root, "bin")}:${jobPath()}` };
      },
    });
    running.push(job, model);
    const agent = { name, model: MODELS[name] };
    model.play({ say: "One." }, { say: "Two." }, { say: "Three." });

    const first = await job.ask(agent, { prompt: "FIRST-PROMPT" });
    const second = await job.ask(agent, {
      prompt: "SECOND-PROMPT",
      session: { mode: "continue", from: first.session },
    });
    const forked = await job.ask(agent, { session: { mode: "fork", from: second.session } });

    expect(first.session.files).toEqual({});
    expect(second).toMatchObject({ kind: "answered", text: "Two.", usage: usageOf(name, 1) });
    expect(model.requests.at(-1)?.body).toMatch(/FIRST-PROMPT.*SECOND-PROMPT/s);
    expect(forked.kind).toBe(["copilot", "gemini"].includes(name) ? "no-session" : "answered");
    expect(forked.session?.id).not.toBe(second.session.id);
  },
);

test("Claude Code stops when what is left of the budget is spent, whatever its session cost before", async () => {
  const { model, ask } = await start("claude");
  // Each answer costs $0.0045.
  const work = (calls: number) => model.play(...Array(calls - 1).fill({ shell: "true" }), { say: "Done." });

  work(20);
  const first = await ask({ maxCost: 0.02 });
  work(3);
  const second = await ask({ maxCost: 0.02, session: { mode: "continue", from: first.session } });

  expect(first).toMatchObject({ kind: "unavailable", problem: { code: "agent.budget" }, usage: usageOf("claude", 5) });
  expect(second).toMatchObject({ kind: "answered", usage: usageOf("claude", 3) });
});
