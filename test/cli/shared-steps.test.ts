import { expect, test } from "@jest/globals";
import { gate, Project, shell, trace, workflow } from "./project.js";

test("a sub-workflow runs at each use, resumes at its gate, and its named expressions follow the run", async () => {
  const more = {
    vars: { said: "{{ steps.say.output.stdout }}", files: ["trace.txt", "{{ context.run_id }}"] },
    shared: {
      part: [
        shell("say", "printf 'one $(id)'"),
        gate("ok"),
        { ...trace("note", "{{ vars.said }}"), paths: "{{ vars.files }}" },
      ],
    },
  };
  const steps = [
    { id: "first", use: "part" },
    { id: "never", use: "part", only_if: false },
    { id: "second", use: "part", override: { say: { run: "printf two" }, ok: { id: "last" } } },
    shell("code", "{{ vars.said }}"),
  ];
  const project = new Project({ "w.yml": workflow(steps, more) }).commitAll();
  const { run_id, gate: first } = await project.json("run", "w.yml");
  expect(first).toMatchObject({ step_id: "ok", scope_path: ["first"] });
  expect((await project.json("approve", run_id)).gate).toMatchObject({ step_id: "last", scope_path: ["second"] });
  expect((await project.json("approve", run_id)).problem.code).toBe("shell.untrusted-code");
  expect(project.trace()).toEqual(["one $(id)", "two"]);
});
