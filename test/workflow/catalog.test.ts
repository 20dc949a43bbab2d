import { readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { parseDocument, visit } from "yaml";
import { STEP_TYPES } from "../../src/methods/step-registry.js";
import { folderProject } from "../../src/runtime/journal/folder-project.js";
import { loadBundle } from "../../src/workflow/load.js";
import { allSteps, isStepOfType } from "../../src/workflow/model.js";
import { memoryFiles } from "./fixtures.js";

const catalog = folderProject("workflows-catalog");
const load = (id, project = {}): any => loadBundle({ id }, { project: memoryFiles(project), catalog }, STEP_TYPES);
const IDS = Object.keys(JSON.parse(readFileSync("workflows-catalog/catalog.json", "utf8")).workflows);

test.each(IDS)("%s has no warning, no YAML alias and no `if` that stands in for a variable", (id) => {
  const { bundle, warnings } = load(id);
  expect(warnings).toEqual([]);
  const aliases: string[] = [];
  visit(parseDocument(catalog.read(`${id}/workflow.yml`)), { Alias: (_, { source }) => void aliases.push(source) });
  expect(aliases).toEqual([]);
  const steps = [...allSteps(bundle.root.steps)];
  expect(steps.filter((step) => isStepOfType(step, "if") && step.whenTrue.length === 0)).toEqual([]);
});

/** Users' overlays and configuration name these. */
test.each([
  ["converge", "constitution specify clarify clarified design freeze plan checklist tick tasks refreeze analysis mode"],
  ["converge", "cycles implementation freeze-midway intent-changed"],
  ["spec-plan-build", "write-spec spec write-plan plan judged-build deliver build checks qa evidence describe review"],
])("an overlay can add a step after each id that the README of %s offers, once", (id, offered) => {
  const anchors = offered.split(" ");
  const edits = anchors.map((anchor) => ({
    insert_after: anchor,
    step: { id: `after-${anchor}`, type: "shell", run: "x" },
  }));
  const { bundle } = load(id, {
    [`.specify/workflows/overlays/${id}/o.yml`]: JSON.stringify({ id: "o", extends: id, edits }),
  });
  const added = [...allSteps(bundle.root.steps)].map((step) => step.id).filter((each) => each.startsWith("after-"));
  expect(added.sort()).toEqual(anchors.map((anchor) => `after-${anchor}`).sort());
});
