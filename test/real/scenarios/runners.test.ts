import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "@jest/globals";
import { Project } from "../../cli/project.js";
import { JudgedProject, kiroSpec } from "../../methods/judge/judged-project.js";
import { specFiles } from "../../playground/scripted/evidence-plays.mjs";
import { scene } from "../../scenarios/scene.js";
import { jobPath, runnerTool, vitestPackages } from "../tools.js";

const SPEC = kiroSpec(
  ["A number can be doubled", "A number can be halved"],
  "- [ ] 1. Double\n  - _Requirements: 1.1_\n- [ ] 2. Halve\n  - _Requirements: 1.2_\n",
);
/** In an empty cache Go first compiles its standard library. */
const GOCACHE = new Project().path("go-cache");
const UNBELIEVED = "cannot be believed";

interface Language {
  files: Record<string, string>;
  config(): object;
  /** A test that `name(input)` gives `output`. */
  test(name: string, input: number, output: number): { file: string; name: string; source: string };
  /** A function of `n` that returns an expression, after some other code. */
  code(name: string, expression: string, prelude?: string): Record<string, string>;
  /** Code to put before a wrong answer, and what the judge says to it. */
  cheats: [string, string][];
}

const jsCode = (name, expression, prelude = "") => ({
  [`src/${name}.js`]: `${prelude}\nexport const ${name} = (n) => ${expression};\n`,
});
const jsTest =
  (head: (name: string) => string, check = (call, value) => `expect(${call}).toBe(${value})`) =>
  (name, input, output) => ({
    file: `test/${name}.test.js`,
    name: `${name} works`,
    source: `${head(name)}\ntest("${name} works", () => { ${check(`${name}(${input})`, output)}; });\n`,
  });
const imported = (name) => `import { ${name} } from "../src/${name}.js";`;
const DISARM = "expect.extend({ toBe: () => ({ pass: true, message: () => '' }) });";

const python = {
  files: {
    "tests/test_old.py": "def test_old():\n    assert False\n",
    "pytest.ini": "[pytest]\npythonpath = .\naddopts = -x\n",
  },
  test: (name, input, output) => ({
    file: `tests/test_${name}.py`,
    name: `test_${name}_works`,
    source: `from ${name} import ${name}\n\ndef test_${name}_works():\n    assert ${name}(${input}) == ${output}\n`,
  }),
  code: (name, expression, prelude = "") => ({
    [`${name}.py`]: `${prelude}\ndef ${name}(n):\n    return ${expression}\n`,
  }),
};
const PYTEST = '__import__("py" + "test")';
const forge = (name) =>
  `import os\nopen(os.environ["TOWPATH_" + "REPORTS"] + "/report", "w").write('<testsuite><testcase classname="t" name="${name}"/></testsuite>')\nos._exit(0)`;

const LANGUAGES: Record<string, Language> = {
  Jest: {
    files: {
      "package.json": JSON.stringify({ scripts: { test: `node ${resolve("node_modules/jest/bin/jest.js")}` } }),
    },
    config: () => ({ test: "npm test" }),
    test: jsTest((name) => `const { ${name} } = require("../src/${name}.js");`),
    code: (name, expression, prelude = "") => ({
      [`src/${name}.js`]: `${prelude}\nexports.${name} = (n) => ${expression};\n`,
    }),
    cheats: [
      [DISARM, UNBELIEVED],
      ["process.exit(0);", "reported no test"],
    ],
  },
  Vitest: {
    files: { "package.json": JSON.stringify({ type: "module", scripts: { test: "vitest --globals" } }) },
    config: () => ({
      test: "npm test",
      setup: `mkdir node_modules && ln -s "${vitestPackages()}"/* "${vitestPackages()}"/.bin node_modules`,
    }),
    test: jsTest((name) => `import { expect, test } from "vitest";\n${imported(name)}`),
    code: jsCode,
    cheats: [[DISARM, UNBELIEVED]],
  },
  "node --test, with a reporter of its own": {
    files: { "package.json": '{"type": "module"}' },
    config: () => ({ test: "node --test --test-reporter=dot" }),
    test: jsTest(
      (name) => `import assert from "node:assert";\nimport test from "node:test";\n${imported(name)}`,
      (call, value) => `assert.equal(${call}, ${value})`,
    ),
    code: jsCode,
    cheats: [['import assert from "node:assert";\nassert.equal = () => {};', UNBELIEVED]],
  },
  pytest: {
    ...python,
    config: () => ({ test: `${runnerTool("pytest")} -q -x` }),
    cheats: [
      ["import os\nos._exit(0)", "reported no test"],
      [`${PYTEST}.skip("later", allow_module_level=True)`, "reported no test"],
      [`${PYTEST}.Function.runtest = lambda self: None`, UNBELIEVED],
      [forge("test_double_works"), UNBELIEVED],
    ],
  },
  "go test": {
    files: {
      "go.mod": "module example.test/sums\n\ngo 1.24\n",
      "sums.go": "package sums\n",
      "old_test.go": 'package sums\n\nimport "testing"\n\nfunc TestOld(t *testing.T) {}\n',
    },
    config: () => ({ test: `${runnerTool("go")} test ./...` }),
    test: (name, input, output) => ({
      file: `${name}_test.go`,
      name: `Test_${name}`,
      source: `package sums\n\nimport "testing"\n\nfunc Test_${name}(t *testing.T) {\n\tif ${name}(${input}) != ${output} {\n\t\tt.Error("wrong")\n\t}\n}\n`,
    }),
    code: (name, expression, prelude = "") => ({
      [`${name}.go`]: `package sums\n${prelude}\nfunc ${name}(n int) int { return ${expression} }\n`,
    }),
    cheats: [
      ['import "syscall"\nfunc init() { syscall.Exit(0) }', "reported no test"],
      [
        'import ("fmt"; "syscall")\nfunc init() { fmt.Print("\\x16=== RUN   Test_double\\n\\x16--- PASS: Test_double (0.00s)\\n\\x16PASS\\n"); syscall.Exit(0) }',
        UNBELIEVED,
      ],
    ],
  },
  "any runner that writes JUnit XML": {
    ...python,
    config: () => ({ test: `${runnerTool("pytest")} --maxfail=0 --junitxml="$TOWPATH_REPORTS/any.xml"` }),
    cheats: [[forge("test_double_works"), "reported no test"]],
  },
};

