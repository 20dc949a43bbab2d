import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { describe, expect, test } from "@jest/globals";
import { runsOnEveryCommit } from "../../src/github/job/expected-workflows.js";
import { compareWithBase, findOwnName, summarise } from "../../src/steps/checks/compare.js";
import { examine } from "../../src/steps/checks/examine.js";
import { joinParts, listParts, splitOutput } from "../../src/steps/checks/keep-going.js";
import { type CommandResult, readCommandResult } from "../../src/steps/checks/read-output.js";

/** What each real runner printed for a small project, without the stack frames of the runner itself. */
const printedBy = (runner: string) => readFileSync(`test/steps/runner-output/${runner}.txt`, "utf8");
const result = (printed: string, ending: CommandResult["ending"] = "exit 1") =>
  readCommandResult("check", ending, printed, "/project");
const names = (failures: { name: string }[]) => failures.map(({ name }) => name);

const CART = ["cart > rounds 2 prices", "cart > empty > is free", "top"];
const within = (prefix: string, tests: string[]) => tests.map((name) => prefix + name);

describe("the names of failed tests", () => {
  const PYTEST = within("tests/test_cart.py::", ["test_rounds[x - y]", "TestEmpty::test_free", "test_db"]);
  const GO = ["shop/a > TestRounds", "shop/a > TestEmpty/is_free"];
  const UNITTEST = ["free", "rounds", "sub"].map((name) => `test_${name} (test_cart.Cart.test_${name})`);
  const NODE_SPEC = within("test/cart.test.js > ", ["rounds 2 prices", "is free", "top"]);
  const MEMBERS = ["packages/a > adds", "packages/b > adds", "packages/c"];
  const TASKS = ["@s/a > adds", "@s/b > adds", "@s/c"];
  test.each([
    ["pnpm", MEMBERS.slice(0, 2), true, "boom b"],
    ["pnpm-all", MEMBERS, true, "lint bad"],
    ["turbo", TASKS.slice(0, 1), true, "boom a"],
    ["turbo-all", TASKS, true, "lint bad"],
    ["node-tap", ["test/broken.test.js", ...CART], true, "boom"],
    ["node-spec", ["test/broken.test.js", ...NODE_SPEC], true, "boom"],
    ["jest", [...within("cart.test.js > ", CART), "broken.test.js"], true, "    boom"],
    ["vitest", ["broken.test.js", ...within("cart.test.js > ", CART)], true, "boom"],
    ["mocha", ["top", ...CART.slice(0, 2)], false, "boom"],
    ["pytest", PYTEST, false, "E   ValueError: boom"],
    ["pytest-x", PYTEST.slice(0, 1), true, "E   AssertionError"],
    ["pytest-collect", ["tests/test_broken.py"], true, "No module named"],
    ["unittest", [...UNITTEST.slice(0, 2), `${UNITTEST[2]} (i=2)`], false, "boom"],
    ["go", [...GO, "shop/b"], true, "undefined: nope"],
    ["go-v", GO, false, "boom"],
    ["cargo", ["tests::rounds"], true, "left: 1"],
    ["cargo-all", ["tests::rounds", "free"], false, "boom"],
    ["rspec", within("spec/cart_spec.rb > ", ["cart rounds 2 prices", "cart empty is free"]), false, "boom"],
    ["maven", ["rounds(shop.CartTest)", "free(shop.CartTest)"], false, "boom"],
    ["gradle", ["shop.CartTest > rounds", "shop.CartTest > free"], true, "IllegalStateException"],
  ])("%s", (runner, expected, isCutShort, said) => {
    const printed = printedBy(runner);
    for (const read of [result(printed), result(printed.replaceAll("\n", "\r\n"))]) {
      expect([names(read.tests), read.isCutShort]).toEqual([expected, isCutShort]);
      expect(read.tests.filter(({ output }) => output.includes(said))).toHaveLength(1);
    }
    const elsewhere = printed.replace(/\d+\.\d+( ?m?s)\b/g, "7.77$1").replaceAll("/project", "/other");
    const base = summarise([readCommandResult("check", "exit 1", elsewhere, "/other")]);
    const { added, old } = compareWithBase([result(printed)], base, true);
    expect([added, names(old)]).toEqual([[], expected]);
  });
});

const tap = (...tests: string[]) => tests.map((name, at) => `not ok ${at + 1} - ${name}`).join("\n");

