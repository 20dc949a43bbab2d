import { readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { stringify } from "yaml";
import { gate, Project, shell, trace, workflow } from "../cli/project.js";

test("with no repository, an approval is for the file as it was shown, and for as long as it stays so", async () => {
  const steps = [gate("look", { covers: "draft.md" }), shell("wait", "test -f go"), trace("ship")];
  const project = new Project({ "draft.md": "- [ ] one\n", "w.yml": workflow(steps) });
  const { run_id: id } = await project.json("run", "w.yml");

  project.write({ "draft.md": "- [ ] two\n" });
  expect((await project.towpath("approve", id)).stdout).toMatch(/draft.md changed after the gate.*Gate look/s);
  project.write({ "draft.md": "- [x] two\n", "other.txt": "" });
  expect(await project.json("approve", id)).toMatchObject({ status: "failed", current_step_id: "wait" });

  project.write({ "draft.md": "- [x] three\n", go: "" });
  expect((await project.towpath("resume", id)).stdout).toMatch(/"look" no longer holds.*Gate look/s);
  expect(project.trace()).toEqual([]);
  expect((await project.json("approve", id)).status).toBe("completed");
  expect([project.trace(), project.has(".git")]).toEqual([["ship"], false]);
});

test("a check runs again for uncommitted changes, but not for what checks leave behind", async () => {
  const check = (id, run) => shell(id, `echo ${id} >> trace.txt; ${run}`, { covers: "diff", continue_on_error: true });
  const steps = [check("test", "grep -q good code.txt"), check("lint", "true"), gate("merge", { covers: "diff" })];
  const project = new Project({ "code.txt": "bad", "w.yml": workflow(steps) }).commitAll();
  const { run_id: id } = await project.json("run", "w.yml");
  expect((await project.towpath("approve", id)).stderr).toContain("cannot be approved yet");
  expect(project.trace()).toEqual(["test", "lint"]);

  project.write({ "code.txt": "good" });
  expect((await project.towpath("approve", id)).stdout).toMatch(/Nothing was decided.*Gate merge/s);
  expect((await project.json("approve", id)).status).toBe("completed");
  expect(project.trace()).toEqual(["test", "lint", "test", "lint"]);
  expect(project.git("status", "--porcelain", "--untracked-files=no")).toBe(" M code.txt\n");
});

test("a file that is saved while a check runs is checked too", async () => {
  const saveOnce = "cat code.txt >> trace.txt; echo saved > code.txt";
  const project = new Project({
    "code.txt": "old\n",
    "w.yml": workflow([shell("test", saveOnce, { covers: "diff" })]),
  });
  expect((await project.json("run", "w.yml")).status).toBe("completed");
  expect(project.trace()).toEqual(["old", "saved"]);
});

test("an edited document has the later work revised, unless `--keep` says that it holds", async () => {
  const agents = { copy: { command: ["sh", "-c", 'cat > "$HOME/prompt"; echo built >> trace.txt; cp spec.md code'] } };
  const steps = [
    gate("spec", { covers: "spec.md" }),
    { id: "build", type: "prompt", prompt: "Build it." },
    shell("wait", "test -f go"),
  ];
  const config = { ".github/towpath.yml": stringify({ agent: "copy", agents }) };
  const project = new Project({ ...config, "spec.md": "Fist\n", "w.yml": workflow(steps) }).commitAll();
  const { run_id: id } = await project.json("run", "w.yml");
  await project.towpath("approve", id);

  project.write({ "spec.md": "First\n" });
  expect((await project.towpath("resume", id)).stdout).toMatch(/Approving has it revised: "build".*--keep/s);
  await project.towpath("approve", id, "--keep");
  expect(project.trace()).toEqual(["built"]);

  project.write({ "spec.md": "Second\n", go: "" });
  await project.towpath("resume", id);
  expect((await project.json("approve", id)).status).toBe("completed");
  expect([project.trace(), project.read("code")]).toEqual([["built", "built"], "Second\n"]);
  expect(readFileSync(`${project.env.HOME}/prompt`, "utf8")).toMatch(/# Changed documents.*-Fist\n\+Second/s);
  expect((await project.towpath("log", id)).stdout).toContain("tester said that the later work still holds");
});
