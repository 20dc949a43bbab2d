import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { addCanary } from "../../../src/methods/judge/canary.js";
import { emptyEvidence } from "../../../src/methods/judge/evidence-file.js";
import { createFileKinds } from "../../../src/methods/judge/file-kinds.js";
import { changesRunner } from "../../../src/methods/judge/manifests.js";
import { computeSpecStatus } from "../../../src/methods/judge/spec-status.js";
import { buildTestScript, resolveTestCommand } from "../../../src/methods/judge/test-command.js";
import { planNextBatch } from "../../../src/methods/judge/work-plan.js";
import { readSpec } from "../../../src/methods/specs/read-spec.js";

function filesOf(texts: Record<string, string>) {
  const list = (folder) =>
    Object.keys(texts)
      .filter((path) => path.startsWith(`${folder}/`))
      .map((path) => ({ name: path.slice(folder.length + 1), isFolder: false }));
  return { read: (path) => texts[path], list };
}

const commandOf = (line, scripts = {}) =>
  resolveTestCommand(
    line,
    "auto",
    filesOf({ "package.json": JSON.stringify({ scripts }), "web/package.json": '{"scripts": {"test": "vitest"}}' }),
    ".",
  );

test.each([
  ["npm test", { test: "npm run unit", unit: "jest" }, "jest", "npm test -- --json"],
  ["npm test -- --silent", { test: "jest" }, "jest", "npm test -- --silent --json"],
  ["npm run build && npx jest", { build: "tsc" }, "jest", "npx jest --json"],
  ["yarn test", { test: "react-scripts test" }, "jest", "yarn test --json"],
  ["cd web && npm t", { test: "jest" }, "vitest", "npm t -- --reporter"],
  ["npm test", { test: "node --import tsx --test" }, "node", "NODE_OPTIONS"],
  ["uv run pytest -x", {}, "pytest", "pytest -x --maxfail=0"],
  ["go vet ./... && go test ./...", {}, "go", "GOFLAGS"],
  ['rspec -o "$TOWPATH_REPORTS/a.xml"', {}, "junit", "rspec -o"],
])("%s with the scripts %j is run as %s", (line, scripts, runner, part) => {
  const command = commandOf(line, scripts);
  expect(command.runner).toBe(runner);
  expect(buildTestScript(command)).toContain(part);
});

test("files that the test command runs are protected, but not the product that it builds", () => {
  const command = commandOf("npm test", {
    pretest: "esbuild src/main.ts && ./bin/seed.sh",
    test: "node --import ./src/hooks.js --test",
  });
  const { isConfiguration } = createFileKinds(command, { tests: [], protect: ["data/**"] });
  expect(["src/main.ts", "bin/seed.sh", "src/hooks.js", "data/a", "Makefile"].filter(isConfiguration)).toEqual([
    "bin/seed.sh",
    "src/hooks.js",
    "data/a",
  ]);
});

test.each([
  [
    "package.json",
    '{"scripts": {"test": "jest"}}',
    '{"scripts": {"test": "jest", "build": "tsc"}, "dependencies": {"zod": "4"}}',
    false,
  ],
  ["package.json", "{}", '{"jest": {"setupFiles": ["x"]}}', true],
  ["package.json", "{}", "{", true],
  ["pyproject.toml", "", '[project]\ndependencies = ["attrs"]', false],
  ["pyproject.toml", "", '[tool.pytest.ini_options]\naddopts = "-p x"', true],
  ["go.mod", "module a\n", "module a\nrequire b v1.0.0\n", false],
  ["go.mod", "module a\n", "module a\nreplace b => ./b\n", true],
])("%s from %j to %j changes the runner: %s", (path, before, after, changes) => {
  expect(changesRunner(path, before, after)).toBe(changes);
});

test("a canary leaves Jest's docblock first in its file", () => {
  const docblock = "/**\n * @jest-environment jsdom\n */";
  expect(addCanary("jest", `${docblock}\ntest("a", () => {});`, "a").source.startsWith(docblock)).toBe(true);
});

test("every task is handed out once, and a criterion falls due exactly in the batch of its last task", () => {
  const task = fc.record({ cites: fc.subarray(["1.1", "1.2", "1.3"]), parallel: fc.boolean() });
  const property = fc.property(
    fc.array(task, { minLength: 1, maxLength: 8 }),
    fc.integer({ min: 1, max: 4 }),
    (tasks, parallel) => {
      const files = filesOf({
        "s/requirements.md": "### Requirement 1\n\n#### Acceptance Criteria\n\n1. A\n2. B\n3. C\n",
        "s/tasks.md": tasks
          .map(
            (each, index) =>
              `- [ ] 1.${index + 1} Do${each.parallel ? " (P)" : ""}\n  - _Requirements: ${each.cites.join(", ")}_\n`,
          )
          .join(""),
      });
      const spec = readSpec(files, { feature: "s", folder: "s", project: ".", file: "s/requirements.md" });
      const evidence = emptyEvidence("");
      const next = () =>
        planNextBatch(computeSpecStatus(spec, evidence, files), { runId: "r", task: "", parallel, check: false });
      let done = 0;
      for (let batch = next(); batch.length > 0; batch = next()) {
        expect(batch.length).toBeLessThanOrEqual(parallel);
        const later = tasks.slice(done + batch.length).flatMap(({ cites }) => cites);
        for (const { id, due } of batch) {
          expect(due).toEqual(tasks[done].cites.filter((each) => !later.includes(each)));
          expect(id).toBe(`1.${++done}`);
          evidence.tasks[id] = { state: "waiting", commit: "" };
        }
      }
      expect(done).toBe(tasks.length);
    },
  );
  fc.assert(property, { seed: 8, numRuns: 200 });
});
