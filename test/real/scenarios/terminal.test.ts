import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { expect, test } from "@jest/globals";
import { stringify } from "yaml";
import { CLI, gate, Project, shell, trace, until, workflow } from "../../cli/project.js";

/** Runs the command line on a real terminal, from util-linux's `script`, typing each reply once its cue has appeared. */
async function converse(project, args, replies) {
  const command = `exec '${process.execPath}' '${CLI}' ${args}`;
  const child = spawn("script", ["--quiet", "--return", "--command", command, "/dev/null"], {
    cwd: project.root,
    env: project.env,
  });
  const closed = once(child, "close");
  let screen = "";
  let seen = 0;
  child.stdout.setEncoding("utf8").on("data", (text) => (screen += text));
  try {
    for (const [cue, keys] of replies) {
      await until(() => screen.includes(cue, seen));
      seen = screen.length;
      child.stdin.write(keys);
    }
  } catch {
    child.kill();
    throw new Error(`a cue never appeared in:\n${screen}`);
  }
  const [code] = await closed;
  return { code, screen };
}

test("missing inputs and gates are asked for, and steps still get the terminal's input", async () => {
  const steps = [
    gate("review", { show_file: "spec.md" }),
    shell("read", 'read line; echo "$line {{ inputs.count }}" > trace.txt'),
  ];
  const inputs = { count: { type: "number", required: true, prompt: "How many?" } };
  const project = new Project({ "w.yml": workflow(steps, { inputs }), "spec.md": "The plan\u001b[2J" });
  const { code, screen } = await converse(project, "run w.yml", [
    ["How many?", "lots\r"],
    ["How many?", "3\r"],
    ["Choose", "\r"],
    ["Choose", "APPROVE\r"],
    ["[read]", "typed\r"],
  ]);
  expect(screen).toContain("│ The plan\ufffd[2J");
  expect([code, project.trace()]).toEqual([0, ["typed 3"]]);
});

test.each([
  ["Ctrl-C", "\u0003"],
  ["Ctrl-D", "\u0004"],
])("%s at a gate decides nothing", async (_name, key) => {
  const project = new Project({ "w.yml": workflow([gate("review"), trace("after")]) });
  const { code, screen } = await converse(project, "run w.yml", [["Choose", key]]);
  expect([code, screen, project.trace()]).toEqual([0, expect.stringContaining("Status: paused"), []]);
});

test("Ctrl-C during a step pauses the run", async () => {
  const project = new Project({ "w.yml": workflow([shell("slow", "sleep 600")]) });
  expect((await converse(project, "run w.yml", [["[slow]", "\u0003"]])).screen).toContain("interrupted by SIGINT");
});

test("an agent's questions are answered, and its work sent back, at the terminal", async () => {
  const agents = { scripted: { command: [process.execPath, resolve("test/playground/scripted-agent.mjs")] } };
  const project = new Project({ ".github/towpath.yml": stringify({ agent: "scripted", agents }) }).commitAll();
  await converse(project, "run spec-plan-build -i 'spec=Search [[spec: ask]]'", [
    ["answer:", "a\r"],
    ["answer:", "my own words\r"],
    ["Choose", "revise\r"],
    ["What should change?", "Mention accents\r"],
    ["Choose", "\u0004"],
  ]);
  expect(project.read("specs/001-search-spec-ask/spec.md")).toMatch(/(?=.*my own words)(?=.*Mention accents)/s);
});

test("add asks after showing the shell steps", async () => {
  const project = new Project({ "w.yml": workflow([trace("one")]) });
  expect((await converse(project, "add w.yml", [["[y/N]", "\r"]])).screen).toContain('echo "one"');
  expect(project.has(".specify")).toBe(false);
  await converse(project, "add w.yml", [["[y/N]", "y\r"]]);
  expect(project.has(".specify/workflows/test/workflow.yml")).toBe(true);
});
