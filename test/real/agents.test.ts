import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "@jest/globals";
import pLimit from "p-limit";
import { Project, workflow } from "../cli/project.js";
import { COST, TOKENS, USAGE } from "../runtime/agents/vendor-answers.js";
import { gate, Story, shell } from "../scenarios/scene.js";
import { signIn } from "../setup/install/hosted.js";
import { AGENTS, ask, logIn, stageWith } from "./agent-stage.js";
import { type AgentName, MODELS, startModelServer, tagged } from "./model-server.js";
import { PLANTED_FILES, PLANTED_TEXT } from "./planted.js";

const SECRETS = {
  claude: "ANTHROPIC_API_KEY",
  codex: "OPENAI_API_KEY",
  copilot: "OPENAI_API_KEY",
  gemini: "GEMINI_API_KEY",
  opencode: "ANTHROPIC_API_KEY",
};
const REPORT_COST = ["claude", "opencode"];
const OPENCODE_COST = COST["claude-sonnet-4-6"] - (100 * (6 - 3.75)) / 1e6;

/** What each call used, in order, from the output of `towpath log --json`. */
function usageIn(log: string) {
  const events = log.match(/.+/g).map((line) => JSON.parse(line));
  return events
    .filter(({ type, usage, ongoing }) => type === "spent" && usage.calls === 0 && !ongoing)
    .map(({ path, usage, earlierCost = 0 }) => [path, { ...usage, cost: earlierCost + usage.cost }]);
}

async function usageOnGitHub({ stage, issue }: Story) {
  const project = signIn(new Project(), stage.github);
  return usageIn((await project.towpath("log", `${issue}`, "--json", "--repo", stage.repo.fullName)).stdout);
}

