import { type Problem, ProblemError, problemOf } from "../problem.js";
import { describeUncheckablePaths, fixedCalleeId, ISOLATE_ADVICE } from "../workflow/calls.js";
import { resolveInputs } from "../workflow/inputs.js";
import { type CallStep, MAX_CALL_DEPTH, type Workflow } from "../workflow/model.js";
import { decodeMapping, mapping, type Value } from "../workflow/value.js";
import { publish, visitStep } from "./branches.js";
import { withContext } from "./context.js";
import { type Frame, type Halt, type VisitPosition, type Walk, walkSteps } from "./frame.js";
import { completed, failed } from "./performer.js";
import { LastResults } from "./root-scope.js";
import { Steps } from "./step-table.js";
import { visitOnce } from "./visit.js";

export async function walkCall(
  walk: Walk,
  step: CallStep,
  position: VisitPosition,
  frame: Frame,
): Promise<Halt | undefined> {
  const chosen = await visitStep(walk, step, position, frame, () => {
    const id = step.workflow.render(frame.scope).trim();
    const problem = refusal(walk, id, frame) ?? findPathsProblem(walk, step, id, frame);
    const output = mapping({ workflow: id, ...(problem && { status: "failed", error: problem.message }) });
    return problem ? failed(problem, output) : completed(output);
  });
  if (chosen.halt || chosen.result?.status !== "completed") return chosen.halt;
  const callee = walk.bundle.callees.get(String(decodeMapping(chosen.result.output).get("workflow"))) as Workflow;

  const end = { path: `${position.path}:return:`, label: position.label };
  let inner: Frame | undefined;
  let problem: Problem | undefined;
  // A tolerated failure is a finished visit too, so the step that failed is not tried again on resume.
  if (!walk.run.state.visits.get(end.path)?.result?.tolerated) {
    try {
      inner = enter(walk, step, callee, position, frame);
    } catch (error) {
      problem = problemOf(error);
    }
    const halt = inner && (await walkSteps(walk, callee.steps, position.path, inner));
    if (halt && (halt.status !== "failed" || !step.continueOnError)) return halt;
    problem ??= halt?.problem;
  }
  const returned = await visitOnce(
    walk,
    { id: step.id, name: step.name, continueOnError: step.continueOnError, type: "return" },
    end,
    () => {
      const status = problem ? "failed" : "completed";
      const about = { workflow: callee.id, status, error: problem?.message ?? null, aborted: false };
      if (problem) return failed(problem, mapping(about));
      const outputs = [...callee.outputs].map(([name, value]): [string, Value] => [
        name,
        value.evaluate((inner as Frame).scope),
      ]);
      return completed(new Map([...outputs, ...mapping(about)]));
    },
  );
  if (returned.result)
    publish(step, position, frame, { path: position.path, type: step.type, result: returned.result });
  return returned.halt;
}

function refusal(walk: Walk, id: string, { callers }: Frame): Problem | undefined {
  if (callers.includes(id)) {
    const message = `Workflows call each other in a cycle: ${[...callers, id].join(" → ")}.`;
    return { code: "workflow.cycle", message, next: "Remove one of the calls; a loop step can repeat work." };
  }
  if (callers.length > MAX_CALL_DEPTH) {
    const message = `Workflow calls are nested more than ${MAX_CALL_DEPTH} deep.`;
    return { code: "workflow.too-deep", message, next: "Move some of the steps into their callers." };
  }
  if (walk.bundle.callees.has(id)) return undefined;
  return {
    code: "workflow.not-found",
    message: `No valid workflow "${id}" was installed when this run started.`,
    next: "Name another one, or install it and start a new run.",
  };
}

/** Validation has checked the calls with a fixed id. One that an expression chooses can only be checked here. */
function findPathsProblem({ bundle }: Walk, step: CallStep, id: string, { sharedBy }: Frame): Problem | undefined {
  if (sharedBy === undefined || fixedCalleeId(step) !== undefined) return undefined;
  const message = describeUncheckablePaths(bundle.callees.get(id) as Workflow, bundle.callees, sharedBy);
  return message === undefined ? undefined : { code: "workflow.paths-unchecked", message, next: ISOLATE_ADVICE };
}

/** The callee's inputs are evaluated on every walk, so that a corrected input reaches it on resume. */
function enter(walk: Walk, step: CallStep, callee: Workflow, position: VisitPosition, outer: Frame): Frame {
  const given = new Map([...step.input].map(([name, value]) => [name, value.evaluate(outer.scope)]));
  const resolved = resolveInputs(callee, given);
  if ("problem" in resolved) throw new ProblemError(resolved.problem);
  const untrustedInputs = new Set([...step.input].filter(([, v]) => !v.trusted(outer.scope)).map(([name]) => name));
  const { state } = walk.run;
  const roots = new Map(outer.scope.roots).set("last", new LastResults(state, state.visits.get(position.path)?.key));
  roots.delete("item");
  roots.delete("loop");
  return {
    ...outer,
    workflow: callee,
    callers: [...outer.callers, callee.id],
    scope: {
      ...outer.scope,
      inputs: resolved.inputs,
      steps: new Steps(),
      roots: withContext(roots, walk, callee),
      untrustedInputs,
    },
    runInput: (name) => {
      const passed = step.input.get(name)?.inputName;
      return passed === undefined ? undefined : outer.runInput(passed);
    },
    verdict: (name, path) => {
      const passed = step.input.get(name)?.inputName;
      if (passed !== undefined) return outer.verdict(passed, path);
      const key = `${position.path}:${name}`;
      if (untrustedInputs.has(name) || state.spentVerdicts.has(key)) return undefined;
      const computed = String(step.input.get(name)?.source).includes("{{");
      return { key, value: resolved.inputs.get(name) ?? null, via: computed ? "input" : "default" };
    },
  };
}
