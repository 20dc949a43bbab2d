import { type Problem, problemOf } from "../problem.js";
import { describeUncheckablePaths, fixedCalleeId, ISOLATE_ADVICE } from "./calls.js";
import { findStepType, listStepPackages, type StepPackage } from "./custom-steps.js";
import { type Diagnostic, Findings, inOrder, positionOf, sourceFile } from "./diagnostics.js";
import { readDocument } from "./format/document.js";
import { findSharingFanOut, type Placed } from "./format/reading.js";
import { FileReview } from "./format/review.js";
import type { StepFormats } from "./format/step-format.js";
import { type Located, locateEnabled, workflowIds } from "./locate.js";
import {
  type Bundle,
  type BundleSource,
  type CallStep,
  isCustomStep,
  isStepOfType,
  MAX_CALL_DEPTH,
  type Workflow,
  type WorkflowSource,
} from "./model.js";
import { applyOverlays, attributeSteps, listOverlays, type Overlay, type StepSource } from "./overlays.js";
import type { ProjectFiles, Where } from "./project-files.js";
import { SharedSteps } from "./shared-steps.js";
import { didYouMean } from "./suggest.js";
import { encode, isMapping, type Mapping, type Value } from "./value.js";
import { readYamlMapping } from "./yaml.js";

export type { Diagnostic } from "./diagnostics.js";
export { listWorkflows } from "./locate.js";
export { projectIntegration } from "./registry.js";
export { requirementsOf } from "./requirements.js";

/** A workflow by id, or a file's text with the files of its folder. `file` is for messages. */
export type Target = { id: string } | { text: string; file: string; dir: string; files: ProjectFiles };

export interface Refused {
  problem: Problem;
  diagnostics: Diagnostic[];
}

export interface Loaded {
  bundle: Bundle;
  source: BundleSource;
  warnings: Diagnostic[];
  /** What `towpath resolve` shows: the overlays from the winner down, and where each step came from. */
  layers(): { overlays: Overlay[]; steps: StepSource[] };
}

export function loadBundle(target: Target, where: Where, stepTypes: StepFormats): Loaded | Refused {
  try {
    return new Loader(where, stepTypes).bundle(target);
  } catch (error) {
    return { problem: problemOf(error), diagnostics: [] };
  }
}

/** One workflow file with its overlays applied. */
interface Unit {
  findings: Findings;
  overlays: Overlay[];
  steps: readonly Placed[];
  document?: Mapping;
  workflow?: Workflow;
}

type Valid = Required<Unit>;

/** A workflow's calls, followed to their ends. */
interface Reach {
  callees: Map<string, Valid>;
  depth: number;
  /** Whether some call takes its id from an expression. */
  open: boolean;
}

class Loader {
  private readonly units = new Map<string, Unit>();
  private readonly reaches = new Map<Unit, Reach>();
  private packages?: StepPackage[];

  constructor(
    private readonly where: Where,
    private readonly stepTypes: StepFormats,
  ) {}

  bundle(target: Target): Loaded | Refused {
    const root =
      "id" in target
        ? this.installed(target.id)
        : this.read({ file: sourceFile(target.file, target.text, target.files), dir: target.dir });
    const id = "id" in target ? target.id : root.workflow?.id;
    const { callees, open } = this.follow(root, id === undefined ? [] : [id]);
    if (!isValid(root))
      return root.findings.refusal("workflow.invalid", "id" in target ? `The workflow "${id}"` : target.file);
    const warnings = inOrder([root, ...callees.values()].flatMap(({ findings }) => findings.warnings));
    const all = new Map([...callees, ...(open ? this.everyValid(id) : [])]);
    const custom = [root, ...all.values()].flatMap(({ steps }) =>
      steps.flatMap(({ step }) => (step && isCustomStep(step) ? [step] : [])),
    );
    return {
      bundle: { root: root.workflow, callees: workflowsOf(all) },
      source: {
        root: sourceOf(root),
        callees: [...all.values()].map(sourceOf),
        customSteps: Object.fromEntries(custom.map(({ type, entry }) => [type, entry])),
      },
      warnings,
      layers: () => ({ overlays: root.overlays, steps: attributeSteps(root.document, root.overlays) }),
    };
  }

  private installed(id: string): Unit {
    const unit = this.units.get(id) ?? this.read(locateEnabled(id, this.where), id);
    this.units.set(id, unit);
    return unit;
  }

