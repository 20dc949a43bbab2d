import { spawnSync } from "node:child_process";
import { resolve } from "node:path";
import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { readReport } from "../../../../src/methods/judge/reports/read-report.js";
import { Project } from "../../../cli/project.js";

const verdict = ({ status, failure }) =>
  failure ? [failure.kind, failure.why, failure.module, failure.symbol].filter(Boolean).join(" ") : status;
const summary = (cases) => Object.fromEntries(cases.map((each) => [each.name, verdict(each)]));

function ran(runner, files, args) {
  const project = new Project({ "package.json": "{}", ...files });
  spawnSync(process.execPath, args, { cwd: project.root, env: project.env });
  return summary(readReport(runner, project.read("report"), project.root));
}

const CASES = `const assert = require("node:assert");
describe("cart", () => { test("1.10", () => {}); });
test("asserts", () => assert.equal("Cannot find module 'x'", ""));
test("no module", () => require("./gone.js"));
test("no symbol", () => require("./package.json").total());
test("crashes", () => null.total);
test.skip("skipped", () => {});
test.todo("todo");
describe("hook", () => { beforeEach(() => assert.ok(false)); test("fails", () => {}); });
`;
const COMMON = {
  "cart > 1.10": "passed",
  asserts: "assertion",
  "no module": "absent ./gone.js",
  "no symbol": "absent total",
  crashes: "broken crash",
  skipped: "skipped",
  todo: "skipped",
  "hook > fails": "broken setup",
};

test("reads what Jest writes", () => {
  const more = `test("matcher", () => expect(1).toBe(2));
    test("resolves", () => expect(Promise.reject(1)).resolves.toBe(1));
    test("slow", () => new Promise(() => {}), 10);
    test.failing("inverted", () => expect(1).toBe(2));`;
  const files = { "a.test.js": CASES + more, "b.test.js": 'require("./gone")', "c.test.js": "let (;" };
  const args = [
    resolve("node_modules/jest/bin/jest.js"),
    "-i",
    "--cacheDirectory=.cache",
    "--json",
    "--outputFile=report",
  ];
  expect(ran("jest", files, args)).toEqual({
    ...COMMON,
    matcher: "assertion",
    resolves: "assertion",
    slow: "broken timeout",
    inverted: "skipped",
    "b.test.js": "absent ./gone",
    "c.test.js": "broken syntax",
  });
}, 60_000);

test("reads what node --test writes", () => {
  const head = 'const { test, describe, beforeEach } = require("node:test");\n';
  const files = { "a.test.js": head + CASES, "b.test.js": 'require("./gone")' };
  const args = ["--test", "--test-reporter=junit", "--test-reporter-destination=report"];
  expect(ran("node", files, args)).toEqual({ ...COMMON, "b.test.js": "broken unknown" });
}, 60_000);

const suite = (cases) => `<testsuites><testsuite name="s">${cases}</testsuite></testsuites>`;

test.each([
  ["vitest", 'classname="a.ts" name="t"><failure type="AssertionError" message="no"/>', { t: "assertion" }],
  [
    "vitest",
    'classname="a.ts" name="a.ts"><failure type="Error" message="Cannot find module \'./x\'"/>',
    { "a.ts": "absent ./x" },
  ],
  [
    "pytest",
    'classname="t.a.K" file="t/a.py" name="t"><error message="failed on setup"/>',
    { "K > t": "broken setup" },
  ],
  ["pytest", 'classname="a" file="a.py" name="t"><failure message="Failed: DID NOT RAISE"/>', { t: "assertion" }],
  [
    "pytest",
    'classname="" file="a.py" name="a"><error message="collection failure">x\nE   ImportError: cannot import name \'f\' from \'m\'</error>',
    { "a.py": "absent m f" },
  ],
  [
    "junit",
    'classname="K" name="t"><failure type="org.opentest4j.AssertionFailedError" message="no"/>',
    { "K > t": "assertion" },
  ],
  [
    "junit",
    'name="t"><failure type="test failure">assertion `left == right` failed</failure>',
    { "s > t": "assertion" },
  ],
  ["junit", 'name="t"><error type="java.lang.NullPointerException" message="expected"/>', { "s > t": "broken crash" }],
])("reads %s's <testcase %s", (runner, xml, expected) => {
  expect(summary(readReport(runner, suite(`<testcase ${xml}</testcase>`), "/p"))).toEqual(expected);
});

test("reads Go's events, where a test that never ends has not passed", () => {
  const events = [
    { Action: "pass", Package: "a", Test: "TestOk" },
    { Action: "fail", Package: "a", Test: "TestBad" },
    { Action: "output", Package: "a", Test: "TestPanic", Output: "panic: x\n" },
    { Action: "fail", Package: "a", Test: "TestPanic" },
    { Action: "run", Package: "a", Test: "TestExit" },
    { Action: "build-output", ImportPath: "b [b.test]", Output: "b_test.go:3:1: undefined: Sum\n" },
    { Action: "fail", Package: "b", FailedBuild: "b [b.test]" },
  ];
  expect(summary(readReport("go", events.map((each) => JSON.stringify(each)).join("\n"), "/p"))).toEqual({
    TestOk: "passed",
    TestBad: "assertion",
    TestPanic: "broken crash",
    TestExit: "broken crash",
    b: "absent Sum",
  });
});

test("names come back as written however many need escaping, and a report cut short is refused", () => {
  const name = fc.stringMatching(/^[0-9a-z<>&".]{1,12}$/);
  const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll('"', "&quot;");
  const report = (names) => suite(names.map((each) => `<testcase classname="a.ts" name="${escaped(each)}"/>`).join(""));
  fc.assert(
    fc.property(fc.array(name), fc.nat(), (names, cut) => {
      const xml = report(names);
      expect(readReport("vitest", xml, "/p").map((each) => each.name)).toEqual(names);
      expect(() => readReport("vitest", xml.slice(0, cut % (xml.length - 1)), "/p")).toThrow("not JUnit XML");
    }),
    { seed: 1 },
  );
  expect(readReport("vitest", report(Array(5000).fill("a < b & c")), "/p").at(-1).name).toBe("a < b & c");
});
