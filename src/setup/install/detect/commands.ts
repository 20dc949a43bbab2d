import { parse as parseJson } from "jsonc-parser";
import { quote } from "shlex";
import { classify } from "../ci/classify.js";
import { detectDotnet } from "./dotnet.js";
import { listProjectFolders, type Tree } from "./tree.js";

export interface Commands {
  setup: string[];
  test?: string;
}

type Ecosystem = (tree: Tree) => Commands | undefined;

/** A tool that GitHub's runners lack is installed under HOME, the one place where set-up may write. */
const node: Ecosystem = ({ has, text }) => {
  if (!has("package.json")) return undefined;
  const manifest = parseJson(text("package.json")) ?? {};
  const [, named, version] = /^(pnpm|yarn|bun)@(\d[\w.-]*)/.exec(String(manifest.packageManager)) ?? [];
  const locks = { pnpm: ["pnpm-lock.yaml"], yarn: ["yarn.lock"], bun: ["bun.lock", "bun.lockb"] };
  const tool = named ?? Object.entries(locks).find(([, files]) => has(...files))?.[0] ?? "npm";
  const scripts = Object(manifest.scripts);
  const script = ["test", "test:unit", "test:ci", "test:integration"].find(
    (name) => typeof scripts[name] === "string" && !scripts[name].includes("no test specified"),
  );
  const commands = (setup: string[], test: string): Commands => ({
    setup,
    test: script && (script === "test" ? test : test.replace(/( run)? test$/, ` run ${script}`)),
  });
  if (tool === "yarn") {
    return has(".yarnrc.yml") || (version && !version.startsWith("1."))
      ? commands(["corepack yarn install --immutable"], "corepack yarn test")
      : commands(["yarn install --frozen-lockfile"], "yarn test");
  }
  if (tool !== "npm") {
    const install = `npm install --global ${tool}${version ? `@${version}` : ""}`;
    return commands([install, `${tool} install --frozen-lockfile`], `${tool} run test`);
  }
  if (has("package-lock.json", "npm-shrinkwrap.json")) return commands(["npm ci"], "npm test");
  const needs = ["dependencies", "devDependencies", "workspaces"].some(
    (key) => Object.keys(manifest[key] ?? {}).length,
  );
  return commands(needs ? ["npm install --no-package-lock"] : [], "npm test");
};

