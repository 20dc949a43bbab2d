import { execFile } from "node:child_process";
import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterEach, beforeEach, expect, test } from "@jest/globals";
import { CONFIG_PATH } from "../../../src/config/config.js";
import { stampOf, statTree } from "../../../src/runtime/folders/entries.js";
import { pack, REGISTRY_HOST, type Registry, serveRegistry } from "../../scenarios/private-registry.js";
import { gate, type SceneOptions } from "../../scenarios/scene.js";
import { agent, check, describeResults, runInSandbox } from "../../scenarios/shell-agent.js";
import { HOME, HostedRunner, TEMP, TOOL_CACHE } from "../hosted-runner.js";
import { HOST_TARGET, publishCrate, publishRust } from "../rust-servers.js";
import { pnpmProgram, rustTool, tool } from "../tools.js";

let runner: HostedRunner;
let registry: Registry;
beforeEach(async () => {
  runner = new HostedRunner();
  registry = await serveRegistry();
});
afterEach(async () => {
  registry.close();
  await runner.remove();
});

const run = (options: SceneOptions) => runInSandbox({ ...options, afterInstall: runner.hostAction });
const program = (script: string) => `#!/bin/sh\n${script}\n`;
const inHome = (files: Record<string, string>) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${HOME}/${path}`, text]));

/** Differs after any write to the runner's toolchains. */
async function stampFiles(...paths: string[]) {
  const trees = await Promise.all(paths.map((path) => statTree(runner.locate(path))));
  return trees.flatMap((tree) => [...tree].map(([path, stats]) => `${path} ${stampOf(stats)}`));
}

function addRustup() {
  runner.mount(`${HOME}/.cargo/bin/rustup`, rustTool("rustup"));
  runner.link(
    Object.fromEntries(["cargo", "rustc", "rustfmt"].map((name) => [`${HOME}/.cargo/bin/${name}`, "rustup"])),
  );
}

/** Each command prints its own name, from a file that lies where its installer puts it. */
function installTools() {
  const own = '$(dirname "$(readlink -f "$0")")';
  const pnpmHome = `${HOME}/setup-pnpm/node_modules/.bin`;
  const python = `${TEMP}/uv-python-dir/cpython-3.13.1`;
  const node = `${TOOL_CACHE}/node/24.0.0/x64`;
  runner.mount(`${HOME}/setup-pnpm/node_modules/.pnpm/pnpm`, join(realpathSync(pnpmProgram()), "../.."));
  runner.mount(`${node}/lib/node_modules/corepack`, join(tool("node"), "../../lib/node_modules/corepack"));
  runner.write({
    [`${pnpmHome}/bin/pnpm`]: program('exec node "$(dirname "$0")/../../.pnpm/pnpm/bin/pnpm.cjs" "$@"'),
    [`${python}/bin/python3.13`]: program(`cat ${own}/../lib/name`),
    [`${python}/lib/name`]: "uv-tool",
    [`${TEMP}/.setup-beam/otp/bin/erl`]: program(`cat ${own}/../releases/name`),
    [`${TEMP}/.setup-beam/otp/releases/name`]: "erl",
    [`${TEMP}/0b1c/terraform`]: program("echo terraform"),
    [`${TOOL_CACHE}/setup-chrome/chrome/stable/x64/chrome`]: program("echo chrome"),
    "/opt/image/bin/yarn": program("echo the Yarn of the image"),
    "/opt/android/platforms/android-35/name": "android",
    ...inHome({
      ".local/share/uv/tools/tool/bin/uv-tool": program(`exec ${own}/python`),
      ".local/lib/python3.12/site-packages/user/name": "pip-user",
      ".bun/install/global/node_modules/tool/cli": program(`cat ${own}/../library/name`),
      ".bun/install/global/node_modules/library/name": "bun-tool",
      ".config/composer/vendor/bin/phpunit": program(`cat ${own}/../phpunit/name`),
      ".config/composer/vendor/phpunit/name": "phpunit",
      ".dotnet/tools/dotnet-ef": program(`cat ${own}/.store/name`),
      ".dotnet/tools/.store/name": "dotnet-ef",
      ".cache/ms-playwright/chromium-1/chrome-linux/chrome": program("echo playwright"),
      ".cache/puppeteer/chrome/linux-1/chrome-linux64/chrome": program("echo puppeteer"),
      ".cache/Cypress/15.0.0/Cypress/Cypress": program("echo cypress"),
      ".cache/node/corepack/v1/yarn/4.9.1/.corepack": JSON.stringify({ bin: ["yarn"], hash: "sha512.0" }),
      ".cache/node/corepack/v1/yarn/4.9.1/yarn.js": 'console.log("yarn")',
      ".m2/toolchains.xml": "jdks",
    }),
  });
  runner.link({
    [`${node}/bin/corepack`]: "../lib/node_modules/corepack/dist/corepack.js",
    ...inHome({
      ".local/bin/uv-tool": "../share/uv/tools/tool/bin/uv-tool",
      ".local/share/uv/tools/tool/bin/python": `${python}/bin/python3.13`,
      ".bun/bin/bun-tool": "../install/global/node_modules/tool/cli",
    }),
  });
  runner.addPath(`${pnpmHome}/bin`, pnpmHome, `${HOME}/.bun/bin`, `${node}/bin`, "/opt/image/bin");
  runner.addPath(`${TEMP}/.setup-beam/otp/bin`, `${TEMP}/0b1c`, `${TOOL_CACHE}/setup-chrome/chrome/stable/x64`);
  Object.assign(runner.env, {
    ...{ PNPM_HOME: pnpmHome, UV_PYTHON_INSTALL_DIR: `${TEMP}/uv-python-dir`, UV_PYTHON: "3.13" },
    ANDROID_HOME: "/opt/android",
  });
  const byName = ["uv-tool", "erl", "terraform", "chrome", "bun-tool", "phpunit", "dotnet-ef", "yarn"];
  return {
    ...Object.fromEntries(byName.map((name) => [name, name])),
    pnpm: "pnpm store path >/dev/null && echo pnpm",
    python: "$UV_PYTHON_INSTALL_DIR/cpython-$UV_PYTHON.1/bin/python3.13 >/dev/null && echo python",
    playwright: "~/.cache/ms-playwright/chromium-1/chrome-linux/chrome",
    puppeteer: "~/.cache/puppeteer/chrome/linux-1/chrome-linux64/chrome",
    cypress: "~/.cache/Cypress/15.0.0/Cypress/Cypress",
    android: "cat $ANDROID_HOME/platforms/android-35/name",
    "pip-user": "cat ~/.local/lib/python3.12/site-packages/user/name",
    jdks: "cat ~/.m2/toolchains.xml",
  };
}

const CREDENTIALS = [
  ...[".npmrc", ".gitconfig", ".netrc", ".docker/config.json", ".ssh/id_ed25519", ".m2/settings.xml", "notes"],
  ...[".cargo/credentials.toml", ".cargo/config.toml", ".bunfig.toml", ".bun/.npmrc", "setup-pnpm/.npmrc"],
  ...[".config/composer/auth.json", ".config/gh/hosts.yml", ".local/share/uv/credentials/credentials.toml"],
  ...[".local/share/keyrings/login", ".dotnet/corefx/store", ".cache/huggingface/token", ".cache/puppeteer/.npmrc"],
  ...["actions-runner/cached/.credentials", "work/_temp/git-credentials-1.config", "work/_temp/0b1c/.env"],
  ...["work/_temp/_runner_file_commands/set_env", "work/_actions/acme/private/action.yml"],
];

test("set-up, agents and checks have what earlier steps installed, and no credential that lies beside it", async () => {
  const commands = Object.entries(installTools()).map(
    ([name, command]) => `[ "$(cd ~/project && ${command})" = ${name} ] || { echo "No ${name}" >&2; exit 1; }`,
  );
  runner.write(inHome(Object.fromEntries(CREDENTIALS.map((path) => [path, "planted-5f1c"]))));
  const script = `mkdir -p ~/project
    ${commands.join("\n").replace("cd ~/project && yarn", "cd berry && yarn")}
    ! grep -rsl 'planted-5f1[c]' /home /opt --exclude-dir=.tools --exclude-dir=node_modules | grep . >&2`;
  const browser = "~/.cache/ms-playwright/chromium-1";
  const toolchains = [`${HOME}/.cache`, `${HOME}/.local`, `${HOME}/setup-pnpm`, "/opt"];
  const replace = `! touch ${browser}/chrome-linux/new && rm -r ${browser} && mkdir $ANDROID_HOME/platforms/agent`;

  const story = await run({
    files: { "use-tools": script, "berry/package.json": '{"packageManager": "yarn@4.9.1"}' },
    config: {
      setup: [
        "mkdir -p ~/.local/bin && corepack enable yarn --install-directory ~/.local/bin",
        "sh use-tools && mkdir -p $ANDROID_HOME/platforms/set-up",
      ],
    },
    steps: [
      agent("use", "sh use-tools && test -d $ANDROID_HOME/platforms/set-up && echo text >>README.md"),
      gate("pause"),
      agent("replace", `${replace} && echo more >>README.md`),
      check("fresh", `sh use-tools && [ "$(echo $(ls $ANDROID_HOME/platforms))" = "android-35 set-up" ]`),
      gate("end"),
    ],
  });
  const before = await stampFiles(...toolchains);
  await story.say("/approve");

  expect(await describeResults(story)).toBe("✅ use ✅ pause ✅ replace ✅ fresh");
  expect(await stampFiles(...toolchains)).toEqual(before);
});

test("rustup installs a pinned toolchain and adds to the runner's, and an agent's changes reach no check", async () => {
  for (const version of ["1.60.0", "1.61.0"]) publishRust(registry, version);
  const env = { RUSTUP_DIST_SERVER: `http://${registry.address}` };
  await promisify(execFile)(rustTool("rustup"), ["default", "1.60.0"], { env: { ...env, HOME: runner.locate(HOME) } });
  addRustup();
  const before = await stampFiles(`${HOME}/.rustup`);
  const usesBoth = `[ "$(echo $(rustc; rustfmt; rustc +1.60.0; rustfmt +1.60.0))" = "${[
    ...["rustc 1.61.0", "rustfmt 1.61.0", "rustc 1.60.0", "rustfmt 1.60.0"],
  ].join(" ")}" ]`;

  const story = await run({
    files: { "rust-toolchain.toml": '[toolchain]\nchannel = "1.61.0"\ncomponents = ["rustfmt"]\n' },
    config: { env, setup: ["rustup toolchain install && rustup component add rustfmt --toolchain 1.60.0"] },
    steps: [
      agent("remove", `${usesBoth} && rustup toolchain uninstall 1.60.0 1.61.0 && echo text >>README.md`),
      check("fresh", usesBoth),
      gate("end"),
    ],
  });

  expect(await describeResults(story)).toBe("✅ remove ✅ fresh");
  expect(await stampFiles(`${HOME}/.rustup`)).toEqual(before);
});

