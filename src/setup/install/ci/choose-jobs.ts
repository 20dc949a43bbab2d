import { posix } from "node:path";
import type { Tree } from "../detect/tree.js";
import type { CiCommand, JobPlan, LeftOut } from "./job-plan.js";
import { findClash } from "./second-jobs.js";
import { listStacks } from "./stack-programs.js";

/** Jobs that repeat the tests under special conditions. */
const VARIANT = listWords(
  String.raw`msrv min min(imal|imum|rust)\w* lowest nightly beta canary next(?!.?js) unstable \w*saniti[sz]\w* [amt]san`,
  String.raw`valgrind loom cross wasm\w* wasi no.std (free|open|net)bsd ios arm\w* musl alpine i686 32.?bits? cov cover\w*`,
  String.raw`codecov sonar\w* compat\w* old legacy bun deno browsers? docker image nix release deploy\w* publish\w*`,
);
/** Jobs that check something other than the code's own tests, or that need the whole product running. */
const APART = listWords(
  String.raw`bench\w* perf\w* fuzz\w* mutat\w* mutants pitest stryker infection codeql security audit downstream ecosystem e2e end.to.end`,
  "playwright cypress smoke visual docs? documentation examples? preview pages autofix size wheels? sdist copilot",
  String.raw`miri emulator instrument\w* dependabot changelog commit\w*`,
);
const FOR_APPLE = /xcode|swift |\b(ios|macos)/i;
const ORDINARY = /\b(tests?|ci|unit|build|main|checks?|stable|linux|ubuntu)\b/;

export interface ChosenJobs {
  /** Jobs whose tests, together, are the project's. The most ordinary comes first. */
  tests: JobPlan[];
  lints: JobPlan[];
  /** The most ordinary job that has a toolchain, for a project whose tests are in none. */
  withToolchain: JobPlan[];
  leftOut: LeftOut[];
  /** What the tests need that the sandbox does not have. */
  needs?: string;
  /** An ordinary job may run tests beside those that can be taken. */
  mayHideTests: boolean;
}

export function chooseJobs(tree: Tree, plans: JobPlan[], hasUsualTests: boolean): ChosenJobs {
  const mayHideTests = plans.some((plan) => (plan.mayHideTests || plan.hasLostTests) && !isSpecial(plan));
  const chosen: ChosenJobs = { tests: [], lints: [], withToolchain: [], leftOut: [], mayHideTests };
  const leave = ({ job }: JobPlan, why: string): void => {
    chosen.leftOut.push({ file: job.file, what: `job ${job.id}`, why });
  };
  const all = plans.toSorted((a, b) => rate(b) - rate(a));
  chosen.withToolchain = all.filter(({ toolchains }) => toolchains.length > 0).slice(0, 1);
  // What a job runs on macOS mostly works on Linux too. What it runs on Windows does not.
  const ranked = all.filter(({ job }) => job.system !== "windows");
  for (const plan of ranked.filter(({ hasTests }) => hasTests)) {
    // The tests of a website or of the running product do not stand in for those that the project's files suggest.
    const isBeside = hasUsualTests && chosen.tests.length === 0 && APART.test(getWords(plan));
    const why = isBeside ? "it is not the ordinary test run" : findReasonToSkipTests(tree, plan, chosen.tests);
    // Tests that skip themselves without their servers would pass too easily.
    if (!why || testsWithCompose(plan)) chosen.needs ??= plan.needs;
    // CI is then the check, and the part has a job whose commands can run here.
    const isForCi = plan.needs && chosen.tests.length > 0 && !hasOwnPart(tree, plan, chosen.tests);
    if (why || isForCi) leave(plan, why ?? `it needs ${plan.needs}`);
    else chosen.tests.push(plan);
  }
  for (const plan of ranked.filter(({ hasTests, job }) => !hasTests && job.system === "linux")) {
    const why = findReasonToSkipLint(tree, plan, chosen.tests);
    if (why) leave(plan, why);
    else chosen.lints.push(plan);
  }
  return chosen;
}

/** The most ordinary job for each part of the project is taken. A further one must add tests, and fit in. */
function findReasonToSkipTests(tree: Tree, plan: JobPlan, chosen: JobPlan[]): string | undefined {
  const [first] = chosen;
  if (!first) return undefined;
  const { job } = plan;
  const tests = listTests(plan);
  if (
    chosen.some((other) => other.job.file === job.file && other.job.title === job.title && hasOtherValues(plan, other))
  )
    return undefined;
  const isVariant = isSpecial(plan) || (job.system === "mac" && first.job.system !== "mac");
  const isApart = APART.test(getWords(plan)) || tests.some(({ text }) => FOR_APPLE.test(text));
  const isNeeded = !isApart && (!isVariant || tests.some(({ lines }) => listStacks(lines).length > 0));
  if (isNeeded && hasOwnPart(tree, plan, chosen))
    return plan.hasLostTests && !plan.needs ? "its tests cannot be taken" : undefined;
  if (isVariant) return "it is not the ordinary test run";
  if (tests.length > 0 && tests.every(({ isKnownByStep, usesDocker }) => isKnownByStep && !usesDocker))
    return "nothing but a step's name says that it runs tests";
  const subjects = chosen.flatMap(listSubjects);
  if (tests.length > 0 && listSubjects(plan).every((subject) => subjects.includes(subject)))
    return "another job runs the same tests";
  return findClash(tree, plan, chosen);
}

