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
    ["pip install --user -e .", "flake8 .", "pytest"],
    {},
    ["python3 -m venv .venv", ". .venv/bin/activate && pip install -e ."],
    ". .venv/bin/activate && flake8 --extend-exclude .venv . && pytest",
  ],
  [
    "tox's plugin chooses as on Actions",
    ["tox -v"],
    { "tox.ini": "[gh-actions]" },
    ["pipx install tox", "GITHUB_ACTIONS=true tox -v --notest || true"],
    "GITHUB_ACTIONS=true tox -v",
  ],
  ["a variable with no value is empty", [{ run: "ctest ${{ env.A }}", env: { A: null } }], {}, [], "ctest"],
  [
    "tests of another job's package are not the checkout's",
    [{ uses: "actions/download-artifact@v4" }, "npm install ./a.tgz", "npx jest dist"],
    scripts({ test: "jest" }),
    ["npm ci"],
    "npm test",
  ],
  [
    "uv installs during set-up",
    ["uv run --group t pytest"],
    {},
    ["pipx install uv", "uv sync --group t"],
    "uv run --group t pytest",
  ],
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
    "arguments that only CI knows are dropped, and the tests stay",
    ["echo B=$(date) >> $GITHUB_ENV", "ctest --all ${{ steps.a.outputs.a }} --label $B -j2"],
    {},
    [],
    "ctest --all -j2",
  ],
  [
    "tests of what changed would find no change",
    ["npx playwright install chromium", "npm run affected"],
    scripts({ affected: "nx affected -t test", "test:unit": "jest" }),
    ["npm ci", "npx playwright install chromium"],
    "npm run test:unit",
  ],
  ["tests are known behind any program", ["./with-env --quiet ctest"], {}, [], "./with-env --quiet ctest"],
  [
    "one make may install and test",
    ["make setup ci"],
    { Makefile: "setup:\n\tgo mod tidy\nci:\n\tgo test ./...\n" },
    [],
    "make setup ci",
  ],
  ["a variable may name the program", [{ run: "$TOOL --all", env: { TOOL: "ctest" } }], {}, [], "ctest --all"],
  ["the project's files are not deleted", ["rm -rf src", "ctest"], { "src/a": "" }, [], "ctest"],
  [
    "packages that an unknown action installed come from the project's files",
    [{ uses: "someone/install@v1" }, "pytest"],
    { "requirements.txt": "a" },
    ["python3 -m venv .venv", ".venv/bin/pip install -r requirements.txt"],
    ". .venv/bin/activate && pytest",
  ],
  ["tee writes a file", ["echo a | tee b", "ctest"], {}, ["bash -eo pipefail -c 'echo a | tee b'"], "ctest"],
  ["Maven's default goal tests", ["mvn -B"], {}, ["mvn -B || true"], "mvn -B"],
  [
    "a recipe that cannot be read may need Go's modules",
    ["make test"],
    { "go.mod": "" },
    ["go mod download"],
    "make test",
  ],
  [
    "scripts that run side by side are known, and global tools go under HOME",
    ["pnpm add -g concurrently", 'concurrently --group pnpm:build "npm run unit"'],
    scripts({ unit: "jest" }),
    ["npm install --global pnpm", "npm ci", "npm install --global concurrently"],
    'concurrently --group pnpm:build "npm run unit"',
  ],
  [
    "a lint after the tests may check an unknown command's result",
    ["ctest", "regen", "make check-diff"],
    {},
    [],
    "ctest",
  ],
  ["Go tests every package", ["go test -v"], {}, [], "go test -v ./..."],
  [
    "the project is installed so that edits count",
    ["sudo pip install '.[test]'", "pytest"],
    {},
    ["python3 -m venv .venv", ". .venv/bin/activate && pip install -e '.[test]'"],
    ". .venv/bin/activate && pytest",
  ],
  [
    "a tool that an unknown action installed is installed by name",
    [{ uses: "someone/melos@v1" }, "melos bootstrap", "melos run test"],
    {},
    ["dart pub global activate melos", "melos bootstrap"],
    "melos run test",
  ],
  [
    "Gradle fetches what CI's own command needs, after what prepares it",
    [{ name: "Create a release key", run: "keytool -genkey" }, "./gradlew testReleaseUnitTest"],
    { "settings.gradle": "" },
    ["keytool -genkey", "./gradlew testReleaseUnitTest || true"],
    "./gradlew testReleaseUnitTest",
  ],
  [
    "dotnet restores what it tests",
    ["dotnet test a/A.csproj"],
    {},
    ["dotnet restore a/A.csproj"],
    "dotnet test a/A.csproj",
  ],
  [
    "nox installs during set-up",
    ["nox -s tests"],
    {},
    ["pipx install nox", "nox -s tests --install-only || true"],
    "nox -s tests",
  ],
  [
    "uv installs the project, also where pip installed uv",
    ["pip install uv wheel a", "uv run pytest"],
    {},
    ["pipx install uv", "uv sync", "python3 -m venv .venv", ". .venv/bin/activate && pip install wheel a"],
    ". .venv/bin/activate && uv run pytest",
  ],
  [
    "Corepack writes under HOME, wherever CI had it write",
    ['corepack enable --install-directory "$(npm prefix -g)/bin"', "ctest"],
    {},
    ["mkdir -p ~/.local/bin && corepack enable --install-directory ~/.local/bin"],
    "ctest",
  ],
  [
    "a task of poe is known by the tasks that it runs",
    ["poe check"],
    { "pyproject.toml": '[tool.poe.tasks]\ncheck = ["one", "check"]\none = { cmd = "ctest" }' },
    [],
    "poe check",
  ],
  [
    "so is one of a Taskfile",
    ["task all"],
    { "Taskfile.yml": "tasks: {all: {deps: [one]}, one: {cmds: ['go test {{.ARGS}}']}}", "go.mod": "" },
    ["go install github.com/go-task/task/v3/cmd/task@latest", "go mod download"],
    "task all",
  ],
  [
    "uv installs during set-up, also from behind a recipe",
    ["just test"],
    { justfile: 'test *args="-x":\n  uv run {{ flags }} --group t pytest {{args}}' },
    ["pipx install uv", "uv sync --group t"],
    "just test",
  ],
  [
    "a variable that an earlier step exports has its value in expressions",
    ['echo "A=unit" >> $GITHUB_ENV', "ctest -L ${{ env.A }}"],
    {},
    [],
    "ctest -L unit",
  ],
  [
    "a lint is left out where only CI knows the version of Rust",
    [
      'echo "V=$(cat v)" >> $GITHUB_ENV',
      { uses: "dtolnay/rust-toolchain@master", with: { toolchain: "${{ env.V }}" } },
      "cargo clippy && cargo test",
    ],
    {},
    [],
    "cargo test",
  ],
  [
    "when one test command cannot be taken, the project's files decide",
    ["npx jest a", "npx jest $(cat ${{ steps.a.outputs.b }})"],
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
  const jobs = {
    miri: job(["cargo test --lib a"]),
    windows: job(["ctest"], { "runs-on": "windows-latest" }),
    api: job(["go test ./..."], inFolder("backend")),
    "api-race": job(["go test -race ./..."], inFolder("backend")),
    website: job(["npm ci", "npm test"], inFolder("./frontend/")),
    lint: job(["npm ci", "npx eslint ."], inFolder("frontend")),
  };
  const found = read(jobs, { "backend/a": "", "frontend/a": "" });
  expect(found.test).toBe("(cd frontend && npx eslint .) && (cd backend && go test ./...) && cd frontend && npm test");
  expect(found.setup).toEqual(["cd frontend && npm ci"]);
});