test.each([
  ["a new test beside an old one", result(tap("a")), result(tap("a", "b")), ["b"], ["a"]],
  ["a second test of one name", result(tap("a")), result(tap("a", "a")), ["a"], ["a"]],
  ["an old one fixed, and the exit code lower", result(tap("a", "b"), "exit 2"), result(tap("b")), [], ["b"]],
  ["a type error beside it", result(tap("a")), result(`${tap("a")}\nx.ts(1,2): error TS2322: no`), ["check"], ["a"]],
  ["another package", result(tap("a")), result(`${tap("a")}\n\u2009ERROR\u2009 c@1.0.0 test: \`x\``), ["check"], ["a"]],
  ["a crash after it", result(tap("a")), result(tap("a"), "killed"), ["check"], ["a"]],
  ["a time-out after it", result(tap("a")), result(tap("a"), "timeout"), ["check (timed out)"], ["a"]],
  ["a time-out on both", result("1", "timeout"), result("2", "timeout"), [], ["check (timed out)"]],
  ["a failure where the base timed out", result("", "timeout"), result(tap("a")), ["a"], []],
  ["tests that the base never reached", result("a.js:1:1 bad"), result(tap("a")), ["a"], []],
  ["lint in place of an old test", result(tap("a")), result("a.js:1:1 bad"), ["check"], []],
  ["the same lint, moved", result("a.js:1:1 bad\n3 files, 2s"), result("a.js:9:1 bad\n4 files, 3s"), [], ["check"]],
  ["the same lint twice", result("a.js:1:1 bad"), result("a.js:1:1 bad\na.js:2:1 bad"), ["check"], []],
  ["another count", result("failed: 1"), result("failed: 2"), ["check"], []],
  ["another exit code and no output", result(""), result("", "exit 2"), ["check"], []],
  ["a base that passes", result("", "passed"), result(""), ["check"], []],
])("against the base: %s", (_, base, work, added, old) => {
  const found = compareWithBase([work], summarise([base]));
  expect([names(found.added), names(found.old)]).toEqual([added, old]);
});

test.each([
  ["passes", result("", "passed"), [], ["a", "b"]],
  ["fails in one of them", result(tap("b")), ["b"], ["a"]],
  ["fails elsewhere", result(tap("c")), ["a", "b", "c"], []],
  ["stops early", result(`${tap("b")}\nBail out!`), ["a", "b"], []],
])("a second try that %s", async (_, second, added, flaky) => {
  const trials = {
    isBaseUnlike: false,
    runOnBase: async () => [],
    runOnWork: async () => [second],
    isNewTest: async () => false,
  };
  const found = await examine([result(tap("a", "b"))], trials);
  expect([names(found.added), names(found.flaky)]).toEqual([added, flaky]);
});

test.each([
  ["tests/test_hosts.py::Hosts::test_encode[a-b]", "test_encode"],
  ["example.com/env > TestTable/an_entry", "TestTable"],
  ["a.test.js > notes > reads a/b.txt", "reads a/b.txt"],
  ["test_add (tests.Sums.test_add)", "test_add"],
  ["com.example.SumTest.addsTwo", "addsTwo"],
])("the source calls %s %s", (name, own) => {
  expect(findOwnName({ name, output: "" })).toBe(own);
});

test("a test that the base's lint kept from running is old, once the work has fixed that lint", async () => {
  const tests = { ...result(tap("a")), command: "test" };
  const lint = { ...result("a.js:1:1 bad"), command: "lint" };
  const found = await examine([result(tap("a"))], {
    isBaseUnlike: false,
    runOnBase: async (mode) => summarise(mode === "keep-going" ? [lint, tests] : [result("a.js:1:1 bad")]),
    isNewTest: async () => false,
    runOnWork: async (mode) => [mode === "keep-going" ? tests : result(tap("a"))],
  });
  expect([names(found.added), names(found.old)]).toEqual([[], ["a"]]);
});

test("a package that the base's run did not reach before another failed has its own old failures", async () => {
  const stopped = (...tests: string[]) => result(`${tap(...tests)}\nERR_PNPM_RECURSIVE_RUN_FIRST_FAIL`);
  const found = await examine([stopped("a", "b")], {
    isBaseUnlike: false,
    isNewTest: async () => false,
    runOnBase: async (mode) => summarise([mode === "keep-going" ? result(tap("a", "b")) : stopped("a")]),
    runOnWork: async (mode) => [mode === "keep-going" ? result(tap("a", "b")) : stopped("a", "b")],
  });
  expect([names(found.added), names(found.old)]).toEqual([[], ["a", "b"]]);
});

