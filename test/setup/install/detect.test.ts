import { execSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { parseConfig } from "../../../src/config/read-config.js";
import { configFile } from "../../../src/setup/install/config-file.js";
import { detect } from "../../../src/setup/install/detect/detect.js";
import { Project } from "../../cli/project.js";

const configOf = (files): any => parseConfig(configFile(detect(new Project(files).root))).config;
const manifest = (more = {}) => ({ "package.json": JSON.stringify({ scripts: { test: "jest" }, ...more }) });

test.each([
  [{}, [], ""],
  [{ "package.json": "{ not json" }, [], ""],
  [manifest({ scripts: { test: 'echo "Error: no test specified" && exit 1' } }), [], ""],
  [{ "package.json": `\uFEFF${manifest()["package.json"]}`, "package-lock.json": "{}" }, ["npm ci"], "npm test"],
  [manifest({ devDependencies: { jest: "1" } }), ["npm install --no-package-lock"], "npm test"],
  [
    manifest({ packageManager: "pnpm@9.1.0+sha512.ab" }),
    ["npm install --global pnpm@9.1.0", "pnpm install --frozen-lockfile"],
    "pnpm run test",
  ],
  [{ ...manifest(), "yarn.lock": "" }, ["yarn install --frozen-lockfile"], "yarn test"],
  [manifest({ packageManager: "yarn@4.1.0" }), ["corepack yarn install --immutable"], "corepack yarn test"],
  [
    { "pyproject.toml": 'dev = ["pytest"]', "uv.lock": "" },
    ["pipx install uv", "uv sync --locked --all-extras"],
    "uv run python -m pytest",
  ],
  [
    { "pyproject.toml": '[project]\r\nname = "a"\r\n[project.optional-dependencies]\r\ntest = ["pytest"]\r\n' },
    ["python3 -m venv .venv", ".venv/bin/pip install -e '.[test]' pytest"],
    ".venv/bin/python -m pytest",
  ],
  [
    { "requirements.txt": "django", "manage.py": "" },
    ["python3 -m venv .venv", ".venv/bin/pip install -r requirements.txt"],
    ".venv/bin/python manage.py test",
  ],
  [{ "go.mod": "", "Cargo.toml": "" }, ["go mod download", "cargo fetch"], "go test ./... && cargo test"],
  [{ "Cargo.toml": "[package]\n[workspace]", "a/Cargo.toml": "" }, ["cargo fetch"], "cargo test --workspace"],
  [
    {
      "backend/go.mod": "",
      "docs/Gemfile": "",
      "frontend/package.json": manifest()["package.json"],
      "frontend/yarn.lock": "",
    },
    ["cd backend && go mod download", "cd frontend && yarn install --frozen-lockfile"],
    "(cd backend && go test ./...) && cd frontend && yarn test",
  ],
  [
    { "pubspec.yaml": "build_runner:", ".gitignore": "*.g.dart", "test/a": "", "android/build.gradle": "" },
    ["dart pub get", "dart run build_runner build --delete-conflicting-outputs"],
    "dart test",
  ],
  [
    { "settings.gradle": "", gradlew: "", "app/build.gradle": "" },
    ["./gradlew --no-daemon check --continue || true"],
    "./gradlew --no-daemon check",
  ],
  [
    { "pom.xml": "", mvnw: "" },
    ["./mvnw --batch-mode test -Dmaven.test.failure.ignore || true"],
    "./mvnw --batch-mode test",
  ],
  [{ "App.sln": "", "Build.csproj": "" }, ["dotnet restore App.sln"], "dotnet test App.sln"],
  [
    { "pubspec.yaml": "", "pkgs/a/pubspec.yaml": "", "pkgs/a/test/a": "" },
    ["dart pub get", "cd pkgs/a && dart pub get"],
    "cd pkgs/a && dart test",
  ],
  [
    { "pyproject.toml": '[project]\n[dependency-groups]\ntests = [\n  "a",\n]\n' },
    ["python3 -m venv --upgrade-deps .venv", ".venv/bin/pip install -e . --group tests"],
    ".venv/bin/python -m unittest",
  ],
  [
    {
      "App.sln": '"a\\A.Tests.csproj" "b/B.Tests.csproj" "c/C.csproj"',
      "a/A.Tests.csproj": "<TargetFrameworks>net10.0;net48;net8.0</TargetFrameworks>",
      "b/B.Tests.csproj": "",
    },
    ["dotnet restore"],
    "dotnet test a/A.Tests.csproj --framework net10.0 && dotnet test b/B.Tests.csproj",
  ],
  [
    { "go.mod": "", Makefile: "test:\n\tgo test ./...\n\tcd tools && go test ./...\n" },
    ["go mod download"],
    "make test",
  ],
  [
    { "build.gradle": "id 'com.android.application'" },
    ["gradle --no-daemon test --continue || true"],
    "gradle --no-daemon test",
  ],
  [
    { "setup.py": "", "tox.ini": "[testenv]\r\ndeps =\r\n  mock>=5\r\n  old: six\r\n  # why\r\ncommands = pytest\r\n" },
    ["python3 -m venv .venv", ".venv/bin/pip install -e . 'mock>=5' pytest"],
    ".venv/bin/python -m pytest",
  ],
  [{ "Tool.csproj": "" }, ["dotnet restore"], ""],
  [
    { "go.mod": "", Makefile: "test: lint\n\tgo test -tags='a b' ./...\nlint:\n\tstaticcheck\n" },
    ["go mod download"],
    "go test -tags='a b' ./...",
  ],
  [{ "App.sln": "" }, ["dotnet restore"], "dotnet test"],
  [
    { Gemfile: "", ".rspec": "" },
    ["bundle config set --local path vendor/bundle", "bundle install"],
    "bundle exec rspec",
  ],
  [{ "composer.json": "{}", "phpunit.xml": "" }, ["composer install --no-interaction"], "vendor/bin/phpunit"],
  [{ Makefile: "test := 1\ncheck: all\n" }, [], "make check"],
])("the commands of project %#", (files, setup, command) => {
  expect(configOf(files)).toMatchObject({ setup, test: command });
});

test.each([
  [{}, { agent: "claude", workflow: "spec-plan-build" }],
  [{ "AGENTS.md": "", "GEMINI.md": "" }, { agent: "gemini" }],
  [
    { "CLAUDE.md": "", ".specify/integration.json": '{"integration": "codex"}' },
    { agent: "codex", workflow: "speckit" },
  ],
  [
    { ".specify/integration.json": '{"integration": "kiro-cli"}' },
    { agent: "claude", agents: { "kiro-cli": { use: "claude" } } },
  ],
  [{ ".kiro/specs/a/tasks.md": "" }, { workflow: "evidence" }],
  [{ ".kiro/steering/product.md": "" }, { workflow: "spec-plan-build" }],
])("the agent and the method of project %#", (files, expected) => {
  expect(configOf(files)).toMatchObject(expected);
});

test("package hosts come from the project's own files, without credentials or other addresses", () => {
  const files = {
    ".npmrc": "@acme:registry=https://ann:hunter2@a.example:8443/npm/\r\n# registry=https://old.example\n",
    "package-lock.json": '{"resolved": "https://b.example/x/-/x-1.tgz", "funding": {"url": "https://money.example"}}',
    "requirements-dev.txt": "--extra-index-url https://c.example/simple\ngit+https://git.example/x\n",
    "pyproject.toml":
      '[project.urls]\nurl = "https://home.example"\n[[tool.uv.index]]\nname = "d"\nurl = "https://d.example/simple"\n',
    ".cargo/config.toml":
      '[registries.e]\nindex = "sparse+https://e.example/"\n[registries.g]\nindex = "https://github.com/a/b"\n',
    Gemfile: "source 'https://f.example'\n",
    "pom.xml": "<url>https://home.example</url><repository>\n<id>g</id>\n<url>https://g.example/m2</url></repository>",
    "build.gradle.kts": 'repositories { maven { url = uri("https://h.example/m2") } }',
    "NuGet.Config": '<add key="i" value="https://i.example/v3/index.json" />',
    ".yarnrc.yml": "npmRegistryServer: https://${HOST}/npm\n",
  };
  expect(configOf(files).network.hosts.filter((host) => /example|github/.test(host))).toEqual([
    "a.example:8443",
    ...[..."bcdefghi"].map((name) => `${name}.example`),
  ]);
});

test.each([
  ["pnpm-lock.yaml package.json", "registry.npmjs.org"],
  ["yarn.lock package.json", "registry.yarnpkg.com"],
  ["api/requirements.txt", "files.pythonhosted.org"],
  ["uv.lock pyproject.toml", "files.pythonhosted.org"],
  ["go.mod", "sum.golang.org"],
  ["Cargo.toml", "static.crates.io"],
  ["Cargo.toml rust-toolchain.toml", "static.rust-lang.org"],
  ["pom.xml", "repo.maven.apache.org"],
  ["build.gradle", "plugins.gradle.org"],
  ["Gemfile", "index.rubygems.org"],
  ["composer.json", "repo.packagist.org"],
  ["App.csproj", "api.nuget.org"],
  ["pubspec.yaml", "pub.dev"],
])("a project with %s can reach %s", (names, host) => {
  expect(configOf(Object.fromEntries(names.split(" ").map((name) => [name, ""]))).network.hosts).toContain(host);
});

test("without CI, a part's version file chooses its toolchain", () => {
  const files = { "web/package.json": manifest()["package.json"], "web/.nvmrc": "22" };
  expect(detect(new Project(files).root).steps).toMatchObject([{ with: { "node-version-file": "web/.nvmrc" } }]);
});

test("Flutter gets an SDK, and runs from a copy that it can write to", () => {
  const { steps, setup, test: command } = detect(new Project({ "pubspec.yaml": "sdk: flutter", "test/a": "" }).root);
  expect(steps).toMatchObject([{ uses: expect.stringContaining("flutter-action") }]);
  const sdk = new Project({ "bin/flutter": '#!/bin/sh\necho "$0 $*"\n' });
  chmodSync(sdk.path("bin/flutter"), 0o755);
  const env = { HOME: new Project().root, FLUTTER_ROOT: sdk.root, PATH: `${sdk.path("bin")}:/usr/bin:/bin` };
  const printed = [...setup, ...setup, command].map((line) => execSync(line, { env, encoding: "utf8" }));
  expect(printed.at(-1)).toBe(`${env.HOME}/.local/lib/flutter/bin/flutter test\n`);
});

test("whatever is detected reads back from the file unchanged", () => {
  const text = fc.string({ unit: fc.constantFrom(..."ab :#'\"\n\\[]{}&*!|>-é"), minLength: 1 });
  const empty = detect(new Project().root);
  fc.assert(
    fc.property(fc.array(text), text, (setup, command) => {
      const file = configFile({ ...empty, setup, test: command, env: { A: command } });
      expect(parseConfig(file)).toMatchObject({ config: { setup, test: command, env: { A: command } } });
    }),
    { seed: 9, numRuns: 300 },
  );
});