function findReasonToSkipLint(tree: Tree, plan: JobPlan, chosen: JobPlan[]): string | undefined {
  const { job, commands, needs, hasUnknownTool } = plan;
  if (job.calls) return `it calls ${job.calls}, which is not in this repository`;
  if (!commands.some(({ kind, isKnownByStep }) => kind === "lint" && !isKnownByStep))
    return "it has no test or lint command to take";
  if (isSpecial(plan)) return "it is not the ordinary lint run";
  if (needs || hasUnknownTool) return `it needs ${needs ?? "an action that init does not know"}`;
  return findClash(tree, plan, chosen);
}

function hasOwnPart(tree: Tree, plan: JobPlan, chosen: JobPlan[]): boolean {
  const taken = chosen.flatMap(listTests);
  return listTests(plan).some((test) => tree.has(test.folder) && !taken.some((other) => isSamePart(test, other)));
}

function testsWithCompose(plan: JobPlan): boolean {
  const isComposed = ({ text, isKnownByStep }: CiCommand): boolean => !isKnownByStep && /^docker.compose /.test(text);
  return !APART.test(getWords(plan)) && listTests(plan).some(isComposed);
}

function listTests({ commands }: JobPlan): CiCommand[] {
  return commands.filter(({ kind }) => kind === "test");
}

/** Two entries of one matrix may run the same command, and divide the tests by a variable. */
function hasOtherValues(...plans: JobPlan[]): boolean {
  const [one, other] = plans.map((plan) =>
    JSON.stringify(listTests(plan).map(({ text, folder, env }) => [text, folder, env])),
  );
  return one !== other;
}

function isSamePart(test: CiCommand, other: CiCommand): boolean {
  const [stacks, others] = [listStacks(test.lines), listStacks(other.lines)];
  const isSameStack = stacks.length === 0 || others.length === 0 || stacks.every((stack) => others.includes(stack));
  return test.folder === other.folder && isSameStack;
}

function listWords(...lines: string[]): RegExp {
  return new RegExp(`\\b(${lines.join(" ").replaceAll(" ", "|")})\\b`);
}

/** A name that lists several things, such as "test and deploy", does not say what the job is for. Nor does `deploy.yml`. */
function getWords({ job }: JobPlan): string {
  const file = posix.basename(job.file).replace(/deploy|release|publish/gi, "");
  const isList = (name: string): boolean =>
    /[;&+]|\band\b/i.test(name.replaceAll("_", " ")) && /test|build/i.test(name);
  return toWords([...job.title.split("\n"), file].filter((name) => !isList(name)).join(" "));
}

function toWords(text: string): string {
  return text.replace(/[\W_]+/g, " ").toLowerCase();
}

function isSpecial(plan: JobPlan): boolean {
  const usesOtherCode = plan.job.steps.some(
    ({ uses, inputs }) => uses?.startsWith("actions/checkout@") && /^[\w.-]+\/[\w.-]+$/.test(inputs.repository ?? ""),
  );
  const isNightly = /nightly|pypy|jruby|"(dev|beta)"/.test(
    JSON.stringify([
      plan.toolchains.map(({ step }) => step),
      plan.leftOut.filter(({ what }) => what.startsWith("rustup")),
    ]),
  );
  const words = getWords(plan);
  return usesOtherCode || plan.usesArtifact || isNightly || VARIANT.test(words) || APART.test(words);
}

function rate(plan: JobPlan): number {
  const points: [boolean, number][] = [
    [!isSpecial(plan), 16],
    [!APART.test(getWords(plan)), 8],
    [!listTests(plan).every(({ isKnownByStep }) => isKnownByStep), 2],
    [plan.job.system === "linux", 6],
    [!plan.needs && !plan.hasLostTests, 4],
    [!plan.commands.some(({ text }) => /^sed -i/.test(text)), 3],
    [plan.unread.length === 0, 0.5],
    [Object.keys(plan.job.services).length === 0, 0.25],
    [ORDINARY.test(toWords(plan.job.title)), 2],
    [/\btests?\b/.test(toWords(plan.job.id)), 1],
    [/\blatest\b/.test(toWords(plan.job.id)), 0.1],
  ];
  // Of `test` and `test-multiple-builds`, the plainer name is the ordinary run.
  return points.reduce((sum, [holds, worth]) => sum + (holds ? worth : 0), -getWords(plan).length / 1000);
}

/** Options that change how tests run or are reported, and not which. Any other difference may select other tests. */
const NEUTRAL =
  / (?:--?(?:v+|q|B|verbose|quiet|race|locked|release|ci|colou?rs?|stacktrace|no-(?:fail-fast|daemon|coverage))(?:=\S+)?|--?(?:cov|junit|report|log|timeout|count|target\b|shuffle)\S*(?: [^\s-]\S*(?<!\.\.\.))?|--|run|\.\/\.\.\.)(?= |$)/g;

/** What a job's test commands select. The version of its toolchain selects nothing. */
function listSubjects(plan: JobPlan): string[] {
  const versions = plan.toolchains.flatMap(({ step }) => Object.values(("uses" in step && step.with) || {}));
  return listTests(plan).map(({ folder, lines: [line = ""] }) => {
    const rest = line.replace(NEUTRAL, "").replace(/\d[\d.]*/g, (number) => (versions.includes(number) ? "" : number));
    return `${folder} ${rest}`;
  });
}
