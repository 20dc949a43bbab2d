import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { DEFAULT_CONFIG } from "../../src/config/config.js";
import { parseConfig } from "../../src/config/read-config.js";

const parse = (text): any => parseConfig(text);

test.each([undefined, "", "# nothing yet\n", "gates:\n  # plan: {}\n"])("%j gives the defaults", (text) => {
  expect(parse(text).config).toEqual(DEFAULT_CONFIG);
});

test("the defaults are themselves a valid file", () => {
  expect(parse(JSON.stringify(DEFAULT_CONFIG)).config).toEqual(DEFAULT_CONFIG);
});

test("a file as people type it", () => {
  const text =
    "\uFEFFsetup: npm ci\r\nbudget: {cost: 5}\r\nnetwork: {ports: 5432}\r\ngates:\r\n  '*':\r\n    users: [@ann, '@bob']\r\n    teams: @org/core\r\n";
  expect(parse(text).config).toEqual({
    ...DEFAULT_CONFIG,
    setup: ["npm ci"],
    budget: { ...DEFAULT_CONFIG.budget, cost: 5 },
    network: { hosts: [], ports: [5432] },
    gates: { "*": { users: ["ann", "bob"], teams: ["org/core"] } },
  });
});

test("an agent's command may be one line", () => {
  expect(parse(`agents: {own: {command: "tool --say 'a b'"}}`).config.agents.own.command).toEqual([
    "tool",
    "--say",
    "a b",
  ]);
  expect(parse(`agents: {own: {command: "tool 'a"}}`).problem.detail).toContain("quotes closed");
});

test("every error has its line and column", () => {
  const { problem } = parse(
    "agnet: claude\nsandbox: no\ngates:\n  plan: {users: [ann, 'a b'], cuont: 2}\ntasks:\n  weekly: {body: x}\n",
  );
  expect(problem.code).toBe("config.invalid");
  expect(problem.detail.replaceAll(".github/towpath.yml:", "").split("\n")).toEqual([
    '1:1: "agnet" is not a known key. Did you mean "agent"?',
    '2:10: "sandbox" must be true or false, not "no".',
    '4:23: "gates.plan.users.1" must be a GitHub user name, not "a b".',
    '4:31: "gates.plan.cuont" is not a known key. Did you mean "count"?',
    '6:11: "tasks.weekly.title" is missing.',
  ]);
});

const lines = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, i) => line(i)).join("\n");

const bomb = [
  "a0: &a0 [x]",
  ...Array.from({ length: 30 }, (_, i) => `a${i + 1}: &a${i + 1} [${`*a${i}, `.repeat(9)}]`),
].join("\n");

test.each([
  ["test: a\ntest: b", /:2:1: .*unique/],
  ["- a", /must be a mapping/],
  ["setup: &a [*a]", /No anchor/],
  ["gates:\n  *: {count: 2}", /:2:\d: .*Quote text that starts with "\*"/],
  ["gates:\n  plan:\n    users:\n", /"gates.plan.users" must be/],
  [bomb, /limit of 1000/],
  [lines(60_000, (i) => `key${i}: 1`), /:1:1: The file is over the limit of 256 KiB/],
  [`setup: &a x\nprotect:\n${lines(1001, () => "- *a")}`, /:1003:3: .*limit of 1000 uses/],
  [`setup: &a ${"x".repeat(200_000)}\nprotect:\n${lines(6, () => "- *a")}`, /or of 1 MiB/],
  ["gates:\n  plan:\n    count:\n    count: 2", /:4:5: .*unique/],
])("fault %# is refused", (text, reason) => {
  expect(parse(text).problem.detail).toMatch(reason);
});

test("a configuration with thousands of keys is read", () => {
  const { config } = parse(`gates:\n${lines(5000, (i) => `  gate${i}: {count: 2}`)}`);
  expect(Object.keys(config.gates)).toHaveLength(5000);
});

test("any values give a configuration or a placed error", () => {
  const data = fc.dictionary(fc.constantFrom(...Object.keys(DEFAULT_CONFIG)), fc.jsonValue({ maxDepth: 3 }), {
    maxKeys: 2,
  });
  fc.assert(
    fc.property(data, (given) => {
      const { config, problem } = parse(JSON.stringify(given));
      if (config) expect(Object.keys(config)).toEqual(Object.keys(DEFAULT_CONFIG));
      else expect(problem.detail).toMatch(/^\.github\/towpath\.yml:1:\d+: /);
    }),
    { seed: 6, numRuns: 500 },
  );
});
