import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { holds, resolveValue } from "../actions/expressions.js";
import { identifyJob } from "../actions/job-identity.js";
import { expandMatrix, nameLeg } from "../actions/matrix.js";
import { selects } from "../actions/patterns.js";
import { findObstacle } from "../actions/skips.js";
import { readWantedVersion } from "../actions/toolchains.js";

const range = (length: number) => Array.from({ length }, (_, index) => index);

test.each([
  ["the first key varies slowest", { a: [1, 2], b: ["x", "y"] }, ["1, x", "1, y", "2, x", "2, y"]],
  ["exclude needs only some keys", { a: [1, 2], b: ["x", "y"], exclude: [{ b: "X" }] }, ["1, y", "2, y"]],
  ["exclude compares a text with a number", { a: ["18", "20"], exclude: [{ a: 18 }] }, ["20"]],
  ["exclude looks into a mapping", { a: [{ n: 1, m: "p" }, { n: 2 }], exclude: [{ a: { n: 1 } }] }, ["2"]],
  [
    "include brings back what was excluded",
    { a: [1, 2], exclude: [{ a: 1 }], include: [{ b: "x", a: 1 }] },
    ["2", "1, x"],
  ],
  ["include alone makes one leg an entry", { include: [{ a: 1 }, { a: 2, b: "" }] }, ["1", "2"]],
  ["what include adds to a leg is not in its name", { a: [1], include: [{ a: 1, b: "x" }] }, ["1"]],
])("legs and their names: %s", (_, matrix, names) => {
  expect(expandMatrix(matrix).map((leg) => nameLeg("test", leg))).toEqual(names.map((name) => `test (${name})`));
});

test("a later include overrides an earlier one, and extends only the original combinations", () => {
  const include = [{ tier: "low" }, { os: "b", tier: "high" }, { os: "c" }, { os: "c", tier: "new" }];
  expect(expandMatrix({ os: ["a", "b"], include }).map(({ values }) => values)).toEqual([
    { os: "a", tier: "low" },
    { os: "b", tier: "high" },
    { os: "c" },
    { os: "c", tier: "new" },
  ]);
});

test("a name is cut at 100 characters", () => {
  expect(nameLeg("test", expandMatrix({ a: ["x".repeat(200)] })[0])).toBe(`test (${"x".repeat(91)}...`);
});

test.each([
  [{ a: [] }, "does not contain any values"],
  [{ a: [1], exclude: [{ b: 1 }] }, "exclude key 'b'"],
  [{ a: range(16), b: range(17) }, "272 combinations"],
  [{ a: range(999), b: range(999), c: range(999) }, "too large"],
  ["", "Unexpected value"],
])("a matrix is refused: case %#", (matrix, message) => {
  expect(() => expandMatrix(matrix)).toThrow(message);
});

test("a text that is one expression keeps the expression's type", () => {
  const template = { a: "${{ fromJSON('[1, {\"b\": true}]') }}", c: "${{ 1 }}${{ 2 }}", d: "${{ matrix.none }}" };
  expect(resolveValue(template, {})).toEqual({ a: [1, { b: true }], c: "12", d: null });
});

test.each([
  [undefined, "success", true],
  [undefined, "failure", false],
  [false, "success", false],
  ["${{ !cancelled() }}", "failure", true],
  ["Always()", "cancelled", true],
  ["'always()' != ''", "failure", false],
  ["${{ false }} && ${{ false }}", "success", true],
] as const)("`if: %s` after %s is %s", (condition, outcome, expected) => {
  expect(holds(condition, {}, outcome)).toBe(expected);
});

test.each([
  [["**.md"], "docs/deep/a.md", true],
  [["*.md"], "docs/a.md", false],
  [["release**"], "release/1/2", true],
  [["docs/**", "!docs/old/**"], "docs/old/a", false],
])("the filter %j on %s is %s", (patterns, value, expected) => {
  expect(selects(patterns, value)).toBe(expected);
});

test.each([
  [{ "runs-on": "ubuntu-22.04" }, undefined],
  [{ "runs-on": ["self-hosted", "linux", "warm"] }, undefined],
  [{ "runs-on": "${{ matrix.os }}" }, "runner"],
  [{ "runs-on": { labels: ["macOS-15"] } }, "runner"],
  [{ container: "node:24" }, "container"],
  [{ container: "${{ matrix.image }}" }, undefined],
  [{ services: { db: { image: "postgres", env: { A: "${{ secrets.A }}" } } } }, "container"],
])("the obstacle to %j is %s", (definition, kind) => {
  expect(findObstacle(definition, { matrix: { os: "windows-latest" } })?.kind).toBe(kind);
});

test.each([
  [{ name: "${{ matrix.n }}", run: "make" }, true],
  [{ uses: "actions/cache@v5", with: { key: "${{ matrix.n }}" } }, true],
  [{ if: "matrix.n == 3", run: "make" }, true],
  [{ run: "make ${{ steps.a.outputs.matrix }}" }, true],
  [{ if: "matrix.n == 2", run: "make" }, false],
  [{ if: "failure() && matrix.n == 2", run: "make" }, false],
  [{ run: "make ${{ matrix.n }}" }, false],
  [{ run: "make", env: { ALL: "${{ toJSON(matrix) }}" } }, false],
  [{ run: "make ${{ steps.a.outputs.b && matrix.n }}" }, false],
])("two legs with the step %j are the same here: %s", (step, same) => {
  const [one, two] = [1, 2].map((n) => identifyJob({ steps: [step] }, { matrix: { n } }, "").key);
  expect(one === two).toBe(same);
});

test.each([
  ["node", ".nvmrc", "# pinned\nv22.1\n", "v22.1"],
  ["node", ".tool-versions", "bun 1.2.0\nnodejs 24.7.0\n", "24.7.0"],
  ["node", "package.json", '{"engines": {"node": ">=20"}}', ">=20"],
  ["python", ".tool-versions", "python 3.12.1\n", "3.12.1"],
  ["python", "pyproject.toml", '[project]\nrequires-python = ">=3.10,<4"\n', ">=3.10 <4"],
  ["go", "go.mod", "module a\n\ngo 1.24\n", "1.24"],
])("setup-%s reads its version from %s", (tool, file, text, expected) => {
  const folder = mkdtempSync(join(tmpdir(), "version-file-"));
  writeFileSync(join(folder, file), text);
  const wanted = readWantedVersion(`actions/setup-${tool}@v6`, { [`${tool}-version-file`]: file }, folder);
  rmSync(folder, { recursive: true });
  expect(wanted).toBe(expected);
});
