import { quote } from "shlex";
import { isUnresolved, listSecrets } from "./expressions.js";
import { type CiStep, WORKSPACE } from "./jobs.js";

/** A step of Towpath's own job, before the action. It runs outside the sandbox, so it runs none of the project's code. */
export type ToolchainStep = { uses: string; with?: Record<string, string> } | { run: string };

/** Actions that only install a tool or start a database, with the inputs that turn off their use of the Actions cache. */
const TOOLCHAINS: [RegExp, Record<string, string>?][] = [
  [/^actions\/setup-go$/, { cache: "false" }],
  [/^actions-rust-lang\/setup-rust-toolchain$/, { cache: "false" }],
  [/^astral-sh\/setup-uv$/, { "enable-cache": "false" }],
  [/^actions\/setup-(node|python|java|dotnet)$/],
  [/^(pnpm\/action-setup|oven-sh\/setup-bun|denoland\/setup-deno|pdm-project\/setup-pdm)$/],
  [/^(dtolnay\/rust-toolchain|actions-rs\/toolchain|hecrj\/setup-rust-action|taiki-e\/install-action)$/],
  [/^(dart-lang\/setup-dart|subosito\/flutter-action|flutter-actions\/setup-flutter|android-actions\/setup-android)$/],
  [/^(ruby\/setup-ruby|shivammathur\/setup-php|erlef\/setup-beam|swift-actions\/setup-swift|sbt\/setup-sbt)$/],
  [/^(arduino\/setup-(protoc|task)|go-task\/setup-task|bufbuild\/buf-setup-action|extractions\/setup-just)$/],
  [/^(mlugg\/setup-zig|hashicorp\/setup-terraform|browser-actions\/setup-\w+|sqlc-dev\/setup-sqlc)$/],
  [/^(supercharge\/(redis|mongodb)-github-action|ikalnytskyi\/action-setup-postgres)$/],
];
const DATABASE_PORTS = { redis: 6379, mongodb: 27017, postgres: 5432 };

/** Other inputs install the project's packages, run commands, use the cache or hold credentials. */
const SAFE_INPUT =
  /version|^(toolchain|components|targets?|profile|override|default|distribution|java-package|channel|sdk|tools?|extensions|ini-values|coverage|bundler|rubygems|packages|package_json_file|global-json-file|allow-prereleases|working-directory|database|(?!server-)(\w+-)?(port|username|password|db|replica-set))$/;

/** Stand in for a version that only a run knows. Some of these actions fail without one. */
const USUAL_VERSIONS: Record<string, string> = {
  toolchain: "stable",
  "java-version": "21",
  "ruby-version": "ruby",
  "python-version": "3.x",
  "node-version": "lts/*",
  "go-version": "stable",
};

function findUsualVersion(action: string, input: string): string {
  // uv finds a Python by itself, and does not understand `3.x`.
  return action.endsWith("setup-uv") ? "" : (USUAL_VERSIONS[input] ?? "");
}

type Inputs = Record<string, string | undefined>;
const installWithPipx = (tool: string, version?: string): string =>
  `pipx install ${tool}${version && /^\d/.test(version) ? `==${version}` : ""}`;

/** Actions that stand for a command, which then runs in the sandbox like any other. */
const COMMANDS: [RegExp, (inputs: Inputs) => string | undefined][] = [
  [/^actions-rs\/cargo$/, ({ command, args = "" }) => `cargo ${command} ${args}`],
  [
    /gradle-(build|command)-action$|setup-gradle$/,
    (inputs) => inputs.arguments && `./gradlew ${inputs.arguments.replace(/\s+/g, " ")}`,
  ],
  [/^nick-\w+\/retry$/, ({ command }) => command],
  [/xvfb/, ({ run }) => run?.replace(/^(?=\S)/gm, "xvfb-run -a ")],
  [/docker-run-action$/, ({ image, run }) => run && `docker run ${image} sh -c ${quote(run)}`],
  [/^borales\/actions-yarn$/, ({ cmd }) => `yarn ${cmd}`],
  [/^paambaati\/codeclimate-action$/, ({ coverageCommand }) => coverageCommand],
  [/^ramsey\/composer-install$/, (inputs) => `composer install --no-interaction ${inputs["composer-options"] ?? ""}`],
  [
    /^(snok\/install-poetry|abatilo\/actions-poetry|gr1n\/setup-poetry)$/,
    // Later steps may activate Poetry's environment by this variable, which one of these actions sets.
    (inputs) =>
      `${installWithPipx("poetry", inputs.version ?? inputs["poetry-version"])}\necho VENV=.venv/bin/activate >> $GITHUB_ENV`,
  ],
  [
    /^jdx\/mise-action$/,
    () =>
      "npm install --global @jdxcode/mise\nmise trust\nmise install\necho '~/.local/share/mise/shims' >> $GITHUB_PATH",
  ],
  [
    /^awalsh128\/cache-apt-pkgs-action$/,
    ({ packages = "" }) => `apt-get install --ignore-missing ${packages.replace(/\s+/g, " ")}`,
  ],
];

