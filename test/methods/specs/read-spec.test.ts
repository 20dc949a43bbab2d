import { symlinkSync } from "node:fs";
import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { tick } from "../../../src/methods/specs/boxes.js";
import { commitFiles } from "../../../src/methods/specs/commit-files.js";
import { requirementContext, specContext, taskContext } from "../../../src/methods/specs/context.js";
import { findSpecs } from "../../../src/methods/specs/find-specs.js";
import { folderFiles } from "../../../src/methods/specs/folder-files.js";
import { readSpec, requireRunnable } from "../../../src/methods/specs/read-spec.js";
import { findParentsClosedBy, schedule } from "../../../src/methods/specs/schedule.js";
import { Git } from "../../../src/runtime/git/git.js";
import { Project } from "../../cli/project.js";

const REQUIREMENTS = "### Requirement 1\n1. Adds an item\n### Requirement 2\n1. Removes it\n";
const only = (files) => readSpec(files, findSpecs(files)[0]);
const scratch = new Project();

function specOf(tasks, requirements = REQUIREMENTS) {
  scratch.write({ ".kiro/specs/a/requirements.md": requirements, ".kiro/specs/a/tasks.md": tasks });
  return only(folderFiles(scratch.root));
}

test("a tick changes one character, and ticks that task alone", () => {
  const form = fc.constantFrom("- [ ] ", "\t* [-] ", "### - [ ]* ", "+ [~] 任务");
  const [end, mark] = [fc.constantFrom("\n", "\r\n"), fc.constantFrom("", "\ufeff")];
  fc.assert(
    fc.property(fc.array(form, { minLength: 1 }), end, mark, fc.nat(), (forms, eol, bom, pick) => {
      const text = bom + forms.map((each, index) => `${each}${index + 1}. 🙂 [ ] task`).join(eol);
      const chosen = pick % forms.length;
      const ticked = tick(text, specOf(text).tasks[chosen]);
      expect(ticked).toHaveLength(text.length);
      expect(ticked.split("").filter((character, index) => character !== text[index])).toEqual(["x"]);
      expect(specOf(ticked).tasks.map(({ done }) => done)).toEqual(forms.map((_, index) => index === chosen));
    }),
    { seed: 1, numRuns: 50 },
  );
});

test("a box that has moved is not ticked", () => {
  expect(() => tick("- [ ] 0. New\n- [ ] 1. A", specOf("- [ ] 1. A").tasks[0])).toThrow("no longer holds");
});

test("every task is scheduled once, after what it depends on, or is named as stuck", () => {
  const task = fc.record({ parallel: fc.boolean(), needs: fc.array(fc.nat(), { maxLength: 1 }) });
  fc.assert(
    fc.property(fc.array(task, { maxLength: 12 }), fc.boolean(), (tasks, parallel) => {
      const lines = tasks.map(
        (each, index) =>
          `- [ ] ${index}. ${each.parallel ? "(P)" : ""} T\n  - _Depends: ${each.needs.map((n) => n % tasks.length)}_`,
      );
      const spec = specOf(lines.join("\n"));
      const { runs, stuck } = schedule(spec, parallel);
      const at = (id) => runs.findIndex((run) => run.includes(id));
      expect([...runs.flat(), ...stuck].sort()).toEqual(spec.tasks.map(({ id }) => id).sort());
      for (const { id, dependsOn } of spec.tasks.filter((each) => at(each.id) >= 0)) {
        for (const need of dependsOn) expect(need === id || (at(need) >= 0 && at(need) < at(id))).toBe(true);
      }
    }),
    { seed: 1, numRuns: 50 },
  );
});

test("a criterion's hash follows its words, not their wrapping", () => {
  const hash = (text) => specOf("", `### Requirement 1\n1. ${text}`).criteria[0].hash;
  expect(hash("Adds\r\n   an item")).toBe(hash("Adds an item"));
  expect(hash("Adds no item")).not.toBe(hash("Adds an item"));
});

test("parents close with their last required sub-task", () => {
  const { tasks } = specOf("- [ ] 1. A\n- [ ] 1.1 B\n- [x] 1.1.1 C\n- [ ] 1.1.2 D\n- [ ]* 1.2 E");
  expect(findParentsClosedBy(tasks, [])).toEqual([]);
  expect(findParentsClosedBy(tasks, ["1.1.2"]).map(({ id }) => id)).toEqual(["1.1", "1"]);
});

test("a commit reads as its folder does, and gives a task its context", async () => {
  const project = new Project({
    ".kiro/specs/a/requirements.md": REQUIREMENTS,
    ".kiro/specs/a/tasks.md": "- [ ] 1. Add\n  - _Requirements: 1.1_",
    ".kiro/specs/a/design.md": "Use a map",
    ".kiro/steering/later.md": "---\ninclusion: manual\n---\nNot now",
    "AGENTS.md": "Be brief",
  });
  symlinkSync("../../AGENTS.md", project.path(".kiro/steering/rules.md"));
  symlinkSync(new Project({ secret: "HIDDEN" }).path("secret"), project.path("out"));
  const files = await commitFiles(new Git(project.commitAll().path(".git"), project.env), "HEAD");
  const spec = requireRunnable(only(files));
  expect(spec).toEqual(only(folderFiles(project.root)));
  expect(files.read("out")).toBeUndefined();
  expect(taskContext(spec, spec.tasks[0])).toMatch(/Adds an item.*Use a map.*Be brief/s);
  expect(taskContext(spec, spec.tasks[0])).not.toMatch(/Removes it|Not now/);
});

test("the author of a bug's tests does not see the fix", () => {
  const project = new Project({ ".kiro/specs/a/bugfix.md": "2.1 Refuses it", ".kiro/specs/a/design.md": "Trim first" });
  const spec = only(folderFiles(project.root));
  expect(requirementContext(spec, "2")).toContain("Refuses it");
  expect(requirementContext(spec, "2")).not.toContain("Trim first");
  expect(specContext(spec)).toContain("Trim first");
});
