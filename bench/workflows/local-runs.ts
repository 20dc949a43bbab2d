import { convergeFiles } from "../../test/methods/tasks/converge-project.js";
import { specFiles } from "../../test/playground/scripted/evidence-plays.mjs";
import { SPEC_KIT } from "../../test/playground/scripted/spec-kit-files.js";
import { SCRIPTED_AGENT } from "../../test/playground/stage.js";
import { sampleProject, towpath } from "../folder.js";

interface LocalRun {
  /** What follows `towpath run`. */
  start: string[];
  files?: Record<string, string>;
  /** The commands that take the run to its end, without its id. */
  decisions: [command: string, ...words: string[]][];
}

const SPEC = ["-i", "spec=Search notes by title"];

/** By the name of the demo that plays the same workflow. */
export const LOCAL_RUNS: Record<string, LocalRun> = {
  bugfix: { start: ["evidence"], files: specFiles("blank-title"), decisions: [["approve"]] },
  converge: {
    start: ["converge", ...SPEC],
    files: convergeFiles(),
    decisions: [["approve"], ["choose", "tick", "all"], ["choose", "parallel"]],
  },
  evidence: {
    start: ["evidence"],
    files: specFiles("search"),
    decisions: [["choose", "again", "Filter the list by id, whatever it holds."]],
  },
  qa: { start: ["qa", ...SPEC], decisions: [["approve"]] },
  "spec-plan-build": { start: ["spec-plan-build", ...SPEC], decisions: [["approve"], ["approve"], ["approve"]] },
  speckit: { start: ["speckit", ...SPEC], files: SPEC_KIT, decisions: [["approve"], ["approve"]] },
};

export function secondsOf({ start, files, decisions }: LocalRun, folder: string): number {
  const root = sampleProject(folder, SCRIPTED_AGENT, files);
  const began = performance.now();
  let outcome = JSON.parse(towpath(root, "run", ...start, "--json"));
  for (const [command, ...words] of decisions)
    outcome = JSON.parse(towpath(root, command, outcome.run_id, ...words, "--json"));
  if (outcome.status !== "completed") throw new Error(JSON.stringify(outcome));
  return (performance.now() - began) / 1000;
}
