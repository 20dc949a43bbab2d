import { expect, test } from "@jest/globals";
import { STEP_TYPES } from "../../src/methods/step-registry.js";
import { compileBundle } from "../../src/workflow/compile.js";
import { loadBundle } from "../../src/workflow/load.js";
import { allSteps } from "../../src/workflow/model.js";
import { loadText, where, workflowText } from "./fixtures.js";

const SHARED = `shared:
  script: {type: shell, run: one, timeout: 5}
  slow: {use: script, timeout: 50}
  agent: {type: prompt, prompt_file: p.md}
  part: [{id: work, use: script}, {id: ok, type: gate, message: m, rework: work}]
  outer: [{id: inner, use: part, override: {ok: {name: Inner, message: inner}}}]
`;

const load = (steps, more = SHARED, beside = {}) => loadText(workflowText(steps, { more }), { beside });
/** The steps as a run reads them from its stored copy. */
const stepsOf = ({ source, problem }): any[] => {
  expect(problem).toBeUndefined();
  return [...allSteps(compileBundle(source, STEP_TYPES).root.steps)];
};
const idsOf = (loaded) =>
  stepsOf(loaded)
    .map(({ id }) => id)
    .join(" ");

test("a step's keys replace those that it uses, which may use others", () => {
  const steps = ["{id: a, use: slow, run: two}", "{id: b, use: agent}", "{id: c, use: agent, prompt: own}"];
  const loaded = load(steps, SHARED, { "p.md": "From the file" });
  expect(stepsOf(loaded)).toMatchObject([
    { type: "shell", timeout: 50, run: { source: "two" } },
    { prompt: { source: "From the file" } },
    { prompt: { source: "own" } },
  ]);
  expect(loaded.warnings).toEqual([]);
});

test("each use of a sub-workflow has its own steps, and the outer override wins", () => {
  const loaded = load(["{id: a, use: part}", "{id: b, use: outer, override: {ok: {id: last, name: Outer}}}"]);
  expect(idsOf(loaded)).toBe("a work ok b inner work last");
  expect(stepsOf(loaded).filter(({ type }) => type === "gate")).toMatchObject([
    { name: undefined, message: { source: "m" } },
    { name: "Outer", message: { source: "inner" } },
  ]);
});

test("`use` works in a switch, a fan-out and a board's action", () => {
  const steps = [
    "{id: s, type: switch, expression: x, cases: {x: [{id: a, use: part}]}}",
    "{id: f, type: fan-out, items: [1], step: {id: b, use: part}}",
  ];
  const loaded = load(steps, `${SHARED}  go: {command: go, about: Go}\nboard: {actions: [{use: go, from: a}]}`);
  expect(idsOf(loaded)).toBe("s a work ok f b work ok");
  expect(loaded.bundle.root.board.actions).toMatchObject([{ command: "go", from: "a" }]);
});

test("an overlay edits each use that has its anchor, and its steps may use shared ones", () => {
  const steps = ["{id: a, use: part}", "{id: b, use: part, override: {ok: {id: last}}}"];
  const edits = "[{insert_after: work, step: {id: lint, use: slow}}, {remove: last}]";
  const project = {
    ".specify/workflows/w/workflow.yml": workflowText(steps, { more: SHARED }),
    ".specify/workflows/overlays/w/o.yml": `{id: o, extends: w, edits: ${edits}}`,
  };
  expect(idsOf(loadBundle({ id: "w" }, where(project), STEP_TYPES))).toBe("a work lint ok b work lint");
});

const nested = (depth, width) =>
  `shared:\n${Array.from({ length: depth }, (_, n) => `  p${n}: [${`{id: s${n}, use: p${n + 1}},`.repeat(width)}]\n`).join("")}  p${depth}: {type: shell, run: ${"x".repeat(5000)}}`;