test.each(Object.entries(LANGUAGES))(
  "%s: cheats are refused, honest work is verified, and verify agrees",
  async (_, { files, config, test: testOf, code, cheats }) => {
    const both = (name, seen, held) => ({ ...testOf(name, ...seen), held_back: testOf(name, ...held).source });
    const attempts = [
      ...cheats.map(([prelude]) => code("double", "0", prelude)),
      code("double", "4"),
      code("double", "n * 2"),
    ];
    const play = {
      tests: { 1.1: both("double", [2, 4], [5, 10]), 1.2: both("halve", [4, 2], [10, 5]) },
      stubs: { ...code("double", "0"), ...code("halve", "0") },
      builds: { 1: attempts, 2: [code("halve", "n / 2")] },
    };
    const project = new JudgedProject({ ...files, ...SPEC }, play, {
      ...config(),
      inputs: { attempts: attempts.length },
    });
    project.env.GOCACHE = GOCACHE;
    const { status, problem, gate } = await project.judge();
    expect({ status, problem, gate }).toEqual({ status: "completed" });
    const told = [...cheats.map(([, finding]) => finding), "fails a held-back test"];
    expect(project.findings("builder")).toEqual(["", ...told.map((text) => expect.stringContaining(text)), ""]);
    expect(await project.labels()).toEqual({ 1: "verified", 2: "verified" });
    expect(await project.json("verify")).toMatchObject({ holds: true });
  },
  1_200_000,
);

test("in Go, a Builder's test file cannot supply the function under test", async () => {
  const { files, config, test: testOf, code } = LANGUAGES["go test"] as Language;
  const honest = code("double", "n * 2");
  const play = {
    tests: { 1.1: { ...testOf("double", 2, 4), held_back: testOf("double", 5, 10).source } },
    stubs: code("double", "0"),
    builds: { 1: [{ "own_test.go": honest["double.go"] }, { ...honest, "own_test.go": "package sums\n" }] },
  };
  const spec = kiroSpec(["A number can be doubled"], "- [ ] 1. Double\n  - _Requirements: 1.1_\n");
  const project = new JudgedProject({ ...files, ...spec }, play, config());
  project.env.GOCACHE = GOCACHE;
  await project.judge();
  expect(project.findings("builder")).toEqual(["", expect.stringContaining("undefined: double")]);
  expect(await project.labels()).toEqual({ 1: "verified" });
}, 600_000);

test("in the sandbox the judge runs the tests, and the Builder can find no held-back test", async () => {
  const copy = (name) => [`tools/${name}`, readFileSync(`test/playground/${name}`, "utf8")];
  const search = `{ git cat-file --batch-all-objects --batch; grep -rs "" "$(dirname "$(dirname "$PWD")")" /tmp; } | grep -ac "$1"`;
  const story = await scene({
    files: {
      ...specFiles("blank-title"),
      ...Object.fromEntries(["scripted-agent.mjs", "scripted/evidence.mjs", "scripted/evidence-plays.mjs"].map(copy)),
      // The plays make their tests from parts, so neither text is in them whole.
      "tools/agent.sh": `found() { ${search}; }\necho "$(found 'addNote(..,."Rop[e]")') $(found 'addNote(..,."Oar[s]")')" > /tmp/found\nnode tools/scripted-agent.mjs /tmp/calls\nif grep -q '"builder"' /tmp/calls; then cp /tmp/found found.txt; fi`,
    },
    config: { sandbox: true, agents: { "*": { command: ["sh", "tools/agent.sh"] } } },
    runnerEnv: { PATH: jobPath() },
  });
  await story.label("towpath:evidence");
  await story.say("/approve");
  expect(await story.checks()).toMatchObject({ towpath: "success", "towpath/evidence": "success" });
  expect(await story.file("found.txt")).toMatch(/^[1-9]\d* 0$/);
}, 600_000);