  /** A workflow that was found by id goes by that id, whatever its header says. */
  private read({ file, dir }: Omit<Located, "source">, id?: string): Unit {
    const findings = new Findings();
    const overlays = id === undefined ? [] : listOverlays(this.where.project, id, findings);
    const document = readYamlMapping(file, 'the keys "workflow" and "steps"', findings);
    if (!document) return { findings, overlays, steps: [] };
    if (!this.compose(document, overlays, findings)) return { findings, overlays, steps: [] };
    const review = new FileReview(findings);
    const customStep = (type: string): ReturnType<typeof findStepType> => {
      this.packages ??= listStepPackages(this.where.project, this.stepTypes);
      return findStepType(this.packages, type, this.stepTypes);
    };
    const workflow = readDocument(document, dir, { findings, review, customStep, stepTypes: this.stepTypes });
    review.finish();
    return {
      findings,
      overlays,
      steps: review.placed,
      document,
      workflow: workflow && { ...workflow, id: id ?? workflow.id },
    };
  }

  /** False when a shared step could not be written out. Reading on would only report the keys that it then lacks. */
  private compose(document: Mapping, overlays: readonly Overlay[], findings: Findings): boolean {
    const entries = document.get("shared");
    const faults = new Findings();
    const shared = isMapping(entries) ? new SharedSteps(entries, this.stepTypes, faults) : undefined;
    // Before the overlays, so that they can anchor at shared steps, and after them, so that their steps can use some.
    shared?.expandAll(document);
    if (faults.errors.length === 0 && overlays.length > 0) {
      applyOverlays(document, overlays, findings);
      shared?.expandAll(document);
    }
    if (shared?.wasUsed) (document as Map<string, Value>).delete("shared");
    findings.adopt(faults);
    return faults.errors.length === 0;
  }

  /** Faults in or on the way to a callee become errors of the caller. `callers` ends with the unit's own id. */
  private follow(unit: Unit, callers: string[]): Reach {
    const known = this.reaches.get(unit);
    if (known) return known;
    const reach: Reach = { callees: new Map(), depth: 0, open: false };
    for (const placed of unit.steps) {
      const { step, source } = placed;
      if (!isStepOfType(step, "workflow")) continue;
      const id = fixedCalleeId(step);
      const refuse = (reason: string): void =>
        unit.findings.error(positionOf(source, "workflow"), `Step "${step.id}": ${reason}`);
      if (id === undefined) reach.open = true;
      else if (callers.includes(id))
        refuse(`workflows call each other in a cycle: ${[...callers, id].join(" → ")}. Remove one of the calls.`);
      else {
        const callee = this.tryInstalled(id);
        if ("code" in callee) {
          refuse(`${callee.message} ${callee.next}`);
          continue;
        }
        const inner = this.follow(callee, [...callers, id]);
        if (!isValid(callee)) {
          unit.findings.adopt(callee.findings);
          continue;
        }
        if (inner.depth >= MAX_CALL_DEPTH) refuse(`workflow calls are nested beyond the limit of ${MAX_CALL_DEPTH}.`);
        checkArguments(step, source, callee.workflow, unit.findings);
        const sharing = findSharingFanOut(placed);
        const uncheckable =
          sharing && describeUncheckablePaths(callee.workflow, workflowsOf(inner.callees), sharing.id);
        if (uncheckable) refuse(`${uncheckable} ${ISOLATE_ADVICE}`);
        for (const [name, each] of [[id, callee] as const, ...inner.callees]) reach.callees.set(name, each);
        reach.depth = Math.max(reach.depth, inner.depth + 1);
        reach.open ||= inner.open;
      }
    }
    this.reaches.set(unit, reach);
    return reach;
  }

  private tryInstalled(id: string): Unit | Problem {
    try {
      return this.installed(id);
    } catch (error) {
      return problemOf(error);
    }
  }

  private everyValid(except: string | undefined): [string, Valid][] {
    return workflowIds(this.where).flatMap((id): [string, Valid][] => {
      const unit = this.tryInstalled(id);
      if (id === except || "code" in unit) return [];
      this.follow(unit, [id]);
      return isValid(unit) ? [[id, unit]] : [];
    });
  }
}

function isValid(unit: Unit): unit is Valid {
  return unit.workflow !== undefined && unit.findings.errors.length === 0;
}

function workflowsOf(units: ReadonlyMap<string, Valid>): Map<string, Workflow> {
  return new Map([...units].map(([id, { workflow }]) => [id, workflow]));
}

function sourceOf({ workflow: { id, name, dir }, document }: Valid): WorkflowSource {
  return { id, name, dir, document: encode(document) };
}

function checkArguments(step: CallStep, source: Mapping, { id, inputs }: Workflow, findings: Findings): void {
  const at = positionOf(source, "input");
  for (const name of step.input.keys()) {
    if (!inputs.has(name))
      findings.error(at, `Step "${step.id}": "${id}" has no input "${name}".${didYouMean(name, inputs.keys())}`);
  }
  for (const [name, input] of inputs) {
    if (!input.required || input.default !== undefined || step.input.has(name)) continue;
    findings.error(at, `Step "${step.id}": "${id}" requires the input "${name}". Add it under "input".`);
  }
}
