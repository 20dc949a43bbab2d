import { resolve } from "node:path";
import { expect, test } from "@jest/globals";
import { stringify } from "yaml";
import { Project, trace, workflow } from "./project.js";

function withAgent(files = {}, more = {}) {
  const agents = { scripted: { command: [process.execPath, resolve("test/playground/scripted-agent.mjs")] } };
  return new Project({
    ".github/towpath.yml": stringify({ agent: "scripted", agents, ...more }),
    ...files,
  }).commitAll();
}

test("a built-in workflow names its feature, takes answers and revisions, and shows its review", async () => {
  const project = withAgent({ "specs/007-old/spec.md": "Old" }, { test: "true" });
  const asking = await project.json("run", "spec-plan-build", "-i", "spec=Search the Notes, by title [[spec: ask]]");
  const id = asking.run_id;
  expect(asking).toMatchObject({ status: "paused", questions: [expect.anything(), expect.anything()] });
  expect((await project.towpath("approve", id)).stderr).toContain("not waiting at a gate");
  expect((await project.towpath("answer", id, "1a")).stdout).toContain(`towpath answer ${id} "2: <answer>"`);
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

test("a run pauses at its budget, and resumes with a larger one", async () => {
  const ask = (id) => ({ id, type: "prompt", prompt: `[[other: say ${id}]]`, capture: true });
  const steps = [
    ask("one"),
    ask("two"),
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
});

test("`act` takes a workflow's own actions, and a failing check cannot be approved over until it has passed", async () => {
  const project = withAgent({}, { test: "test -f fixed" });
  const { run_id } = await project.json("run", "spec-plan-build", "-i", "spec=Search", "-i", "auto_fix=false");
  expect((await project.towpath("act", run_id, "qa")).stderr).toContain('not offered in the lane "Spec Ready"');
  expect((await project.json("act", run_id, "plan")).current_step_id).toBe("plan");
  expect((await project.json("act", run_id, "build")).current_step_id).toBe("review");
  expect((await project.towpath("approve", run_id)).stderr).toContain("a failing check cannot be approved over");
  project.write({ fixed: "" });
  await project.json("resume", run_id);
  expect((await project.json("approve", run_id)).status).toBe("completed");
});
