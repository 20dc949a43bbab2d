import { posix } from "node:path";
import { type ActionsFile, startsOnWork } from "../actions-files.js";
import { detectParts } from "../detect/commands.js";
import type { Tree } from "../detect/tree.js";
import { findNeedlessExtras, findSubmoduleToken } from "./checkout-settings.js";
import { chooseJobs } from "./choose-jobs.js";
import { fitCommands } from "./fit-commands.js";
import { addServices, addToolchains } from "./job-parts.js";
import { type CiCommand, isChore, type JobPlan, type LeftOut, planJob } from "./job-plan.js";
import { type CiJob, type CiService, readJobs } from "./jobs.js";
import type { ToolchainStep } from "./known-actions.js";

/** What Towpath's own job takes over from the project's CI. */
export interface JobParts {
  steps: ToolchainStep[];
  services: Record<string, CiService>;
}

export interface Taken {
  file: string;
  what: string;
  as: "job" | "toolchain" | "service" | "setup" | "test";
}

export interface CiReading extends JobParts {
  ports: number[];
  setup: CiCommand[];
  /** Builds and lints, then tests. Empty when CI's tests could not be taken. */
  checks: CiCommand[];
  /** What the tests need that the sandbox does not have. */
  needs?: string;
  /** A work branch starts CI's tests, so they could stand in for the sandbox's. */
  hearsWork: boolean;
  /** CI may run tests beside those that were taken. */
  mayHideTests: boolean;
  /** What CI gives to the actions and workflows that `init` cannot read, as `name=value`. Undefined if it has none. */
  unreadInputs?: string[];
  /** The variables of the most ordinary job, for when none of its commands can be taken. */
  jobEnv: Record<string, string>;
  /** Submodules or LFS files that the project has, and CI's tests do without. */
  needless: ReturnType<typeof findNeedlessExtras>;
  submoduleToken?: string;
  taken: Taken[];
  leftOut: LeftOut[];
}

export function readCi(tree: Tree, files: readonly ActionsFile[], { withLint = true } = {}): CiReading {
  const plan = (some: ActionsFile[]): JobPlan[] =>
    some.flatMap((file) => readJobs(tree, file)).map((job) => planJob(tree, job));
  const onWork = plan(files.filter(startsOnWork));
  // Some projects test only what is pushed to their main branch.
  const onPush = onWork.some(({ hasTests }) => hasTests)
    ? []
    : plan(files.filter((file) => !startsOnWork(file) && file.triggers.get("push")?.branches));
  const hearsWork =
    onWork.some(({ hasTests, job }) => hasTests || job.calls) && !onPush.some(({ hasTests }) => hasTests);
  const plans = [...onWork, ...onPush];
  const { tests, lints, withToolchain, leftOut, needs, mayHideTests } = chooseJobs(
    tree,
    plans,
    detectParts(tree).some(({ test }) => test),
  );
  const reading: CiReading = {
    steps: [],
    services: {},
    ports: [],
    setup: [],
    checks: [],
    jobEnv: {},
    needless: tests.length > 0 && !mayHideTests ? findNeedlessExtras(tree, plans) : [],
    submoduleToken: findSubmoduleToken(tree, tests),
    taken: [],
    leftOut,
    needs,
    hearsWork,
    mayHideTests,
  };
  const unread = (tests.length > 0 ? tests : plans).flatMap(({ unread }) => unread);
  if (unread.length > 0) reading.unreadInputs = unread.flatMap(Object.entries).map((input) => input.join("="));

  const runnable = tests.filter(({ hasLostTests }) => !hasLostTests);
  const isWhole = runnable.length > 0 && tests.every((one) => !one.hasLostTests || one.needs);
  const used = isWhole ? [...runnable, ...(withLint ? lints : [])] : [];
  for (const { job } of used) reading.taken.push({ file: job.file, what: describeJob(job), as: "job" });
  // The commands that the project's files suggest need toolchains too.
  const candidates = [used, tests, withToolchain];
  const followed = candidates.find((some) => some.length > 0) ?? [];
  for (const one of followed) addToolchains(reading, one);
  reading.jobEnv = { ...followed[0]?.job.workflowEnv, ...followed[0]?.job.env };
  for (const one of tests) addServices(reading, one);
  for (const one of new Set([...tests, ...used])) leftOut.push(...one.leftOut);
  for (const one of used) addCommands(reading, one, fitCommands(tree, one.commands), withLint);
  // The commands that the project's files suggest install no browser.
  for (const one of isWhole ? [] : tests.slice(0, 1))
    reading.setup.push(
      ...fitCommands(tree, one.commands).filter(({ text }) => /^(npx|pnpm|yarn|bunx) .*playwright install/.test(text)),
    );
  // Lints go first, after the builds that they may need. They are quick, and the judge adds arguments to the last command.
  const firstTest = reading.checks.findIndex(({ kind }) => kind === "test");
  const lastTest = reading.checks.findLastIndex(({ kind }) => kind === "test");
  reading.checks.splice(firstTest, 0, ...reading.checks.splice(lastTest + 1));
  return reading;
}

