import type { Finding, Outcome } from "../../../engine/performer.js";
import { completed } from "../../../engine/performer.js";
import type { RunState, Visit } from "../../../engine/state.js";
import { ProblemError } from "../../../problem.js";
import { decode, fromPlain, type Mapping, toPlain } from "../../../workflow/value.js";
import type { SpecLocation } from "../../specs/model.js";
import type { Scope, Unit } from "../agenda.js";

export interface Settings extends SpecLocation, Omit<Scope, "runId"> {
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
export interface Mark {
  commit: string;
  commits: number;
}

export interface Lesson {
  task: string;
  text: string;
}

/** What the judge's steps leave in the journal for one another. The rest of their outputs is for the workflow. */
interface Outputs {
  "judge-spec": Settings;
  "judge-next": { mark: Mark; batch: Unit[]; criteria: string[]; lessons?: Lesson[] };
  "judge-red": { held_back: { id: string; hash: string; source: string }[] };
  /** What each task's next attempt should know. Test output may hold anything, so it is never committed. */
  "judge-tick": { lessons: Lesson[] };
  "judge-decision": { lessons?: Lesson[] };
  "judge-green": { task: string; passed: boolean; facts: string; flaky: string[]; set_aside?: string };
}

export type Left<Type extends keyof Outputs> = Outputs[Type] & { visit: Visit };

export function outputsOf<Type extends keyof Outputs>({ visits }: RunState, type: Type, after = -1): Left<Type>[] {
  return [...visits.values()].filter((visit) => visit.order > after && isDone(visit, type)).map(leftBy<Type>);
}

export function latestOutput<Type extends keyof Outputs>({ visits }: RunState, type: Type): Left<Type> {
  const visit = [...visits.values()].findLast((each) => isDone(each, type));
  if (visit) return leftBy(visit);
  throw new ProblemError({
    code: "judge.step-missing",
    message: `This step needs a \`${type}\` step before it.`,
    next: "Add one to the workflow, and start a new run.",
  });
}

function isDone({ stepType, result }: Visit, type: string): boolean {
  return stepType === type && result?.status === "completed";
}

function leftBy<Type extends keyof Outputs>(visit: Visit): Left<Type> {
  return { ...(toPlain(decode(visit.result?.output ?? null)) as unknown as Outputs[Type]), visit };
}

export function asOutput(output: object): Mapping {
  return fromPlain(JSON.parse(JSON.stringify(output))) as Mapping;
}

export function finished(output: object, more: Partial<Finding> = {}): Outcome {
  return completed(asOutput(output), { ...more, notes: more.notes?.length ? more.notes : undefined });
}
