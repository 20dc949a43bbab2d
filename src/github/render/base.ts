import type { Problem } from "../../problem.js";
import { code, codeList, paragraphs } from "./inert.js";
import { command, heading, mention, type RunView, type Site } from "./view.js";

const MAX_NAMES = 10;

export function describeBaseChange(base: string, files: readonly string[]): string {
  return `The base has changed. Against ${code(base)} as it is now, the diff is different in ${codeList(files, MAX_NAMES)}.`;
}

export function lapsedOverrideComment(by: string, base: string, files: readonly string[]): string {
  return paragraphs(heading("⚠️", "The override no longer holds"), `${mention(by)} ${describeBaseChange(base, files)}`);
}

export function goneBaseProblem(site: Site, base: string): Problem {
  return {
    code: "base.gone",
    message: `The branch ${code(base)}, which this work is to be merged into, has been deleted. Nothing is lost.`,
    next: `Restore that branch, or send ${command(site, "cancel")} and start again with another.`,
  };
}

/** GitHub acts on "Closes" only in a pull request into the default branch. */
export function describeOpenIssue({ site, number, onGitHub }: RunView): string | undefined {
  if (!onGitHub.ownBranch || onGitHub.base === site.defaultBranch) return undefined;
  return `GitHub will leave #${number} open when this is merged, since ${code(onGitHub.base)} is not the default branch. Close it yourself.`;
}
