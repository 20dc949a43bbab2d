import * as z from "zod";
import { completed, type Outcome, type VisitContext } from "../../engine/performer.js";
import type { Visit } from "../../engine/state.js";
import { readLastOutput } from "../../steps/history.js";
import type { StepRunner } from "../../steps/host.js";
import { inWorkspace, openWorkspace } from "../../steps/in-workspace.js";
import { decodeMapping, type Json, toPlain } from "../../workflow/value.js";
import { folderFiles } from "../specs/folder-files.js";
import { type ConvergenceVerdict, decideConvergence, type Gap, gapKey } from "./converge-rule.js";
import { readFeature, rewrite } from "./feature.js";
import { clearTicks } from "./foreign-ticks.js";
import { parseKeyValue, toOutput } from "./step-data.js";
import type { ConvergenceStep } from "./step-types.js";
import { untestedFiles } from "./tested-tree.js";

const BEFORE = z.object({
  open: z.number(),
  snapshot: z.string(),
  files: z.optional(z.string()),
  ids: z.array(z.string()),
  requirements: z.array(z.string()),
});

const CALL = z.object({
  result: z.object({
    checked: z.array(z.string()),
    findings: z.array(z.object({ source: z.string(), type: z.string(), summary: z.string() })),
  }),
});

type ConvergenceResult = (ConvergenceVerdict | { outcome: "outdated"; reason: string }) & { gaps?: Gap[] };

const MAX_QUESTIONS = 20;

export const runConvergence: StepRunner<ConvergenceStep> = async (step, context, host) => {
  const visitTo = (id?: string): Visit | undefined =>
    id === undefined ? undefined : context.run.state.visits.get(context.earlier(id) ?? "");
  const [snapshotting, call, tests] = [step.before, step.call, step.tests].map(visitTo);
  const taken = decodeMapping(snapshotting?.result?.output ?? {});
  const before = parseKeyValue(BEFORE, taken, "before", "a next-tasks step with `snapshot: true`", context);
  const conclude = (verdict: ConvergenceResult): Outcome =>
    buildOutcome(verdict, context, before.requirements.length, describeTests(tests));
  if (context.visit.stale)
    return conclude({ outcome: "outdated", reason: "The files changed after the last verdict." });
  if (before.open > 0) return conclude({ outcome: "outdated", reason: "Some tasks are still open." });

  const outcome = await inWorkspace(step, context, host, async ({ program: { folder } }) => {
    const spec = readFeature(folder, context);
    const file = spec.tasksFile ?? `${spec.folder}/tasks.md`;
    const changed = call?.work?.changed ?? [];
    const said = CALL.safeParse(toPlain(decodeMapping(call?.result?.output ?? {})));
    const claim = call?.result?.status === "completed" ? said.data?.result : undefined;
    const verdict: ConvergenceVerdict = claim
      ? decideConvergence({
          before,
          text: folderFiles(folder).read(file) ?? "",
          tasks: spec.tasks,
          strays: changed.filter((path) => path !== file),
          claim,
          testsFailed: tests?.result?.status === "failed" && !isLeftToPeople(tests),
        })
      : { outcome: "inconclusive", reason: call?.result?.problem?.message ?? "The agent gave no verdict." };
    if (verdict.outcome === "inconclusive" && changed.includes(file)) rewrite(folder, file, () => before.snapshot);
    if (verdict.outcome === "appended")
      clearTicks(
        folder,
        file,
        spec.tasks.slice(before.ids.length).filter(({ done }) => done),
      );
    const testedAt = (tests ?? snapshotting)?.endedAt;
    if (verdict.outcome === "converged" && before.files && testedAt) {
      const [edited] = await untestedFiles(await openWorkspace(host, context.isolation), before.files, testedAt);
      if (edited) return conclude({ outcome: "outdated", reason: `${edited} has changed since the comparison began.` });
    }
    return conclude({ ...verdict, gaps: claim?.findings });
  });
  if (outcome.kind !== "finished" || outcome.result.verdict !== "converged") return outcome;
  // The verdict is about the files as they were before the tests, whatever has been pushed since.
  return { ...outcome, result: { ...outcome.result, commit: snapshotting?.result?.commit, covers: "diff" } };
};

/** The tests fail only as they do on the base, and nobody has asked for that to be fixed. */
function isLeftToPeople({ result }: Visit): boolean {
  return decodeMapping(result?.output ?? {}).get("needs_fix") === false;
}

function describeTests(tests: Visit | undefined): string {
  const status = tests?.result?.status;
  if (status === "failed") return "Some of the project's tests fail, as they do on the base.";
  return status === "completed" ? "The project's tests pass." : "No tests were run.";
}

function buildOutcome(verdict: ConvergenceResult, context: VisitContext, requirements: number, tests: string): Outcome {
  const { outcome } = verdict;
  const gaps = outcome === "appended" ? (verdict.gaps ?? []) : [];
  const { known = [] } = readLastOutput<{ known: string[] }>(context);
  const isKnown = (gap: Gap): boolean => known.includes(gapKey(gap));
  const lines = gaps.map((gap) => `- ${gap.source} (${gap.type}${isKnown(gap) ? ", again" : ""}): ${gap.summary}`);
  const text =
    "reason" in verdict
      ? `No verdict. ${verdict.reason}`
      : outcome === "appended"
        ? `Not converged. These gaps are now tasks:\n${lines.join("\n")}`
        : `Converged: no gap in ${requirements} requirement${requirements === 1 ? "" : "s"}. ${tests}`;
  const output = toOutput({
    outcome,
    text,
    gaps,
    repeated: gaps.some(isKnown),
    known: "reason" in verdict ? known : gaps.map(gapKey),
    questions: gaps
      .filter((gap) => gap.type === "unrequested" && !isKnown(gap))
      .slice(0, MAX_QUESTIONS)
      .map(buildQuestion),
  });
  // Only a converged verdict is one that the run's checks may rest on.
  return completed(output, {
    report: { kind: "text", text, brief: true },
    verdict: outcome === "converged" ? outcome : undefined,
  });
}

function buildQuestion({ source, summary }: Gap): Json {
  const text = `Nothing in the spec asks for this. Should it stay? ${source}: ${summary}`.slice(0, 1500);
  return { text, options: ["Keep it", "Remove it"] };
}
