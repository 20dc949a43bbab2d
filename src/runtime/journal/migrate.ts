import type { RunEvent, StepResult } from "../../engine/events.js";

// Version 0.1.0 said these things in words alone. The words describe stored data, so they never change.
const FRESH_START_NOTE = "Started fresh from a summary, as its earlier session was not stored.";
const LIST_OF_FAULTS = { code: "judge.not-shown", title: "The evidence does not hold" };

/** Fills in what an earlier version did not store. It changes the event in place, and reads none of its large parts. */
export function migrateRunEvent(event: RunEvent): void {
  if (event.type !== "finished") return;
  const { result } = event;
  // A large field has a getter, which would read its file.
  const inlineNotes: string[] | undefined = Object.getOwnPropertyDescriptor(result, "notes")?.value;
  if (inlineNotes?.includes(FRESH_START_NOTE)) {
    result.startedFresh = true;
    result.notes = inlineNotes.filter((note) => note !== FRESH_START_NOTE);
  }
  if (result.status === "failed" && !("faults" in result))
    Object.defineProperty(result, "faults", { get: () => faultsInDetail(result) });
}

/** Each fault began at the margin. */
function faultsInDetail({ problem }: StepResult): StepResult["faults"] {
  if (problem?.code !== LIST_OF_FAULTS.code) return undefined;
  return problem.detail?.split(/\n(?! )/).map((text) => ({ title: LIST_OF_FAULTS.title, text }));
}
