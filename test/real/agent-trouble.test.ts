import { describe, expect, test } from "@jest/globals";
import { Project, workflow } from "../cli/project.js";
import { Story } from "../scenarios/scene.js";
import { AGENTS, ask, logIn, stageWith } from "./agent-stage.js";
import { type AgentName, MODELS, type Move, startModelServer } from "./model-server.js";

const SERVER = "sleep 900";
/** With each CLI's own means, where it has any. */
const LEAVE_RUNNING: Record<AgentName, Move[]> = {
  claude: [{ tool: "Bash", input: { command: SERVER, run_in_background: true, timeout: 2000 } }],
  codex: [{ tool: "exec_command", input: { cmd: SERVER, yield_time_ms: 300 } }],
  copilot: [{ tool: "bash", input: { command: SERVER, description: "Serve", mode: "async", initial_wait: 0 } }],
  gemini: [{ tool: "run_shell_command", input: { command: SERVER, is_background: true } }],
  opencode: [],
};

describe.each(AGENTS)("%s", (name) => {
  test("ends its step with its own answer, though it has left a server running", async () => {
    const { model, stage } = await stageWith(name, { steps: [ask("serve", { report: true, timeout: 90 })] });
    model.play(...LEAVE_RUNNING[name], { shell: `${SERVER} >/dev/null 2>&1 &` }, { say: "The answer." });

    const story = await (await Story.open(stage)).label();

    expect(await story.last()).toMatch(/has finished.*The answer\.$/s);
  });

  test("in a job, names an unknown model, missing credit and a full context, and the advice works", async () => {
    const { model, stage } = await stageWith(name, {
      steps: [ask("one"), ask("two", { session: { continue: "one" } })],
      config: { model: `${MODELS[name]}-retired` },
    });
    const story = await (await Story.open(stage)).label();
    expect(await story.last()).toMatch(/Stopped.*-retired" does not exist.*Set `model` in /s);

    await story.configure({ model: MODELS[name] });
    model.decide(() => ({ error: "credit" }));
    expect((await story.say("/retry")).reply).toMatch(/Paused.*has no credit left/s);
    expect(model.requests).toHaveLength(1);

    // Only a conversation that holds the first step is too long.
    model.decide((body) =>
      body.includes("HEARD") && !/cannot be continued/.test(body) ? { error: "context" } : { say: "HEARD" },
    );
    expect((await story.say("/retry")).reply).toContain("has finished");
    expect(model.requests.at(-1)?.body).toMatch(/PROMPT-two.*cannot be continued/s);
  });

  test("in a job, is not taken to have answered when its stream ends in an error", async () => {
    const { model, stage } = await stageWith(name, { steps: [ask("work")] });
    model.decide(() => ({ error: "quota", inStream: true }));

    const story = await (await Story.open(stage)).label();

    expect(await story.last()).toMatch(/Paused.*used up its quota/s);
  });

  test.each([
    ["model", "agent.model"],
    ["context", "agent.context"],
    ["quota", "agent.quota"],
  ] as const)("on a person's computer, passes on enough of an error about the %s", async (error, code) => {
    const model = await startModelServer(name);
    const project = new Project({
      ".github/towpath.yml": `{ agent: ${name}, model: ${MODELS[name]} }`,
      "w.yml": workflow([ask("work")]),
    });
    logIn(project, name, model);
    model.decide(() => ({ error }));

    expect((await project.commitAll().json("run", "w.yml")).problem).toMatchObject({ code });
  });
});

test("a subscription's limit is told with the time at which it ends", async () => {
  const { model, stage } = await stageWith("claude", { steps: [ask("work")], secrets: {} });
  stage.repo.secrets.CLAUDE_CODE_OAUTH_TOKEN = model.key;
  model.decide(() => ({ error: "subscription" }));

  const story = await (await Story.open(stage)).label();

  expect(await story.last()).toMatch(
    /subscription behind the secret CLAUDE_CODE_OAUTH_TOKEN.*until 2099-02-01 00:00 UTC/s,
  );
});
