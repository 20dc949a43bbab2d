import { expect, test } from "@jest/globals";
import { stringify } from "yaml";
import { gate, Project, trace, workflow } from "./project.js";

test("validate lists every error at its file, line and column", async () => {
  const bad =
    'workflow: {id: w, name: W}\nsteps:\n  - id: a\n    type: shel\n  - id: b\n    type: shell\n    run: "{{ x | nope }}"\n    timeout: "30"\n';
  const project = new Project({ "bad.yml": bad, "good.yml": workflow([trace("one")]) });
  expect(await project.towpath("validate", "bad.yml")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/bad.yml:4:11: .*bad.yml:7:\d+: .*:8:14: .*without quotes/s),
  });
  expect(await project.json("validate", "bad.yml")).toMatchObject({
    valid: false,
    errors: [{ line: 4 }, { line: 7 }, { line: 8 }],
  });
  expect(await project.json("validate", "good.yml")).toEqual({ valid: true, errors: [], warnings: [] });
  expect((await project.towpath("validate", "speckit")).code).toBe(0);
});

test("graph draws branches and loops, with names as text", async () => {
  const loop = { id: "loop", type: "while", condition: true, max_iterations: 2, steps: [trace("work")] };
  const pick = { id: "pick", type: "switch", expression: "x", cases: { 'a"b': [loop] } };
  const project = new Project({ "w.yml": workflow([pick, gate("end", { name: "<b>Done</b>" })]) });
  expect((await project.towpath("graph", "w.yml")).stdout).toBe(`flowchart TD
  n0(["test"])
  n1{"pick<br>switch"}
  n0 --> n1
  n2{"loop<br>while"}
  n1 -->|"a#34;b"| n2
  n3["work<br>shell"]
  n2 -->|"up to 2 rounds"| n3
  n3 --> n2
  n4{{"#60;b#62;Done#60;/b#62;<br>gate"}}
  n2 -->|"done"| n4
  n1 -->|"default"| n4
  n5(["end"])
  n4 --> n5
`);
});

test("overlays are added, ordered, switched off and removed, and apply only by id", async () => {
  const overlay = (id, anchor = "extra") =>
    `# Mine\n${stringify({ id, extends: "base", edits: [{ replace: anchor, step: trace("extra", id) }] })}`;
  const base = ".specify/workflows/base/workflow.yml";
  const project = new Project({
    [base]: workflow([{ id: "extra", type: "slot", name: "Extra" }, trace("last")], {}, "base"),
    "a.yml": overlay("a"),
    "b.yml": overlay("b"),
    "bad.yml": overlay("bad", "nowhere"),
  });
  const traceOf = async (target) => {
    project.write({ "trace.txt": "" });
    await project.json("run", target);
    return project.trace().join(" ");
  };
  await project.towpath("overlay", "add", "a.yml", "--priority", "5");
  await project.towpath("overlay", "add", "b.yml");
  expect((await project.towpath("overlay", "add", "bad.yml")).stderr).toContain("nowhere");
  expect([await traceOf("base"), await traceOf(base)]).toEqual(["a last", "last"]);
  expect((await project.towpath("resolve", "base")).stdout).toMatch(/extra +.*a\.yml\n +last +.*workflow\.yml/);
  await project.towpath("overlay", "set-priority", "base", "b", "1");
  expect(await traceOf("base")).toBe("b last");
  await project.towpath("overlay", "disable", "base", "b");
  await project.towpath("overlay", "remove", "base", "a");
  expect(await traceOf("base")).toBe("last");
  expect((await project.towpath("overlay", "list", "base")).stdout).toMatch(/^b +priority 1 +disabled/);
  expect(project.read(".specify/workflows/overlays/base/b.yml")).toContain("# Mine");
});
