import type { Attempt, RunState } from "../../engine/state.js";
import { keepStart } from "../shorten.js";
import type { PromptFiles } from "./prompt-files.js";

/** Of what an agent said in one attempt at a step. */
export const MAX_SAID_CHARACTERS = 8000;
const OF_OTHERS = { limit: 800, digest: (text: string): string => keepStart(text, 600) };
const MAX_FILES = 30;

/**
 * Stands in for a session that cannot be opened: each round of the step that it was from, and in short what the run's
 * other agents have done since that step began. `workKey` is the step's key in `lastWork`.
 */
export function describeEarlierWork({ attempts }: RunState, workKey: string, files: PromptFiles): string {
  const first = attempts.findIndex((attempt) => attempt.workKey === workKey);
  if (first === -1) return "";
  return [
    "# Earlier work",
    "The session in which the work was done cannot be continued, so here is its record, oldest first. The files are as these rounds left them. Read them before you change them; `git show` gives a round's commit.",
    ...attempts.slice(first).map((attempt) => describeAttempt(attempt, attempt.workKey === workKey, files)),
  ].join("\n\n");
}

function describeAttempt({ visit, work }: Attempt, isOfSession: boolean, files: PromptFiles): string {
  const { changed, commit, said = work.summary } = work;
  const more = changed.length > MAX_FILES ? ` and ${changed.length - MAX_FILES} more` : "";
  const lines = [
    `<round step="${visit.stepId}"${commit ? ` commit="${commit.slice(0, 7)}"` : ""}>`,
    changed.length > 0 && `Changed: ${changed.slice(0, MAX_FILES).join(", ")}${more}`,
    said && `The agent said:\n${isOfSession ? said : files.bound(said, visit.stepId, OF_OTHERS)}`,
    "</round>",
  ];
  return lines.filter(Boolean).join("\n");
}
