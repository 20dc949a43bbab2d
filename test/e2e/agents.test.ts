import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "@jest/globals";
import { ADAPTERS } from "../../src/runtime/agents/adapters.js";
import { writeFiles } from "../../src/runtime/agents/call-folder.js";
import { gate, type SceneOptions, Story, shell, stageFor, started, writes } from "../scenarios/scene.js";

const scratch = mkdtempSync(join(tmpdir(), "towpath-agents-"));
afterAll(() => rmSync(scratch, { recursive: true }));

const { npm: COPILOT } = ADAPTERS.get("copilot");
const reports = (id: string, more: object = {}) => ({ id, type: "prompt", prompt: "Work.", report: true, ...more });

const meet = (own: string, other: string) =>
  `touch ${own}; for i in $(seq 300); do [ -e ${other} ] && break; sleep 0.05; done; [ -e ${other} ] || exit 1`;

/** A runner whose npm records its calls, runs `first`, and installs a Copilot CLI that says which log-in it holds. */
async function withNpm(options: (folder: string) => SceneOptions, first = "") {
  const folder = mkdtempSync(join(scratch, "runner-"));
  const cli = `node_modules/${COPILOT.program}`;
  const programs = writeFiles(folder, {
    cli: `#!/bin/sh\nprintf '{"type": "assistant.message", "data": {"content": "Holds [%s]"}}\\n' "$COPILOT_GITHUB_TOKEN"`,
    "bin/npm": `#!/bin/sh\nfolder=${folder}; echo "$* $OPENAI_API_KEY" >>$folder/npm.log; ${first}
      mkdir -p $(dirname ${cli}); cp $folder/cli ${cli}`,
  });
  for (const path of programs) chmodSync(path, 0o755);
  const { config, ...rest } = options(folder);
  const story = await started({
    ...rest,
    agent: "copilot",
    config: { sandbox: false, ...config },
    runnerEnv: { PATH: `${folder}/bin:${process.env.PATH}`, RUNNER_TOOL_CACHE: join(folder, "tools") },
  });
  const log = join(folder, "npm.log");
  return { story, folder, installs: () => (existsSync(log) ? readFileSync(log, "utf8").split("\n").slice(0, -1) : []) };
}

test("the pinned agent is installed only when its step is due, beside the set-up, and is reused", async () => {
  // After the first job, the set-up and npm each wait for the other to have begun. The first npm fails.
  const { story, folder, installs } = await withNpm(
    (folder) => ({
      secrets: { OPENAI_API_KEY: "made-up-key" },
      config: { setup: `[ -e quick ] || { ${meet(`${folder}/setting-up`, `${folder}/installing`)}; }` },
      files: { quick: "" },
      steps: [shell("first", "rm quick"), gate("one"), reports("a"), reports("b"), gate("two"), reports("c")],
    }),
    `[ -e $folder/failed ] || { touch $folder/failed $folder/installing; echo no registry >&2; exit 1; }
     ${meet("$folder/installing", "$folder/setting-up")}`,
  );
  expect(installs()).toEqual([]);

  expect((await story.say("/approve")).reply).toMatch(/could not install.*no registry/s);
  expect(readdirSync(join(folder, "tools"))).toEqual([]);
  for (const name of ["setting-up", "installing", "npm.log"]) rmSync(join(folder, name), { force: true });

  expect((await story.say("/retry")).reply).toMatch(/Decide two.*Holds.*Holds/s);
  expect((await story.say("/approve")).reply).toMatch(/has finished.*Holds/s);
  expect(installs()).toEqual([
    expect.stringMatching(`^install .*--ignore-scripts.* ${COPILOT.name}@${COPILOT.version} $`),
  ]);
});

test("the agent is installed beside the set-up of the checks before it, and a failed set-up leaves no npm behind", async () => {
  const { story, folder } = await withNpm(
    (folder) => ({
      secrets: { OPENAI_API_KEY: "made-up-key" },
      config: { setup: `${meet(`${folder}/setting-up`, `${folder}/installing`)}; echo met npm; exit 3` },
      steps: [shell("checks", "true"), reports("a")],
    }),
    "echo $$ >$folder/pid; touch $folder/installing; exec sleep 600",
  );
  expect(await story.last()).toMatch(/met npm\n.*setup\.failed/s);
  expect(() => process.kill(Number(readFileSync(join(folder, "pid"), "utf8")), 0)).toThrow("ESRCH");
  expect(readdirSync(join(folder, "tools"))).toEqual([]);
});

test("a log-in that cannot be proxied is refused until the configuration accepts it by name", async () => {
  const { story, installs } = await withNpm(() => ({
    secrets: { COPILOT_GITHUB_TOKEN: "made-up-login" },
    config: { accept_exposed_login: ["gemini"] },
    steps: [reports("work")],
  }));
  expect(await story.said()).toEqual([
    expect.stringMatching(/hold COPILOT_GITHUB_TOKEN itself.*`accept_exposed_login: \[copilot\]`/s),
  ]);
  expect(installs()).toEqual([]);

  await story.configure({ accept_exposed_login: ["copilot"] });
  const { reply } = await story.say("/retry");
  expect(reply).toMatch(/Holds \[\*\*\*\]/);
});