const python: Ecosystem = ({ has, text, named }) => {
  const requirements = [
    ...named(/^((dev|test)[-_])?requirements([-_](dev|tests?))?\.txt$/),
    ...["requirements/test.txt", "requirements/tests.txt", "requirements/testing.txt", "tests/requirements.txt"].filter(
      (path) => has(path),
    ),
  ];
  if (!has("pyproject.toml", "setup.py", "Pipfile", ...requirements)) return undefined;
  const project = text("pyproject.toml");
  const declared = [project, ...["setup.py", "setup.cfg", "tox.ini", "Pipfile", ...requirements].map(text)].join("\n");
  const pytest = declared.includes("pytest") || has("pytest.ini", "conftest.py", "tests/conftest.py");
  const test = (program: string): string =>
    `${program} ${pytest ? "-m pytest" : has("manage.py") ? "manage.py test" : "-m unittest"}`;
  const managed = (tool: string, install: string): Commands => ({
    setup: [`pipx install ${tool}`, `${tool} ${install}`],
    test: test(`${tool} run python`),
  });
  if (has("uv.lock")) return managed("uv", "sync --locked --all-extras");
  if (has("poetry.lock") || project.includes("[tool.poetry]")) return managed("poetry", "install --all-extras");
  if (has("pdm.lock")) return managed("pdm", "install");
  if (has("Pipfile")) return managed("pipenv", "install --dev");
  const extras = /^\[project\.optional-dependencies\]$[\s\S]*?(?=^\[|(?![\s\S]))/m.exec(project)?.[0] ?? "";
  const extra = /^(tests?|testing|dev)\s*=/m.exec(extras)?.[1];
  const own = has("setup.py") || /^\[project\]/m.test(project) ? [`-e ${quote(extra ? `.[${extra}]` : ".")}`] : [];
  const groups = /^\[dependency-groups\]$[\s\S]*?(?=^\[|(?![\s\S]))/m.exec(project)?.[0] ?? "";
  const group = ["tests", "test", "testing", "dev"].find((name) => new RegExp(`^${name}\\s*=`, "m").test(groups));
  const wanted = [
    ...requirements.map((name) => `-r ${name}`),
    ...own,
    ...(group ? [`--group ${group}`] : []),
    ...listToxPackages(text("tox.ini")).map(quote),
    ...(pytest ? ["pytest"] : []),
  ];
  if (wanted.length === 0) return undefined;
  return {
    // Only a recent pip knows groups.
    setup: [`python3 -m venv${group ? " --upgrade-deps" : ""} .venv`, `.venv/bin/pip install ${wanted.join(" ")}`],
    test: test(".venv/bin/python"),
  };
};

/** The packages that every environment of tox gets. Some tests skip themselves without one. */
function listToxPackages(settings: string): string[] {
  const section = /^\[testenv\]\s*$([\s\S]*?)(?=^\[|(?![\s\S]))/m.exec(settings)?.[1] ?? "";
  const listed = /^deps *=(.*(?:\r?\n[ \t].*)*)/m.exec(section)?.[1] ?? "";
  return listed.split("\n").flatMap((line) => /^\s*(\w[\w.,<>=~![\]-]*)\s*$/.exec(line)?.[1] ?? []);
}

const go: Ecosystem = (tree) => {
  const { has, text } = tree;
  if (!has("go.mod")) return undefined;
  // The project's own target knows its other modules and its options.
  const { lines, usesDocker } = classify(tree, ".", [["make", "test"]]);
  const isPlain = lines.every((line) => /^(make|go|cd|echo|git|xargs|mkdir|rm)\b/.test(line));
  if (isPlain && !usesDocker && lines.some((line) => line.startsWith("go test")))
    return { setup: ["go mod download"], test: "make test" };
  // Without their build tag, tests are passed over in silence.
  const recipe = /^test[\w-]*\s*:.*(\n\t.*)+/m.exec(text("Makefile"))?.[0] ?? "";
  const tags = /\bgo test\b.*?( -tags[ =]('[\w, ]+'|"[\w, ]+"|[\w,]+)) .*\.\/\.\.\./.exec(recipe)?.[1];
  return { setup: ["go mod download"], test: `go test${tags ?? ""} ./...` };
};

const cargo: Ecosystem = ({ has, text }) => {
  if (!has("Cargo.toml")) return undefined;
  const members = /^\s*\[workspace[\].]/m.test(text("Cargo.toml")) ? " --workspace" : "";
  return { setup: ["cargo fetch"], test: `cargo test${members}` };
};

const maven: Ecosystem = ({ has }) => {
  if (!has("pom.xml")) return undefined;
  const program = `${has("mvnw") ? "./mvnw" : "mvn"} --batch-mode`;
  // Surefire fetches its test provider only once there are tests to run, which `dependency:go-offline` misses.
  // This only fills the cache. If it fails, `test` says why.
  return { setup: [`${program} test -Dmaven.test.failure.ignore || true`], test: `${program} test` };
};

const gradle: Ecosystem = ({ has, named, text }) => {
  if (named(/^(build|settings)\.gradle(\.kts)?$/).length === 0) return undefined;
  const program = `${has("gradlew") ? "./gradlew" : "gradle"} --no-daemon`;
  const plugins = [...named(/\.gradle(\.kts)?$/), "gradle/libs.versions.toml"].map(text).join();
  // Android's `check` has a lint that many projects fail. Kotlin Multiplatform has no `test`.
  const task = plugins.includes("com.android") && !plugins.includes("multiplatform") ? "test" : "check";
  // Only running the tests fetches all that they need.
  return { setup: [`${program} ${task} --continue || true`], test: `${program} ${task}` };
};

const dart: Ecosystem = ({ has, text }) => {
  if (!has("pubspec.yaml")) return undefined;
  const tool = /\bsdk:\s*["']?flutter/.test(text("pubspec.yaml")) ? "flutter" : "dart";
  return { setup: [`${tool} pub get`], test: has("test") ? `${tool} test` : undefined };
};

const ruby: Ecosystem = ({ has }) => {
  if (!has("Gemfile")) return undefined;
  const test = has(".rspec", "spec") ? "bundle exec rspec" : has("Rakefile") ? "bundle exec rake test" : undefined;
  return { setup: ["bundle config set --local path vendor/bundle", "bundle install"], test };
};

const php: Ecosystem = ({ has, text }) => {
  if (!has("composer.json")) return undefined;
  const phpunit = has("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml") ? "vendor/bin/phpunit" : undefined;
  const test = parseJson(text("composer.json"))?.scripts?.test ? "composer test" : phpunit;
  return { setup: ["composer install --no-interaction"], test };
};

const marked =
  (marker: RegExp, setup: string, test: string): Ecosystem =>
  ({ named }) =>
    named(marker).length > 0 ? { setup: [setup], test } : undefined;

const ECOSYSTEMS = {
  node,
  python,
  go,
  cargo,
  maven,
  gradle,
  dotnet: detectDotnet,
  ruby,
  php,
  dart,
  mix: marked(/^mix\.exs$/, "mix local.hex --force && mix deps.get", "mix test"),
  swift: marked(/^Package\.swift$/, "swift package resolve", "swift test"),
};

export type Stack = keyof typeof ECOSYSTEMS;

/** One ecosystem's files in one folder. */
export interface Part extends Commands {
  stack: Stack;
  folder: string;
}

export function detectPartsIn(tree: Tree, folder: string): Part[] {
  return (Object.keys(ECOSYSTEMS) as Stack[]).flatMap((stack) => {
    const commands = ECOSYSTEMS[stack](tree.enter(folder));
    return commands ? [{ ...commands, stack, folder }] : [];
  });
}

/** The parts at the top, and those below it that the commands of a part above them do not reach. */
export function detectParts(tree: Tree): Part[] {
  const parts: Part[] = [];
  for (const part of listProjectFolders(tree).flatMap((folder) => detectPartsIn(tree, folder))) {
    const above = parts.filter(
      ({ folder }) => folder !== part.folder && (folder === "." || part.folder.startsWith(`${folder}/`)),
    );
    // The native halves of a Flutter or React Native app are built through the app.
    if (above.length > 0 && /(^|\/)(android|ios|macos|windows|linux)(\/|$)/.test(part.folder)) continue;
    const owner = above.find(({ stack }) => stack === part.stack);
    // The tests of Go and of Dart stop at another module.
    if (!owner || part.stack === "go" || part.stack === "dart") parts.push(part);
    else if (part.stack === "node" && !owner.test && part.test)
      parts.push(asMemberOf(tree.enter(owner.folder), owner, part));
  }
  return parts;
}

/** A workspace's top installs for its members. */
function asMemberOf({ has, text }: Tree, owner: Part, part: Part): Part {
  if (!has("pnpm-workspace.yaml") && !parseJson(text("package.json"))?.workspaces) return part;
  const tool = /^(corepack yarn|yarn|pnpm|bun) /.exec(owner.setup.at(-1) ?? "")?.[1] ?? "npm";
  return { ...part, setup: [], test: `${tool} run ${part.test?.split(" ").at(-1)}` };
}

export function detectMakeTest(tree: Tree): string | undefined {
  const target = ["test", "check"].find((name) => new RegExp(`^${name}\\s*:(?!=)`, "m").test(tree.text("Makefile")));
  return target && `make ${target}`;
}
