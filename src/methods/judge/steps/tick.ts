import type { Outcome } from "../../../engine/performer.js";
import { tick } from "../../specs/boxes.js";
import { findParentsClosedBy } from "../../specs/schedule.js";
import { listNames } from "../choice-words.js";
import { isSettled, listUnsettled, WHOLE_SPEC } from "../spec-status.js";
import type { WorkUnit } from "../work-plan.js";
import { describeWorkUnit, findAttemptSince, setAside } from "./attempt.js";
import type { JudgeContext } from "./context.js";
import { auditAndTest } from "./green.js";
import { completeWith, findLastTick, getLatestOutput, listOutputs } from "./outputs.js";

interface FailedAttempt {
  task: string;
  facts: string;
  flaky: readonly string[];
  set_aside?: string;
}

const MAX_FACT_CHARACTERS = 6000;
const MAX_NAMED_IN_SUBJECT = 5;

/** Judges a batch's work as it now stands on the branch, records the evidence, and ticks what has fallen due. */
export async function tickTasks(judge: JudgeContext): Promise<Outcome> {
  const { evidence, scope, specStatus, context } = judge;
  const { mark, batch, visit, design } = getLatestOutput(context.run.state, "judge-next");
  const attempts = new Map(listOutputs(context.run.state, "judge-green", visit.order).map((each) => [each.task, each]));
  const failures: FailedAttempt[] = [...attempts.values()].filter(({ passed }) => !passed);
  let kept = batch.filter(({ id }) => attempts.get(id)?.passed !== false);
  const unmet = new Set(batch.filter((unit) => !kept.includes(unit)).flatMap(({ cites }) => cites));
  // A criterion that has changed since the attempt began has no test to be judged by.
  const isTested = (id: string): boolean =>
    ["red", "passing"].includes(specStatus.criteria.get(id)?.state ?? "") || isSettled(specStatus.criteria.get(id));
  const due = [...new Set(kept.flatMap((unit) => unit.due))].filter((id) => !unmet.has(id) && isTested(id));
  const notes: string[] = [];
  const lessons: { task: string; text: string }[] = [];

  if (kept.length > 0) {
    const attempt = await findAttemptSince(judge, mark);
    const { faults, flaky } = await auditAndTest(judge, attempt, due, true);
    if (faults.length > 0) {
      const facts = faults.join("\n\n");
      const set_aside = await setAside(judge, attempt, kept.map(({ id }) => id).join(" and "));
      if (batch.length === 1) failures.push({ task: (kept[0] as WorkUnit).id, facts, flaky, set_aside });
      else {
        notes.push("The tasks do not pass once merged, so they will be done one at a time.");
        for (const { id } of kept) evidence.tasks[id] = { state: "alone", commit: set_aside ?? judge.head };
        lessons.push(...kept.map(({ id }) => ({ task: id, text: facts })));
        markFlaky(judge, flaky);
      }
      kept = [];
    }
  }
  for (const { task, facts, flaky, set_aside } of failures) {
    evidence.tasks[task] = { state: "set_aside", commit: set_aside ?? judge.head, run: scope.runId };
    lessons.push({ task, text: facts });
    markFlaky(judge, flaky);
  }
  recordAcceptedWork(judge, kept, due);
  const ticked = await tickAndSave(judge, batch);
  if (ticked.length > 0) notes.push(`Ticked: ${ticked.join(", ")}.`);
  const facts = failures.map(
    ({ task, facts, set_aside }) =>
      `The judge did not accept ${describeWorkUnit(judge, task)}.${set_aside ? ` The attempt is kept as commit ${set_aside}.` : ""}\n\n${facts.slice(0, MAX_FACT_CHARACTERS)}`,
  );
  // Only work on the whole spec brings the earlier tasks in line with a changed design.
  const builtTo = kept.some(({ id }) => id === WHOLE_SPEC)
    ? design
    : (findLastTick(context.run.state)?.design ?? design);
  const set_aside = failures.map(({ task }) => task);
  const stillDue = batch.flatMap((unit) => (set_aside.includes(unit.id) ? unit.due : []));
  // `specStatus` is from before this step, which may have found a settled criterion's test flaky.
  const flaky = stillDue.flatMap((id) => (evidence.criteria[id]?.retest && specStatus.criteria.get(id)) || []);
  const names = listNames([...new Set([...listUnsettled(specStatus, stillDue), ...flaky])]);
  return completeWith(
    { ticked, lessons, design: builtTo, set_aside, names, facts: facts.join("\n\n") },
    { notes, report: await judge.interimReport() },
  );
}

function markFlaky({ evidence }: JudgeContext, ids: readonly string[]): void {
  for (const entry of ids.flatMap((id) => evidence.criteria[id] ?? []))
    Object.assign(entry, {
      red: undefined,
      green: undefined,
      retest: "it was flaky: on the same code it passed and failed.",
    });
}

function recordAcceptedWork(
  { evidence, head: commit }: JudgeContext,
  kept: readonly WorkUnit[],
  due: readonly string[],
): void {
  for (const { id, cites } of kept.toReversed()) {
    evidence.tasks[id] = { state: "waiting", commit };
    for (const entry of cites.filter((each) => due.includes(each)).flatMap((each) => evidence.criteria[each] ?? []))
      if (!entry.waiver) entry.green ??= { task: id, commit };
  }
}

/** Ticks each task whose work is kept and whose criteria are all settled. Returns the boxes that were open. */
async function tickAndSave(judge: JudgeContext, batch: readonly WorkUnit[]): Promise<string[]> {
  const { git, head, evidence, specStatus } = judge;
  const { spec, tasks, criteria, bug } = specStatus;
  const holds = (id: string): boolean => {
    const criterion = criteria.get(id);
    return (
      criterion?.state === "waived" || (criterion?.state !== "stale" && evidence.criteria[id]?.green !== undefined)
    );
  };
  const closing = Object.keys(evidence.tasks).filter((id) => {
    const restsOn = id === WHOLE_SPEC ? batch.find((unit) => unit.id === WHOLE_SPEC)?.cites : tasks.get(id)?.restsOn;
    return evidence.tasks[id]?.state === "waiting" && restsOn?.every(holds);
  });
  if (bug && closing.includes(WHOLE_SPEC))
    closing.push(...spec.tasks.filter(({ required }) => required).map(({ id }) => id));
  for (const id of closing)
    evidence.tasks[id] = { state: "ticked", commit: (bug ? undefined : evidence.tasks[id]?.commit) ?? head };

  const boxes = [
    ...spec.tasks.filter(({ id, done }) => closing.includes(id) && !done),
    ...(closing.length > 0 ? findParentsClosedBy(spec.tasks, closing) : []),
  ];
  const ids = boxes.map(({ id }) => id);
  const files: [string, Buffer][] = [];
  if (spec.tasksFile && boxes.length > 0) {
    const bytes = git.readSync(`${head}:${spec.tasksFile}`);
    const encoding = bytes[0] === 0xff ? "utf16le" : "utf8";
    files.push([spec.tasksFile, Buffer.from(tick(bytes.toString(encoding), ...boxes), encoding)]);
  }
  const named =
    ids.length > MAX_NAMED_IN_SUBJECT ? `${ids.length} tasks` : `task${ids.length > 1 ? "s" : ""} ${ids.join(", ")}`;
  const message =
    ids.length > 0
      ? `Tick ${named}`
      : `Record the verdict on ${batch.map(({ id }) => describeWorkUnit(judge, id)).join(", ")}`;
  await judge.save(
    message,
    ids.map((id) => `Closes-Task: ${id}`),
    files,
  );
  return ids;
}
