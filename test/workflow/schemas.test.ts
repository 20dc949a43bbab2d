import { existsSync, readdirSync, readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { Ajv } from "ajv";
import { configJsonSchema } from "../../src/config/json-schema.js";
import { STEP_TYPES } from "../../src/methods/step-registry.js";
import { Findings, sourceFile } from "../../src/workflow/diagnostics.js";
import { DOCUMENT_KEYS } from "../../src/workflow/format/document.js";
import { workflowSchema } from "../../src/workflow/format/json-schema.js";
import { toPlain } from "../../src/workflow/value.js";
import { readYaml } from "../../src/workflow/yaml.js";
import { loadText, workflowText } from "./fixtures.js";

const stored = (name) => JSON.parse(readFileSync(`schemas/${name}.json`, "utf8"));
const validate = new Ajv({ strict: false }).compile(stored("workflow"));
const fits = (text) => validate(toPlain(readYaml(sourceFile("f", text), new Findings()) ?? null));

test("the stored schemas are current (npx tsx scripts/schemas.ts writes them)", () => {
  expect(stored("workflow")).toEqual(workflowSchema(STEP_TYPES));
  expect(stored("config")).toEqual(configJsonSchema());
});

test("every catalog workflow fits the schema", () => {
  const files = readdirSync("workflows-catalog")
    .map((id) => `workflows-catalog/${id}/workflow.yml`)
    .filter(existsSync);
  expect(files.length).toBeGreaterThan(0);
  expect(files.filter((file) => !fits(readFileSync(file, "utf8")))).toEqual([]);
});

test.each([
  "{id: a}",
  "{id: a, type: prompt}",
  "{id: a, type: if, condition: true, then: [{id: b, type: shell, run: 1}]}",
  "{id: a, type: gate, message: m, approvers: {user: x}}",
])("the schema and the reader both refuse %s", (step) => {
  expect([fits(workflowText([step])), "problem" in loadText(workflowText([step]))]).toEqual([false, true]);
});

test("the reference names every step type and key", () => {
  const page = ["workflows", "task-steps", "judge"].map((name) => readFileSync(`docs/${name}.md`, "utf8")).join();
  const names = [
    ...Object.keys(DOCUMENT_KEYS),
    ...[...STEP_TYPES].flatMap(([type, { keys }]) => [type, ...Object.keys(keys)]),
  ];
  expect(names.filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
});
