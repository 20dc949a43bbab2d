import { expect, test } from "@jest/globals";
import { stringify } from "yaml";
import { parseConfig } from "../../../src/config/read-config.js";
import { chooseEntries } from "../../../src/setup/install/ci/matrix.js";
import { configFile } from "../../../src/setup/install/config-file.js";
import { detect } from "../../../src/setup/install/detect/detect.js";
import { Project } from "../../cli/project.js";

const CI = ".github/workflows/ci.yml";
const job = (steps, more = {}) => ({
  "runs-on": "ubuntu-latest",
  steps: steps.map((step) => (typeof step === "string" ? { run: step } : step)),
  ...more,
});
const workflow = (jobs, more = {}) => stringify({ on: "pull_request", jobs, ...more });
const scripts = (given) => ({ "package.json": JSON.stringify({ scripts: given }), "package-lock.json": "{}" });

function read(jobs, files = {}, more = {}) {
  const detected = detect(new Project({ [CI]: workflow(jobs, more), ...files }).root);
  const { config, problem }: any = parseConfig(configFile(detected));
  expect(problem).toBeUndefined();
  return { ...config, steps: detected.ci.steps, services: detected.ci.services, leftOut: detected.ci.leftOut };
}

test.each([
  [
    "generation is set-up; a build and the lint come before the tests",
    ["npm ci", "npx prisma generate", "npm run build", "npm test", "npm run lint", "npm audit", "cp a b"],
    {},
    ["npm ci", "npx prisma generate"],
    "npm run build && npm run lint && npm test",
  ],
  [
    "cd and export hold for their step only",
    ["cd web\r\nexport A=1\r\nnpm ci && npm test\r\n", "go test ./..."],
    { "go.mod": "" },
    ["go mod download", "cd web && export A=1 && npm ci"],
    "(cd web && export A=1 && npm test) && go test ./...",
  ],
  ["a pipe does not hide a failure", ["ctest | tee log"], {}, [], "bash -eo pipefail -c 'ctest | tee log'"],
  [
    "a script that fails at its end stays whole",
    ["ctest || failed=1\nexit $failed"],
    {},
    [],
    "bash -eo pipefail -c 'ctest || failed=1\nexit $failed'",
  ],
  ["tests that may fail are no check", ["ctest || true", { run: "bats", "continue-on-error": true }], {}, [], ""],
  [
    "pip gets an environment that can be written",
    ["pip install --user -e .", "flake8 .", "tox"],
    {},
    ["python3 -m venv .venv", ". .venv/bin/activate && pip install -e ."],
    ". .venv/bin/activate && flake8 --extend-exclude .venv . && tox -e py",
  ],
  ["tox's plugin chooses as on Actions", ["tox -v"], { "tox.ini": "[gh-actions]" }, [], "GITHUB_ACTIONS=true tox -v"],
  ["a variable with no value is empty", [{ run: "ctest ${{ env.A }}", env: { A: null } }], {}, [], "ctest"],
  [
    "tests of another job's package are not the checkout's",
    [{ uses: "actions/download-artifact@v4" }, "npm install ./a.tgz", "npx jest dist"],
    scripts({ test: "jest" }),
    ["npm ci"],
    "npm test",
  ],
  ["uv installs during set-up", ["uv run --group t pytest"], {}, ["uv sync --group t"], "uv run --group t pytest"],
  [
    "a workspace's members are tested",
    ["cargo test -- --nocapture"],
    { "Cargo.toml": '[package]\n[workspace]\nmembers = ["a"]' },
    ["cargo fetch"],
    "cargo test --workspace -- --nocapture",
  ],
  [
    "a task is known by what it runs",
    ["make all", "./bin/ci.sh"],
    { Makefile: "GO := go\nall: one\none:\n\t@$(GO) vet\n", "bin/ci.sh": "if true; then go test; fi", "go.mod": "" },
    ["go mod download"],
    "make all && ./bin/ci.sh",
  ],
  [
    "steps for other events and systems are passed over",
    [
      { run: "bats a", if: "github.event_name == 'push' || runner.os == 'Windows'" },
      { run: "bats b", if: "needs.a.outputs.b == 'true'" },
    ],
    {},
    [],
    "bats b",
  ],
  [
    "when one test command cannot be taken, the project's files decide",
    ["npx jest a", "npx jest ${{ steps.a.outputs.b }}"],
    scripts({ test: "jest" }),
    ["npm ci"],
    "npm test",
  ],
])("%s", (_, steps, files, setup, command) => {
  expect(read({ test: job(steps) }, files)).toMatchObject({ setup, test: command });
});