/** Actions that no command needs. */
const NEEDLESS =
  /^actions\/checkout$|cache|wrapper-validation|setup-gradle$|gradle-build-action$|harden-runner|problem-matcher|paths-filter|changed-files|free-disk|cancel-workflow|^bahmutov\/npm-install$|^docker\/setup-/;
const SHIPS = /upload|deploy|publish|release|codecov|coveralls|sonar|pages|push/;
/** Servers, and tools that keep a whole system of packages outside the project. */
const STARTS_SERVER =
  /postgres|mysql|mariadb|redis|mongo|elasticsearch|opensearch|rabbitmq|sqlserver|compose|kind-action|minikube|localstack|nix|devbox|hermit|conda|mamba|pixi|devcontainers/;

export type ActionUse =
  | { kind: "toolchain"; step: ToolchainStep; port?: number }
  | { kind: "command"; run: string }
  | { kind: "needless" | "ship" | "server" | "unknown" };

export function getActionName(uses: string): string {
  return uses.replace(/@.*/s, "").toLowerCase();
}

export function readAction(uses: string, { inputs }: CiStep): ActionUse {
  const name = getActionName(uses);
  const toolchain = /^[\w./-]+@[\w./+-]+$/.test(uses) && TOOLCHAINS.find(([pattern]) => pattern.test(name));
  if (toolchain) {
    const kept = Object.entries(inputs)
      .map(([key, value]) => [key, isUnresolved(value) ? findUsualVersion(name, key) : value] as const)
      .filter(([key, value]) => SAFE_INPUT.test(key) && value && !listSecrets(value).length)
      .map(([key, value]) => [key, value.replace(`${WORKSPACE}/`, "")]);
    const given: Record<string, string> = { ...Object.fromEntries(kept), ...toolchain[1] };
    const usual = Object.entries(DATABASE_PORTS).find(([database]) => name.includes(database));
    const port = usual && (Number(given.port ?? given[`${usual[0]}-port`]) || usual[1]);
    return { kind: "toolchain", step: { uses, ...(Object.keys(given).length > 0 && { with: given }) }, port };
  }
  const run = COMMANDS.find(([pattern]) => pattern.test(name))?.[1](inputs);
  if (run) return { kind: "command", run };
  if (NEEDLESS.test(name)) return { kind: "needless" };
  if (SHIPS.test(name)) return { kind: "ship" };
  return { kind: STARTS_SERVER.test(name) ? "server" : "unknown" };
}

/** The runner has the libraries that Chromium and Firefox need, but not WebKit's. */
export function findBrowserStep(lines: string[]): ToolchainStep | undefined {
  const needsWebKit = (line: string): boolean =>
    /^playwright\S* install(-deps| .*--with-deps)/.test(line) &&
    (/webkit/.test(line) || !/chrom|firefox|edge/.test(line));
  return lines.some(needsWebKit) ? { run: "npx --yes playwright@1 install-deps webkit" } : undefined;
}

/** The step for a command that installs system packages or Rust's tools. It is made anew, from checked words only. */
export function rebuildSystemStep(line: string): ToolchainStep | undefined {
  const [, listed] = /^apt(?:-get)?(?: -\S+)* install (.*)/.exec(line) ?? [];
  const packages = listed?.split(" ").filter((word) => !word.startsWith("-")) ?? [];
  if (
    packages.length > 0 &&
    packages.every((name) => /^[a-z\d][a-z\d+.-]+(=[\w.+:-]+)?$/.test(name) && !name.endsWith(".deb"))
  ) {
    // apt-get itself stops at a name that it does not know.
    const install = line.includes(" --ignore-missing")
      ? `for name in ${packages.join(" ")}; do sudo apt-get install --yes "$name" || true; done`
      : `sudo apt-get install --yes ${packages.join(" ")}`;
    return { run: `sudo apt-get update && ${install}` };
  }
  const isRustup = /^rustup (component add|target add|toolchain install|install|update|default)( [\w.,=-]+)*$/.test(
    line,
  );
  return isRustup ? { run: line } : undefined;
}
