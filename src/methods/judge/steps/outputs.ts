import type { Finding, Outcome } from "../../../engine/performer.js";
import { completed } from "../../../engine/performer.js";
import type { RunState, Visit } from "../../../engine/state.js";
import { ProblemError } from "../../../problem.js";
import { decode, fromPlain, type Mapping, toPlain } from "../../../workflow/value.js";
import type { SpecLocation } from "../../specs/model.js";
import type { JudgeScope, WorkUnit } from "../work-plan.js";

export interface JudgeSettings extends SpecLocation, Omit<JudgeScope, "runId"> {
  runner: string;
  repeats: number;
  timeout: number;
  tests: string[];
  protect: string[];
  /** Where the run began, and the code from before the spec was built. */
  commit: string;
  base: string;
}

/** Where a round of work began: at this commit, after this many commits of the run. */
export interface RoundStart {
  commit: string;
  commits: number;
}

/** What the next attempt at a task should know. Outputs store these as `lessons`. */
export interface RetryNote {
  task: string;
  text: string;
}

/** What the judge's steps leave in the journal for one another. The rest of their outputs is for the workflow. */
interface Outputs {
  "judge-spec": JudgeSettings;
  "judge-next": { mark: RoundStart; batch: WorkUnit[]; criteria: string[]; lessons?: RetryNote[]; design?: string };
  "judge-red": { held_back: { id: string; hash: string; source: string }[] };
  /** Test output may hold anything, so these notes are never committed. */
  "judge-tick": { lessons: RetryNote[]; design?: string };
  "judge-decision": { lessons?: RetryNote[] };
  "judge-green": { task: string; passed: boolean; facts: string; flaky: string[]; set_aside?: string };
}

export type StoredOutput<Type extends keyof Outputs> = Outputs[Type] & { visit: Visit };

export function listOutputs<Type extends keyof Outputs>(
  { visits }: RunState,
  type: Type,
  after = -1,
): StoredOutput<Type>[] {
  return [...visits.values()].filter((visit) => visit.order > after && isDone(visit, type)).map(readOutput<Type>);
}

export function getLatestOutput<Type extends keyof Outputs>({ visits }: RunState, type: Type): StoredOutput<Type> {
  const visit = [...visits.values()].findLast((each) => isDone(each, type));
  if (visit) return readOutput(visit);
  throw new ProblemError({
    code: "judge.step-missing",
    message: `This step needs a \`${type}\` step before it.`,
    next: "Add one to the workflow, and start a new run.",
  });
}

/** It is known even after the run has gone back past that step. */
export function findLastTick({ lastResults }: RunState): Outputs["judge-tick"] | undefined {
  const tick = [...lastResults.values()].findLast(({ type }) => type === "judge-tick");
  return tick && (toPlain(decode(tick.result.output)) as unknown as Outputs["judge-tick"]);
}

function isDone({ stepType, result }: Visit, type: string): boolean {
  return stepType === type && result?.status === "completed";
}

function readOutput<Type extends keyof Outputs>(visit: Visit): StoredOutput<Type> {
  return { ...(toPlain(decode(visit.result?.output ?? null)) as unknown as Outputs[Type]), visit };
}

export function asOutput(output: object): Mapping {
  return fromPlain(JSON.parse(JSON.stringify(output))) as Mapping;
}

export function completeWith(output: object, more: Partial<Finding> = {}): Outcome {
  return completed(asOutput(output), { ...more, notes: more.notes?.length ? more.notes : undefined });
}