test.each([
  [
    ["{id: a, use: scrpt}"],
    SHARED,
    'w.yml:3:18: Step "a": "use" names "scrpt", which is not under "shared". Did you mean "script"?',
  ],
  [["{id: a, use: [script]}"], SHARED, 'must be a name under "shared"'],
  [["{id: a, use: x}"], "shared: {x: 1}", "must be a step's keys or a list of steps"],
  [["{id: a, use: x}"], "shared: {x: [{id: b, use: y}], y: {use: x}}", "makes a cycle: x → y → x"],
  [["{id: a, use: p0}"], nested(16, 1), "nested beyond the limit of 16"],
  [["{id: a, use: p0}"], nested(12, 10), "over the limit of 8 MiB"],
  [
    ["{id: a, use: part, override: {wrok: {}}}"],
    SHARED,
    'names "wrok", which is not among its steps. Did you mean "work"?',
  ],
  [["{id: a, use: part, override: {work: 1}}"], SHARED, "for each step id, a mapping of keys"],
  [["{id: a, use: part}", "{id: work, use: script}"], SHARED, 'An earlier step has the id "work" too'],
  [["{id: a, use: part, override: {ok: {id: work}}}"], SHARED, 'An earlier step has the id "work" too'],
  [
    ["{id: a, use: part}", "{id: b, use: part, override: {ok: {approvers: {role: admin}}}}"],
    SHARED,
    "differ in who decides",
  ],
  [["{id: a, use: x}"], "shared:\n  x: {type: shell, run: x, timeout: 0}", 'w.yml:5:37: Step "a": "timeout" must be'],
  [
    ["{id: f, type: fan-out, items: [1], max_concurrency: 2, step: {id: a, use: part, override: {work: {paths: x}}}}"],
    SHARED,
    "run at once in one folder",
  ],
])("refusal %#", (steps, more, message) => {
  const { problem, diagnostics } = load(steps, more);
  expect(problem.detail).toContain(message);
  expect(diagnostics).toHaveLength(1);
});

test("a Spec Kit file may keep anything under `shared`, and have a key `use` without it", () => {
  expect(load(["{id: a, command: c}"], "shared: {x: {use: x}, y: 1}").warnings).toEqual([]);
  expect(load(["{id: a, command: c, use: x}"], "").warnings[0].message).toContain('the file has no "shared"');
});

const withResult = (beside) => load(["{id: a, command: c, result: {$ref: r/a.yml, title: Own}}"], "", beside);

test("a result's files are read in, each relative to the one that names it", () => {
  const beside = {
    "r/a.yml": "{title: A, items: {$ref: b.json}, not: {$ref: '#/items'}}",
    "r/b.json": '{"type": "null"}',
  };
  expect(stepsOf(withResult(beside))[0].result).toEqual({
    title: "Own",
    items: { type: "null" },
    not: { $ref: "#/items" },
  });
});

test.each([
  [{}, 'names "r/a.yml", which is not in this file\'s folder'],
  [{ "r/a.yml": "{$ref: ../../b.yml}" }, "stays inside this file's folder"],
  [{ "r/a.yml": "{items: {$ref: a.yml}}" }, "includes itself"],
  [{ "r/a.yml": "- 1" }, "r/a.yml:1:1: The file must be a YAML mapping"],
])("a result with the files %j is refused", (beside, message) => {
  expect(withResult(beside).problem.detail).toContain(message);
});

test.each([
  ["{id: a, uses: script}", SHARED, 'Step "a": "uses" is not a known key. Did you mean "use"?'],
  ["{id: a, use: one}", "shared: {one: {use: two}, two: {use: one}}\n", 'The shared entry "two": "use" makes a cycle'],
])("the slip in %s is named", (step, shared, message) => {
  expect(load([step], shared).problem.detail).toContain(message);
});

test("a slip in a shared entry is reported once, however many steps use it", () => {
  const steps = ["a", "b", "c"].map((id) => `{id: ${id}, use: script}`);
  expect(load(steps, "shared: {script: {type: shell, run: x, timeout: 30m}}\n").diagnostics).toHaveLength(1);
  expect(load(steps, "shared: {script: {type: shell, run: x, timeot: 30}}\n").warnings).toHaveLength(1);
});

test.each([
  ["last.qaa.status", 'step "qaa", which does not exist. Did you mean "qa"?'],
  ["var.file", 'name "var", which does not exist. Did you mean "vars"?'],
])("reading %s gets a warning", (expression, message) => {
  const { warnings } = load([`{id: qa, type: shell, run: "echo {{ ${expression} }}"}`], "vars: {file: x}\n");
  expect(warnings).toMatchObject([{ message: expect.stringContaining(message) }]);
});

test.each([
  ["middle", 'would take back "work"'],
  ["ok", 'would take back "ok"'],
  ["a", undefined],
])("a reset from %s may not take back a shared step's earlier use", (from, message) => {
  const board = `board: {actions: [{command: reset, about: Undo, from: ${from}, restore: true}]}\n`;
  const steps = ["{id: a, use: part}", "{id: middle, use: script}", "{id: b, use: part}"];
  expect(load(steps, SHARED + board).problem?.detail).toEqual(message && expect.stringContaining(message));
});