const unit = job(["ctest"]);
const mac = { "runs-on": "macos-latest" };
test.each([
  ["another option may select other tests", { a: job(["ctest --label b"]) }, "ctest && ctest --label b"],
  ["reporting options select none", { a: job(["ctest --verbose --junit a.xml"]) }, "ctest"],
  ["a job that changes packages is for itself", { a: job(["npm add react@17", "bats"]) }, "ctest"],
  ["so is one in a folder that it makes", { a: job(["cd dist && bats"]) }, "ctest"],
  ["a lint may need other gems", { a: job(["rubocop"], { env: { BUNDLE_WITH: "lint" } }) }, "ctest"],
  ["a job that replaces a file is for itself", { a: job(["cp old web/a", "bats"]) }, "ctest"],
  ["so is one that deletes a file", { a: job(["rm web/a", "bats"]) }, "ctest"],
  [
    "a lint may be about the pull request",
    { a: job([{ run: "eslint $F", env: { A: "${{ steps.a.outputs.b }}" } }]) },
    "ctest",
  ],
  ["a step's name alone adds no lint", { a: job([{ name: "Check the package", run: "inspect dist" }]) }, "ctest"],
  ["a script may need sudo", { a: job(["./test-screen.sh"]) }, "ctest"],
  [
    "a part whose tests cannot be taken does not take the others with it",
    { a: job(["cd web && bats", "cd web && bats $(ls ${{ vars.A }})"]) },
    "ctest",
  ],
  ["a lint may need an unknown command", { a: job(["fetch-rules", "eslint ."]) }, "ctest"],
  ["a name that lists things says nothing", { a: job(["bats"], { name: "Unit and e2e tests" }) }, "ctest && bats"],
  ["a step's name alone adds no tests", { a: job([{ name: "Test mounts", run: "verify /mnt" }]) }, "ctest"],
  ["mutation tests are no ordinary run", { pitest: job(["bats"]) }, "ctest"],
  ["macOS repeats Linux's tests", { a: job(["bats"], mac) }, "ctest"],
  [
    "macOS may have a part of its own",
    { a: job(["cd web && go test ./..."], mac) },
    "ctest && cd web && go test ./...",
  ],
  ["a job's variable stays with it", { a: job(["ctest -L db"], { env: { DB: "pg" } }) }, "ctest && DB=pg ctest -L db"],
  [
    "a matrix key that names a folder divides the tests",
    { a: job(["cd ${{ matrix.side }} && bats"], { strategy: { matrix: { side: ["api", "web"] } } }) },
    "ctest && (cd api && bats) && cd web && bats",
  ],
])("beside the ordinary job: %s", (_, others, command) => {
  expect(
    read({ test: unit, ...others }, { "web/a": "a", "api/a": "", "test-screen.sh": "sudo Xvfb &\nbats" }).test,
  ).toBe(command);
});