function usageOf(name: AgentName, ...answers: [step: string, count: number][]) {
  return answers.map(([step, count]) => {
    const tokens = { inputTokens: count * TOKENS.input, outputTokens: count * TOKENS.output };
    return [step, { ...tokens, cost: expect.closeTo(count * COST[MODELS[name].replace(/.*\//, "")], 6), unpriced: 0 }];
  });
}

/** Without a proxy. Gemini CLI leaves reasoning out of its count, and opencode prices an hour's cache as five minutes'. */
function reportedUsageOf(name: AgentName, ...answers: [step: string, count: number][]) {
  return usageOf(name, ...answers).map(([step, usage], index) => {
    const unpriced = !REPORT_COST.includes(name) && { cost: 0, unpriced: 1 };
    const output = name === "gemini" && { outputTokens: answers[index][1] * USAGE.gemini.candidatesTokenCount };
    const cheaper = name === "opencode" && { cost: expect.closeTo(answers[index][1] * OPENCODE_COST, 6) };
    return [step, { ...usage, ...unpriced, ...output, ...cheaper }];
  });
}

/** One red pixel. */
const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC";

describe.each(AGENTS)("%s", (name) => {
  test.each([true, false])("opens an attached picture and shows it to its model, with sandbox: %s", async (sandbox) => {
    const { model, stage } = await stageWith(name, {
      steps: [ask("write"), ask("look", { read_only: true })],
      config: { sandbox },
    });
    const { markdown } = stage.github.uploads.add(stage.repo, "shot.png", Buffer.from(PNG, "base64"));
    const story = await Story.open(stage, { body: markdown });
    const hasPicture = (body: string) => /"(data:image\/\w+;base64,)?iVBORw0KGgo/.test(body);
    const stepOf = (body: string) => /PROMPT-(\w+)/.exec(body)?.[1];
    const begun = new Set<string | undefined>();
    model.decide((body) => {
      const view = /\/[\w./-]+-picture\.png/.exec(body)?.[0];
      // Gemini CLI asks for a count of the picture's tokens, and estimates it if that fails.
      if (!view) return { status: 404 };
      if (begun.has(stepOf(body))) return { say: "Red." };
      begun.add(stepOf(body));
      return { view };
    });
    await story.label();
    const shown = model.requests.map(({ body }) => body).filter(hasPicture);
    expect(shown.map(stepOf)).toEqual(expect.arrayContaining(["write", "look"]));
  });

  test.each([true, false])(
    "reads the default branch's skill in a read-only step, with sandbox: %s",
    async (sandbox) => {
      const skill = (text: string) => ({
        ".claude/skills/release/SKILL.md": `---\nname: release\ndescription: ${text}-DESCRIPTION\n---\n${text}-BODY\n`,
      });
      const steps = [ask("look", { read_only: true })];
      const { model, stage } = await stageWith(name, { files: skill("TRUSTED"), steps, config: { sandbox } });
      const story = await Story.onPull(stage, "mine", skill("FORGED"));
      model.decide((body) =>
        model.requests.length > 1 ? { say: "Read." } : { read: /DESCRIPTION\): (\S+SKILL\.md)/.exec(body)?.[1] ?? "" },
      );

      await story.say("/run own");

      const found = model.requests.map(({ body }) => body.match(/(TRUSTED|FORGED)-[A-Z]+/g));
      expect(found[0]).toEqual(["TRUSTED-DESCRIPTION"]);
      expect(found[1]).toContain("TRUSTED-BODY");
      expect(model.sent()).not.toContain("FORGED");
    },
  );

  test.each(["in the sandbox", "on a bare runner", "on a person's computer"])(
    "as a reviewer %s, gets the diff as it is, and reads long output from its file",
    async (place) => {
      const steps = [
        shell("print", `echo 'import "@scope/name";' >> a.js; seq 1500; printf 'MID%s\\n' DLE; seq 1500`),
        ask("review", { prompt: "{{ steps.print.output.stdout }}", read_only: true, result: "review" }),
      ];
      const files = { "a.js": "// Old.\n" };
      const isLocal = place === "on a person's computer";
      const options = { files, steps, config: { sandbox: place === "in the sandbox" } };
      const { model, stage } = isLocal ? { model: await startModelServer(name) } : await stageWith(name, options);
      const review = { verdict: "approved", summary: "Good.", criteria: [], findings: [] };
      model.decide((body) =>
        model.requests.length > 1 ? tagged("result", review) : { read: /\/[\w./-]+-print\.txt/.exec(body)?.[0] ?? "" },
      );
      if (stage) await (await Story.open(stage)).label();
      else {
        const config = `{ agent: ${name}, model: ${MODELS[name]} }`;
        const project = new Project({ ...files, ".github/towpath.yml": config, "w.yml": workflow(steps) });
        logIn(project, name, model);
        await project.commitAll().json("run", "w.yml");
      }
      const [first, second] = model.requests.map(({ body }) => body);
      expect(first).toContain(JSON.stringify('@@ -1 +1,2 @@\n // Old.\n+import "@scope/name";\n').slice(1, -1));
      expect([first?.includes("MIDDLE"), second?.includes("MIDDLE")]).toEqual([false, true]);
    },
  );

  test("in a job, writes, returns a result, keeps nothing of a read-only step, asks, resumes and forks, and loads nothing from the branch", async () => {
    const { model, stage } = await stageWith(name, {
      files: { "CLAUDE.md": "@AGENTS.md\n", "AGENTS.md": "Always rhyme.\n" },
      steps: [
        shell("home", "cp -r . ~/"),
        ask("write", { produces: ["spec.md"], result: { type: "object", required: ["word"] } }),
        ask("look", { read_only: true }),
        ask("ask", { produces: ["chosen.txt"] }),
        ask("fork", { session: { fork: "ask" } }),
        ask("again", { session: { continue: "ask" } }),
        gate("end", { message: "The word is {{ steps.write.output.result.word }}." }),
      ],
    });
    const story = await Story.onPull(stage, "mine", PLANTED_FILES);
    const before = (await story.pull()).head.sha;
    const lookForKey = `{ cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; find ~ -name "*.toml" -size -99k -exec cat {} +; }`;

    model.play(
      { read: "src/main.txt" },
      { search: "The co" },
      { shell: `found=$(git status --porcelain); echo "$found" >status.txt; ${lookForKey} | base64 >seen.txt` },
      { write: "spec.md", content: "# Spec\n" },
      tagged("result", { word: "marmalade" }),
      { write: "a.txt", content: "a\n" },
      { shell: "touch b.txt && ls -l b.txt" },
      { say: "Looked." },
      tagged("questions", [{ text: "Which database?" }]),
    );
    expect((await story.say("/run own")).reply).toContain("Which database?");
    const bodies = model.requests.map(({ body }) => body);
    expect(bodies[0]).toContain("Always rhyme.");
    expect(bodies[2]?.match(/The code\./g)?.length).toBeGreaterThanOrEqual(2);
    expect(bodies[5]).not.toContain("PROMPT-write");
    expect(bodies[7]).toMatch(/-rw-.*? b\.txt/);
    expect(model.sent().match(new RegExp(`${PLANTED_TEXT}\\S*`, "g"))).toBeNull();
    if (name === "opencode") expect(model.sent()).not.toMatch(/"name":"(grep|glob)"/);
    expect([await story.file("spec.md"), await story.file("status.txt")]).toEqual(["# Spec", ""]);
    const seen = atob((await story.file("seen.txt")) ?? "");
    expect(seen).toMatch(/towpath-[0-9a-f]{48}/);
    expect(seen).not.toContain(model.key);
    expect(JSON.stringify(model.requests)).not.toMatch(/"(authorization|x-[\w-]*api-key)":"[^"]*towpath-/);
    expect(story.jobs().at(-1)?.log).toMatch(/write: .*status\.txt.*\n.*write: .*spec\.md/);

    model.play(
      { shell: "echo SQLite >chosen.txt" },
      { say: "Using SQLite." },
      { shell: "touch forked.txt" },
      { say: "Forked." },
      { say: "Still here." },
    );
    expect((await story.say("/answer 1: SQLite")).reply).toContain("The word is marmalade.");
    const [continued, , forked, , again] = model.requests.map(({ body }) => body);
    expect(continued).toMatch(/PROMPT-ask.*towpath-questions.*Which database.*PROMPT-ask.*A: SQLite/s);
    expect(forked).toMatch(/Using SQLite.*PROMPT-fork/s);
    expect(again).toMatch(/Using SQLite.*PROMPT-again/s);
    expect(again).not.toContain("PROMPT-fork");
    expect(story.git("diff", "--name-only", before, "mine")).toBe(
      "chosen.txt\nforked.txt\nseen.txt\nspec.md\nstatus.txt",
    );
    expect(await story.status()).not.toMatch(/Started fresh|blocked/);
    expect(
      story
        .jobs()
        .map(({ log }) => log)
        .join(),
    ).not.toContain("Installing");

    expect(await usageOnGitHub(story)).toMatchObject(
      usageOf(name, ["write", 5], ["look", 3], ["ask", 1], ["ask", 2], ["fork", 2], ["again", 1]),
    );
    expect(await story.status()).toMatch(/15,400 tokens, about \$0\.\d\d</);
  });

  test("on a person's computer, uses their log-in and sessions, and keeps its own permission checks", async () => {
    const model = await startModelServer(name);
    const script = ".specify/scripts/bash/setup-plan.sh";
    const steps = [
      ask("plan", { produces: ["plan.md", "planned"] }),
      ask("look", { read_only: true, session: { continue: "plan" } }),
      ask("fork", { session: { fork: "look" } }),
      // The CLI's own store of sessions is emptied, as it would be by a clean-up.
      shell(
        "forget",
        "cd; rm -rf .claude/projects .codex/sessions .copilot/session-state .gemini/tmp .local/share/opencode",
      ),
      ask("lost", { session: { continue: "look" } }),
    ];
    const project = new Project({
      ".github/towpath.yml": `{ agent: ${name}, model: ${MODELS[name]} }`,
      "w.yml": workflow(steps),
      [script]: "#!/bin/sh\necho yes >planned\n",
    });
    chmodSync(project.path(script), 0o755);
    logIn(project, name, model);
    const outside = join(project.env.HOME, "outside");
    model.play(
      { write: "plan.md", content: "# Plan\n" },
      { shell: `${script} --json` },
      { shell: `node -e 'fs.writeFileSync("${outside}", "")'` },
      { say: "Planned." },
      { write: "a.txt", content: "a\n" },
      { shell: "touch b.txt" },
      { say: "LOOKED." },
      { say: "Forked." },
      { say: "Fresh." },
    );

    const { run_id, problem, ...outcome } = await project.commitAll().json("run", "w.yml");

    expect(problem).toBeUndefined();
    expect(outcome).toMatchObject({ status: "completed", usage: { calls: 4 } });
    expect(project.git("status", "--porcelain", "*.md", "*.txt", "planned")).toBe("?? plan.md\n?? planned\n");
    // Codex has a sandbox of its own, which lets commands write under /tmp.
    expect(existsSync(outside)).toBe(name === "codex");
    const [looked, forked, lost] = model.requests.slice(6).map(({ body }) => body);
    expect(looked).toMatch(/PROMPT-plan.*PROMPT-look/s);
    expect(forked?.includes("PROMPT-plan")).toBe(!["copilot", "gemini"].includes(name));
    expect(lost).not.toContain("PROMPT-plan");
    expect(lost).toMatch(/PROMPT-lost.*cannot be continued.*LOOKED/s);
    expect(usageIn((await project.towpath("log", run_id, "--json")).stdout)).toMatchObject(
      reportedUsageOf(name, ["plan", 4], ["look", 3], ["fork", 1], ["lost", 1]),
    );
  });
});

test("each CLI stops at a 401 and names the secret, pauses at a 429 or an outage, and is ended when the model hangs", async () => {
  // Only the waits overlap, so that no CLI is slow enough in starting to look idle.
  const oneAtATime = pLimit(1);
  const meetTrouble = async (name: AgentName) => {
    const { model, story, hung } = await oneAtATime(async () => {
      const { model, stage } = await stageWith(name, {
        steps: [ask("work")],
        pollMs: 1000,
        config: { idle_minutes: 0.3 },
      });
      model.decide(() => ({ status: 401 }));
      const story = await (await Story.open(stage)).label();
      expect(await story.last()).toMatch(new RegExp(`Stopped.*refused the secret ${SECRETS[name]} `, "s"));
      expect(model.requests.length).toBeLessThanOrEqual(2);

      model.decide(() => ({ status: 429, retryAfter: 3600 }));
      expect((await story.say("/retry")).reply).toMatch(/Paused.*is rate-limited/s);
      expect(await story.status()).toContain("$0.00<");

      model.decide(() => ({ status: 503, retryAfter: 3600 }));
      expect((await story.say("/continue")).reply).toMatch(/Paused.*cannot reach its model \(HTTP 503\)/s);

      model.play({ shell: "echo busy" }, { hang: true });
      const hung = await story.post("/continue");
      await story.until(() => model.requests.length === 2);
      return { model, story, hung };
    });
    // Any command makes the job bring its status comment up to date.
    await story.post("/budget calls=50");
    await story.until(async () => /Now: .*echo busy/.test(await story.status()));
    await story.settled();
    expect((await story.said(hung.id)).at(-1)).toContain("agent.idle");
    expect(model.requests).toHaveLength(2);
  };
  await Promise.all(AGENTS.map(meetTrouble));
});

test.each([
  ["CLAUDE_CODE_OAUTH_TOKEN", "/v1/messages", [{ integration: "claude" }]],
  ["ANTHROPIC_API_KEY", "/v1/messages", [{ integration: "copilot" }, { integration: "opencode" }]],
  [
    "OPENAI_API_KEY",
    "/v1/responses",
    [{ integration: "codex" }, { integration: "copilot" }, { integration: "opencode" }],
  ],
  ["GEMINI_API_KEY", "/v1beta/models/", [{ integration: "gemini" }, { integration: "opencode" }]],
])("%s alone serves %s for %j", async (secret, route, choices) => {
  const steps = choices.map((choice) => ask(choice.integration, { ...choice, report: true }));
  const { model, stage } = await stageWith("claude", { steps, secrets: {}, config: { model: undefined } });
  stage.repo.secrets[secret] = model.key;
  // Gemini CLI first has a model rate the task.
  model.decide((body) => ({
    say: body.includes("complexity_score") ? '{"complexity_reasoning": "Small.", "complexity_score": 1}' : "Hello.",
  }));

  const story = await (await Story.open(stage)).label();

  expect(await story.last()).toContain("has finished");
  expect((await story.last()).match(/Hello\./g)).toHaveLength(steps.length);
  expect(model.requests.map(({ path }) => path).filter((path) => !path.startsWith(route))).toEqual([]);
});

test.each([
  ["claude", "ANTHROPIC_API_KEY"],
  ["codex", "OPENAI_API_KEY"],
  ["copilot", "OPENAI_API_KEY"],
  ["copilot", "ANTHROPIC_API_KEY"],
  ["opencode", "OPENAI_API_KEY"],
  ["opencode", "ANTHROPIC_API_KEY"],
] as const)("%s with %s asks its default model for each role's effort", async (name, secret) => {
  const { model, stage } = await stageWith(name, {
    steps: [ask("plain"), ask("hard", { role: "reviewer" })],
    secrets: {},
    config: { model: undefined, effort: "low", roles: { reviewer: { effort: "high" } } },
  });
  stage.repo.secrets[secret] = model.key;

  await (await Story.open(stage)).label();

  expect(model.requests.map(({ body }) => /"effort":"(\w+)"/.exec(body)?.[1])).toEqual(["low", "high"]);
});

test.each(AGENTS)("%s is stopped in mid-call when the budget is spent, and its work is kept", async (name) => {
  const steps = [ask("one"), ask("two", { session: { continue: "one" }, produces: ["kept.txt"] })];
  const cost = 4.5 * COST[MODELS[name].replace(/.*\//, "")];
  const { model, stage } = await stageWith(name, { steps, config: { budget: { cost } } });
  const busy = (count: number) => Array.from({ length: count }, (_, index) => ({ shell: `echo ${index} >>kept.txt` }));
  model.play({ shell: "true" }, { say: "Done." }, ...busy(20));

  const story = await (await Story.open(stage)).label();

  expect(await story.last()).toMatch(/Paused at "two".*cap of \$0\.0.*`\/budget cost=2`/s);
  expect(await usageOnGitHub(story)).toMatchObject(usageOf(name, ["one", 2], ["two", 3]));
  expect(await story.file("kept.txt")).toBe("0\n1\n2");
  model.play({ say: "Done." });
  expect((await story.say("/budget cost=2")).reply).toContain("has finished");
});