function describeJob({ id, matrix }: CiJob): string {
  const values = Object.entries(matrix).map(([key, value]) => `${key}: ${JSON.stringify(value).replaceAll('"', "")}`);
  return values.length > 0 ? `${id} (${values.join(", ")})` : id;
}

function addCommands(reading: CiReading, { hasTests, needs }: JobPlan, commands: CiCommand[], withLint: boolean): void {
  const isCheck = ({ kind }: CiCommand): boolean => kind === "test" || kind === "lint";
  const lastTest = commands.findLastIndex(({ kind }) => kind === "test");
  // What follows the tests and an unknown command may check that command's result.
  const end = commands.findIndex(
    ({ kind, programs }, index) =>
      hasTests && index > lastTest && kind === "unknown" && !isChore(programs) && commands[index - 1]?.kind !== "lint",
  );
  const last = commands.slice(0, end < 0 ? undefined : end).findLastIndex(isCheck);
  const earlier = [...reading.setup, ...reading.checks];
  let isBuilt = false;
  let hasAddedPackages = false;
  for (const [index, command] of commands.entries()) {
    const { kind, file, text, folder } = command;
    const leave = (why: string): void => void reading.leftOut.push({ file, what: text, why });
    const isSame = (other: CiCommand): boolean =>
      other.folder === folder && (other.text === text || (!hasAddedPackages && isSameInstall(command, other)));
    if (earlier.some(isSame) || (kind === "lint" && !withLint)) continue;
    hasAddedPackages ||= /^composer require/.test(text);
    if (index > last) leave(`it comes after the ${hasTests ? "tests" : "lint"}`);
    // A set-up that fails stops every step, and this one may need the missing server.
    else if (needs && (kind === "generate" || kind === "unknown")) leave(`its job needs ${needs}`);
    else {
      // An agent that runs `test` must not test an old build, so a build belongs there, with what follows it.
      isBuilt ||= kind === "build" || kind === "test";
      // Among the lints, a command that `init` does not know is most likely another.
      const isAmongLints = kind === "unknown" && commands[index - 1]?.kind === "lint" && !isChore(command.programs);
      const as = kind === "install" || !(isBuilt || isAmongLints || isCheck(command)) ? "setup" : "test";
      reading[as === "setup" ? "setup" : "checks"].push(command);
      reading.taken.push({ file, what: folder === "." ? text : `${text} (in ${posix.normalize(folder)})`, as });
    }
  }
}

/** A second job's install of the same lock file would undo the first's options. */
function isSameInstall(...commands: CiCommand[]): boolean {
  const plain =
    /^(npm|pnpm|yarn|bun|composer|poetry)( ci| install| i| update)?( --?(?!g\b|global|filter|workspace)\S+)*$/;
  const [tool, other] = commands.map(({ lines }) => plain.exec(lines[0] ?? "")?.[1]);
  return tool !== undefined && tool === other;
}
