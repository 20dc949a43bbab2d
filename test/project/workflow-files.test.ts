import { readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { findWorkflowErrors } from "../local-github/actions/validation.js";
import { generateWorkflowVariants, OWN_CI } from "./generated-workflows.js";

const own = readFileSync(OWN_CI, "utf8");

test.each([[OWN_CI, own], ...generateWorkflowVariants()])("GitHub's parser accepts %s", (name, text) => {
  expect(findWorkflowErrors(name, text)).toEqual([]);
});

test.each([
  ["timeout-minutes:", "timeout:", "Unexpected value 'timeout'"],
  ["github.ref }}", "steps.ref }}", "Unrecognized named-value: 'steps'"],
  ["  pull_request:", '  schedule: [{cron: "61 * * * *"}]', "Invalid cron"],
  ["- run: .ci/run", "- {run: .ci/run, if: a b}", "Unrecognized named-value: 'a'"],
  ["permissions: {}", "permissions: {", "Flow map"],
])("it refuses a file with %s changed to %s", (from, to, message) => {
  expect(findWorkflowErrors(OWN_CI, own.replace(from, to)).join()).toContain(message);
});
