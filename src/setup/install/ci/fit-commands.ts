import { posix } from "node:path";
import { quote } from "shlex";
import type { Tree } from "../detect/tree.js";
import type { CiCommand } from "./job-plan.js";

const PIP_INSTALL =
  /^((?:python[\d.]* -m )?pip3? install\b.*?) ["']?((poetry|pipenv|pdm|uv|hatch)(?:[=<>~][^\s"']*)?)["']?( .*|$)/;
const NEEDS_VENV =
  /^(pip[\d.]* install|uv pip (install|sync)|poetry config virtualenvs\.create false|pipenv .*--system)/;
const OWN_PACKAGE = /(\bpip[\d.]* install\b.*?)(?<! -e| --editable) (["']?\.(?:\[[^\]]*\])?["']?)(?= |$)/;
const COREPACK = /^corepack enable\b( --install-directory.*)?/;
export const ACTIVATE = ". .venv/bin/activate";

/** Changes one job's commands where the sandbox differs from a runner, or where they would skip tests. */
export function fitCommands(tree: Tree, commands: CiCommand[]): CiCommand[] {
  const selectsCrates = commands.some(
    ({ kind, text }) => kind === "test" && /cargo .*( -p |--package|--workspace|--all( |$)|--manifest-path)/.test(text),
  );
  const goTests = commands.filter(({ lines }) => lines.some((line) => /^go test\b/.test(line)));
  const toxSettings = ["tox.ini", "setup.cfg", "pyproject.toml"].map(tree.text).join("\n");
  const hasToxPlugin = /^\[(tool\.tox\.)?gh(-actions|\.python)?\]/m.test(toxSettings);
  const fitted = commands.flatMap(installManagerApart).map((command): CiCommand => {
    let text = command.text
      // The system's packages and folders are read-only. `~/.local/bin` is on PATH.
      .replace(/(playwright install.*) --with-deps/, "$1")
      .replace(/^(pnpm (add|i|install) (-g|--global)|yarn global add)\b/, "npm install --global")
      .replace(COREPACK, "mkdir -p ~/.local/bin && corepack enable --install-directory ~/.local/bin");
    // The plugins that choose tox's environments act only on Actions.
    if (hasToxPlugin && command.isSimple && /^tox\b(?!.* -[efm])/.test(command.lines[0] ?? ""))
      text = `GITHUB_ACTIONS=true ${text}`;
    // The tests would run on the copy that set-up installed, and not on an agent's edits.
    if (command.isSimple) text = text.replace(OWN_PACKAGE, "$1 -e $2");
    // Without a package, Go tests the top folder alone.
    if (goTests.length === 1 && command.isSimple && /^go test( -\S+)*$/.test(text)) text += " ./...";
    if (!selectsCrates && hasUntestedMembers(tree, command.folder))
      text = text.replace(/\bcargo( \+\S+)? (test|nextest run)\b/, "$& --workspace");
    return { ...command, text, isSimple: command.isSimple && !text.startsWith("mkdir") };
  });
  return addVirtualEnvironment(addBundlePath(fitted));
}

/** A package manager that is inside the project's environment would remove itself from there. */
function installManagerApart(command: CiCommand): CiCommand[] {
  const [, start = "", wanted, name = "", end = ""] = PIP_INSTALL.exec(command.text) ?? [];
  const rest = start + end;
  // Its plugins must be beside it.
  if (!wanted || !command.isSimple || rest.includes(`${name}-`)) return [command];
  const apart = { ...command, text: `pipx install ${quote(wanted)}`, lines: [`pipx install ${wanted}`] };
  const isAlone = /install( -\S+| pip| wheel| setuptools| virtualenv)*$/.test(rest);
  return isAlone ? [apart] : [apart, { ...command, text: rest }];
}

/** In a workspace whose top is a package too, `cargo test` tests that package alone. */
function hasUntestedMembers(tree: Tree, folder: string): boolean {
  const manifest = tree.text(posix.join(folder, "Cargo.toml"));
  return /^\s*members\s*=/m.test(manifest) && /^\[package\]/m.test(manifest) && !manifest.includes("default-members");
}

function addBundlePath(commands: CiCommand[]): CiCommand[] {
  if (commands.some(({ text }) => /\bbundle .*\bpath\b/.test(text))) return commands;
  return commands.flatMap((command) => {
    if (/^gem install /.test(command.text))
      return { ...command, text: `${command.text} --user-install --bindir ~/.local/bin` };
    if (!/^bundle( install|$)/.test(command.text)) return command;
    return [{ ...command, text: "bundle config set --local path vendor/bundle" }, command];
  });
}

/** The runner's Python is read-only, and packages under HOME would stay after the work has dropped them. */
function addVirtualEnvironment(commands: CiCommand[]): CiCommand[] {
  const isActivated = ({ preamble, text, env }: CiCommand): boolean =>
    /venv\/bin/.test([...preamble, text, env.PATH].join());
  const makesOwn = commands.some(({ lines }) => lines.some((line) => /^(venv|virtualenv|uv venv)\b/.test(line)));
  const first = commands.findIndex((one) => one.lines.some((line) => NEEDS_VENV.test(line)) && !isActivated(one));
  if (first < 0 || makesOwn) return commands;
  const create = {
    text: "python3 -m venv .venv",
    folder: ".",
    preamble: [],
    env: {},
    secrets: [],
    lines: ["venv .venv"],
  };
  const inside = commands.slice(first).map((command) => ({
    ...command,
    inVenv: true,
    text: command.text
      .replace(/(\bpip[\d.]* (?:install|sync).*?) --(?:system|user)\b/, "$1")
      .replace(/\bflake8(?= \.( |$)| -|$)/, (found) =>
        command.kind === "lint" ? `${found} --extend-exclude .venv` : found,
      ),
  }));
  return [...commands.slice(0, first), { ...(commands[first] as CiCommand), ...create, kind: "install" }, ...inside];
}
