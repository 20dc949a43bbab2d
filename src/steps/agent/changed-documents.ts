import type { Outcome, VisitContext } from "../../engine/performer.js";
import { listDocuments } from "../../engine/staleness/documents.js";
import type { AgentStep } from "../../workflow/model.js";
import { globsOf } from "../covers.js";
import { findLastWork, findRevision, findsEarlierWork } from "../history.js";
import type { StepHost } from "../host.js";

/** The step before changed nothing, or the commit to compare with is gone. */
const NO_KNOWN_CHANGE =
  "# Existing work\n\nThis step has been done before, and the run has since gone back over the documents that it rests on. Read them again, and revise the existing work in place; do not start over. If it needs no change, change nothing and say so.";

const EARLIER_RUN =
  "# Existing work\n\nThis branch already has work for this step, from before this run. Read it, and revise it in place; do not start over. If it needs no change, change nothing and say so.";

function hasWorkOnBranch(step: AgentStep, context: VisitContext): boolean {
  const { earlierDocuments } = context.run.state;
  if (step.readOnly || !findsEarlierWork(context)) return false;
  const isFound = globsOf(step.produces, context.scope).some((file) => earlierDocuments.includes(file));
  return isFound || Boolean(findLastWork(context, step.id)?.changed.length);
}

/** Stores the files that `produces` names one by one, so that a change to one is noticed wherever it lies. */
export function addProducedFiles(outcome: Outcome, step: AgentStep, context: VisitContext): Outcome {
  if (outcome.kind !== "finished") return outcome;
  const written = [...context.run.state.earlierDocuments, ...(findLastWork(context, step.id)?.changed ?? [])];
  const produced = globsOf(step.produces, context.scope)
    .map((glob) => glob.replace(/^\.\//, ""))
    .filter((file) => written.includes(file));
  return produced.length > 0 ? { ...outcome, result: { ...outcome.result, produced } } : outcome;
}

/** A step that revises what other steps built has no earlier files to count, and may still rightly change nothing. */
export function relaxForRevision(step: AgentStep, context: VisitContext): AgentStep {
  if (!findRevision(context) || findLastWork(context, step.id)?.changed.length) return step;
  return { ...step, produces: step.produces.filter(({ source }) => !/^(\*\*$|!)/.test(String(source))) };
}

/** For a step that is done again after the documents before it were: which of them changed, and how. */
export async function describeChangedDocuments(
  step: AgentStep,
  context: VisitContext,
  { versions }: StepHost,
): Promise<string | undefined> {
  const revision = findRevision(context);
  if (!revision) return hasWorkOnBranch(step, context) ? EARLIER_RUN : undefined;
  const { sources } = listDocuments(context.run.state);
  const earlier = sources.filter(({ visit }) => visit.order < context.visit.order && visit.key !== context.visit.key);
  const files = new Set<string>();
  const patches: string[] = [];
  // Each source is compared by itself, since one's `!` must not hide another's file.
  for (const { globs } of earlier) {
    const change = await versions.describeChange(revision.since, globs);
    const added = change?.files.filter((file) => !files.has(file)) ?? [];
    for (const file of added) files.add(file);
    if (added.length > 0 && change?.patch) patches.push(change.patch);
  }
  if (files.size === 0) return step.readOnly ? undefined : NO_KNOWN_CHANGE;
  const task = step.readOnly
    ? "Go by the documents as they are now."
    : "Bring the existing work in line with the documents as they are now. Revise it in place; do not start over, and do not undo the change. Earlier reviews and checks were made before this change, and say nothing of it. If it needs no change, change nothing and say so.";
  const patch = patches.join("\n").trimEnd();
  return [
    "# Changed documents",
    `Documents that this step rests on have changed since the work was done. ${task}`,
    [...files].map((file) => `- ${file}`).join("\n"),
    patch && `<changes>\n${patch}\n</changes>`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
