import { posix } from "node:path";
import type { Config } from "../../../config/config.js";
import type { CiCommand, LeftOut } from "../ci/job-plan.js";
import type { ToolchainStep } from "../ci/known-actions.js";
import { findKindOfProgram, unwrap } from "../ci/program-kinds.js";
import type { CiReading } from "../ci/read-ci.js";
import { listPrograms } from "../ci/shell.js";
import { changeFolder, joinLines, type ShellLine, toShellLine } from "../ci/shell-lines.js";
import { listStacks, PROGRAMS } from "../ci/stack-programs.js";
import { assignVariables, keepPlainVariables, type Variables } from "../ci/variables.js";
import { type Commands, detectMakeTest, detectParts, detectPartsIn, type Part } from "./commands.js";
import { useWritableFlutter } from "./dart-sdk.js";
import { detectGenerators } from "./generators.js";
import { detectHosts } from "./hosts.js";
import { findMissingTools } from "./missing-tools.js";
import { FETCHES_AS_IT_RUNS, listPreparations } from "./preparation.js";
import { guessToolchains } from "./toolchain-versions.js";
import { listProjectFolders, type Tree } from "./tree.js";

const UV_RUN = /^uv run( +(--(locked|frozen|(no-)?dev|all-\w+)|(--(extra|(only-)?group|python|package)|-p)[ =]\S+))*/;

/** The settings that say how a project is built and tested. */
export interface Proposal extends Commands, Pick<Variables, "env">, Pick<CiReading, "needless"> {
  secrets: Config["secrets"];
  /** The steps of CI, and those for tools that neither they nor the runner provide. */
  steps: ToolchainStep[];
  hosts: string[];
  ports: number[];
  /** What the tests need that the sandbox does not have. */
  needs?: string;
  /** Variables and secrets of CI's that were not taken. */
  withheld: LeftOut[];
}

/** What CI does, where its tests can be taken, and else what the project's files suggest. */
export function propose(tree: Tree, ci: CiReading): Proposal {
  const parts = detectParts(tree);
  const { env: ofCommands, secrets, assignments, leftOut } = assignVariables(ci.setup, ci.checks);
  const isFromCi = ci.checks.length > 0;
  const env = isFromCi ? ofCommands : keepPlainVariables(ci.jobEnv);
  const guessed = isFromCi ? parts.filter((part) => ci.mayHideTests && part.test && !isTested(part, ci)) : parts;
  const used = [...findUsedParts(tree, [...ci.setup, ...ci.checks]), ...guessed];
  const inPart = ({ folder }: Part, text: string): ShellLine => ({ before: changeFolder(folder), text });
  const install = (part: Part): ShellLine[] =>
    [...part.setup, ...(guessed.includes(part) ? detectGenerators(tree, part) : [])]
      .filter((text) => !isProvided(text, ci))
      .map((text) => inPart(part, text));
  // CI may leave installing to an action, or to the test command. Here only set-up has the whole network.
  const missing = used.filter(
    (part) => guessed.includes(part) || !(isInstalled(part, ci) || FETCHES_AS_IT_RUNS.includes(part.stack)),
  );
  // CI's commands expect Python's packages on PATH, whichever job or action installed them.
  const hasVenv =
    [
      ...ci.setup.filter(({ inVenv }) => inVenv),
      ...missing.filter((part) => !guessed.includes(part) && part.setup.join().includes("venv")),
    ].length > 0;
  const toLine = (command: CiCommand, text = command.text): ShellLine => {
    const inVenv =
      command.inVenv || (hasVenv && ci.checks.includes(command) && listStacks(command.lines).includes("python"));
    return toShellLine({ ...command, text, inVenv }, assignments.get(command) ?? []);
  };
  const afterTools = ci.setup.findLastIndex(({ lines }) =>
    /^(corepack|pipx|mise|npm (config|(i|install) (-f?g|--global)))\b/.test(lines[0] ?? ""),
  );
  let setup = [
    ...ci.setup.map((one) => toLine(one)).toSpliced(afterTools + 1, 0, ...missing.flatMap(install)),
    ...listPreparations(ci.checks).map(([check, text]) => toLine(check, text)),
  ];
  let tests = [
    ...guessed.flatMap((part) => (part.test ? inPart(part, part.test) : [])),
    ...ci.checks.map((one) => toLine(one)),
  ];
  const programs = [...setup, ...tests].flatMap(({ text }) => listPrograms(text));
  const started = [
    ...programs.map((words) => words.join(" ")),
    ...[...ci.setup, ...ci.checks].flatMap(({ started }) => started),
  ];
  const installs = started.filter(
    (line) => findKindOfProgram(unwrap([line])) === "install" || /^(curl|wget) /.test(line),
  );
  const tools = findMissingTools(tree, { started, installs, steps: ci.steps });
  setup = [...tools.setup.map((text) => ({ before: [], text })), ...setup];
  // A job that CI runs with the runner's own toolchain needs no other.
  const versions = guessToolchains(tree, ci.unreadInputs ? used : guessed, ci.unreadInputs ?? [], ci.steps);
  const steps = [...versions, ...ci.steps, ...tools.steps];
  if (steps.some((step) => "uses" in step && step.uses.includes("flutter")))
    [setup, tests] = useWritableFlutter(setup, tests);
  const test = joinLines(tests) || detectMakeTest(tree);
  const commands = [...new Set(setup.map((line) => joinLines([line])))];
  const settings = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const needs = ci.needs ?? (used.some((part) => usesTestcontainers(tree, part)) ? "Docker" : undefined);
  return {
    ...{ steps, setup: commands, test, env, ports: ci.ports, needless: ci.needless, withheld: leftOut },
    secrets: { ...secrets, submodules: ci.submoduleToken },
    hosts: detectHosts(tree, [...parts, ...used], [...commands, ...settings]),
    needs: ci.hearsWork ? needs : undefined,
  };
}

