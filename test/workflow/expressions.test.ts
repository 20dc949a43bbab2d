import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { ValueTemplate } from "../../src/workflow/expressions/template.js";
import { problemFrom, scopeOf } from "./fixtures.js";

const inputs = new Map<string, any>([["mode", { type: "string", enum: ["a"] }]]);
const scope = scopeOf({
  inputs: { word: "oak", blank: "", text: "typed", mode: "a", n: 3 },
  untrusted: ["text", "mode", "n"],
  steps: {
    run: { type: "shell", status: "completed", output: { stdout: "[1]", exit_code: 0, choice: "x", status: "x" } },
    "loop:a:1": { type: "shell", output: { data: { "a b": [[1, 2], [3]], "@types/node": "20" } } },
    ask: { type: "gate", output: { choice: "approve", message: "x" } },
  },
  roots: {
    issue: { title: "T", number: 7 },
    last: { text: "x" },
    config: { test: "npm test" },
    context: { run_id: "r", feature_dir: "specs/$(x)" },
  },
});
const block = (text) => new ValueTemplate(`{{ ${text} }}`, inputs);

test.each([
  ["steps.loop:a:1.output.data['a b'][0][1]", "2"],
  ["steps['loop:a:1'].output.data['a b'][-1]", "[3]"],
  ["steps.loop:a:1.output.data.@types/node", "20"],
  ["'run' in steps and 'nope' not in steps", "True"],
  ["inputs.constructor", ""],
  ["(true or false) and false", "False"],
  ["inputs.blank != '' and (inputs.blank | from_json)", "False"],
  ["1 == 1 > 0", "True"],
  ["[1, 2.0, none, 'it',]", "[1, 2.0, None, 'it']"],
  ["[1, 2] == [true, 2.0]", "True"],
  ["[1, 2] < [1, 3]", "True"],
  ["9007199254740993 > 9007199254740992.0", "True"],
  ["' 10 ' > '9'", "True"],
  ["'1e3' > '9'", "False"],
  ["'😀' > '\uffff'", "True"],
  ["none < 1 or none >= 1", "False"],
  ["'a,b' | split(',') | join('-') | upper", "A-B"],
  ["'é😀' | length", "2"],
  ["inputs.absent | join(',')", "None"],
  ["inputs.absent | default(inputs.word | upper)", "OAK"],
  [`'{"b": 1.0, "a": ["é", null]}' | from_json | to_json`, '{"a": ["é", null], "b": 1.0}'],
])("%s gives %s", (text, expected) => {
  expect(block(text).render(scope)).toBe(expected);
});

test.each([
  ["inputs.n + 1", "no arithmetic"],
  ["a && b", '"and"'],
  ["a | length > 0", "parentheses"],
  ["not a | contains('x')", "parentheses"],
  ["a | lenght", 'Did you mean "length"?'],
  ["a | constructor", "no filter"],
  ["a | split", "needs an argument"],
  ["a | upper()", "no parentheses"],
  ["a | default(1, 2)", "one argument"],
  [".Names", "{{ '{{' }}"],
  ["'open", "never closed"],
  ["", "Expected a value"],
  ["(".repeat(5000), "limit of 50"],
  [`a${" or a".repeat(5000)}`, "limit of 500"],
])("fault %# is explained", (text, reason) => {
  expect(problemFrom(() => block(text).evaluate(scope))).toMatchObject({
    code: "expression.invalid",
    message: expect.stringContaining(reason),
  });
});

test.each(["1 | upper", "inputs | length", "'a' | split('')", "'NaN' | from_json", "'a' | contains(1)"])(
  "%s fails, naming its block",
  (text) => {
    expect(problemFrom(() => block(text).evaluate(scope)).message).toContain(`In {{ ${text} }}`);
  },
);

test("any text is a value or a problem, never a crash", () => {
  const token = fc.constantFrom(
    ..."{{ }} ( ) [ ] | , . ' \" == < in not and or 1 -2.5 a inputs steps default join map length".split(" "),
    " ",
  );
  fc.assert(
    fc.property(fc.array(token, { maxLength: 12 }), (tokens) => {
      const problem = problemFrom(() => expect(typeof block(tokens.join("")).render(scope)).toBe("string"));
      if (problem) expect(problem.code).toMatch(/^expression\./);
    }),
    { seed: 3, numRuns: 2000 },
  );
});

test.each([
  ["'literal'", true],
  ["config.test", true],
  ["context.run_id", true],
  ["context.feature_dir", false],
  ["inputs.word | upper", true],
  ["inputs.mode", true],
  ["inputs.n", true],
  ["inputs.text", false],
  ["inputs", false],
  ["issue.number", true],
  ["issue.title | lower | split(' ') | join('-')", false],
  ["issue.title | length", true],
  ["[inputs.word, issue.title]", false],
  ["['a', 'b'] | join(issue.title)", false],
  ["inputs.blank | default(issue.title)", false],
  ["inputs.word | default(issue.title)", true],
  ["(issue).title", false],
  ["steps.run.status", true],
  ["steps.run.output.exit_code", true],
  ["steps.run.output.stdout | from_json", false],
  ["steps.run.output.choice", false],
  ["steps.run.output.status", false],
  ["steps.ask.output.choice", true],
  ["steps.ask.output.message", false],
  ["steps", false],
  ["last.text", false],
])("trust in %s is %s", (text, trusted) => {
  expect(block(text).trusted(scope)).toBe(trusted);
});

test("only a deep template evaluates inside lists", () => {
  const source = [new Map([["k", "{{ issue.title }}"]])];
  const [shallow, deep] = [false, true].map((depth) => new ValueTemplate(source, inputs, depth));
  expect([shallow.render(scope), shallow.trusted(scope)]).toEqual(["[{'k': '{{ issue.title }}'}]", true]);
  expect([deep.render(scope), deep.trusted(scope)]).toEqual(["[{'k': 'T'}]", false]);
});

test("a field that is one input knows its name", () => {
  expect(
    ["inputs.a", "inputs['a']", "inputs.a.b", "inputs.a | upper", "steps.a"].map((text) => block(text).inputName),
  ).toEqual(["a", "a", undefined, undefined, undefined]);
});