test.each([
  "npm publish",
  "npm run ship",
  "make deploy",
  "bash <(curl -s https://codecov.example/bash)",
  "export A=$(aws s3 cp a b)\n./unknown",
  "if true; then git push; fi",
  "./gradlew build publish",
  "sudo ./install.sh",
  "sudo apt-get install ./own.deb",
  "sudo apt-get install $(cat packages)",
  'echo "password ${{ secrets.KEY }}" > ~/.netrc',
  { name: "Upload the site", run: "./unknown" },
  { uses: "./.github/actions/javascript" },
  { uses: "someone/setup-anything@v1" },
])("%j is left out, and said to be", (step) => {
  const found = read({ test: job([step, "ctest"]) }, scripts({ ship: "tsc && npm run up", up: "gh-pages" }));
  expect(found).toMatchObject({ setup: [], test: "ctest", steps: [], secrets: { setup: [], test: [] } });
  expect(found.leftOut).toEqual([expect.objectContaining({ file: CI })]);
});

test.each([
  [{ node: [18, 22, 20], os: ["windows", "ubuntu"] }, [{ node: 22, os: "ubuntu" }]],
  [{ python: ["3.9", "3.13", "3.15-dev", "pypy3.20"] }, [{ python: "3.13" }]],
  [{ php: [8], include: [{ php: 9, flags: "a" }] }, [{ php: 8 }]],
  [{ rust: ["1.70", "stable", "nightly"] }, [{ rust: "stable" }]],
  [
    {
      go: [1, 2],
      exclude: [{ go: 2 }],
      include: [
        { go: 1, lint: true },
        { go: 3, experimental: true },
      ],
    },
    [{ go: 1, lint: true }],
  ],
  [
    { node: [20, 22], shard: [1, 2] },
    [
      { node: 22, shard: 1 },
      { node: 22, shard: 2 },
    ],
  ],
])("the matrix %j gives %j", (matrix, entries) => {
  expect(chooseEntries(matrix, ({ os }) => os !== "windows")).toEqual(entries);
});

test("each part's tests are taken once, and special runs are not", () => {
  const inFolder = (folder) => ({ defaults: { run: { "working-directory": folder } } });
  const found = read({
    miri: job(["cargo test --lib a"]),
    windows: job(["ctest"], { "runs-on": "windows-latest" }),
    api: job(["go test ./..."], inFolder("backend")),
    "api-race": job(["go test -race ./..."], inFolder("backend")),
    website: job(["npm ci", "npm test"], inFolder("./frontend/")),
    lint: job(["npm ci", "npx eslint ."], inFolder("frontend")),
  });
  expect(found.test).toBe("(cd frontend && npx eslint .) && (cd backend && go test ./...) && cd frontend && npm test");
  expect(found.setup).toEqual(["cd frontend && npm ci"]);
});

test("a script's system packages are installed by name, and the script itself never leaves the sandbox", () => {
  const files = { "ci/packages.sh": "sudo apt-get update\nsudo apt-get install -y zsh\n" };
  const found = read({ test: job(["ci/packages.sh", "ctest"]) }, files);
  expect(found).toMatchObject({ setup: [], steps: [{ run: "sudo apt-get update && sudo apt-get install --yes zsh" }] });
});

test("without Linux, a job on macOS gives its commands and one on Windows its toolchains", () => {
  const steps = [{ uses: "actions/setup-dotnet@v4" }, "ctest"];
  const on = (system) => read({ test: job(steps, { "runs-on": system }) });
  expect(["macos-15", "windows-latest"].map(on)).toMatchObject([
    { test: "ctest", steps: [steps[0]] },
    { test: "", steps: [steps[0]] },
  ]);
});

test("tests do not get the secrets of a job that also deploys", () => {
  const deploy = { name: "Deploy", run: "./up", if: "github.ref == 'refs/heads/main'" };
  expect(read({ test: job(["ctest", deploy], { env: { A: "${{ secrets.A }}" } }) }).secrets.test).toEqual([]);
});

