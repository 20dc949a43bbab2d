import { rmSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { Project } from "../../cli/project.js";
import { CONFIG, faults, healthy, lines } from "./findings.js";

test("a fresh installation passes, says what a writer can forge, and only reads", async () => {
  const { project, github } = await healthy();
  const seen = github.requests.length;
  const { code, stdout } = await project.towpath("doctor");
  expect(stdout).toMatch(/WARN {2}forgery: Without the App.*Fix: .*`test -f README.md` passes.*0 failures, 1 warning/s);
  expect(code).toBe(0);
  expect(github.requests.slice(seen).filter(({ method }) => method !== "GET")).toEqual([]);
});

test("the agent's name, the action's code, the sandbox and a missing program are checked without GitHub", async () => {
  const project = new Project({ [CONFIG]: "sandbox: false\ntest: no-such-program\n" });
  await project.towpath("init");
  rmSync(project.path(".github/towpath/action/node_modules"), { recursive: true });
  project.write({ [CONFIG]: `${project.read(CONFIG)}agent: clod\n` });
  expect(await faults(project)).toEqual(
    lines(
      /^fail configuration: .*no agent called "clod"/,
      /^fail installation: There is no action.*towpath init/,
      /^warn sandbox: .*Remove `sandbox: false`/,
      /^fail GitHub/,
      /^fail tests: .*Install the missing program/,
    ),
  );
});

test("a missing relay for reviews, and a missing timer, are named", async () => {
  const project = new Project({ [CONFIG]: "test: 'true'\n" });
  await project.towpath("init");
  for (const name of ["reviews", "timer"]) rmSync(project.path(`.github/workflows/towpath-${name}.yml`));
  expect(await faults(project)).toEqual(
    expect.arrayContaining(
      lines(/^fail installation: Without towpath-reviews\.yml/, /^warn installation: Without towpath-timer\.yml/),
    ),
  );
});
