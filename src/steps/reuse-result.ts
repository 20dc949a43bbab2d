import type { StepResult } from "../engine/events.js";
import type { Finding, Outcome, VisitContext } from "../engine/performer.js";
import { findReusable } from "../engine/staleness/reusable.js";
import type { WorkTree } from "../runtime/git/work-tree.js";
import { stringifyJson } from "../workflow/json.js";
import { decodeMapping, isMapping, type Value } from "../workflow/value.js";
import { digest } from "./checks/compare.js";
import type { StepHost } from "./host.js";

const NOTE = "No file has changed, so its last result stands.";

/** Runs a step that only looks at the files, unless an agent's turn has left them as that step last saw them. */
export async function reuseOrRun(
  given: Value,
  context: VisitContext,
  host: StepHost,
  run: () => Promise<Outcome>,
): Promise<Outcome> {
  const runContext = context.scope.roots.get("context");
  const base = isMapping(runContext) ? runContext.get("base") : undefined;
  const inputs = digest(stringifyJson([given, base ?? null, JSON.stringify(host.config)]));
  const last = findReusable(context.run.state, context.visit, inputs);
  if (last && (await isCurrent(last, host))) return { kind: "finished", result: repeat(last) };
  const outcome = await run();
  return outcome.kind === "finished" ? { ...outcome, result: { ...outcome.result, inputs } } : outcome;
}

async function isCurrent({ status, commit, leftBehind }: StepResult, host: StepHost): Promise<boolean> {
  const workspace = await host.workspace();
  if (commit === undefined) return false;
  const { snapshots } = host.versions;
  if (!workspace.commits) {
    // In a person's own folder a failure can be cured unseen, as by installing a package.
    if (status !== "completed" || !snapshots) return false;
    return (await snapshots.compare(leftBehind?.commit ?? commit, await snapshots.take())).length === 0;
  }
  // The same commit has another diff once its base has been rewritten.
  return (workspace as WorkTree).head === commit && (await host.versions.changedSince(commit, "diff")).length === 0;
}

/** What the agent said and how it was started belong to the visit that did the work. */
function repeat({ tolerated, account, startedFresh, ...last }: StepResult): Finding {
  const output = new Map(decodeMapping(last.output)).set("reused", true);
  const review = output.get("result");
  if (last.verdict === "rejected" && isMapping(review)) output.set("result", new Map(review).set("repeated", true));
  return { ...last, output, reused: true, notes: [...new Set([...(last.notes ?? []), NOTE])] };
}
