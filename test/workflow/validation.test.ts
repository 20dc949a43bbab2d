import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { STEP_TYPES } from "../../src/methods/step-registry.js";
import { compileBundle } from "../../src/workflow/compile.js";
import { requirementsOf } from "../../src/workflow/load.js";
import { loadText, scopeOf, workflowText } from "./fixtures.js";

const load = (steps, more = "", beside = {}) => loadText(workflowText(steps, { more }), { beside });
const agent = "{id: a, command: c}";

test("every error is reported at its line and column", () => {
  const { problem, diagnostics } = load([
    "{id: a, type: shel}",
    "id: b\n    type: shell\n    timeout: 0\n    run: |\n      one\n      echo {{ a | uper }}",
    agent,
  ]);
  expect(problem.code).toBe("workflow.invalid");
  expect(diagnostics).toHaveLength(4);
  expect(problem.detail.split("\n")).toEqual([
    'w.yml:3:19: Step "a": "type" is "shel", which is not a step type. Did you mean "shell"?',
    'w.yml:6:14: Step "b": "timeout" must be a positive number of seconds, not 0.',
    'w.yml:9:12: Step "b": "run" has a faulty expression. In {{ a | uper }}: There is no filter "uper". Did you mean "upper"?',
    'w.yml:10:10: An earlier step has the id "a" too. Rename one of them.',
  ]);
});

test.each([
  [["{id: s, type: shell, strict: true, run: 'echo {{'}"], '"strict" forbids'],
  [["{id: s, type: shell, run: x, env: {1A: x}}"], 'cannot set "1A"'],
  [["{id: s, type: shell, run: x, read_only: 'true'}"], "true or false"],
  [["{id: s, type: slot}"], 'needs the key "name"'],
  [["{id: s, type: github, operation: add-label, target: pr, number: 1, label: x}"], '"target" must be'],
  [["{id: s, type: if, condition: '{{ a }} or {{ b }}', then: []}"], '"{{ a or b }}"'],
  [["{id: s, command: c, result: reviw}"], 'Did you mean "review"?'],
  [["{id: s, command: c, capture_max_bytes: 0}"], "or -1"],
  [[agent, "{id: s, command: c, session: {continue: a, fork: a}}"], "either"],
  [["{id: s, type: shell, run: x}", "{id: t, command: c, session: {fork: s}}"], "runs no agent"],
  [["{id: g, type: gate, message: m, rework: a}", agent], "does not come before"],
  [
    ["{id: l, type: while, condition: true, steps: [{id: g, type: gate, message: m, rework: l}]}"],
    "encloses this gate",
  ],
  [["{id: g, type: gate, message: m, approvers: {user: x}}"], 'Did you mean "users"?'],
  [["{id: g, type: gate, message: m, approvers: {teams: core}}"], "org/team"],
  [["{id: g, type: gate, message: m, covers: []}"], "is empty"],
  [["{id: f, type: fan-out, items: [], max_concurrency: 2, step: {id: a, command: c, paths: x}}"], "isolate: worktree"],
  [[`{id: f, type: fan-out, items: [], step: ${agent}}`, "{id: i, type: fan-in, wait_for: [a]}"], "Name that fan-out"],
  [["{id: p, type: prompt, prompt_file: ../secret.md}"], "stays inside"],
  [["{id: p, type: prompt, prompt_file: /etc/passwd}"], "stays inside"],
  [["{id: p, type: prompt, prompt_file: absent.md}"], "is not in this file's folder"],
])("%j is refused", (steps, reason) => {
  expect(load(steps).diagnostics.map(({ message }) => message)).toEqual([expect.stringContaining(reason)]);
});

test("Towpath's own keys reach the model, also from the stored form", () => {
  const { source } = load(
    [
      "{id: a, name: Plan, type: prompt, prompt_file: ./p/a.md, role: planner, produces: x.md, paths: [a, '!b'], result: {type: object}, session: {continue: a}, capture_max_bytes: -1}",
      "{id: g, type: gate, message: m, on_reject: revise, rework: a, covers: diff, approvers: {users: '@ann', count: 2}, reviewers: [org/core]}",
      "{id: f, type: fan-out, items: ['{{ a b }}'], max_concurrency: '2', isolate: worktree, step: {id: a, type: gate, message: m, verdict_input: v, rework: g}}",
    ],
    "inputs: {v: {}}",
    { "p/a.md": "Do {{ inputs.v }}\r\n" },
  );
  const [prompt, gate, fanOut]: any = compileBundle(JSON.parse(JSON.stringify(source)), STEP_TYPES).root.steps;
  expect(prompt.prompt.render(scopeOf({ inputs: { v: "it" } }))).toBe("Do it\n");
  expect(prompt).toMatchObject({
    name: "Plan",
    role: "planner",
    result: { type: "object" },
    session: { mode: "continue", step: "a" },
    captureMaxBytes: Infinity,
    commit: true,
  });
  expect([...prompt.produces, ...prompt.paths].map(({ source }) => source)).toEqual(["x.md", "a", "!b"]);
  expect(gate).toMatchObject({ onReject: "revise", rework: "a", covers: "diff" });
  expect(gate.approvers).toEqual({ users: ["ann"], count: 2, reviewers: ["org/core"] });
  expect(fanOut).toMatchObject({ isolate: true, maxConcurrency: 2, step: { verdictInput: "v" } });
});