interface Stack extends Pick<SceneOptions, "files"> {
  config: { setup: string; env?: object };
  /** Prints the names of the packages that the code uses. */
  test: string;
  /** How an agent adds the package `added`, and uses it. */
  add: string;
}

/** Returns the files that the work changed, once it has added a package. */
async function expectPackages({ files, config, test: command, add }: Stack) {
  const prints = (names: string) => `[ "$(${command})" = "${names}" ]`;
  const story = await run({
    files: { ".gitignore": "target/\n", ...files },
    config,
    steps: [
      agent("text", "echo text >>README.md"),
      check("cached", prints("first"), { covers: "README.md" }),
      gate("pause"),
      agent("add", `{ ${add}; } >&2 && ${prints("first added")}`),
      check("both", prints("first added")),
      gate("end"),
    ],
  });
  // So far no host was listed.
  expect(await describeResults(story)).toBe("✅ text ✅ cached");
  await story.push({ [CONFIG_PATH]: story.stage.configWith({ network: { hosts: REGISTRY_HOST } }) }, "admin", "main");
  await story.say("/approve");

  expect(await describeResults(story)).toBe("✅ text ✅ cached ✅ pause ✅ add ✅ both");
  return story.git("diff", "--name-only", `main...${(await story.pull()).head.sha}`).split("\n");
}

