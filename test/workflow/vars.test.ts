import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { STEP_TYPES } from "../../src/methods/step-registry.js";
import { compileBundle } from "../../src/workflow/compile.js";
import { toPlain } from "../../src/workflow/value.js";
import { loadText, problemFrom, scopeOf } from "./fixtures.js";

const load = (vars, step, more = {}) =>
  loadText(JSON.stringify({ workflow: { id: "w", name: "W" }, vars, steps: [{ id: "s", ...step }], ...more }));
const gate = (message, more = {}) => ({ type: "gate", message, ...more });
/** The step as a run reads it from its stored copy. */
const stored = (vars, step, more = {}): any => compileBundle(load(vars, step, more).source, STEP_TYPES).root.steps[0];

const scope = scopeOf({
  inputs: { typed: "ls", text: "id", pick: "a" },
  untrusted: ["text", "pick"],
  steps: { t: { type: "shell", status: "completed", output: { stdout: "id", exit_code: 0 } } },
  roots: { issue: { title: "id" }, config: { test: "make" }, item: { n: 2 } },
});

test.each([
  [{ a: "{{ item.n }}" }, "{{ vars.a }}", 2],
  [{ a: "n={{ vars.b }}", b: "{{ item.n }}" }, "{{ vars['a'] | upper }}", "N=2"],
  [{ a: { list: ["{{ config.test }}", 1] } }, "{{ vars.a.list[0] }}", "make"],
  [{ a: "{{ '{{' }} item }}" }, "{{ vars.a }}", "{{ item }}"],
  [{ a: null }, "{{ vars.a | default('none') }}", "none"],
])("with %j, %s gives %j", (vars, message, value) => {
  expect(toPlain(stored(vars, gate(message)).message.evaluate(scope))).toEqual(value);
});

const chain = (length, text) =>
  Object.fromEntries(
    Array.from({ length }, (_, n) => [`v${n}`, n === length - 1 ? "x" : text(`{{ vars.v${n + 1} }}`)]),
  );

test.each([
  [{ spec: "x" }, gate("{{ vars.spce }}"), 'reads "vars.spce", which is not under "vars". Did you mean "spec"?'],
  [{ a: "{{ vars.nope }}" }, gate("{{ vars.a }}"), '"vars.a" reads "vars.nope"'],
  [{ a: "x" }, gate("{{ vars[item] }}"), 'must name one of "vars"'],
  [{ a: "{{ 1 + }}" }, gate("m", { only_if: "{{ vars.a }}" }), '"vars.a" has a faulty expression'],
  [{ a: "{{ vars.b }}", b: "{{ vars.a }}" }, gate("m", { only_if: "{{ vars.a }}" }), "defined by itself: a → b → a"],
  [{ a: "{{ item }} == 1" }, gate("m", { only_if: "{{ vars.a }}" }), 'is "vars.a", which has text outside {{ }}'],
  [chain(9, (next) => next), gate("{{ vars.v0 }}"), "a chain of more than 8"],
  [chain(9, (next) => next), gate("{{ vars.v4 }} {{ vars.v0 }}"), "a chain of more than 8"],
  [chain(8, (next) => next.repeat(30)), gate("{{ vars.v0 }}"), "over the limit of 256 KiB"],
])("refusal %#", (vars, step, message) => {
  expect(load(vars, step).problem.detail).toContain(message);
});

test("a Spec Kit file may keep anything under `vars`, or read it without having it", () => {
  expect(load({ a: "{{ + }}", b: "{{ vars.b }}" }, gate("m")).warnings).toEqual([]);
  expect(load(["a"], gate("m")).problem).toBeUndefined();
  expect(load(undefined, gate("{{ vars.a }}")).warnings[0].message).toContain("which the file does not have");
});

const inputs = { typed: {}, text: {}, pick: { enum: ["a"] } };
const bind = (vars, run) => {
  const step = stored(vars, { type: "shell", run }, { inputs });
  return problemFrom(() => step.run.bind(scope))?.code ?? step.run.bind(scope);
};

test.each([
  ["echo {{ issue.title }}", "{{ vars.a }}"],
  [["{{ inputs.text }}"], "{{ vars.a[0] }}"],
  [{ k: "{{ steps.t.output.stdout }}" }, "eval {{ vars.a.k | lower }}"],
  ["{{ issue }}", "{{ vars.a.title }}"],
  ["{{ issue.title }}", "{{ config.none | default(vars.a) }}"],
])("untrusted text in %j does not become code in %s", (a, run) => {
  expect(bind({ a }, run)).toBe("shell.untrusted-code");
});

test("naming an expression changes neither its trust nor its quoting", () => {
  const atom = fc.constantFrom(
    ..."issue.title inputs.typed inputs.text inputs.pick config.test config.none 'a;b'".split(" "),
    ..."steps.t.output.stdout steps.t.status steps.t.output.exit_code".split(" "),
  );
  const expression = fc.oneof(
    atom,
    fc.tuple(atom, atom).map(([a, b]) => `${a} | default(${b})`),
    fc.tuple(atom, atom).map(([a, b]) => `[${a}, ${b}] | join(' ')`),
  );
  const place = fc.constantFrom("@", 'echo "@"', "echo '@'", "sh -c '@'", "echo $((@))", "cat <<E\n@\nE");
  fc.assert(
    fc.property(expression, place, (text, run) => {
      const vars = { a: "{{ vars.b }}", b: `{{ ${text} }}` };
      expect(bind(vars, run.replace("@", "{{ vars.a }}"))).toBe(bind({}, run.replace("@", vars.b)));
    }),
    { seed: 20_270_102, numRuns: 100 },
  );
});
