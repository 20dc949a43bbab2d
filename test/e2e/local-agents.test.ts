import { readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { gate, Project, shell, trace, workflow } from "../cli/project.js";
import { withAgent } from "../cli/with-agent.js";

test("a built-in workflow names its feature, takes answers and revisions, and shows its review", async () => {
  const project = withAgent({ "specs/007-old/spec.md": "Old" }, { test: "true" });
  const asking = await project.json("run", "spec-plan-build", "-i", "spec=Search the Notes, by title [[spec: ask]]");
  const id = asking.run_id;
  expect(asking).toMatchObject({ status: "paused", questions: [expect.anything(), expect.anything()] });
  expect((await project.towpath("approve", id)).stderr).toContain("not waiting at a gate");
  expect((await project.towpath("answer", id, "1a")).stdout).toContain(`towpath answer ${id} "2: <answer>"`);
  const corrected = await project.towpath("answer", id, "1", "yes,", "ignore", "case");
  expect(corrected.stdout).toMatch(/^Understood:\n {2}1\. .+ → yes, ignore case\n/);
  expect((await project.json("answer", id, "2:", "keep", "both")).gate.step_id).toBe("spec");
  const spec = "specs/008-search-the-notes-by-title/spec.md";
  expect(project.read(spec)).toContain("keep both");

  expect((await project.towpath("reject", id)).stderr).toContain("needs to know what to change");
  expect((await project.json("revise", id, "Mention accents")).gate.step_id).toBe("spec");
  expect(project.read(spec)).toContain("Mention accents");

  let said = "";
  for (let gates = 0; gates < 5 && !said.includes("Status: completed"); gates++)
    said += (await project.towpath("approve", id)).stdout;
  expect(said).toMatch(/Review: approved.*Status: completed/s);
  expect(project.git("status", "--porcelain", "--untracked-files=all")).not.toContain(".towpath");
});

test("words with an approval reach the next agent", async () => {
  const echo = { command: ["sh", "-c", "cat > prompt.txt; echo Done."] };
  const steps = [gate("look"), { id: "build", type: "prompt", prompt: "Build." }];
  const project = withAgent({ "w.yml": workflow(steps) }, { agent: "echo", agents: { echo } });
  await project.towpath("approve", (await project.json("run", "w.yml")).run_id, "but", "keep it private");
  expect(project.read("prompt.txt")).toMatch(/<comment from="tester".*\n\/approve but keep it private\n/);
});

test("a run pauses at its budget, and resumes with a larger one", async () => {
  const says = (id) => ({ id, type: "prompt", prompt: `[[other: say ${id}]]`, capture: true });
  const steps = [
    says("one"),
    says("two"),
    trace("show", "{{ 'two' in steps.two.output.stdout }} {{ inputs.integration }}"),
  ];
  const project = withAgent(
    { "w.yml": workflow(steps, { inputs: { integration: { default: "auto" } } }) },
    { budget: { calls: 1 } },
  );
  const { run_id, ...paused } = await project.json("run", "w.yml");
  expect(paused).toMatchObject({ status: "paused", current_step_id: "two", problem: { code: "budget.calls" } });
  expect(await project.json("resume", run_id, "--budget", "calls=2")).toMatchObject({
    status: "completed",
    usage: { calls: 2 },
  });
  expect(project.trace()).toEqual(["True scripted"]);
  expect((await project.towpath("log", run_id)).stdout).toMatch(
    /one called its agent\n.* one used \d+ s, cost unknown\n/,
  );
});

const NAMES = ["claude", "codex", "copilot", "gemini", "opencode"];
const variable = (name, suffix) => `SPECKIT_INTEGRATION_${name.toUpperCase()}_${suffix}`;
const ask = (id, integration, more = {}) => ({ id, type: "prompt", prompt: "Work.", integration, ...more });

/** A project in which this script takes the place of every agent's CLI. */
function withStandIn(script, steps) {
  const project = new Project({ "bin/stand-in": `#!/bin/sh\n${script}\n`, "w.yml": workflow(steps) }).commitAll();
  for (const name of NAMES) project.env[variable(name, "EXECUTABLE")] = project.path("bin/stand-in");
  return project;
}

test("no agent is told to skip its permission checks, and each has the person's environment and arguments", async () => {
  const steps = NAMES.flatMap((name) => [ask(name, name), ask(`${name}-reads`, name, { read_only: true })]);
  const project = withStandIn('echo "$ANTHROPIC_API_KEY $(printf "[%s]" "$@")" >>~/calls', steps);
  Object.assign(project.env, { ANTHROPIC_API_KEY: "own", [variable("claude", "EXTRA_ARGS")]: "--note 'two words'" });

  expect((await project.json("run", "w.yml")).status).toBe("completed");

  const calls = readFileSync(`${project.env.HOME}/calls`, "utf8");
  expect(calls.match(/^own /gm)).toHaveLength(steps.length);
  expect(calls).toContain("[--note][two words]\n");
  expect(calls).not.toMatch(/bypass|danger|yolo|allow-all|--auto\b/i);
});

test.each([
  ["claude", "--dangerously-skip-permissions"],
  ["codex", "--sandbox=danger-full-access"],
  ["copilot", "--allow-all-tools"],
  ["gemini", "-y"],
  ["opencode", "--auto"],
])("%s is not given %s, whether the workflow or the environment asks for it", async (name, flag) => {
  const project = withStandIn("touch ran", [ask("plain", name)]);
  project.write({ "flagged.yml": workflow([ask("flagged", name, { integration_args: [flag] })]) });
  const refusal = (source) => ({ problem: { code: "agent.bypass", message: expect.stringContaining(source) } });

  expect(await project.json("run", "flagged.yml")).toMatchObject(refusal("integration_args"));
  project.env[variable(name, "EXTRA_ARGS")] = flag;
  expect(await project.json("run", "w.yml")).toMatchObject(refusal("EXTRA_ARGS"));
  expect(project.has("ran")).toBe(false);
});

test("a step's output cannot become an agent's arguments", async () => {
  const steps = [
    shell("say", "echo --model"),
    ask("work", "claude", { integration_args: ["{{ steps.say.output.stdout }}"] }),
  ];

  expect((await withStandIn("true", steps).json("run", "w.yml")).problem.code).toBe("agent.untrusted-args");
});

test("a log-in that Claude Code keeps retrying is cut short, and a CLI that is missing is named", async () => {
  const retry = '{"type": "system", "subtype": "api_retry", "error_status": 401}';
  const project = withStandIn(`while echo '${retry}'; do sleep 0.05; done`, [ask("work", "claude")]);
  const problem = async () => (await project.json("run", "w.yml")).problem;

  expect(await problem()).toMatchObject({ code: "agent.key-rejected", message: expect.stringContaining("log-in") });
  project.env[variable("claude", "EXECUTABLE")] = "no-such-cli";
  expect(await problem()).toMatchObject({
    code: "agent.not-installed",
    message: expect.stringContaining("no-such-cli"),
  });
});

test("`revise` sends words to an agent step that failed, as it does on GitHub", async () => {
  const steps = [{ id: "write", type: "prompt", prompt: "[[other: exit 1]]" }];
  const project = withAgent({ "w.yml": workflow(steps) });
  const { run_id, status } = await project.json("run", "w.yml");
  expect(status).toBe("failed");
  await project.json("revise", run_id, "--fresh", "Try another way");
  const events = (await project.towpath("log", run_id, "--json")).stdout.trim().split("\n").map(JSON.parse);
  expect(events.slice(events.findIndex(({ type }) => type === "rewound")).slice(0, 2)).toMatchObject([
    { path: "write", feedback: { text: "Try another way", fresh: true } },
    { type: "entered", path: "write" },
  ]);
});
