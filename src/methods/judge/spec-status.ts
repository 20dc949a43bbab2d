import type { Criterion, Spec, SpecTask } from "../specs/model.js";
import { schedule } from "../specs/schedule.js";
import type { SpecFiles } from "../specs/spec-files.js";
import { type CriterionEntry, type EvidenceFile, hashText } from "./evidence-file.js";

/** `passing` and `held` have a test that never failed: before the work that cites it, and after. */
export type CriterionState = "untested" | "untestable" | "red" | "passing" | "green" | "held" | "waived" | "stale";

/** From the weakest. A parent has the weakest label of its sub-tasks. */
const TICKS = ["stale", "ticked_without_evidence", "waived", "regression_only", "verified"] as const;
export type TaskLabel = (typeof TICKS)[number] | "open" | "waiting" | "set_aside" | "optional";

/** What people read in place of a label. */
export const TASK_LABEL_WORDS: Record<TaskLabel, string> = {
  verified: "verified",
  regression_only: "done without a failing test",
  waived: "waived",
  ticked_without_evidence: "ticked without evidence",
  stale: "out of date",
  open: "open",
  waiting: "waiting",
  set_aside: "set aside",
  optional: "optional",
};

export type BugStage = "reproduce" | "waive" | "confirm" | "fix" | "set_aside" | "verified" | "waived";

/** The id under which the evidence file keeps work on a whole spec: a bug's fix, or the criteria that no open task cites. */
export const WHOLE_SPEC = "all";

export interface JudgedCriterion extends Criterion {
  state: CriterionState;
  entry?: CriterionEntry;
}

export interface JudgedTask extends SpecTask {
  label: TaskLabel;
  /** The criteria that its tick rests on. */
  restsOn: string[];
  commit?: string;
}

/** A spec with the state of each criterion and task, as its evidence file shows them. */
export interface SpecStatus {
  spec: Spec;
  evidence: EvidenceFile;
  /** Without a bug's Current statements. */
  criteria: Map<string, JudgedCriterion>;
  tasks: Map<string, JudgedTask>;
  bug?: BugStage;
}

export function isSettled(criterion: JudgedCriterion | undefined): boolean {
  return criterion?.state === "green" || criterion?.state === "held" || criterion?.state === "waived";
}

export function computeSpecStatus(spec: Spec, evidence: EvidenceFile, files: SpecFiles): SpecStatus {
  const criteria = new Map<string, JudgedCriterion>();
  for (const criterion of spec.criteria.filter(({ kind }) => kind !== "current")) {
    const entry = evidence.criteria[criterion.id];
    criteria.set(criterion.id, { ...criterion, entry, state: getCriterionState(criterion, entry, files) });
  }
  const isBug = spec.format === "kiro-bugfix";
  const { cites } = schedule(spec, false);
  const tasks = new Map<string, JudgedTask>();
  // A sub-task's id is longer than its parent's, so it is judged first.
  for (const task of spec.tasks.toSorted((a, b) => b.id.length - a.id.length)) {
    const entry = evidence.tasks[task.id];
    const restsOn = isBug ? [...criteria.keys()] : (cites.get(task.id) ?? []);
    const children = task.children.flatMap((id) => tasks.get(id) ?? []).filter(({ required }) => required);
    let label: TaskLabel = "ticked_without_evidence";
    if (!task.done)
      label =
        entry?.state === "waiting" || entry?.state === "set_aside" ? entry.state : task.required ? "open" : "optional";
    else if (children.length > 0) label = findWeakestLabel(children.map((child) => (child.done ? child.label : label)));
    else if (entry?.state === "ticked")
      label = getTickLabel(
        restsOn.flatMap((id) => criteria.get(id) ?? []),
        task.checkpoint && !isBug,
      );
    tasks.set(task.id, { ...task, label, restsOn, commit: entry?.commit });
  }
  const inOrder = new Map(spec.tasks.map(({ id }) => [id, tasks.get(id) as JudgedTask]));
  return {
    spec,
    evidence,
    criteria,
    tasks: inOrder,
    bug: isBug ? getBugStage([...criteria.values()], evidence) : undefined,
  };
}

function getCriterionState({ hash }: Criterion, entry: CriterionEntry | undefined, files: SpecFiles): CriterionState {
  if (!entry) return "untested";
  if (entry.hash !== hash) return "stale";
  if (entry.waiver) return "waived";
  if (entry.retest !== undefined) return "untested";
  if (!entry.test) return "untestable";
  if (hashText(files.read(entry.test.file) ?? "") !== entry.test.hash) return "stale";
  if (entry.red) return entry.green ? "green" : "red";
  return entry.green ? "held" : "passing";
}

function getTickLabel(criteria: readonly JudgedCriterion[], isCheckpoint: boolean): TaskLabel {
  if (!criteria.every(isSettled)) return "stale";
  if (criteria.some(({ state }) => state === "waived")) return "waived";
  const claims = criteria.filter(({ kind }) => kind !== "unchanged");
  const isProven = claims.length > 0 && claims.every(({ state }) => state === "green");
  return isProven && !isCheckpoint ? "verified" : "regression_only";
}

function findWeakestLabel(labels: readonly TaskLabel[]): TaskLabel {
  return TICKS.find((label) => labels.includes(label)) ?? "ticked_without_evidence";
}

function getBugStage(criteria: readonly JudgedCriterion[], { confirmedBy, tasks }: EvidenceFile): BugStage {
  const has = (...states: CriterionState[]): boolean => criteria.some(({ state }) => states.includes(state));
  if (has("untested", "stale")) return "reproduce";
  if (has("untestable")) return "waive";
  if (!confirmedBy) return "confirm";
  if (tasks[WHOLE_SPEC]?.state === "set_aside") return "set_aside";
  if (!criteria.every(isSettled) || tasks[WHOLE_SPEC]?.state !== "ticked") return "fix";
  return has("waived") ? "waived" : "verified";
}

/** Those of these criteria that a person may still waive or have tested again. */
export function listUnsettled({ criteria }: Pick<SpecStatus, "criteria">, ids: readonly string[]): JudgedCriterion[] {
  return [...new Set(ids)].flatMap((id) => criteria.get(id) ?? []).filter((each) => !isSettled(each));
}
