import {
  type BugStage,
  type CriterionState,
  type JudgedCriterion,
  type JudgedTask,
  type SpecStatus,
  TASK_LABEL_WORDS,
  type TaskLabel,
} from "./spec-status.js";

const MAX_TEXT = 160;

const CRITERION_MARKS: Record<CriterionState, string> = {
  untested: "⚪",
  untestable: "❔",
  red: "🔴",
  passing: "⚪",
  green: "🟢",
  held: "🔵",
  waived: "🟡",
  stale: "🟠",
};

const BUG_STAGES: Record<BugStage, { stage: string; next: string }> = {
  reproduce: { stage: "not reproduced yet", next: "Run the evidence workflow, to have the reproductions written." },
  waive: { stage: "a statement has no test", next: "Waive it, or have its test written again." },
  confirm: { stage: "reproduced", next: "Confirm that the reproductions capture the bug." },
  fix: { stage: "confirmed, not fixed yet", next: "Let the evidence workflow make the fix." },
  set_aside: {
    stage: "the fix was not verified",
    next: "Look at the attempt that was set aside, and ask for another.",
  },
  verified: { stage: "fixed and verified", next: "Merge the fix." },
  waived: { stage: "fixed, with a waiver", next: "Check what was waived, and merge the fix." },
};

const short = (commit = ""): string => commit.slice(0, 7);

function brief(text: string): string {
  const characters = [...text.replace(/\s+/g, " ").trim()];
  return characters.length > MAX_TEXT ? `${characters.slice(0, MAX_TEXT - 1).join("")}…` : characters.join("");
}

export function describeBug({ bug }: SpecStatus): { stage: string; next: string } | undefined {
  return bug && BUG_STAGES[bug];
}

/** Reads as well in a terminal as on GitHub. What matters most comes first, as a long comment is cut at its end. */
export function renderEvidence(specStatus: SpecStatus): string {
  const { spec, criteria, tasks } = specStatus;
  const bug = describeBug(specStatus);
  const labels = new Map<TaskLabel, number>();
  for (const { label } of tasks.values()) labels.set(label, (labels.get(label) ?? 0) + 1);
  const requirements = spec.requirements.flatMap(({ id, title, criteria: ids }) => {
    const own = ids.flatMap((each) => criteria.get(each) ?? []);
    return own.length > 0
      ? `**${id}${title && ` ${brief(title)}`}**: ${countGreen(own)}\n\n${own.map((each) => renderCriterion(each, specStatus)).join("\n")}`
      : [];
  });
  const counts = [...labels].map(([label, count]) => `${count} ${TASK_LABEL_WORDS[label]}`).join(", ");
  const corrected = specStatus.evidence?.corrected?.map((path) => `\`${path}\``).join(", ");
  return [
    ...(corrected
      ? [`**Review:** the tests' author changed these older test files, and may have weakened them: ${corrected}.`]
      : []),
    `\`${spec.folder}\`: ${countGreen([...criteria.values()])}.${counts && ` Tasks: ${counts}.`}`,
    ...(bug ? [`**Bug:** ${bug.stage}. **Next:** ${bug.next}`] : []),
    ...requirements,
    ...(tasks.size > 0
      ? [`**Tasks**\n\n${[...tasks.values()].map((task) => renderTask(task, specStatus)).join("\n")}`]
      : []),
  ].join("\n\n");
}

function countGreen(criteria: readonly JudgedCriterion[]): string {
  const green = criteria.filter(({ state, kind }) => state === "green" || (state === "held" && kind === "unchanged"));
  return `${green.length} of ${criteria.length} criteria green`;
}

function renderCriterion(criterion: JudgedCriterion, specStatus: SpecStatus): string {
  const { id, label, text, state } = criterion;
  return `- ${CRITERION_MARKS[state]} ${id}${label ? ` (${label})` : ""} ${brief(text)}\n  - ${describeEvidence(criterion, specStatus)}`;
}

function describeEvidence({ state, entry }: JudgedCriterion, { tasks }: SpecStatus): string {
  const { red, green, test, waiver, untestable, retest } = entry ?? {};
  const shown = `its test failed at ${short(red?.commit)}${red?.kind === "absent" ? ", as the code was missing" : ""}`;
  const by = tasks.has(green?.task ?? "") ? ` after task ${green?.task}` : "";
  const file = `\`${test?.file}\``;
  return {
    untested: retest ? `its test is to be written again: ${brief(retest)}` : "no test yet",
    untestable: `no test, and no waiver yet: ${brief(untestable ?? "")}`,
    red: `${shown}: ${file}`,
    passing: `passes before the work: ${file}`,
    green: `${shown}, and passed${by} at ${short(green?.commit)}: ${file}`,
    held: `passed before the work, and still at ${short(green?.commit)}: ${file}`,
    waived: `waived by ${waiver?.by.join(", ")}: ${brief(waiver?.reason ?? "")}`,
    stale: "out of date: the criterion or its test has changed",
  }[state];
}

function renderTask(task: JudgedTask, specStatus: SpecStatus): string {
  const reason = explainLabel(task, specStatus);
  return `- ${task.done ? "☑" : "☐"} ${task.id} ${brief(task.title)}: ${TASK_LABEL_WORDS[task.label]}${reason && ` (${reason})`}`;
}

function explainLabel(
  { label, restsOn: ids, commit, children, done }: JudgedTask,
  { criteria, tasks, bug }: SpecStatus,
): string {
  const inState = (...states: CriterionState[]): string =>
    ids.filter((id) => states.includes(criteria.get(id)?.state ?? "stale")).join(", ");
  if (done && bug && label === "verified") return `by the fix at ${short(commit)}`;
  if (done && !commit && children.length > 0)
    return `by its sub-tasks ${children.filter((id) => tasks.get(id)?.required).join(", ")}`;
  const reasons: Partial<Record<TaskLabel, string>> = {
    verified: `the tests of ${ids.join(", ")} failed, then passed; built at ${short(commit)}`,
    regression_only: `nothing broke at ${short(commit)}`,
    waived: `${inState("waived")} was accepted without a test`,
    stale: `${inState("stale", "untested", "untestable", "red", "passing")} must be tested again`,
    waiting: `built at ${short(commit)}; waits for ${inState("red", "passing", "stale", "untested")}`,
    set_aside: `the attempt is commit ${short(commit)}`,
  };
  return reasons[label] ?? "";
}
