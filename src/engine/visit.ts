import { problemOf } from "../problem.js";
import { encode } from "../workflow/value.js";
import type { LaneChoice, StepResult } from "./events.js";
import type { Halt, VisitPosition, Walk } from "./frame.js";
import type { Outcome } from "./performer.js";
import type { Visit } from "./state.js";

/** Steps that start no program never leave the microtask queue, where no signal can reach them. */
const VISITS_PER_TURN = 256;

export interface Subject {
  id: string;
  type: string;
  name?: string;
  continueOnError?: boolean;
  lane?: () => LaneChoice;
}

export type Visited = { result: StepResult; halt?: Halt } | { result?: undefined; halt: Halt };

/**
 * Does a piece of work once. A result in the journal is returned as it stands, which is all there is to resuming:
 * the walk starts from the top each time, and falls through finished visits to the exact one that is due.
 */
export async function visitOnce(
  walk: Walk,
  subject: Subject,
  { path, label }: VisitPosition,
  work: (visit: Visit) => Outcome | Promise<Outcome>,
): Promise<Visited> {
  const { run, signal } = walk;
  const known = run.state.visits.get(path)?.result;
  if (known && (known.status !== "failed" || known.tolerated)) return verdictOn(known, path);
  if (++walk.begun % VISITS_PER_TURN === 0) await new Promise(setImmediate);
  if (signal.aborted) return { halt: { status: "interrupted" } };

  const { id: stepId, type: stepType, name } = subject;
  run.record({ type: "entered", path, stepId, stepType, label, name, lane: subject.lane?.() });
  const visit = run.state.visits.get(path) as Visit;
  const outcome = await attempt(work, visit);
  const succeeded = outcome.kind === "finished" && outcome.result.status === "completed";
  if (signal.aborted && !succeeded) return { halt: { status: "interrupted" } };

  if (outcome.kind === "paused") return { halt: { status: "paused", path, problem: outcome.problem } };
  if (outcome.kind === "waiting") {
    if (outcome.request !== visit.request) run.record({ type: "asked", path, request: outcome.request });
    return { halt: { status: "waiting", path } };
  }
  const tolerated = outcome.result.status === "failed" && subject.continueOnError && !outcome.fatal;
  const result = { ...outcome.result, output: encode(outcome.result.output), ...(tolerated && { tolerated }) };
  run.record({ type: "finished", path, result });
  return verdictOn(visit.result as StepResult, path);
}

async function attempt(work: (visit: Visit) => Outcome | Promise<Outcome>, visit: Visit): Promise<Outcome> {
  try {
    return await work(visit);
  } catch (error) {
    const problem = problemOf(error);
    return { kind: "finished", result: { status: "failed", output: new Map(), problem }, fatal: true };
  }
}

function verdictOn(result: StepResult, path: string): Visited {
  const { status, problem, tolerated } = result;
  if ((status !== "failed" && status !== "aborted") || tolerated) return { result };
  if (!problem) throw new Error(`the visit ${path} ${status} without a problem`);
  return { result, halt: { status, path, problem } };
}
