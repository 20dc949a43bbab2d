import { expect, test } from "@jest/globals";
import { Project, shell, workflow } from "./project.js";

test("steps and agents get the configuration's variables, no set-up secret, and masked output", async () => {
  const steps = [
    shell("print", 'echo "$VERSION $OPENAI_API_KEY [$NPM_TOKEN] $TEST_KEY"'),
    { id: "ask", type: "prompt", prompt: "Saw {{ steps.print.output.stdout }}" },
  ];
  const project = new Project({
    ".github/towpath.yml": `env: { VERSION: 3.10, OPENAI_API_KEY: fake }
secrets: { setup: NPM_TOKEN, test: TEST_KEY }
agents: { "*": { command: [sh, -c, 'grep Saw >trace.txt; echo "$VERSION $OPENAI_API_KEY" >>trace.txt'] } }`,
    "flow.yml": workflow(steps),
  });
  Object.assign(project.env, { NPM_TOKEN: "made-up-token", TEST_KEY: "made-up-test-key", OPENAI_API_KEY: "own" });
  expect(await project.json("run", "flow.yml")).toMatchObject({ status: "completed" });
  expect(project.trace()).toEqual(["Saw 3.10 fake [] ***", "3.10 own"]);
});