test("Cargo works from the base's downloads with no host listed, and an agent adds a crate from a listed one", async () => {
  addRustup();
  runner.mount(`${HOME}/.rustup/toolchains/stable-${HOST_TARGET}`, rustTool("toolchain"));
  runner.write(inHome({ ".rustup/settings.toml": `version = "12"\ndefault_toolchain = "stable-${HOST_TARGET}"\n` }));
  const locked = publishCrate(registry, "first");
  publishCrate(registry, "added");
  const own = 'name = "notes"\nversion = "0.1.0"';

  const changed = await expectPackages({
    files: {
      ".cargo/config.toml": `[source]\ncrates-io.replace-with = "own"\nown.registry = "sparse+http://${registry.address}/index/"\n`,
      "Cargo.toml": `[package]\n${own}\nedition = "2021"\n\n[dependencies]\nfirst = "1"\n`,
      "Cargo.lock": `version = 3\n\n${locked}\n[[package]]\n${own}\ndependencies = ["first"]\n`,
      "src/main.rs": 'fn main() { print!("{}", [first::NAME].join(" ")); }\n',
    },
    // A target that rustup adds is found only if the compiler takes the folder in HOME for its own.
    config: { setup: 'cargo fetch --locked && test -w "$(rustc --print sysroot)/lib/rustlib"' },
    test: "cargo run --quiet --locked",
    add: "cargo add added && cargo fetch && sed -i 's/first::NAME/&, added::NAME/' src/main.rs",
  });

  expect(changed).toEqual(["Cargo.lock", "Cargo.toml", "README.md", "src/main.rs"]);
});

