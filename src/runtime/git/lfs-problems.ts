import { ProblemError } from "../../problem.js";

const FILTER_FAILED = /smudge filter lfs failed|external filter .*lfs|not filtered properly/;
const NO_PROGRAM = "git-lfs is missing";
const MAX_DETAIL_LINES = 8;
const DO_WITHOUT = "If steps need no such file, set `checkout: { lfs: false }` in `.github/towpath.yml`.";

/** For a runner without the program. A check that read a pointer for a file would give a wrong result. */
export const REFUSING_FILTER = `[filter "lfs"]\n\tsmudge = "echo ${NO_PROGRAM} >&2; false"\n\tclean = cat\n\trequired = true\n`;

/** Undefined when a checkout has failed for another reason. */
export function explainLfsFailure(stderr: string): ProblemError | undefined {
  if (stderr.includes(NO_PROGRAM)) {
    return new ProblemError({
      code: "lfs.no-program",
      message: "This repository has files in Git LFS, and the runner has no `git-lfs`.",
      next: `Install it on the runner, or in a step before Towpath's. ${DO_WITHOUT}`,
    });
  }
  if (!FILTER_FAILED.test(stderr)) return undefined;
  return new ProblemError({
    code: "lfs.download",
    message: "A file could not be downloaded from Git LFS.",
    next: `If it was never uploaded, run \`git lfs push --all origin\` in a clone that has it. If the LFS budget is used up, raise it. ${DO_WITHOUT}`,
    detail: listErrorLines(stderr).slice(0, MAX_DETAIL_LINES).join("\n"),
  });
}

/** What git-lfs said, without progress and hints, and without the query of a signed address. */
export function listErrorLines(stderr: string): string[] {
  const lines = stderr.replace(/(https?:\/\/[^\s?]+)\?\S+/g, "$1").split(/[\r\n]+/);
  return lines.filter((line) => line.trim() && !/^(Uploading|Downloading|Errors logged|Use `git lfs logs)/.test(line));
}
