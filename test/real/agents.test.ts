import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test } from "@jest/globals";
import type { AgentRequest } from "../../src/agents/agent.js";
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
  const ask = (request: Partial<AgentRequest> = {}) =>
    job.ask({ name, model: MODELS[name], ...request.agent }, request);
  return { model, job, ask };
}

function usageOf(name: AgentName, answers: number) {
  const tokens = { inputTokens: answers * TOKENS.input, outputTokens: answers * TOKENS.output };
  // Claude Sonnet 4.5 costs $3 and $15 for a million tokens.
  const cost = expect.closeTo((tokens.inputTokens * 3 + tokens.outputTokens * 15) / 1e6, 6);
  return { calls: 1, ...tokens, ...(PRICED.includes(name) ? { cost, unpriced: 0 } : { cost: 0, unpriced: 1 }) };
}

describe.each(Object.keys(MODELS) as AgentName[])("%s in the sandbox", (name) => {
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
    const { model, ask } = await start(name, { config: { idle_minutes: 0.15 } });
    model.fail("hang");

    expect(await ask()).toMatchObject({ kind: "failed", timedOut: true, problem: { code: "agent.idle" } });
  });
});