test("a fault in a prompt file is placed in that file", () => {
  const { diagnostics } = load(["{id: p, type: prompt, prompt_file: p.md}"], "", { "p.md": "One\n  {{ two words }}" });
  expect(diagnostics).toMatchObject([{ file: "p.md", line: 2, column: 3 }]);
});

test("unknown keys are ignored, and only near misses are warned of", () => {
  const { warnings } = load(
    [
      "{id: build, command: c, notes: x, continue-on-error: true, input: {args: '{{ inputs.sepc }} {{ steps.biuld }} {{ env.X }}'}}",
    ],
    "inputs: {spec: {}}\nprofiles: []",
  );
  expect(warnings.map(({ message }) => /Did you mean "(.*)"/.exec(message)?.[1])).toEqual([
    "continue_on_error",
    "spec",
    "build",
  ]);
});

test("another tool's use of a harmless key is only warned of", () => {
  const { bundle, warnings } = load(
    ["{id: a, command: c, report: out.md, role: [x]}"],
    "outputs: {a: x, b: {value: 1}}",
  );
  expect([warnings.length, bundle.root.steps[0].report, [...bundle.root.outputs.keys()]]).toEqual([
    3,
    undefined,
    ["b"],
  ]);
});

test("steps inherit the workflow's agent, model and options", () => {
  const text =
    "workflow: {id: w, name: W, integration: claude, model: m, options: {a: 1, b: 1}}\nsteps: [{id: a, command: c, integration: '', model: own, options: {b: 2}}]";
  const [step] = loadText(text).bundle.root.steps;
  expect([step.integration.source, step.model.source, [...step.options]]).toEqual([
    "claude",
    "own",
    [
      ["a", 1n],
      ["b", 2n],
    ],
  ]);
});

test("a stored run is not refused for what only validation minds", () => {
  const steps = [
    { id: "a", type: "gate", message: "{{ a b }}", options: ["ok"], verdict_input: "x", rework: "nowhere" },
  ];
  const root = {
    id: "w",
    name: "W",
    dir: "/",
    document: { workflow: { id: "w", name: "W" }, requires: { x: 1 }, steps },
  };
  expect(compileBundle({ root, callees: [], customSteps: {} }, STEP_TYPES).root.steps).toHaveLength(1);
});

test("requirements are reported", () => {
  const { bundle } = load([agent], "requires: {speckit_version: '>=9', integrations: {any: [claude, codex]}}");
  expect(requirementsOf(bundle.root)).toEqual([
    "Written for Spec Kit >=9.",
    "Written for any of these agents: claude, codex.",
  ]);
});

test("whatever a step holds, it is refused with a position or can be stored and read again", () => {
  const value = fc.oneof(
    fc.constantFrom("a", "{{ a }}", "{{", "", 1, true, null, [], ["a"], {}, { id: "b", command: "c" }),
    fc.jsonValue({ maxDepth: 2 }),
  );
  const step = fc.constantFrom(...STEP_TYPES).chain(([type, { keys }]) => {
    const given = Object.entries(keys).filter(([name]) => name !== "id" && name !== "type");
    const needed = Object.fromEntries(given.filter(([, key]) => key.required).map(([name]) => [name, value]));
    const others = fc.dictionary(fc.constantFrom(...given.map(([name]) => name)), value, { maxKeys: 2 });
    return fc.tuple(fc.record(needed), others).map(([a, b]) => ({ id: "a", type, ...a, ...b }));
  });
  fc.assert(
    fc.property(step, (given) => {
      const result = load([JSON.stringify(given)]);
      if (result.problem) expect(result.diagnostics[0].line).toBe(3);
      else expect(compileBundle(result.source, STEP_TYPES).root.steps.map(({ type }) => type)).toEqual([given.type]);
    }),
    { seed: 5, numRuns: 1000 },
  );
});
