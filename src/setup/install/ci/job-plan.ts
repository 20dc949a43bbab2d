import { quote } from "shlex";
import type { Tree } from "../detect/tree.js";
import { classify, type Purpose } from "./classify.js";
import { isDownload } from "./earlier-jobs.js";
import { isUnresolved, listSecrets, SECRET, UNRESOLVED } from "./expressions.js";
import { type CiJob, type CiStep, joinFolder, WORKSPACE } from "./jobs.js";
import { findBrowserStep, getActionName, readAction, rebuildSystemStep, type ToolchainStep } from "./known-actions.js";
import { CHORE, findKindOfName, findKindOfProgram, type Kind } from "./program-kinds.js";
import { CI_ONLY, findReasonToLeave, REASONS, UNKNOWN } from "./reasons-to-leave.js";
import { listPrograms, type ScriptCommand, splitScript } from "./shell.js";
import { dropUnknownArguments } from "./unknown-values.js";

export interface CiCommand extends ScriptCommand, Purpose {
  file: string;
  /** Every variable that CI gives it. */
  env: Record<string, string>;
  /** The names of those that were meant for it, and not for other jobs or for a deployment. */
  ownVariables: string[];
  /** The secrets that its text names. */
  secrets: string[];
  /** It runs in the virtual environment at the top. */
  inVenv?: boolean;
  /** Only the name of its step says what it is for. */
  isKnownByStep?: boolean;
  /** The programs that its job ran before it. */
  before?: string[];
}

export interface LeftOut {
  file: string;
  what: string;
  why: string;
}

/** What one job offers. */
export interface JobPlan {
  job: CiJob;
  toolchains: { file: string; step: ToolchainStep }[];
  ports: number[];
  commands: CiCommand[];
  leftOut: LeftOut[];
  /** What the job needs that the sandbox does not have. */
  needs?: string;
  /** The job runs tests, though perhaps in a way that cannot be taken. */
  hasTests: boolean;
  /** One of its test commands cannot be taken, so the others alone would pass too easily. */
  hasLostTests: boolean;
  /** It may run tests that `init` cannot see or take: in another repository's workflow, or in a step that was left out. */
  mayHideTests: boolean;
  hasUnknownTool: boolean;
  /** Only a run knows its version of Rust, on which the lints depend. */
  guessesVersion?: boolean;
  /** The inputs of each action, workflow or image that `init` cannot read, and that may install a toolchain. */
  unread: Record<string, string>[];
  /** It tests a package that another job made, not the checkout. */
  usesArtifact: boolean;
}

export function planJob(tree: Tree, job: CiJob): JobPlan {
  const plan: JobPlan = {
    ...{ job, toolchains: [], ports: [], commands: [], leftOut: [] },
    ...{ hasTests: false, hasLostTests: false, hasUnknownTool: false, usesArtifact: false },
    mayHideTests:
      /test|\bci\b|build|package|go|node|python|rust/i.test(job.calls?.replace(/.*\/(?=.*\.ya?ml)/, "") ?? "") ||
      (job.calls !== undefined && /test/i.test(job.title)),
    unread: job.calls ? [job.inputs] : [],
    needs: job.container ? "a job container" : undefined,
  };
  const [, tool = "", version = ""] = /(\w+):(\d[\d.]*)/.exec(job.container.replace("golang", "go")) ?? [];
  if (version) plan.unread.push({ [tool]: version });
  const isForRunner = JSON.stringify(job.matrix).includes("x86_64-unknown-linux-gnu");
  const exported: Record<string, string> = {};
  for (const step of job.steps) {
    plan.usesArtifact ||= isDownload(step) && !plan.hasTests;
    const run = step.uses ? addAction(plan, step.uses, step) : step.run;
    if (!run) continue;
    const folder = joinFolder(
      step.folder,
      step.inputs["working-directory"] ?? step.inputs["build-root-directory"] ?? ".",
    );
    const script = run
      // A variable may name the program.
      .replace(/^( *)"?\$\{?(\w+)\}?"?(?= )/gm, (whole, indent, name) => {
        const value = { ...job.workflowEnv, ...job.env, ...exported, ...step.env }[name] ?? "";
        return /^[\w./ -]+$/.test(value) ? indent + value : whole;
      })
      // For the runner's own target, cross only adds a container.
      .replace(/^( *)cross(?= (build|test) )/gm, isForRunner ? "$1cargo" : "$&")
      .replace(SECRET, "$${$1}")
      .replace(/\$\{\{.*?\}\}/g, () => UNKNOWN)
      .replace(/\$\{GITHUB_WORKSPACE\}/g, () => WORKSPACE)
      .replace(/\$RUNNER_TEMP\b|\$\{RUNNER_TEMP\}/g, "/tmp")
      .replaceAll("\r\n", "\n");
    const commands = splitScript(script, folder).flatMap((command): CiCommand[] => {
      if (readExport(command, exported)) return [];
      const own = { ...job.env, ...exported, ...step.env };
      const purpose = classify(tree, command.folder, command.programs);
      const ships = classify(tree, command.folder, command.preamble.flatMap(listPrograms)).kind === "ship";
      const kind = ships ? "ship" : purpose.kind === "noise" && command.writesFile ? "unknown" : purpose.kind;
      const secrets = listSecrets(run).filter((name) => [...command.preamble, command.text].join().includes(name));
      const env = { ...job.workflowEnv, ...own };
      const ownVariables = Object.keys(job.mayShip ? step.env : own);
      return [{ ...command, ...purpose, kind, file: step.file, env, ownVariables, secrets }];
    });
    nameUnknownCommands(commands, step);
    for (const command of commands) addCommand(tree, plan, withKnownArguments(tree, command), step);
  }
  plan.hasLostTests ||= plan.hasTests && plan.usesArtifact;
  return plan;
}

