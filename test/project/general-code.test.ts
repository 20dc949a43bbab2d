import { readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { STEP_TYPES } from "../../src/methods/step-registry.js";
import { sourceFiles } from "./files.js";

const read = (file) => readFileSync(file, "utf8");
const WORKFLOWS = Object.keys(JSON.parse(read("workflows-catalog/catalog.json")).workflows);

/** `inspect`, `report` and `verify` are the methods' own commands. */
const METHOD_CODE = /^src\/(methods\/|cli\/commands\/specs-|cli\/spec-commands)/;
const generalFiles = [...sourceFiles(), "action/main.ts"].filter((file) => !METHOD_CODE.test(file));

const methodSource = sourceFiles()
  .filter((file) => file.startsWith("src/methods/"))
  .map(read)
  .join("\n");
const METHOD_TYPES = [...STEP_TYPES.keys()].filter((type) => methodSource.includes(`name: "${type}",`));

/** What a file may name all the same, and why. */
const ALLOWED = {
  // The default workflow, and the ones that `init` suggests.
  "src/config/config.ts": ["spec-plan-build"],
  "src/setup/install/config-file.ts": ["speckit", "evidence"],
  // Spec Kit's own names: the workflow that `specify init` installs, and the prefix of its commands.
  "src/workflow/locate.ts": ["speckit"],
  "src/steps/agent/command-file.ts": ["speckit"],
  "src/steps/agent/command-passages.ts": ["speckit"],
  // A field of a review.
  "src/steps/agent/reply.ts": ["evidence"],
  // A documented reason code.
  "src/runtime/git/project-repository.ts": ["judge.no-repository"],
  // The same, in results that an earlier version stored.
  "src/runtime/journal/migrate.ts": ["judge.not-shown"],
  // The command `towpath inspect`.
  "src/cli/chunk-loader.ts": ["inspect"],
};

/** A name counts when it is a whole string. `qa` is no English word, so it counts anywhere. */
function findNames(source: string) {
  const whole = [...WORKFLOWS, ...METHOD_TYPES, "judge\\.[\\w-]+"].join("|");
  const matches = source.matchAll(new RegExp(`["'](${whole})["']|\\b(qa)\\b`, "gi"));
  return [...new Set([...matches].map(([, name, qa]) => name ?? qa))];
}

test("the search finds workflows, step types and reason codes", () => {
  const source = 'id === "converge" || type === "next-tasks" || code === "judge.not-shown" || { qa: act } || "shell"';
  expect(findNames(source)).toEqual(["converge", "next-tasks", "judge.not-shown", "qa"]);
});

test("general code names no method and no catalog workflow", () => {
  const found = generalFiles.map((file) => [file, findNames(read(file))]);
  expect(Object.fromEntries(found.filter(([, names]) => names.length > 0))).toEqual(ALLOWED);
});

test("of the methods, general code imports only the registry", () => {
  const importers = generalFiles.filter((file) => /\/methods\/(?!step-registry\.js")/.test(read(file)));
  expect(importers).toEqual([]);
});