test("a lint does not run on packages that the tests' job has changed, or on another toolchain", () => {
  expect(read({ test: job(["composer remove a/b", "pest"]), lint: job(["phpstan"]) }).test).toBe("pest");
  const on = (version, command) => job([{ uses: `dtolnay/rust-toolchain@${version}` }, command]);
  const jobs = {
    test: on("stable", "cargo test"),
    a: on("1.70", "cargo clippy"),
    b: on("stable", "cargo fmt --check"),
  };
  expect(read(jobs).test).toBe("cargo fmt --check && cargo test");
  const php = (version, command) =>
    job([{ uses: "shivammathur/setup-php@v2", with: { "php-version": version } }, command]);
  expect(read({ test: php("8.5", "pest"), lint: php("8.3", "psalm") }).test).toBe("pest");
});

test.each([
  { grid: job(["./serve &", { run: "bats", env: { KEY: "${{ secrets.KEY }}" } }]) },
  { docker: job(["docker compose run dev make test"]) },
  { stores: job(["npm run stores"]) },
])("a further job that needs more than the sandbox makes CI the check, and adds nothing: %#", (others) => {
  const files = { ...scripts({ stores: "cd more && bash all" }), "more/all": "#!/bin/sh\ndocker run a\njest" };
  const found = read({ test: job(["npm ci", "npx jest"]), ...others }, files);
  expect(found).toMatchObject({ checks: "ci", test: "npx jest", secrets: { test: [] } });
});

