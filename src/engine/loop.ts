import type { Problem } from "../problem.js";
import type { LoopStep } from "../workflow/model.js";
import { decodeMapping, type Mapping, mapping } from "../workflow/value.js";
import { choose } from "./branches.js";
import { type Frame, type Halt, type VisitPosition, type Walk, walkSteps } from "./frame.js";
import type { Outcome } from "./performer.js";
import { visitOnce } from "./visit.js";

export function walkLoop(walk: Walk, step: LoopStep, position: VisitPosition, frame: Frame): Promise<Halt | undefined> {
  const choice = (): Mapping =>
    mapping({
      ...(step.type === "while"
        ? { condition_result: step.condition.test(frame.scope) }
        : { condition: step.condition.source }),
      max_iterations: BigInt(step.maxIterations),
      loop_type: step.type,
    });
  return choose(walk, step, position, frame, choice, async (output) => {
    if (output.get("condition_result") === false || step.steps.length === 0) return undefined;
    const inRound = (round: number): Frame => {
      const roots = new Map(frame.scope.roots).set("loop", mapping({ round: BigInt(round + 1) }));
      return { ...frame, scope: { ...frame.scope, roots } };
    };
    const notes: string[] = [];
    let allowanceFrom = 0;
    let halt = await walkSteps(walk, step.steps, `${position.path}:0`, inRound(0));
    for (let round = 1; !halt && round < step.maxIterations; round++) {
      const path = `${position.path}:${round}`;
      const again = await visitOnce(
        walk,
        { id: step.id, type: "round", name: step.name },
        { path, label: position.label },
        (visit) => nextRound(step, inRound(round - 1), { done: round - allowanceFrom, granted: visit.granted, notes }),
      );
      if (again.halt || again.result?.status !== "completed") return again.halt;
      if (step.limit) {
        notes.push(String(decodeMapping(again.result.output).get("note")));
        if (walk.run.state.visits.get(path)?.granted) allowanceFrom = round;
      }
      halt = await walkSteps(
        walk,
        step.steps,
        path,
        inRound(round),
        (child) => `${position.label}:${child.id}:${round}`,
      );
    }
    return halt;
  });
}

interface Progress {
  /** Rounds since the start, or since a person last granted more. */
  done: number;
  granted?: boolean;
  notes: readonly string[];
}

function nextRound(
  { id, name, condition, limit }: LoopStep,
  { scope }: Frame,
  { done, granted, notes }: Progress,
): Outcome {
  const end: Outcome = { kind: "finished", result: { status: "skipped", output: new Map() } };
  if (!condition.test(scope)) return end;
  if (!limit) return { kind: "finished", result: { status: "completed", output: new Map() } };
  const note = limit.note?.render(scope).trim() ?? "";
  const stuck = limit.stuckIf?.test(scope) ?? false;
  if (granted || (!stuck && done < Number(limit.rounds.render(scope)))) {
    return { kind: "finished", result: { status: "completed", output: mapping({ note }) } };
  }
  if (limit.whenReached === "continue") return end;
  const problem: Problem = {
    code: stuck ? "loop.stuck" : "loop.limit",
    message: `"${name ?? id}" ${stuck ? "is making no progress" : `is not done after ${done} round${done === 1 ? "" : "s"}`}.`,
    next: "Read what each round found, and fix what you can. Carrying on allows more rounds.",
    detail: limit.note && [...notes, note].map((text, index) => `Round ${index + 1}\n${text}`).join("\n\n"),
  };
  return { kind: "paused", problem };
}