function isSync({ kind, text }: CiCommand): boolean {
  return kind === "install" && /^(uv sync|poetry install|pdm)/.test(text);
}

function withKnownArguments(tree: Tree, command: CiCommand): CiCommand {
  const shorter = command.kind === "test" || isSync(command) ? dropUnknownArguments(command) : command;
  if (shorter === command) return command;
  const purpose = classify(tree, command.folder, shorter.programs);
  return purpose.kind === command.kind ? { ...shorter, ...purpose } : command;
}

/** Returns the command that the action stands for, if any. */
function addAction(plan: JobPlan, uses: string, step: CiStep): string | undefined {
  const action = readAction(uses, step);
  const { file, inputs } = step;
  const name = getActionName(uses);
  if (action.kind === "command") return action.run;
  if (action.kind === "needless") return undefined;
  if (action.kind === "toolchain") {
    // A second version, set up after the tests, would replace theirs.
    const isSecond = plan.hasTests && plan.toolchains.some(({ step }) => "uses" in step && step.uses === uses);
    if (isSecond && !inputs.components) return undefined;
    plan.guessesVersion ||= Object.entries(inputs).some(([key, value]) => key === "toolchain" && isUnresolved(value));
    plan.toolchains.push({ file, step: action.step });
    if (action.port) plan.ports.push(action.port);
    if (inputs["activate-environment"] === "true") return `uv venv\necho ${WORKSPACE}/.venv/bin >> $GITHUB_PATH`;
    if (inputs["bundler-cache"] === "true") return "bundle install";
    const registry = name === "actions/setup-node" && inputs["registry-url"];
    return registry ? writeNpmSettings(registry, inputs.scope) : undefined;
  }
  if (!plan.hasTests && action.kind === "server") plan.needs ??= name;
  if (action.kind === "unknown" && !plan.commands.some(({ kind }) => kind === "lint")) plan.hasUnknownTool = true;
  if (action.kind === "unknown" && !plan.hasTests) plan.unread.push(inputs);
  if (action.kind === "unknown" && /test(?!.*(report|result|summary))/i.test(name)) plan.mayHideTests = true;
  const unknown = uses.startsWith("./") ? "it would run outside the sandbox" : "init does not know this action";
  plan.leftOut.push({ file, what: name, why: REASONS[action.kind] ?? unknown });
  return undefined;
}

/** setup-node writes these settings to a file that the sandbox does not show. */
function writeNpmSettings(registry: string, scope: string | undefined): string | undefined {
  if (/\/\/registry\.(npmjs\.org|yarnpkg\.com)/.test(registry) && !scope) return undefined;
  const url = registry.replace(/\/?$/, "/");
  const key = scope ? `${scope.replace(/^@?/, "@")}:registry` : "registry";
  // Without a scope, setup-node takes the repository's owner for GitHub's registry. The lock file has the addresses.
  const route = scope || !url.includes("npm.pkg.github.com") ? `npm config set ${quote(`${key}=${url}`)}\n` : "";
  return `${route}npm config set ${quote(`${url.replace(/^https?:/, "")}:_authToken=\${NODE_AUTH_TOKEN}`)}`;
}

/** Follows `echo NAME=value >> $GITHUB_ENV` and `$GITHUB_PATH`. True for any line that only talks to Actions. */
function readExport({ text, programs }: ScriptCommand, exported: Record<string, string>): boolean {
  const file = />>\s*"?\$\{?GITHUB_(ENV|PATH|OUTPUT|STEP_SUMMARY)\b/.exec(text)?.[1];
  const [program, value = ""] = programs[0] ?? [];
  if (!file || program !== "echo") return false;
  const [, name, given = ""] = /^(\w+)=(.*)$/.exec(value.replace(/\$(PWD\b|\{PWD\}|\(pwd\))/g, () => WORKSPACE)) ?? [];
  const isFixed = (text: string): boolean => !/[$`]/.test(text.replaceAll(WORKSPACE, ""));
  if (file === "ENV" && name) exported[name] = isFixed(given) ? given : UNRESOLVED;
  if (file === "PATH" && !/\$(?!\{?(HOME|PWD|GITHUB_WORKSPACE)\b)|`|(\.local|\.cargo|\.pub-cache|go)\/bin/.test(value))
    exported.PATH = `${value.replace(/^~/, "$HOME")}:${exported.PATH ?? "$PATH"}`;
  return true;
}