test("gems that an action installs come from the job's Gemfile, which other jobs do not share", () => {
  const ruby = { uses: "ruby/setup-ruby@v1", with: { "bundler-cache": true } };
  const jobs = {
    test: job([ruby, "rspec"], { env: { BUNDLE_GEMFILE: "${{ github.workspace }}/new.gemfile" } }),
    lint: job([ruby, "rubocop"]),
  };
  const { setup, test: command } = read(jobs, { Gemfile: "" });
  expect(setup.at(-1)).toMatch(/new.gemfile" bundle install$/);
  expect(command).not.toContain("rubocop");
});

const checkout = (inputs) => ({ uses: "actions/checkout@v5", with: inputs });
test.each([
  [[checkout({ submodules: false }), "ctest"], { submodules: false, lfs: false }, undefined],
  [[checkout({ lfs: true, token: "${{ secrets.A }}" }), "ctest"], { submodules: false }, undefined],
  [[checkout({ submodules: "recursive", token: "${{ secrets.A }}" }), "ctest"], { lfs: false }, "A"],
  [
    [checkout({ submodules: true, token: "${{ secrets.GITHUB_TOKEN }}" }), "git lfs pull", "ctest"],
    undefined,
    undefined,
  ],
  [["make test"], { lfs: false }, undefined],
  [["echo no tests"], undefined, undefined],
])("what job %# checks out", (steps, expected, token) => {
  const files = {
    ".gitmodules": "",
    ".gitattributes": "* filter=lfs",
    Makefile: "test:\n\tgit submodule update\n\tctest",
  };
  const found = read({ test: job(steps) }, files);
  expect([found.checkout, found.secrets.submodules]).toEqual([expected, token]);
});

test("jobs that differ in their toolchain's version are one run", () => {
  const on = (version) =>
    job([{ uses: "actions/setup-java@v5", with: { "java-version": version } }, `ctest -D v=${version}`]);
  expect(read({ a: on("17"), b: on("21") }).test).toBe("ctest -D v=17");
});

test("a website's tests do not stand in for the project's", () => {
  expect(read({ docs: job(["npx jest"]) }, { "go.mod": "" }).test).toBe("go test ./...");
});

test("a build that one job hands to another is made before the tests", () => {
  const artifact = (way) => ({ uses: `actions/${way}-artifact@v4`, with: { name: "built", path: "dist" } });
  const jobs = {
    build: job(["npm ci", "npm run build", artifact("upload")]),
    test: job(["npm ci", artifact("download"), "npm test"], { needs: "build" }),
  };
  expect(read(jobs)).toMatchObject({ setup: ["npm ci"], test: "npm run build && npm test" });
});

test("a part that another repository's workflow tests gets its usual commands", () => {
  const api = { uses: "acme/ci/.github/workflows/test.yml@v1", with: { go_version: "1.24" } };
  const found = read({ api, web: job(["npm ci", "npm test"]) }, { ...scripts({ test: "jest" }), "api/go.mod": "" });
  expect(found.test).toBe("(cd api && go test ./...) && npm test");
});

test.each([
  [[{ uses: "someone/node@v1", with: { runtime: "node@22" } }, "npm test"], { with: { "node-version": "22" } }],
  [[{ uses: "someone/node@v1" }, "npm test"], { with: { "node-version-file": ".nvmrc" } }],
  [
    [{ uses: "dtolnay/rust-toolchain@master", with: { toolchain: "${{ vars.A }}" } }, "ctest"],
    { with: { toolchain: "stable" } },
  ],
  [[{ uses: "actions/setup-go@v6" }, "ctest", { uses: "actions/setup-go@v6", with: { "go-version": "1" } }], {}],
  [["npx playwright install --with-deps", "npm test"], { run: expect.stringContaining("install-deps webkit") }],
  [
    [{ uses: "awalsh128/cache-apt-pkgs-action@v1", with: { packages: "zsh gone" } }, "ctest"],
    { run: expect.stringMatching(/for name in zsh gone; do .* \|\| true; done$/) },
  ],
  [["cargo nextest run"], { with: { tool: "cargo-nextest" } }],
])("the one toolchain step of job %#", (steps, step) => {
  const files = { ...scripts({ test: "jest" }), ".nvmrc": "20" };
  expect(detect(new Project({ [CI]: workflow({ test: job(steps) }), ...files }).root).steps).toMatchObject([step]);
});

test("a job that leaves pull requests to the push is followed", () => {
  const jobs = { test: job(["ctest"], { if: "github.event_name == 'push'" }) };
  expect(read(jobs, {}, { on: ["push", "pull_request"] }).test).toBe("ctest");
});

test("commands from the project's files keep CI's plain variables", () => {
  const env = { RUSTFLAGS: "-D warnings", A: "${{ secrets.A }}" };
  const found = read(
    { a: job([{ uses: "dtolnay/rust-toolchain@stable" }, "cargo xtask"], { env }) },
    { "Cargo.toml": "" },
  );
  expect([found.test, found.env]).toEqual(["cargo test", { RUSTFLAGS: "-D warnings" }]);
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
  [job(["docker compose run app pytest"]), {}, "ci"],
  [job([{ uses: "cachix/install-nix-action@v31" }, "nix develop -c go test"]), {}, "ci"],
  [job(["make test"]), { Makefile: "test:\n\tdocker run a\n" }, "ci"],
  [job(["go test"], { container: "golang" }), {}, "ci"],
  [job(["go test"]), { "go.mod": "require example.com/testcontainers-go v1" }, "ci"],
  [job(["go test"], { services: { a: { image: "a", ports: [2375], options: "--privileged" } } }), {}, "ci"],
  [job(["./bin/tools env >> $GITHUB_ENV", "go test"]), {}, "ci"],
  [job(["sudo go test ./..."]), {}, "ci"],
  [job(["pytest"]), { "setup.py": "", "requirements/testing.txt": "testcontainers" }, "ci"],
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
