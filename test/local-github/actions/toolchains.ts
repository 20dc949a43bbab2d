import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { basename, delimiter, join, resolve } from "node:path";
import semver from "semver";
import { actionName } from "./skips.js";

/** How the local GitHub stands in for an action that sets up a toolchain. It downloads no toolchain. */
export interface Toolchain {
  /** The command that prints the version. */
  probe: [program: string, ...args: string[]];
  /** The input that asks for a version. With `-file` added, it names a file that does. */
  input?: string;
  /** Bash that does the rest of the action's work. It gets the inputs as an action does, and the program as $1. */
  script?: string;
}

export interface Installation {
  path: string;
  version: string;
}

// A virtual environment keeps what the job installs out of the user's Python.
const PYTHON = `"$1" -m venv "$RUNNER_TEMP/python"
echo "$RUNNER_TEMP/python/bin" >> "$GITHUB_PATH"`;
const RUBY = `echo "GEM_HOME=$RUNNER_TEMP/gems" >> "$GITHUB_ENV"
echo "$RUNNER_TEMP/gems/bin" >> "$GITHUB_PATH"
if [ "$(printenv INPUT_BUNDLER-CACHE)" = true ]; then GEM_HOME=$RUNNER_TEMP/gems bundle install; fi`;
// pnpm is an npm package, so the version that was asked for can be had.
const PNPM = `manager=$("$1" -p 'require("./package.json").packageManager?.split("+")[0] ?? ""' 2>/dev/null || true)
if [ -n "$INPUT_VERSION" ]; then manager=pnpm@$INPUT_VERSION; fi
npm install --global "\${manager:-pnpm}"
if [ "$INPUT_RUN_INSTALL" = true ]; then pnpm install; fi`;

const TOOLCHAINS: Record<string, Toolchain> = {
  "actions/setup-node": { probe: ["node", "--version"], input: "node-version" },
  "actions/setup-python": { probe: ["python3", "--version"], input: "python-version", script: PYTHON },
  "actions/setup-go": { probe: ["go", "version"], input: "go-version" },
  "actions/setup-java": { probe: ["java", "-version"], input: "java-version" },
  "actions/setup-dotnet": { probe: ["dotnet", "--version"], input: "dotnet-version" },
  "ruby/setup-ruby": { probe: ["ruby", "--version"], input: "ruby-version", script: RUBY },
  "oven-sh/setup-bun": { probe: ["bun", "--version"], input: "bun-version" },
  "denoland/setup-deno": { probe: ["deno", "--version"], input: "deno-version" },
  "astral-sh/setup-uv": { probe: ["uv", "--version"], input: "version" },
  "dtolnay/rust-toolchain": { probe: ["cargo", "--version"], input: "toolchain" },
  "actions-rust-lang/setup-rust-toolchain": { probe: ["cargo", "--version"], input: "toolchain" },
  "pnpm/action-setup": { probe: ["node", "--version"], script: PNPM },
};

const versions = new Map<string, string | undefined>([[process.execPath, process.versions.node]]);

export function toolchainOf(uses: string | undefined): Toolchain | undefined {
  return TOOLCHAINS[actionName(uses)];
}

/** Undefined for a program that does not work without the user's HOME, as a job would find too. */
function probeVersion(program: string, args: string[], searchPath: string): string | undefined {
  if (!versions.has(program)) {
    const env = { PATH: searchPath, HOME: "/nonexistent" };
    const { status, stdout, stderr } = spawnSync(program, args, { env, cwd: "/", encoding: "utf8", timeout: 10_000 });
    versions.set(program, status === 0 ? semver.coerce(stdout + stderr)?.version : undefined);
  }
  return versions.get(program);
}

/** Every working copy of the toolchain's program, in the order of the path. */
export function listInstallations({ probe: [program, ...args] }: Toolchain, searchPath: string): Installation[] {
  const paths = new Set(searchPath.split(delimiter).map((folder) => join(folder, program)));
  return [...paths].filter(existsSync).flatMap((path) => {
    const version = probeVersion(path, args, searchPath);
    return version ? [{ path, version }] : [];
  });
}

/** A name such as `lts/*` or `stable` fits nothing, since only a download could tell what it means today. */
export function fitsVersion({ version }: Installation, wanted: string): boolean {
  return semver.satisfies(version, wanted);
}

/** The first that fits, or else the newest. */
export function chooseInstallation(found: Installation[], wanted: string): Installation | undefined {
  const fitting = found.find((installation) => fitsVersion(installation, wanted));
  return fitting ?? found.toSorted((a, b) => semver.rcompare(a.version, b.version))[0];
}

function readVersionFile(file: string, program: string): string {
  const text = readFileSync(file, "utf8");
  if (basename(file) === "package.json") return JSON.parse(text).engines?.node ?? "";
  if (basename(file) === "go.mod") return /^go (\S+)/m.exec(text)?.[1] ?? "";
  if (basename(file) === "pyproject.toml") {
    const range = program === "python3" && /^requires-python *= *["'](.*)["']/m.exec(text)?.[1];
    return range ? range.replaceAll(",", " ") : "";
  }
  // It lists each tool under a name such as nodejs, python or golang.
  if (basename(file) === ".tool-versions") {
    return new RegExp(`^${program.replace(/\d$/, "")}\\w* +(\\S+)`, "m").exec(text)?.[1] ?? "";
  }
  return /^[^#\s].*/m.exec(text)?.[0].trim() ?? "";
}

/** The version that a set-up step asks for; empty if any will do. */
export function readWantedVersion(uses: string, inputs: Record<string, string>, workspace: string): string {
  const toolchain = toolchainOf(uses);
  if (!toolchain?.input) return "";
  const { input, probe } = toolchain;
  // Of several versions, the last becomes the default.
  if (inputs[input]) return inputs[input].trim().split("\n").at(-1) ?? "";
  const file = inputs[`${input}-file`];
  if (file) return readVersionFile(resolve(workspace, file), probe[0]);
  return actionName(uses) === "dtolnay/rust-toolchain" ? uses.replace(/.*@/, "") : "";
}
