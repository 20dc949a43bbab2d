import { expect, test } from "@jest/globals";
import { Project, shell, trace, workflow } from "./project.js";

const inner = (steps) => ({ ".specify/workflows/inner/workflow.yml": workflow(steps, {}, "inner") });
const call = { id: "call", type: "workflow", workflow: "inner" };

test("a called step hides the caller's step of the same id neither in `last` nor in state.json", async () => {
  const steps = [shell("build", "printf outer"), call, trace("show", "{{ last.build.output.stdout }}")];
  const project = new Project({ ...inner([shell("build", "printf inner")]), "w.yml": workflow(steps) });
  const { run_id } = await project.json("run", "w.yml");
  expect(project.trace()).toEqual(["outer"]);
  const results = JSON.parse(project.runFile(run_id, "state.json")).step_results;
  expect([results.build.output.stdout, results["call:build"].output.stdout]).toEqual(["outer", "inner"]);
});

test("a called workflow's `paths` is refused in a shared folder, and holds in a worktree", async () => {
  const each = { id: "each", type: "fan-out", items: [1, 2], max_concurrency: 2, step: call };
  const project = new Project({
    ...inner([shell("write", "echo x > stray.txt; sleep 0.2", { paths: "src" })]),
    "shared.yml": workflow([each]),
    "apart.yml": workflow([{ ...each, isolate: "worktree" }]),
  }).commitAll();
  expect((await project.towpath("run", "shared.yml")).stderr).toContain(
    'Step "call": "inner" runs the step "write", whose "paths" cannot be checked while the items of "each" run at once in one folder. Give that fan-out "isolate: worktree".',
  );
  expect((await project.json("run", "apart.yml")).problem.code).toBe("step.files");
  expect(project.has("stray.txt")).toBe(false);
});
