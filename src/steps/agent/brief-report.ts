import type { Outcome } from "../../engine/performer.js";
import type { Visit } from "../../engine/state.js";
import type { AgentStep } from "../../workflow/model.js";

export const BRIEF_LINES = 10;
const MAX_LINE_CHARACTERS = 300;
const MAX_LISTED_FILES = 20;

export function shortenReport(prose: string): string {
  const lines = prose.split(/\r\n?|\n/).filter((line) => line.trim() !== "");
  const shorten = (line: string): string =>
    line.length > MAX_LINE_CHARACTERS ? `${line.slice(0, MAX_LINE_CHARACTERS).replace(/[\ud800-\udbff]$/, "")}…` : line;
  return lines.slice(0, BRIEF_LINES).map(shorten).join("\n") + (lines.length > BRIEF_LINES ? " …" : "");
}

/** Adds what is known only once the step's files are checked: `output.changed`, and a brief report's links. */
export function addChangedFiles(outcome: Outcome, step: AgentStep, { work }: Visit, isLocal: boolean): Outcome {
  if (outcome.kind !== "finished" || !(step.paths || step.produces.length > 0)) return outcome;
  const { output, report, commit } = outcome.result;
  const changed = work?.changed ?? [];
  const linked =
    step.report === "brief" && report?.kind === "text" && changed.length > 0
      ? { ...report, text: `${report.text}\n\n${renderFileLinks(changed, isLocal ? undefined : commit)}` }
      : report;
  return { ...outcome, result: { ...outcome.result, output: new Map(output).set("changed", changed), report: linked } };
}

/** GitHub resolves `../blob/…` from an issue or a pull request, so a step need not know the repository's address. */
function renderFileLinks(paths: readonly string[], commit: string | undefined): string {
  const links = paths.slice(0, MAX_LISTED_FILES).map((path) => {
    const name = `\`${path.replace(/[`\s]/g, " ")}\``;
    const address = path.split("/").map(encodeURIComponent).join("/").replaceAll("(", "%28").replaceAll(")", "%29");
    return commit ? `[${name}](../blob/${commit}/${address})` : name;
  });
  const more = paths.length - links.length;
  return `Files: ${links.join(", ")}${more > 0 ? ` and ${more} more` : ""}`;
}
