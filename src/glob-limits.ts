import { ProblemError } from "./problem.js";

/** The longest path that Linux allows. */
const MAX_LENGTH = 4096;
const MAX_GROUPS = 100;

/** Why a glob cannot be matched quickly, as the end of a sentence about it. */
export function findGlobFault(glob: string): string | undefined {
  if (glob.length > MAX_LENGTH) return `is over the limit of ${MAX_LENGTH} characters`;
  if (glob.split(/[({]/).length > MAX_GROUPS + 1) return `is over the limit of ${MAX_GROUPS} groups in ( ) or { }`;
  if (glob.slice(1).split("!(").length > 2) return 'is over the limit of one "!( )"';
  if (/\(\?<?[=!]|\\[1-9]/.test(glob)) return "has a regular expression's look-around or back-reference";
  return undefined;
}

export const GLOB_ADVICE = 'Write it as several simpler globs. One that starts with "!" excludes.';

/** Throws a ProblemError for a glob that is past a limit. */
export function checkGlob(glob: string): void {
  const fault = findGlobFault(glob);
  if (!fault) return;
  const message = `The glob "${glob.slice(0, 100)}" ${fault}.`;
  throw new ProblemError({ code: "glob.too-complex", message, next: GLOB_ADVICE });
}
