import type { Decision } from "../../../engine/events.js";
import type { Outcome } from "../../../engine/performer.js";
import { readChoiceWords } from "../choice-words.js";
import { type JudgedCriterion, listUnsettled } from "../spec-status.js";
import type { JudgeDecisionStep } from "../step-types.js";
import type { JudgeContext } from "./context.js";
import { completeWith, getLatestOutput } from "./outputs.js";

/** Writes what a person chose at a gate into the evidence file. `refusal` says why it must be asked again. */
export async function recordDecision({ gate }: JudgeDecisionStep, judge: JudgeContext): Promise<Outcome> {
  const { context, evidence, specStatus } = judge;
  const decision = context.run.state.visits.get(context.earlier(gate) ?? "")?.decision;
  const { batch, criteria } = getLatestOutput(context.run.state, "judge-next");
  const failed = batch.filter(({ id }) => evidence.tasks[id]?.run === judge.scope.runId);
  const open = listUnsettled(specStatus, failed.length > 0 ? failed.flatMap(({ due }) => due) : criteria);

  const refusal = decision?.by.length ? apply(decision, open, judge) : "Only a named person can decide this.";
  if (refusal || !decision) return completeWith({ refusal }, { notes: [refusal ?? ""] });
  const choice = decision.choice.toLowerCase();
  for (const entry of choice === "skip" ? [] : failed.flatMap(({ id }) => evidence.tasks[id] ?? []))
    entry.run = undefined;
  const lessons = failed.map(({ id }) => ({ task: id, text: `${decision.by.join(", ")} said: ${decision.text}` }));
  // A waived criterion's test would fail the project's own CI for good.
  const dropped = open.flatMap(({ id, entry }): [string, undefined][] =>
    evidence.criteria[id]?.waiver && entry?.test ? [[entry.test.file, undefined]] : [],
  );
  await judge.save(
    `Record a decision: ${choice}`,
    decision.by.map((name) => `Decided-By: ${name}`),
    dropped,
  );
  return completeWith({ refusal: "", lessons: decision.text ? lessons : [] }, { report: await judge.interimReport() });
}

function apply(
  { choice, by, text = "" }: Decision,
  open: readonly JudgedCriterion[],
  { evidence }: JudgeContext,
): string | undefined {
  const verb = choice.toLowerCase();
  if (verb === "approve") evidence.confirmedBy = by;
  if (verb !== "waive" && verb !== "retest") return undefined;

  const words = readChoiceWords(verb, text, open);
  if ("fault" in words) return words.fault;
  const { named, reason } = words;
  for (const { id, hash } of named.length > 0 ? named : open) {
    const { test, red } = evidence.criteria[id] ?? {};
    evidence.criteria[id] =
      verb === "waive"
        ? { hash, test, waiver: { by, reason } }
        : { hash, test, red, retest: reason || "a person asked for it." };
  }
  return undefined;
}