test("the step, the role and the workflow each choose an agent and its model, and any agent gets another's commands", async () => {
  const agent = (name: string) => [
    name,
    { command: ["sh", "-c", `echo ${name} $TOWPATH_MODEL $(grep -o '^Plan.*') >>ran.txt`] },
  ];
  const work = (id: string, more?: object) => writes(id, "ran.txt", more);
  const callee = {
    workflow: { id: "other", name: "other" },
    inputs: {},
    steps: [
      { id: "named", type: "prompt", prompt: "Work.", integration: "step", model: "m-file" },
      { id: "plain", command: "speckit.plan", input: { args: "now" } },
    ],
  };
  const story = await started({
    files: {
      ".gemini/commands/speckit.plan.toml": 'prompt = "Plan {{args}}"',
      ".specify/workflows/other/workflow.yml": JSON.stringify(callee),
    },
    config: {
      agent: "top",
      model: "m-top",
      agents: Object.fromEntries(["top", "flow", "role", "step"].map(agent)),
      roles: { reviewer: { agent: "role" }, cheap: { model: "m-cheap" } },
      workflows: { own: { agent: "flow", model: "m-flow", steps: { last: { agent: "step", model: "m-step" } } } },
    },
    steps: [
      work("build", { integration: "top" }),
      work("review", { role: "reviewer" }),
      work("describe", { role: "cheap" }),
      work("last", { role: "reviewer" }),
      { id: "call", type: "workflow", workflow: "other" },
    ],
  });
  expect((await story.file("ran.txt"))?.split("\n")).toEqual([
    "flow m-flow",
    "role",
    "flow m-cheap",
    "step m-step",
    "step m-file",
    "top m-top Plan now",
  ]);
});

test("instruction files, with their links and imports, and those of the run's package, come from the default branch", async () => {
  const project = mkdtempSync(join(scratch, "project-"));
  writeFiles(project, {
    "docs/agents.md": "\ufeffRule one.\r\n",
    "CLAUDE.md": "@AGENTS.md\n\nRule two. See @docs/style.md, and @local.md. Use @types/node.",
    "docs/style.md": "Rule three. @../CLAUDE.md",
    "web/AGENTS.md": "Rule four.",
    "api/AGENTS.md": "Rule of another package.",
  });
  symlinkSync("docs/agents.md", join(project, "AGENTS.md"));
  execFileSync(
    "sh",
    ["-c", "git init -qb main && git add . && git -c user.name=a -c user.email=a@example.com commit -qm Start"],
    {
      cwd: project,
      env: { PATH: process.env.PATH },
    },
  );
  const config = { packages: { web: { root: "web" }, api: { root: "api" } } };
  const stage = await stageFor({ sandbox: true, project, config, steps: [writes("draft")] });
  const planted = ["AGENTS.md", "CLAUDE.md", "GEMINI.md", "docs/style.md", "local.md", "web/AGENTS.md"];
  const story = await Story.onPull(
    stage,
    "mine",
    Object.fromEntries(planted.map((path) => [path, "Rule of the branch."])),
  );
  await story.label("web");
  await story.say("/run own");

  const [{ prompt }] = stage.agentCalls();
  expect(prompt.match(/Rule [\w ]+/g)?.sort()).toEqual(["Rule four", "Rule one", "Rule three", "Rule two"]);
  expect(prompt.match(/@\S+/g)).toEqual(["@types/node."]);
  expect(prompt.match(/Instructions for \S+/g)).toEqual(["Instructions for api/:"]);
});

test.each([{ sandbox: true }, { sandbox: false }])(
  "a wrong result, a stray change and a read-only step's change get one repair, then fail (sandbox: $sandbox)",
  async ({ sandbox }) => {
    const script = `prompt=$(cat); case $prompt in *"# Repair"*) try=second ;; *) try=first ;; esac
    eval "$(printf '%s\\n' "$prompt" | sed -n "s/^$try: //p")"`;
    const tries = (id: string, first: string, second: string, more: object) => ({
      ...{ id, type: "prompt", prompt: `first: ${first}\nsecond: ${second}`, continue_on_error: true },
      ...more,
    });
    const says = (size: unknown) => `echo '<towpath-result>${JSON.stringify({ size })}</towpath-result>'`;
    const result = { type: "object", required: ["size"], properties: { size: { type: "integer" } } };
    const story = await started({
      sandbox,
      config: { agents: { "*": { command: ["sh", "-c", script] } } },
      steps: [
        tries("fixed", says("big"), says(3), { result }),
        tries("shapeless", says("big"), "echo Done.", { result }),
        tries("undone", "touch stray; echo a >in.txt", "rm stray", { paths: ["in.txt"] }),
        tries("strays", "touch stray", "true", { paths: ["in.txt"] }),
        tries("writes", "echo more >>README.md", "true", { read_only: true }),
        tries("caches", "touch .eslintcache", "false", { read_only: true }),
        gate("look", { message: "Size {{ steps.fixed.output.result.size }}." }),
      ],
    });
    expect((await story.status()).match(/(✅|❌) \w+/g)).toEqual([
      "✅ fixed",
      "❌ shapeless",
      "✅ undone",
      "❌ strays",
      "❌ writes",
      "✅ caches",
    ]);
    expect(await story.status()).toContain("11 agent calls");
    expect(await story.last()).toContain("Size 3.");
    expect(story.git("diff", "--name-only", "main", (await story.pull()).head.sha)).toBe("in.txt");
  },
);