/** The step's name says what a command is for when nothing else does. */
function nameUnknownCommands(commands: CiCommand[], step: CiStep): void {
  const named = findKindOfName(step.name);
  const unknown = commands.filter(({ kind, programs }) => kind === "unknown" && !isChore(programs));
  // "Create a release key" only mentions a release.
  const ships = named === "ship" && findKindOfName(step.name.trim().split(" ")[0] ?? "") === "ship";
  if (ships || named === "extra") for (const command of unknown) command.kind = named as Kind;
  const last =
    unknown.at(-1) ??
    commands.findLast(
      ({ kind, text }) =>
        kind === "docker" &&
        / (run|exec|--exit-code-from|--abort-on\S+) /.test(`${text} `) &&
        !/ (-d|--detach)\b/.test(text),
    );
  const isCheck =
    (named === "lint" && last?.isSimple) || (named === "test" && /^(run|execute|unit|test)/i.test(step.name.trim()));
  if (last && named && isCheck && !commands.some(({ kind }) => kind === named))
    Object.assign(last, { kind: named, isKnownByStep: true });
}

export function isChore(programs: string[][]): boolean {
  return programs.every(([name = ""]) => CHORE.test(name));
}

function addCommand(tree: Tree, plan: JobPlan, found: CiCommand, step: CiStep): void {
  const command = keepSecretOutOfFile(avoidSudo(found));
  const { kind, file, text } = command;
  const isForActions = kind === "unknown" && CI_ONLY.test(text) && found.lines.every((line) => /^echo /.test(line));
  const browsers = findBrowserStep(command.lines);
  if (browsers) plan.toolchains.push({ file, step: browsers });
  const manager = /^(\S+) (env|shellenv|export|activate)\b.*\$\{?GITHUB_(ENV|PATH)/.exec(text)?.[1];
  if (manager && !plan.hasTests) plan.needs ??= `the environment of ${manager}`;
  if (kind === "noise" || isForActions) return;
  // The branches of a `case` are for other entries of the matrix.
  if (kind === "system" && !/\bcase .* in\b/.test(text)) {
    const lines = command.lines.filter((line) => findKindOfProgram(line) === "system");
    const steps = lines.flatMap((line) => rebuildSystemStep(line) ?? []);
    plan.toolchains.push(...steps.map((one) => ({ file, step: one })));
    if (steps.length === lines.length) return;
  }
  const isNeeded = !plan.hasTests || kind === "test";
  if (isNeeded && kind !== "ship" && command.usesDocker) plan.needs ??= "Docker";
  if (isNeeded && (kind === "server" || command.inBackground)) plan.needs ??= "a server that the job starts";
  if (kind === "test" && command.programs.some(([name]) => name === "sudo")) plan.needs ??= "sudo";
  const isOptional = step.mayFail || command.mayFail;
  if (kind === "test" && !isOptional) plan.hasTests = true;
  const isUnsure = kind === "lint" && plan.guessesVersion;
  const why = isUnsure ? "it may need the version that only CI knows" : findReasonToLeave(tree, command, step);
  if (!why) plan.commands.push({ ...command, before: plan.commands.flatMap(({ lines }) => lines) });
  else {
    plan.leftOut.push({ file, what: text.replaceAll(UNKNOWN, "…"), why });
    if (kind === "test" && !isOptional) plan.hasLostTests = true;
    if (kind === "ship" && /\b(test|verify|check)\b/.test(text) && !plan.hasTests) plan.mayHideTests = true;
    if (kind === "test" && isOptional) plan.mayHideTests = true;
  }
}

function avoidSudo(command: CiCommand): CiCommand {
  const system = /\/usr(\/local)?\/bin\b/;
  // CI needs sudo to reach Docker. On the user's own computer, the command line must not ask for it.
  // Packages go under HOME in the sandbox.
  const isNeedless = command.kind === "install" || (command.kind === "test" && command.usesDocker);
  if (isNeedless && command.isSimple && /^sudo [^-]/.test(command.text)) {
    const text = command.text.slice("sudo ".length);
    return { ...command, text, programs: listPrograms(text) };
  }
  if (!command.isSimple || !/^(sudo )?(mv|cp|install|tar|chmod|curl) /.test(command.text) || !system.test(command.text))
    return command;
  const text = `mkdir -p ~/.local/bin && ${command.text.replace(/^sudo /, "").replace(system, "$HOME/.local/bin")}`;
  return { ...command, text, isSimple: false, programs: listPrograms(text) };
}

/** npm reads `${NAME}` in its settings from the environment, so the token itself need not be written. */
function keepSecretOutOfFile(command: CiCommand): CiCommand {
  const [, registry, name] = /(\/\/[\w.:/@-]+):_authToken["']?[= ]["']?\$\{?(\w+)/.exec(command.text) ?? [];
  if (!name) return command;
  const text = `npm config set '${registry}:_authToken=\${${name}}'`;
  return { ...command, text, kind: "install", isSimple: true, writesFile: false };
}