/** For each command, the nearest part of a stack that it uses. */
function findUsedParts(tree: Tree, commands: CiCommand[]): Part[] {
  const listUpwards = (folder: string): string[] =>
    folder === "." ? [folder] : [folder, ...listUpwards(posix.dirname(folder))];
  const found = commands.flatMap(({ folder, lines, kind, text, started }): Part[] => {
    // uv finds the project itself, and installs what the options ask for before it runs anything.
    const runs = started.flatMap((line) => UV_RUN.exec(line)?.[0] ?? []);
    if (runs.length > 0) return runs.map((run) => ({ stack: "python", folder, setup: [run.replace("run", "sync")] }));
    const [, project] = /^dotnet (?:build|test)\b.*? (\S+\.(?:sln[xf]?|\w*proj)["']?)( |$)/.exec(text) ?? [];
    if (project) return [{ stack: "dotnet", folder, setup: [`dotnet restore ${project}`] }];
    const around = kind === "install" ? [] : listUpwards(folder).flatMap((one) => detectPartsIn(tree, one));
    // Go and Cargo fetch unasked, so CI shows no install for a script that hides them.
    const mayHide = (stack: string): boolean =>
      kind === "test" && /^(go|cargo)$/.test(stack) && listStacks(lines).length === 0;
    const used = around.filter(({ stack }) => mayHide(stack) || lines.some((line) => PROGRAMS[stack][0].test(line)));
    return used.filter((part) => used.find(({ stack }) => stack === part.stack) === part);
  });
  return [...new Map(found.map((part) => [`${part.stack} ${part.folder} ${part.setup}`, part])).values()];
}

/** Whether a test command of CI's may reach a part. One whose programs say nothing of its stack may reach any. */
function isTested({ stack, folder }: Part, { checks }: CiReading): boolean {
  return checks.some(({ kind, lines, folder: from }) => {
    const stacks = listStacks(lines);
    const isWithin = from === "." || `${folder}/`.startsWith(`${from}/`) || from.startsWith(`${folder}/`);
    return kind === "test" && (stacks.length === 0 ? isWithin : stacks.includes(stack) && (isWithin || folder === "."));
  });
}

function isInstalled({ stack, folder, setup }: Part, ci: CiReading): boolean {
  // pip may have installed no more than uv itself.
  if (
    setup[0]?.startsWith("uv sync") &&
    !ci.setup.some(({ lines }) => lines.some((line) => /^uv (sync|pip)/.test(line)))
  )
    return false;
  const isNear = (other: string): boolean => other === "." || folder === "." || `${folder}/`.startsWith(`${other}/`);
  // What a lint job installs says nothing of what a test job's action did.
  const lacksInstall = ({ kind, lines, before = [] }: CiCommand): boolean =>
    kind === "test" &&
    stack === "python" &&
    lines.some((line) => PROGRAMS[stack][0].test(line)) &&
    ![...before, ...lines].some((line) => PROGRAMS[stack][1].test(line));
  return (
    !ci.checks.some((check) => lacksInstall(check) && !check.text.startsWith("uv run")) &&
    ci.setup.some((command) => isNear(command.folder) && command.lines.some((line) => PROGRAMS[stack][1].test(line)))
  );
}

/** Whether CI's own steps install the tool that a detected command would. */
function isProvided(command: string, { steps, setup }: CiReading): boolean {
  const tool = /^(?:pipx install|npm install --global) (\w+)/.exec(command)?.[1];
  const others = [...steps.map((step) => ("uses" in step ? step.uses : "")), ...setup.map(({ text }) => text)];
  return (
    tool !== undefined &&
    others.some((text) => new RegExp(`(^|setup-|install \\S*)${tool}[/@=']|install ${tool}$`).test(text))
  );
}

function usesTestcontainers(project: Tree, { folder }: Part): boolean {
  const top = project.enter(folder);
  const manifests =
    /^(package\.json|pyproject\.toml|(.*requirements.*|test.*|dev)\.txt|go\.mod|Cargo\.toml|pom\.xml|build\.gradle(\.kts)?|Gemfile|.*\.csproj|Directory\.Packages\.props)$/;
  const uses = /^(?!.*\/\/ indirect).*(testcontainers|dockertest|dktest|pytest-docker)/im;
  return [...top.listFolders(), ...listProjectFolders(top)]
    .map(top.enter)
    .some(({ named, text }) => named(manifests).some((name) => uses.test(text(name))));
}
