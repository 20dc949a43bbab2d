import type { RunState } from "../../../engine/state.js";
import { decodeMapping } from "../../../workflow/value.js";

/** The folder of the spec that a run is judged by, if it is judged. */
export function judgedFolder({ lastResults }: RunState): string | undefined {
  const chosen = [...lastResults.values()].findLast(
    ({ type, result }) => type === "judge-spec" && result.status === "completed",
  );
  return chosen && String(decodeMapping(chosen.result.output).get("folder"));
}

/** Marks a step's commit as work for the judge to look at, even if the run ends before it does. */
export function specTrailer(folder: string): string {
  return `Towpath-Spec: ${folder}/`;
}
