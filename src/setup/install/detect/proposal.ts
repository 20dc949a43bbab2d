import { posix } from "node:path";
import type { CiCommand, LeftOut } from "../ci/job-plan.js";
import type { ToolchainStep } from "../ci/known-actions.js";
import type { CiReading } from "../ci/read-ci.js";
import { changeFolder, joinLines, type ShellLine, toShellLine } from "../ci/shell-lines.js";
import { assignVariables, type Variables } from "../ci/variables.js";
import { type Commands, detectMakeTest, detectParts, detectPartsIn, type Part, type Stack } from "./commands.js";
import { findMissingSdk, useWritableFlutter } from "./dart-sdk.js";
import { detectGenerators } from "./generators.js";
import { detectHosts } from "./hosts.js";
import { listProjectFolders, type Tree } from "./tree.js";

/** The settings that say how a project is built and tested. */
export interface Proposal extends Commands, Pick<Variables, "env" | "secrets"> {
  /** The steps of CI, and one for an SDK that neither they nor the runner provide. */
  steps: ToolchainStep[];
  hosts: string[];
  ports: number[];
  /** What the tests need that the sandbox does not have. */
  needs?: string;
  /** Variables and secrets of CI's that were not taken. */
  withheld: LeftOut[];
}

/** For each stack, the programs that need its packages, and those that install them. */
const PROGRAMS: Record<Stack, [uses: RegExp, installs: RegExp]> = {
  node: [
    /^(npm|pnpm|yarn|bun|nr|jest|vitest|turbo|nx)\b/,
    /^((npm|pnpm|yarn|bun)( \S+)*? (ci|install|i)( -(?!g\b|-global)\S*( [^-]\S*)?)*|yarn( -\S+)*|nci)$/,
  ],
  python: [/^(pytest|unittest|manage\.py)\b/, /^(pip[\d.]*|uv|poetry|pdm|pipenv|rye) (pip|install|sync)\b/],
  go: [/^(go|gotestsum|ginkgo|richgo)\b/, /^go (mod download|get)/],
  cargo: [/^cargo\b/, /^cargo fetch/],
  maven: [/^\S*mvnw?\b/, /^\S*mvnw?\b/],
  gradle: [/^\S*gradlew?\b/, /^\S*gradlew?\b/],
  dotnet: [/^dotnet\b/, /^dotnet restore/],
  ruby: [/^\S*(rake|rspec|rails|rubocop|appraisal)\b/, /^bundle( install|$)/],
  php: [/^\S*(composer|phpunit|pest|artisan)\b/, /^composer( -\S+)* (install|update)/],
  dart: [/^(dart|flutter)\b/, /^((dart|flutter) (pub|packages) (get|upgrade)|melos b)/],
  mix: [/^mix\b/, /^mix deps\.get/],
  swift: [/^swift\b/, /^swift package resolve/],
};

/** What CI does, where its tests can be taken, and else what the project's files suggest. */
export function propose(tree: Tree, ci: CiReading): Proposal {
  const parts = detectParts(tree);
  const { env, secrets, assignments, leftOut } = assignVariables(ci.setup, ci.checks);
  const toLine = (command: CiCommand): ShellLine => toShellLine(command, assignments.get(command) ?? []);
  const isFromCi = ci.checks.length > 0;
  const used = isFromCi ? findUsedParts(tree, [...ci.setup, ...ci.checks]) : parts;
  const install = (part: Part): ShellLine[] =>
    [...part.setup, ...(isFromCi ? [] : detectGenerators(tree, part))]
      .filter((text) => !isProvided(text, ci))
      .map((text) => ({ before: changeFolder(part.folder), text }));
  // CI may leave installing to an action, or to the test command. Here only set-up has the whole network.
  const missing = used.filter((part) => !isInstalled(part, ci));
  const tools = ci.setup.findLastIndex(({ lines }) =>
    /^(corepack|pipx|npm (config|(i|install) (-g|--global)))\b/.test(lines[0] ?? ""),
  );
  let setup = ci.setup.map(toLine).toSpliced(tools + 1, 0, ...missing.flatMap(install));
  let tests = isFromCi
    ? ci.checks.map(toLine)
    : parts.flatMap(({ folder, test }) => (test ? [{ before: changeFolder(folder), text: test }] : []));
  const steps = [...ci.steps, ...findMissingSdk(used, ci.steps)];
  if (steps.some((step) => "uses" in step && step.uses.includes("flutter")))
    [setup, tests] = useWritableFlutter(setup, tests);
  const test = joinLines(tests) || detectMakeTest(tree);
  const commands = [...new Set(setup.map((line) => joinLines([line])))];
  const settings = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const needs = ci.needs ?? (used.some((part) => usesTestcontainers(tree, part)) ? "Docker" : undefined);
  return {
    ...{ steps, setup: commands, test, env, secrets, ports: ci.ports, withheld: leftOut },
    hosts: detectHosts(tree, [...parts, ...used], [...commands, ...settings]),
    needs: ci.hearsWork ? needs : undefined,
  };
}

/** For each command, the nearest part of a stack that it uses. */
function findUsedParts(tree: Tree, commands: CiCommand[]): Part[] {
  const listUpwards = (folder: string): string[] =>
    folder === "." ? [folder] : [folder, ...listUpwards(posix.dirname(folder))];
  const found = commands.flatMap(({ folder, lines, kind, text }): Part[] => {
    // uv finds the project itself, and installs what the options ask for before it runs anything.
    const uv = /^uv run( --(locked|frozen|dev|all-\w+|(extra|group|python|package)[ =]\S+))*/.exec(text)?.[0];
    if (uv) return [{ stack: "python", folder, setup: [uv.replace("run", "sync")] }];
    const around = kind === "install" ? [] : listUpwards(folder).flatMap((one) => detectPartsIn(tree, one));
    const used = around.filter(({ stack }) => lines.some((line) => PROGRAMS[stack][0].test(line)));
    return used.filter((part) => used.find(({ stack }) => stack === part.stack) === part);
  });
  return [...new Map(found.map((part) => [`${part.stack} ${part.folder}`, part])).values()];
}

function isInstalled({ stack, folder }: Part, ci: CiReading): boolean {
  const isNear = (other: string): boolean => other === "." || folder === "." || `${folder}/`.startsWith(`${other}/`);
  return ci.setup.some(
    (command) => isNear(command.folder) && command.lines.some((line) => PROGRAMS[stack][1].test(line)),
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
    /^(package\.json|pyproject\.toml|.*requirements.*\.txt|go\.mod|Cargo\.toml|pom\.xml|build\.gradle(\.kts)?|Gemfile|.*\.csproj|Directory\.Packages\.props)$/;
  const uses = /^(?!.*\/\/ indirect).*(testcontainers|ory\/dockertest)/im;
  return [...top.listFolders(), ...listProjectFolders(top)]
    .map(top.enter)
    .some(({ named, text }) => named(manifests).some((name) => uses.test(text(name))));
}
