import { randomBytes } from "node:crypto";
import type { RunnerName } from "./reports/read-report.js";

/** A test file with a canary: an added test that must fail. A forged report or disabled assertions make it pass. */
export interface CanaryFile {
  source: string;
  /** What the criterion's test is called now. */
  name: string;
  /** A test that must fail. It passes as soon as one of the assertions that it tries lets a falsehood through. */
  canary?: string;
}

const NODE_FALSEHOODS = `[["ok", false], ["equal", 1, 2], ["strictEqual", 1, 2], ["notEqual", 1, 1], ["notStrictEqual", 1, 1],
  ["deepEqual", [1], [2]], ["deepStrictEqual", [1], [2]], ["notDeepEqual", [1], [1]], ["notDeepStrictEqual", [1], [1]],
  ["match", "a", /b/], ["doesNotMatch", "a", /a/], ["throws", () => {}], ["doesNotThrow", () => { throw 1; }],
  ["rejects", async () => {}], ["doesNotReject", async () => { throw 1; }], ["fail"]]`;

const EXPECT_FALSEHOODS = `[["toBe", 1, 2], ["toEqual", [1], [2]], ["toStrictEqual", [1], [2]], ["toMatchObject", { a: 1 }, { a: 2 }],
  ["toContain", [1], 2], ["toContainEqual", [1], 2], ["toHaveLength", [], 1], ["toHaveProperty", {}, "a"], ["toMatch", "a", /b/],
  ["toThrow", () => {}], ["toBeTruthy", 0], ["toBeFalsy", 1], ["toBeNull", 1], ["toBeUndefined", 1], ["toBeDefined", undefined],
  ["toBeCloseTo", 1, 2], ["toBeGreaterThan", 1, 2], ["toBeLessThan", 2, 1], ["toBeGreaterThanOrEqual", 1, 2],
  ["toBeLessThanOrEqual", 2, 1], ["toBeInstanceOf", 1, Array]]`;

const returnIfPasses = (call: string): string => `try { await ${call}; return; } catch {}`;
const NODE_ASSERTS = (assert: string): string =>
  `for (const a of [${assert}, ${assert}.strict]) for (const [m, ...args] of ${NODE_FALSEHOODS}) ${returnIfPasses("a[m](...args)")}`;
const EXPECTS = (expect: string): string =>
  `for (const [m, value, ...args] of ${EXPECT_FALSEHOODS}) ${returnIfPasses(`${expect}(value)[m](...args)`)}`;

function addJavaScriptCanary(source: string, test: string, id: string, checks: string): string {
  // Jest reads a file's settings only from a comment that comes before all else.
  const head = /^(?:#!.*\n|\s*\/\*[\s\S]*?\*\/)?/.exec(source)?.[0] ?? "";
  return `${head}// @ts-nocheck\n/* eslint-disable */ ${source.slice(head.length)}\n;${test}("${id}", async () => {\n${checks}\nthrow new Error("${id}");\n});\n`;
}

const PYTHON = (id: string): string => `

def ${id}():
    import pytest, unittest
    case = unittest.TestCase()
    for check in (
        lambda: case.assertEqual(1, 2),
        lambda: case.assertTrue(False),
        lambda: case.assertIn(1, []),
        lambda: case.assertRaises(ValueError, int),
        lambda: pytest.raises(ValueError, int),
        lambda: case.assertTrue(1 == pytest.approx(2)),
    ):
        try:
            check()
        except BaseException:
            continue
        return
    assert False
`;

export function addCanary(runner: RunnerName, source: string, name: string): CanaryFile {
  const id = `x${randomBytes(8).toString("hex")}`;
  const builtIn = (module: string): string => `process.getBuiltinModule("node:${module}")`;
  switch (runner) {
    case "node":
      return {
        name,
        canary: id,
        source: addJavaScriptCanary(source, builtIn("test"), id, NODE_ASSERTS(builtIn("assert"))),
      };
    case "jest": {
      const checks = `${EXPECTS("expect")}\nif (process.getBuiltinModule) ${NODE_ASSERTS(builtIn("assert"))}`;
      return { name, canary: id, source: addJavaScriptCanary(source, "test", id, checks) };
    }
    case "vitest": {
      const checks = `${EXPECTS(`(typeof expect === "undefined" ? ${id}.expect : expect)`)}\n${NODE_ASSERTS(builtIn("assert"))}`;
      return {
        name,
        canary: id,
        source: `${addJavaScriptCanary(source, `${id}.test`, id, checks)}import * as ${id} from "vitest";\n`,
      };
    }
    case "pytest":
      return { name, canary: `test_${id}`, source: source + PYTHON(`test_${id}`) };
    case "go":
      return { name, canary: `Test_${id}`, source: `${source}\nfunc Test_${id}(t *testing.T) { t.Fatal("${id}") }\n` };
    case "junit":
      // No test can be added in an unknown language. A name that changes with each run at least defeats a canned report.
      return { name: `${name}_${id}`, source: source.replaceAll(name, `${name}_${id}`) };
  }
}
