import type { SpecTask } from "../specs/model.js";

export type Gap = { source: string; type: string; summary: string };

/** All that is known of one call that compared the code with the spec. */
export interface ConvergenceFacts {
  before: { snapshot: string; ids: string[]; requirements: string[] };
  /** The task list now. */
  text: string;
  tasks: readonly Pick<SpecTask, "id" | "done" | "phase">[];
  /** The files other than the task list that the call changed. */
  strays: readonly string[];
  claim: { checked: string[]; findings: Gap[] };
  testsFailed: boolean;
}

export type ConvergenceVerdict = { outcome: "converged" | "appended" } | { outcome: "inconclusive"; reason: string };

/** An untouched task list is not enough: a denied write or an early stop leaves it untouched too. */
export function decideConvergence(facts: ConvergenceFacts): ConvergenceVerdict {
  const hasGaps = facts.claim.findings.length > 0;
  const stray = facts.strays[0] && `It changed ${facts.strays[0]}.`;
  const reason = stray ?? (hasGaps ? findFaultInAppending(facts) : findFaultInConverging(facts));
  return reason ? { outcome: "inconclusive", reason } : { outcome: hasGaps ? "appended" : "converged" };
}

function findFaultInConverging({ before, text, claim, testsFailed }: ConvergenceFacts): string | undefined {
  if (text !== before.snapshot) return "It reported no gap, but the task list changed.";
  const checked = new Set(claim.checked.map((id) => id.trim().toUpperCase()));
  const skipped = before.requirements.filter((id) => !checked.has(id.toUpperCase()));
  if (skipped.length > 0) return `It did not account for ${skipped.join(", ")}.`;
  return testsFailed ? "It reported no gap, but the project's tests fail." : undefined;
}

function findFaultInAppending({ before, text, tasks }: ConvergenceFacts): string | undefined {
  if (!text.startsWith(before.snapshot.trimEnd())) return "The task list was rewritten, not added to.";
  const added = tasks.slice(before.ids.length);
  if (added.length === 0) return "It reported gaps, but added no task.";
  const hasHeading = /^#+ .*converge/im.test(text.slice(before.snapshot.trimEnd().length));
  if (!hasHeading || added.some(({ phase }) => phase !== added[0]?.phase || !/converge/i.test(phase ?? "")))
    return "The new tasks are not in one new Convergence phase.";
  const numberOf = (id: string): number => Number(/\d+/.exec(id)?.[0]);
  const highest = before.ids.reduce((most, id) => Math.max(most, numberOf(id)), 0);
  const ids = added.map(({ id }) => id);
  const renumbered = ids.some((id) => !(numberOf(id) > highest)) || new Set(ids).size < ids.length;
  return renumbered ? "The new tasks do not have new, higher numbers." : undefined;
}

/** Task ids and wording change with every cycle, so a gap is known by what it traces to and by its type. */
export function gapKey({ source, type }: Gap): string {
  return `${source
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim()} (${type})`;
}
