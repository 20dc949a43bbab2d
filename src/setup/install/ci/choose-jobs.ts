import { posix } from "node:path";
import { type CiCommand, type JobPlan, type LeftOut, usesArtifact } from "./job-plan.js";

/** Jobs that repeat the tests under special conditions. */
const VARIANT = listWords(
  String.raw`msrv min min(imal|imum|rust)\w* lowest nightly beta canary next(?!.?js) unstable \w*saniti[sz]\w* [amt]san`,
  String.raw`valgrind loom cross wasm\w* wasi no.std (free|open|net)bsd ios arm\w* musl alpine i686 32.?bits? cov coverage`,
  String.raw`codecov sonar\w* compat\w* old legacy bun deno browsers? docker image nix release deploy\w* publish\w*`,
);
/** Jobs that check something other than the code's own tests, or that need the whole product running. */
const APART = listWords(
  String.raw`bench\w* perf\w* fuzz\w* mutat\w* mutants codeql security audit downstream ecosystem e2e end.to.end`,
  "playwright cypress smoke visual docs? documentation examples? preview pages autofix size wheels? sdist copilot",
  String.raw`miri dependabot changelog commit\w*`,
);
const ORDINARY = /\b(tests?|ci|unit|build|main|checks?|stable|linux|ubuntu)\b/;

export interface ChosenJobs {
  /** Jobs whose tests, together, are the project's. The most ordinary comes first. */
  tests: JobPlan[];
  lints: JobPlan[];
  leftOut: LeftOut[];
}

export function chooseJobs(plans: JobPlan[]): ChosenJobs {
  const chosen: ChosenJobs = { tests: [], lints: [], leftOut: [] };
  const leave = ({ job }: JobPlan, why: string): void => {
    chosen.leftOut.push({ file: job.file, what: `job ${job.id}`, why });
  };
  // What a job runs on macOS mostly works on Linux too. What it runs on Windows does not.
  const systems = plans.some(({ hasTests, job }) => hasTests && job.system === "linux") ? ["linux"] : ["linux", "mac"];
  const ranked = plans.filter(({ job }) => systems.includes(job.system)).toSorted((a, b) => rate(b) - rate(a));
  const [folders, subjects] = [new Set<string>(), new Set<string>()];
  for (const plan of ranked.filter(({ hasTests }) => hasTests)) {
    const tests = plan.commands.filter(({ kind }) => kind === "test");
    const isPart = chosen.tests.some(({ job }) => job.file === plan.job.file && job.title === plan.job.title);
    const isOnly = !APART.test(getWords(plan)) && tests.some(({ folder }) => !folders.has(folder));
    if (chosen.tests.length > 0 && !isPart && isSpecial(plan) && !isOnly)
      leave(plan, "it is not the ordinary test run");
    else if (!isPart && tests.length > 0 && tests.every((test) => subjects.has(describeSubject(test))))
      leave(plan, "another job runs the same tests");
    else {
      chosen.tests.push(plan);
      for (const test of tests) subjects.add(describeSubject(test));
      for (const test of tests) folders.add(test.folder);
    }
  }
  for (const plan of ranked.filter(({ hasTests }) => !hasTests)) {
    const { job, commands, needs, hasUnknownTool } = plan;
    if (job.calls) leave(plan, `it calls ${job.calls}, which is not in this repository`);
    else if (!commands.some(({ kind }) => kind === "lint")) leave(plan, "it has no test or lint command to take");
    else if (isSpecial(plan)) leave(plan, "it is not the ordinary lint run");
    else if (needs || hasUnknownTool) leave(plan, `it needs ${needs ?? "an action that init does not know"}`);
    else chosen.lints.push(plan);
  }
  return chosen;
}

function listWords(...lines: string[]): RegExp {
  return new RegExp(`\\b(${lines.join(" ").replaceAll(" ", "|")})\\b`);
}

/** A file called `deploy.yml` often holds the project's ordinary CI too. */
function getWords({ job }: JobPlan): string {
  return toWords(`${job.title} ${posix.basename(job.file).replace(/deploy|release|publish/gi, "")}`);
}

function toWords(text: string): string {
  return text.replace(/[\W_]+/g, " ").toLowerCase();
}

function isSpecial(plan: JobPlan): boolean {
  const usesOtherCode = plan.job.steps.some(
    ({ uses, inputs }) => uses?.startsWith("actions/checkout@") && /^[\w.-]+\/[\w.-]+$/.test(inputs.repository ?? ""),
  );
  const isNightly = /nightly/.test(
    JSON.stringify([
      plan.toolchains.map(({ step }) => step),
      plan.leftOut.filter(({ what }) => what.startsWith("rustup")),
    ]),
  );
  const words = getWords(plan);
  return usesOtherCode || usesArtifact(plan.job) || isNightly || VARIANT.test(words) || APART.test(words);
}

function rate(plan: JobPlan): number {
  const points: [boolean, number][] = [
    [!isSpecial(plan), 16],
    [!APART.test(getWords(plan)), 8],
    [!plan.needs && !plan.hasLostTests, 4],
    [!plan.commands.some(({ text }) => /^sed -i/.test(text)), 3],
    [ORDINARY.test(toWords(plan.job.title)), 2],
    [/\btests?\b/.test(toWords(plan.job.id)), 1],
  ];
  // Of `test` and `test-multiple-builds`, the plainer name is the ordinary run.
  return points.reduce((sum, [holds, worth]) => sum + (holds ? worth : 0), -getWords(plan).length / 1000);
}

/** What a command tests: its folder, its words up to the first option, and the options that select a package. */
function describeSubject({ folder, lines: [line = ""] }: CiCommand): string {
  const selected =
    line.match(/ (-p|--package|--filter|--manifest-path|--workspace|-pl|--project|-e|--test|-tags)[ =][^-]\S*/g) ?? [];
  const paths = line.match(/(?<! -\S+) [\w.][\w./-]*\/[\w./-]*/g) ?? [];
  const [start] = line.replace(/^(\S+) -(?:r|w|B|-recursive)\b/, "$1").split(" -");
  return [folder, ...new Set([...`${start}`.split(" "), ...selected, ...paths].map((word) => word.trim()))]
    .filter((word) => word !== "run" && word !== "./...")
    .join(" ");
}