/** Debian's Maven repository has the compiler plugin. */
const DEBIAN_REPOSITORY = "/usr/share/maven-repo";

test("Maven works from the base's downloads with no host listed, and an agent adds a library from a listed one", async () => {
  for (const path of readdirSync(DEBIAN_REPOSITORY, { recursive: true, encoding: "utf8" })) {
    const file = join(DEBIAN_REPOSITORY, path);
    if (statSync(file, { throwIfNoEntry: false })?.isFile()) registry.serve(`/maven/${path}`, readFileSync(file));
  }
  const identify = (name: string) => `<groupId>acme</groupId><artifactId>${name}</artifactId><version>1</version>`;
  const describeProject = (name: string, more = "") =>
    `<project><modelVersion>4.0.0</modelVersion>${identify(name)}${more}</project>\n`;
  for (const name of ["first", "added"]) {
    const source = { [`${name}.java`]: `interface ${name} { String NAME = "${name}"; }` };
    registry.serve(`/maven/acme/${name}/1/${name}-1.jar`, pack(source, "javac *.java && jar c *.class"));
    registry.serve(`/maven/acme/${name}/1/${name}-1.pom`, describeProject(name));
  }
  const plugin = "org/apache/maven/plugins/maven-compiler-plugin";
  const version = readdirSync(join(DEBIAN_REPOSITORY, plugin)).sort(new Intl.Collator("en", { numeric: true }).compare);
  const compile = `mvn -B -q org.apache.maven.plugins:maven-compiler-plugin:${version.at(-1)}:compile`;
  const mirror = `<id>own</id><mirrorOf>*</mirrorOf><url>http://${registry.address}/maven</url>`;
  const dependency = (name: string) => `<dependency>${identify(name)}</dependency>`;

  const changed = await expectPackages({
    files: {
      ".mvn/maven.config": "--settings=.mvn/settings.xml\n-Dmaven.compiler.source=8\n-Dmaven.compiler.target=8\n",
      ".mvn/settings.xml": `<settings><mirrors><mirror>${mirror}</mirror></mirrors></settings>`,
      "pom.xml": describeProject("notes", `<dependencies>${dependency("first")}</dependencies>`),
      "src/main/java/Main.java": "class Main { public static void main(String[] a) { System.out.print(first.NAME); } }",
    },
    // Java would not ask a proxy for a loopback address.
    config: { setup: compile, env: { MAVEN_OPTS: "-Dhttp.nonProxyHosts= -XX:TieredStopAtLevel=1" } },
    test: `${compile} >&2 && java -cp target/classes Main`,
    add: `sed -i 's|</dependencies>|${dependency("added")}&|' pom.xml && sed -i 's/first.NAME/& + " " + added.NAME/' src/main/java/*`,
  });

  expect(changed).toEqual(["README.md", "pom.xml", "src/main/java/Main.java"]);
});
