import { posix } from "node:path";
import { type ActionsFile, startsOnWork } from "../actions-files.js";
import type { Tree } from "../detect/tree.js";
import { chooseJobs } from "./choose-jobs.js";
import { isUnresolved } from "./expressions.js";
import { fitCommands } from "./fit-commands.js";
import { type CiCommand, type JobPlan, type LeftOut, planJob } from "./job-plan.js";
import { type CiService, listPorts, readJobs } from "./jobs.js";
import { getActionName, type ToolchainStep } from "./known-actions.js";

/** What Towpath's own job takes over from the project's CI. */
export interface JobParts {
  steps: ToolchainStep[];
  services: Record<string, CiService>;
}

export interface Taken {
  file: string;
  what: string;
  as: "toolchain" | "service" | "setup" | "test";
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
  taken: Taken[];
  leftOut: LeftOut[];
}

export function readCi(tree: Tree, files: readonly ActionsFile[], { withLint = true } = {}): CiReading {
  const plan = (some: ActionsFile[]): JobPlan[] =>
    some.flatMap((file) => readJobs(tree, file)).map((job) => planJob(tree, job));
  const onWork = plan(files.filter(startsOnWork));
  // Some projects test only what is pushed to their main branch.
  const hearsWork = onWork.some(({ hasTests, job }) => hasTests || job.calls);
  const plans = hearsWork
    ? onWork
    : [...onWork, ...plan(files.filter((file) => !startsOnWork(file) && file.triggers.get("push")?.branches))];
  const { tests, lints, leftOut } = chooseJobs(plans);
  const reading: CiReading = {
    steps: [],
    services: {},
    ports: [],
    setup: [],
    checks: [],
    taken: [],
    leftOut,
    hearsWork,
  };
  reading.needs = tests.find(({ needs }) => needs)?.needs;

  const runnable = tests.filter(({ hasLostTests }) => !hasLostTests);
  const isWhole = runnable.length > 0 && tests.every(({ hasLostTests, needs }) => !hasLostTests || needs);
  const used = isWhole ? [...runnable, ...(withLint ? lints : [])] : [];
  const withTools = isWhole
    ? used
    : tests.length > 0
      ? tests
      : plans.filter(({ toolchains }) => toolchains.length > 0).slice(0, 1);
  for (const one of withTools) addToolchains(reading, one);
  for (const one of tests) addServices(reading, one);
  for (const one of new Set([...tests, ...used])) leftOut.push(...one.leftOut);
  for (const one of used) addCommands(reading, one, fitCommands(tree, one.commands), withLint);
  // Lints go first, after the builds that they may need. They are quick, and the judge adds arguments to the last command.
  const firstTest = reading.checks.findIndex(({ kind }) => kind === "test");
  const lastTest = reading.checks.findLastIndex(({ kind }) => kind === "test");
  reading.checks.splice(firstTest, 0, ...reading.checks.splice(lastTest + 1));
  return reading;
}

function addToolchains({ steps, ports, taken }: CiReading, plan: JobPlan): void {
  const identify = (step: ToolchainStep): string =>
    "run" in step ? step.run : getActionName(step.uses).replace(/.*(rust|actions-rs\/toolchain).*/, "rust");
  const earlier = [...steps];
  for (const { file, step } of plan.toolchains) {
    const same = earlier.find((other) => identify(other) === identify(step));
    if (same && "uses" in same && "uses" in step && !same.uses.includes("install-action")) {
      // The first job's version stands, with the components that any job needs.
      const components = new Set([same, step].flatMap((one) => one.with?.components?.split(/[\s,]+/) ?? []));
      if (step.uses.endsWith("@clippy")) components.add("clippy");
      if (components.size > 0) same.with = { ...same.with, components: [...components].join(", ") };
    } else if (!steps.some((other) => JSON.stringify(other) === JSON.stringify(step))) {
      steps.push(structuredClone(step));
      const versions =
        "uses" in step ? Object.entries(step.with ?? {}).filter(([key]) => /version|toolchain|sdk/.test(key)) : [];
      const what =
        "run" in step ? step.run : [getActionName(step.uses), ...versions.map(([, value]) => value)].join(" ");
      taken.push({ file, what, as: "toolchain" });
    }
  }
  ports.push(...plan.ports.filter((port) => !ports.includes(port)));
}

function addServices(reading: CiReading, { job }: JobPlan): void {
  const { file } = job;
  for (const [name, service] of Object.entries(job.services)) {
    const ports = listPorts(service).map(({ outer }) => outer);
    if (name in reading.services || ports.some((port) => reading.ports.includes(port))) continue;
    const why = findServiceProblem(service, ports);
    if (why) {
      reading.leftOut.push({ file, what: `service ${name}`, why });
      reading.needs ??= `the service ${name}`;
      continue;
    }
    reading.services[name] = service;
    reading.ports.push(...ports);
    reading.taken.push({ file, what: `${name} (${service.image}) on port ${ports.join(", ")}`, as: "service" });
  }
}

function findServiceProblem(service: CiService, ports: number[]): string | undefined {
  if (
    isUnresolved(
      Object.values(service)
        .map((part) => JSON.stringify(part))
        .join(),
    )
  )
    return "it needs a value that only CI has";
  // Agents can reach a service, and through such a one the runner.
  if (
    /--privileged|--cap-add|--(net|network|pid)[ =]host|(^|\s)(-v|--volume|--mount)\b|\bdind\b/.test(
      `${service.options} ${service.image}`,
    )
  )
    return "it has access to the runner";
  return ports.length === 0 || ports.some((port) => port < 1024 || port > 65535)
    ? "the sandbox reaches only published ports from 1024 up"
    : undefined;
}

function addCommands(reading: CiReading, { hasTests, needs }: JobPlan, commands: CiCommand[], withLint: boolean): void {
  const isCheck = ({ kind }: CiCommand): boolean => kind === "test" || kind === "lint";
  const last = commands.findLastIndex(isCheck);
  const earlier = [...reading.setup, ...reading.checks];
  let isBuilt = false;
  for (const [index, command] of commands.entries()) {
    const { kind, file, text, folder } = command;
    const leave = (why: string): void => void reading.leftOut.push({ file, what: text, why });
    const isSame = (other: CiCommand): boolean =>
      other.folder === folder &&
      (other.text === text ||
        (isPlainInstall(command) &&
          isPlainInstall(other) &&
          other.lines[0]?.split(" ")[0] === command.lines[0]?.split(" ")[0]));
    if (earlier.some(isSame) || (kind === "lint" && !withLint)) continue;
    if (index > last) leave(`it comes after the ${hasTests ? "tests" : "lint"}`);
    // A set-up that fails stops every step, and this one may need the missing server.
    else if (needs && (kind === "generate" || kind === "unknown")) leave(`its job needs ${needs}`);
    else {
      // An agent that runs `test` must not test an old build, so a build belongs there, with what follows it.
      isBuilt ||= kind === "build" || kind === "test";
      const as = kind === "install" || !(isBuilt || isCheck(command)) ? "setup" : "test";
      reading[as === "setup" ? "setup" : "checks"].push(command);
      reading.taken.push({ file, what: folder === "." ? text : `${text} (in ${posix.normalize(folder)})`, as });
    }
  }
}

/** A second job's install of the same lock file would undo the first's options. */
function isPlainInstall({ lines }: CiCommand): boolean {
  return /^(npm|pnpm|yarn|bun|composer|poetry)( ci| install| i| update)?( --?(?!g\b|global)\S+)*$/.test(lines[0] ?? "");
}
