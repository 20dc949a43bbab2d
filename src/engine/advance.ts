import { type Bundle, isAgentStep, isControlStep, type Step } from "../workflow/model.js";
import type { StepTable } from "../workflow/scope.js";
import type { Mapping } from "../workflow/value.js";
import { visitStep, walkIf, walkSubWorkflow, walkSwitch } from "./branches.js";
import { walkCall } from "./call.js";
import { withContext } from "./context.js";
import { walkFanOut } from "./fan-out.js";
import { type Frame, type Halt, type VisitPosition, type Walk, walkSteps } from "./frame.js";
import { walkLoop } from "./loop.js";
import type { Performer } from "./performer.js";
import { rootScope } from "./root-scope.js";
import type { Run } from "./run.js";

/**
 * Works until the run needs a person or ends, and records why it stopped. When the signal aborts, nothing more is
 * recorded: the run is left to be advanced again, unless the caller stops it. Returns the steps' results.
 */
export async function advance(run: Run, bundle: Bundle, performer: Performer, signal: AbortSignal): Promise<StepTable> {
  const walk = walkOf(run, bundle, performer, signal);
  const frame = rootFrame(walk);
  const halt = await walkSteps(walk, bundle.root.steps, undefined, frame);
  if (halt?.status !== "interrupted" && !run.state.stop)
    run.record({ type: "stopped", ...(halt ?? { status: "completed" }) });
  return frame.scope.steps;
}

/** Runs another workflow's steps on the side, at the run's expense. The run itself neither moves nor stops. */
export function advanceAside(
  run: Run,
  bundle: Bundle,
  performer: Performer,
  signal: AbortSignal,
  inputs: Mapping,
): Promise<Halt | undefined> {
  const walk = walkOf(run, bundle, performer, signal);
  const frame = rootFrame(walk);
  const scope = { ...frame.scope, inputs, untrustedInputs: new Set(inputs.keys()) };
  return walkSteps(walk, bundle.root.steps, `:aside:${run.state.length}`, { ...frame, scope });
}

function walkOf(run: Run, bundle: Bundle, performer: Performer, signal: AbortSignal): Walk {
  const walk: Walk = { run, bundle, performer, signal, begun: 0, step: (...args) => walkStep(walk, ...args) };
  return walk;
}

function rootFrame(walk: Walk): Frame {
  const { state } = walk.run;
  const { root } = walk.bundle;
  const scope = rootScope(state);
  return {
    workflow: root,
    callers: [root.id],
    scope: { ...scope, roots: withContext(scope.roots, walk, root) },
    isolation: [],
    trail: {},
    runInput: (name) => name,
    verdict: (name, path) => {
      const reserved = state.reservedVerdicts.get(name) ?? path;
      if (state.spentVerdicts.has(name) || state.untrusted.has(name) || reserved !== path) return undefined;
      return { key: name, value: state.inputs.get(name) ?? null, via: state.typed.has(name) ? "input" : "default" };
    },
  };
}

function walkStep(walk: Walk, step: Step, position: VisitPosition, frame: Frame): Promise<Halt | undefined> {
  if (!isControlStep(step)) return walkLeaf(walk, step, position, frame);
  switch (step.type) {
    case "if":
      return walkIf(walk, step, position, frame);
    case "switch":
      return walkSwitch(walk, step, position, frame);
    case "while":
    case "do-while":
      return walkLoop(walk, step, position, frame);
    case "fan-out":
      return walkFanOut(walk, step, position, frame);
    case "sub-workflow":
      return walkSubWorkflow(walk, step, position, frame);
    case "workflow":
      return walkCall(walk, step, position, frame);
  }
}

async function walkLeaf(walk: Walk, step: Step, position: VisitPosition, frame: Frame): Promise<Halt | undefined> {
  const { halt, result } = await visitStep(walk, step, position, frame, (visit) =>
    walk.performer.perform(step, {
      run: walk.run,
      visit,
      workflow: frame.workflow,
      scope: frame.scope,
      isolation: frame.isolation,
      signal: walk.signal,
      earlier: (id) => (id === undefined ? frame.trail.lastWriter : frame.scope.steps.entry(id)?.path),
      runInput: frame.runInput,
      verdict: (name) => frame.verdict(name, position.path),
    }),
  );
  if (isAgentStep(step) && !step.readOnly && result?.status !== "skipped") frame.trail.lastWriter = position.path;
  return halt;
}