test("called workflows and composite actions are followed, and only safe inputs reach the job", () => {
  const action = {
    inputs: { node: { default: "18" }, pnpm: { default: "9" } },
    runs: {
      using: "composite",
      steps: [
        { uses: "pnpm/action-setup@v4", with: { version: "${{ inputs.pnpm }}", run_install: true } },
        { uses: "actions/setup-node@v4", with: { "node-version": "${{ inputs.node }}", cache: "pnpm" } },
        { run: "sudo apt-get update && sudo apt-get install -y libvips\npnpm install", shell: "bash" },
      ],
    },
  };
  const steps = [{ uses: "$/.github/actions/tools", with: { node: "${{ inputs.node }}" } }, "pnpm test"];
  const caller = {
    uses: "./.github/workflows/test.yml",
    strategy: { matrix: { node: [20, 22] } },
    with: { node: "${{ matrix.node }}" },
  };
  const files = {
    ".github/workflows/test.yml": workflow({ test: job(steps), again: caller }, { on: "workflow_call" }),
    ".github/actions/tools/action.yml": stringify(action),
  };
  const found = read({ test: caller }, files);
  expect(found.steps).toEqual([
    { uses: "pnpm/action-setup@v4", with: { version: "9" } },
    { uses: "actions/setup-node@v4", with: { "node-version": "22" } },
    { run: "sudo apt-get update && sudo apt-get install --yes libvips" },
  ]);
  expect(found).toMatchObject({ setup: ["pnpm install"], test: "pnpm test" });
});

test("a secret goes to the commands that CI gave it to, and a registry's never to the tests", () => {
  const secret = (name) => `\${{ secrets.${name} }}`;
  const steps = [
    { uses: "actions/setup-node@v4", with: { "registry-url": "https://npm.acme.example", scope: "acme" } },
    "npm ci",
    {
      run: "npm test",
      env: { PAY: secret("PAY"), A: secret("GITHUB_TOKEN"), B: secret("OPENAI_API_KEY"), C: secret("CODECOV_TOKEN") },
    },
  ];
  const env = { NODE_AUTH_TOKEN: secret("NPM_TOKEN"), TZ: "UTC", HOME: "/a", D: "${{ vars.D }}" };
  const found = read({ test: job(steps, { env }) }, {}, { env: { CLOUD: secret("CLOUD") } });
  expect([found.env, found.secrets]).toEqual([{ TZ: "UTC" }, { setup: ["NPM_TOKEN"], test: ["PAY"] }]);
  expect(found.setup.join("\n")).toContain("npm config set '//npm.acme.example/:_authToken=${NODE_AUTH_TOKEN}'");
  expect(found.setup.at(-1)).toBe('NODE_AUTH_TOKEN="${NPM_TOKEN}" npm ci');
  expect(found).toMatchObject({ test: "npm test", network: { hosts: ["npm.acme.example"] } });
});

test.each([
  [job(["docker compose up -d", "go test"]), {}, "ci"],
  [job(["make test"]), { Makefile: "test:\n\tdocker run a\n" }, "ci"],
  [job(["go test"], { container: "golang" }), {}, "ci"],
  [job(["go test"]), { "go.mod": "require example.com/testcontainers-go v1" }, "ci"],
  [job(["go test"], { services: { a: { image: "a", ports: [2375], options: "--privileged" } } }), {}, "ci"],
  [job(["go test", "docker build ."]), {}, undefined],
])("whether CI stands in for the tests of job %#", (given, files, checks) => {
  const found = read({ test: given }, files);
  expect([found.checks === "ci" ? "ci" : undefined, found.services]).toEqual([checks, {}]);
});

test.each([
  [{ a: { steps: "none", strategy: 1, services: { a: 1 }, env: "${{ a b }}" } }],
  [{ a: job([{ run: "if then ((", if: "((" }, { uses: "./../.." }, { run: 1, "working-directory": "../.." }]) }],
  [{ a: job(["echo"], { strategy: { matrix: "${{ fromJSON(needs.a.outputs.b) }}" } }) }],
  [{ a: { uses: "acme/workflows/.github/workflows/node.yml@v1" } }],
])("CI that cannot be followed leaves the project's files to decide: %#", (jobs) => {
  expect(read(jobs, scripts({ test: "jest" }))).toMatchObject({ setup: ["npm ci"], test: "npm test" });
});
