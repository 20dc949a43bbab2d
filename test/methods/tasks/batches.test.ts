import { expect, test } from "@jest/globals";
import { readSpec } from "../../../src/methods/specs/read-spec.js";
import { planAssignments } from "../../../src/methods/tasks/batches.js";

/** Each phase is a word, with `t` for a task and `p` for a `[P]` task. */
function specOf(phases: string) {
  let id = 100;
  const task = (kind: string) => `- [ ] T${++id} ${kind === "p" ? "[P] " : ""}Write src/${id}.js\n`;
  const tasks = phases.split(" ").map((kinds, at) => `## Phase ${at + 1}: Story\n\n${[...kinds].map(task).join("")}`);
  const files = { "f/spec.md": "# Spec\n", "f/tasks.md": tasks.join("\n") };
  const list = () => ["spec.md", "tasks.md"].map((name) => ({ name }));
  return readSpec(
    { read: (path) => files[path], list },
    { feature: "f", folder: "f", project: ".", file: "f/spec.md" },
  );
}

test.each([
  ["t tt ttt", 10, 6],
  ["t tt ttt", 5, 3],
  ["t tttt t", 4, 1],
  ["ttt t", 2, 2],
  ["t tpp t", 10, 2],
  ["t tt", Infinity, 1],
])("of the phases %j, with a limit of %d, one agent gets %d tasks", (phases, limit, count) => {
  expect(planAssignments(specOf(phases), true, limit).assignments.map(({ length }) => length)).toEqual([count]);
});