describe("going on past a failure", () => {
  const scripts = {
    ...{ pretest: "tsc", test: "npm run lint && jest", lint: "eslint .", e2e: "cd e2e && jest" },
    ...{ all: "run-s lint 'check:*'", "check:a": "a", "check:b": "b && c", "check:a:fix": "fix" },
  };
  const read = async (path: string) => (path === "web/package.json" ? JSON.stringify({ scripts }) : undefined);
  test.each([
    ["lint && test 2>&1 | tee log", ["lint", "test 2>&1 | tee log"]],
    [`echo "a && b" && (c && d) && e 'f&&g'`, ['echo "a && b"', "c", "d", "e 'f&&g'"]],
    ["a && b || c", ["a && b || c"]],
    ["if a && b; then c; fi", ["if a && b; then c; fi"]],
    ["cd web && npm test", ["cd web", "tsc", "npm run lint", "jest"]],
    ["cd web && npm run all", ["cd web", "npm run lint", "npm run check:a", "b", "c"]],
    ["cd web && run-p --race lint e2e", ["cd web", "run-p --race lint e2e"]],
    ["cd web && npm run e2e", ["cd web", "npm run e2e"]],
    [
      "(cd api && lint && test) && (cd web && npm run lint)",
      ["cd api && lint", "cd api && test", "(cd web && npm run lint)"],
    ],
    ["(cd api && cargo test)", ["cd api && cargo test"]],
  ])("%s", async (script, commands) => {
    expect((await listParts(script, read)).map(({ command }) => command)).toEqual(commands);
  });

  test.each([
    ["cargo test --workspace -- --nocapture", "cargo test --no-fail-fast --workspace -- --nocapture"],
    ["uv run pytest -x", "uv run pytest -x --maxfail=0 --continue-on-collection-errors"],
    ["go test -failfast -race ./...", "go test -race ./..."],
    ["python -m unittest --failfast", "python -m unittest"],
    ["rspec --fail-fast=2 spec", "rspec spec"],
    ["vitest run --bail 1", "vitest run"],
    ["pnpm --color -r run test", "pnpm --no-bail --color -r run test"],
    ["pnpm run --filter=web test", "pnpm --no-bail run --filter=web test"],
    ["npx turbo run lint test -- --run", "npx turbo run lint test --continue -- --run"],
    ["./gradlew check", "./gradlew --continue check"],
    ["./mvnw -B verify", "./mvnw --fail-at-end -B verify"],
  ])("%s is told not to stop", async (command, script) => {
    expect(await listParts(command, read)).toEqual([{ command, script }]);
  });

  test.each(["pnpm run test", "pnpm test -r", "pnpm -r install", "turbo test --continue=always"])(
    "%s is left as it is",
    async (command) => expect(await listParts(command, read)).toEqual([{ command, script: command }]),
  );

  test("every command runs in one shell, until one that prepares fails", async () => {
    const parts = await listParts(
      "export A=1 && (cd / && (exit 3)) && (cd / && false && echo $A$PWD) && cd /no/such/folder && echo never",
      read,
    );
    const { stdout } = spawnSync("/bin/sh", ["-c", joinParts(parts, "end")], { cwd: tmpdir(), encoding: "utf8" });
    const ran = splitOutput(parts, "end", stdout);
    expect(ran.map(({ exitCode }) => exitCode)).toEqual([0, 3, 1, 0, expect.any(Number)]);
    expect(ran[3]?.printed).toBe("1/\n");
  });
});

test.each([
  ["push", true],
  ["[pull_request]", true],
  ["{pull_request: }", true],
  ["{push: {branches: [main]}, pull_request: {branches: [main]}}", true],
  ["{push: {branches: [main]}}", false],
  ["{push: {tags: ['v*']}}", false],
  ["{pull_request: {paths: ['docs/**']}}", false],
  ["{pull_request: {types: [closed]}}", false],
  ["{schedule: []}", false],
])("a workflow with `on: %s` runs on every commit: %s", (on, expected) => {
  expect(runsOnEveryCommit(`on: ${on}`, "main")).toBe(expected);
});
