import { expect, test } from "@jest/globals";
import { type ExpectedCi, judgeCi } from "../../../src/github/job/ci-standing.js";
import type { CiOutcome } from "../../../src/github/job/read-ci.js";

type Outcomes = Record<string, CiOutcome>;

interface Case extends Partial<ExpectedCi> {
  checks?: Outcomes;
  /** Workflow runs that have no job. */
  runs?: Outcomes;
  isTested?: boolean;
}

test.each<[string, Case, object]>([
  ["no CI and no tests", {}, { kind: "none" }],
  ["no CI, with the run's own tests", { isTested: true }, { kind: "tested-only" }],
  ["workflows that did not start", { actions: true, isTested: true }, { kind: "missing" }],
  [
    "another service passes before Actions starts",
    { actions: true, checks: { preview: "passed" } },
    { kind: "missing" },
  ],
  [
    "a required check is absent",
    { required: ["ci"], checks: { lint: "passed" } },
    { kind: "missing", isHeldByRules: true },
  ],
  [
    "an earlier check is absent",
    { usual: ["ci"], checks: { lint: "passed" } },
    { names: ["ci"], isHeldByRules: false },
  ],
  ["a name in another case", { required: ["CI"], checks: { ci: "passed" } }, { kind: "green" }],
  ["one passes and one is skipped", { usual: ["a", "b"], checks: { a: "passed", b: "skipped" } }, { kind: "green" }],
  ["all are skipped", { required: ["a"], checks: { a: "skipped" }, isTested: true }, { kind: "all-skipped" }],
  ["a run fails with no jobs", { checks: { a: "passed" }, runs: { "ci.yml": "failed" } }, { kind: "abandoned" }],
  [
    "a run waits for a click",
    { runs: { "ci.yml": "needs-approval" } },
    { kind: "needs-approval", isHeldByRules: false },
  ],
  ["a run has no job yet", { checks: { a: "passed" }, runs: { "ci.yml": "running" } }, { kind: "running" }],
  [
    "auto-merge would not wait for all that runs",
    { required: ["a"], checks: { a: "running", b: "running" } },
    { kind: "running", isHeldByRules: false },
  ],
  ["a failure beside a required check", { required: ["a"], checks: { b: "failed" } }, { kind: "failed", names: ["b"] }],
])("CI before a merge: %s", (_, { checks = {}, runs = {}, isTested = false, ...expected }, standing) => {
  const ci = {
    checks: Object.entries(checks).map(([name, outcome]) => ({ name, outcome, log: "" })),
    runs: Object.entries(runs).map(([name, outcome]) => ({ name, outcome, event: "pull_request", hasJobs: false })),
  };
  expect(judgeCi(ci, { required: [], usual: [], actions: false, ...expected }, isTested)).toMatchObject(standing);
});
