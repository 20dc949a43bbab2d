import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { Findings, sourceFile } from "../../src/workflow/diagnostics.js";
import { parseJson, stringifyJson } from "../../src/workflow/json.js";
import { renderLiteral } from "../../src/workflow/render.js";
import { decode, encode, fromPlain } from "../../src/workflow/value.js";
import { readYaml } from "../../src/workflow/yaml.js";
import { problemFrom } from "./fixtures.js";

function yaml(text) {
  const findings = new Findings();
  const value = readYaml(sourceFile("f", text), findings);
  return value === undefined
    ? findings.errors.map(({ line, message }) => `${line}: ${message}`).join("\n")
    : renderLiteral(value);
}

// The right-hand sides are what PyYAML 6 prints, apart from the date.
test.each([
  ["[y, n, Yes, OFF, yEs, ~, nULL, 2024-01-01]", "['y', 'n', True, False, 'yEs', None, 'nULL', '2024-01-01']"],
  [
    "[010, 0o17, 089, 0x1F, 0b11, 1_000, -1:30, 9007199254740993]",
    "[8, '0o17', '089', 31, 3, 1000, -90, 9007199254740993]",
  ],
  [
    "[1., .5, -.5, 1e3, 1.0e+16, 0.00001, 1:30.5, -.INF, .NaN]",
    "[1.0, 0.5, '-.5', '1e3', 1e+16, 1e-05, 90.5, -inf, nan]",
  ],
  ["[!!str 5, !!int '5', !!float 1]", "['5', 5, 1.0]"],
  ['["it\'s", "\'\\"", "\\e\\u00a0é"]', `["it's", '\\'"', '\\x1b\\xa0é']`],
  ["{b: 1, a: 2, b: 3}", "{'b': 3, 'a': 2}"],
  ["- &x {p: 1}\n- &y {p: 2, z: 1}\n- {z: 3, <<: [*x, *y]}", "[{'p': 1}, {'p': 2, 'z': 1}, {'p': 1, 'z': 3}]"],
  ['a:\n  b: "x\n  y"\n  c: [\n  1,\n  2\n]\n  d: 3', "{'a': {'b': 'x y', 'c': [1, 2], 'd': 3}}"],
  ['a: "x"#c', "{'a': 'x'}"],
  ["a: |\n  x\nb: |\n  y", "{'a': 'x\\n', 'b': 'y'}"],
  ["\uFEFFa: |\r\n  x\r\n  y\r\n", "{'a': 'x\\ny\\n'}"],
])("YAML %j", (text, expected) => {
  expect(yaml(text)).toBe(expected);
});

const bomb = [
  "a0: &a0 [x, x, x, x, x, x, x, x, x]",
  ...Array.from({ length: 30 }, (_, i) => `a${i + 1}: &a${i + 1} [${`*a${i}, `.repeat(9)}]`),
];
const tower = Array.from({ length: 300 }, (_, i) => `a${i + 1}: &a${i + 1} [${i ? `*a${i}` : ""}]`);

test.each([
  ["an alias bomb", bomb.join("\n"), /^\d+: Aliases expand to more than the limit of 8 MiB.$/],
  ["deep brackets", "[".repeat(100_000), /limit of 200 levels/],
  ["depth built from aliases", tower.join("\n"), /limit of 200 levels/],
  ["an alias inside its anchor", "a: &x [*x]", /No anchor &x/],
  ["an outsize file", "#".repeat(5 << 20), /limit of 4 MiB/],
  ["an unquoted block", "a: 1\nb: {{ inputs.x }}", /^2: .*Quote a value that starts with "{{"/],
  ["a code fence", "```yaml\na: 1\n```\n", /^1: .*code fence/],
  ["a tab", "a:\n  b: 1\n\tc: 2\n", /^3: .*tab/],
  ["a no-break space", "a:\u00a01\nb: 2\n", /^1: .*no-break/],
  ["an unclosed quote", 'a: 1\nb: "x\nc: 2\nd: 3\n', /^2: [^\n]*Missing closing[^\n]*$/],
])("%s is refused", (_, text, reason) => {
  expect(yaml(text)).toMatch(reason);
});

test("JSON keeps order, floats and every digit, also in storage", () => {
  const text = '{"2":1.0,"1":12345678901234567890,"__proto__":[-0.0,1e-07],"$int":"x"}';
  expect(stringifyJson(decode(JSON.parse(JSON.stringify(encode(parseJson(text))))))).toBe(text);
});

test("ordinary JSON is read and written as JavaScript does it", () => {
  const plain = fc
    .jsonValue()
    .map((json) => JSON.parse(JSON.stringify(json, (_, v) => (typeof v === "number" ? Math.round(v % 1e6) / 4 : v))));
  fc.assert(
    fc.property(plain, fc.constantFrom(0, 2), (json, indent) => {
      const text = JSON.stringify(json, null, indent);
      expect(parseJson(text)).toEqual(fromPlain(json));
      expect(stringifyJson(parseJson(text), indent)).toBe(text);
    }),
    { seed: 4, numRuns: 300 },
  );
});

test.each(["", "{'a': 1}", "[1,]", "1 2", "01", "NaN", "1e999", "// c\n1", '"a\tb"', "[".repeat(9999)])(
  "bad JSON %# is a problem",
  (text) => {
    expect(problemFrom(() => parseJson(text))?.code).toBe("json.invalid");
  },
);
