import { type Findings, origins, type Position, positionOf } from "./diagnostics.js";
import type { StepFormats } from "./format/step-format.js";
import { MAX_CALL_DEPTH } from "./model.js";
import { branchesOf } from "./step-tree.js";
import { didYouMean, nearMiss } from "./suggest.js";
import { describeValue, isList, isMapping, type Mapping, sizeOf, type Value } from "./value.js";

const MAX_EXPANDED_BYTES = 8 * 1024 * 1024;

type Editable = Map<string, Value>;

/**
 * Writes out the steps that `use` an entry of the file's `shared`. Each use gets copies of its own, so overlays,
 * validation and the engine see only ordinary steps, and a run stores them like any others.
 */
export class SharedSteps {
  private bytes = 0;
  /** The names whose steps are being written out, outermost first. */
  private readonly open: string[] = [];

  constructor(
    private readonly shared: Mapping,
    private readonly stepTypes: StepFormats,
    private readonly findings: Findings,
  ) {}

  get wasUsed(): boolean {
    return this.bytes > 0;
  }

  /** Changes the document's steps and its board's actions in place. What is written out already stays as it is. */
  expandAll(document: Mapping): void {
    this.expandList(document, "steps");
    const board = document.get("board");
    if (isMapping(board)) this.expandList(board, "actions");
  }

  private expandList(holder: Mapping, key: string): void {
    const list = holder.get(key);
    if (isList(list))
      (holder as Editable).set(
        key,
        mapSteps(list, (step) => this.expand(step)),
      );
  }

  private expand(step: Mapping): Mapping {
    const own = mapChildren(step, (child) => this.expand(child));
    const name = own.get("use");
    if (name === undefined && !this.isCustom(own)) this.checkForMisspeltUse(own);
    if (name === undefined || this.isCustomKey(own, name)) return own;
    const base = this.expandEntry(name, positionOf(step, "use"), step);
    if (!base) return own;
    const merged = layOver(base, own, ["use", "override"]);
    return own.has("override") ? this.override(merged, own) : merged;
  }

  private checkForMisspeltUse(step: Mapping): void {
    for (const [key, value] of step) {
      if (typeof value !== "string" || !this.shared.has(value) || !nearMiss(key, ["use"])) continue;
      const message = `${this.describe(step)}: "${key}" is not a known key. Did you mean "use"?`;
      this.findings.error(positionOf(step, key, "key"), message);
    }
  }

  private describe(step: Mapping): string {
    if (step.has("id")) return `Step "${step.get("id")}"`;
    return this.open.length > 0 ? `The shared entry "${this.open.at(-1)}"` : "A step or action";
  }

  /** A custom step type may have a key `use` of its own. */
  private isCustomKey(step: Mapping, name: Value): boolean {
    return this.isCustom(step) && !this.shared.has(String(name));
  }

  private isCustom(step: Mapping): boolean {
    return step.has("type") && !this.stepTypes.has(String(step.get("type")));
  }

  private expandEntry(name: Value, at: Position, user: Mapping): Mapping | undefined {
    const refuse = (reason: string): undefined => this.findings.error(at, `${this.describe(user)}: "use" ${reason}`);
    if (typeof name !== "string") return refuse(`must be a name under "shared", not ${describeValue(name)}.`);
    const entry = this.shared.get(name);
    if (entry === undefined)
      return refuse(`names "${name}", which is not under "shared".${didYouMean(name, this.shared.keys())}`);
    if (!isList(entry) && !isMapping(entry))
      return refuse(`names "${name}", which must be a step's keys or a list of steps, not ${describeValue(entry)}.`);
    if (this.open.includes(name)) {
      const cycle = [...this.open.slice(this.open.indexOf(name)), name].join(" → ");
      return refuse(`makes a cycle: ${cycle}. Remove one of these uses; a loop step can repeat work.`);
    }
    if (this.open.length >= MAX_CALL_DEPTH) return refuse(`is nested beyond the limit of ${MAX_CALL_DEPTH}.`);
    if (this.bytes > MAX_EXPANDED_BYTES) return undefined;
    this.bytes += sizeOf(entry);
    if (this.bytes > MAX_EXPANDED_BYTES)
      return refuse(
        `takes the file's shared steps, written out, over the limit of ${MAX_EXPANDED_BYTES / 1024 ** 2} MiB.`,
      );

    this.open.push(name);
    const expanded = this.expand(isList(entry) ? subWorkflowOf(entry) : entry);
    this.open.pop();
    return expanded;
  }

  private override(merged: Mapping, user: Mapping): Mapping {
    const refuse = (at: Position, reason: string): undefined =>
      this.findings.error(at, `${this.describe(user)}: "override" ${reason}`);
    const changes = user.get("override") as Value;
    if (!isMapping(changes) || ![...changes.values()].every(isMapping))
      return refuse(positionOf(user, "override"), "must give, for each step id, a mapping of keys.") ?? merged;

    const ids = new Set<string>();
    const change = (step: Mapping): Mapping => {
      const id = String(step.get("id"));
      ids.add(id);
      const changed = mapChildren(step, change);
      const keys = changes.get(id);
      return isMapping(keys) ? this.expand(layOver(changed, keys, [], changed)) : changed;
    };
    const result = mapChildren(merged, change);
    for (const id of changes.keys()) {
      if (!ids.has(id))
        refuse(positionOf(changes, id, "key"), `names "${id}", which is not among its steps.${didYouMean(id, ids)}`);
    }
    return result;
  }
}

function subWorkflowOf(steps: readonly Value[]): Mapping {
  const step = new Map<string, Value>().set("type", "sub-workflow").set("steps", steps);
  origins.set(step, { ...positionOf(steps), entries: [] });
  return step;
}

/** A copy that messages place where the original was written. */
function copyOf(source: Mapping): Editable {
  const copy = new Map(source);
  const origin = origins.get(source);
  if (origin) origins.set(copy, { ...origin });
  return copy;
}

/** The keys of `base` with those of `own` in their place. Each key keeps its position, and the whole has `home`'s. */
function layOver(base: Mapping, own: Mapping, without: readonly string[], home = own): Mapping {
  const merged = new Map<string, Value>();
  const elsewhere: Record<string, Position> = {};
  const isReplaced = (key: string): boolean => own.has(`${key}_file`) || own.has(key.replace(/_file$/, ""));
  for (const source of [base, own]) {
    for (const [key, value] of source) {
      if (without.includes(key) || (source === base && isReplaced(key))) continue;
      merged.set(key, value);
      elsewhere[key] = positionOf(source, key);
    }
  }
  origins.set(merged, { ...positionOf(home), entries: [], elsewhere });
  return merged;
}

function mapSteps(steps: readonly Value[], change: (step: Mapping) => Mapping): Value[] {
  const changed = steps.map((step) => (isMapping(step) ? change(step) : step));
  const origin = origins.get(steps);
  if (origin) origins.set(changed, origin);
  return changed;
}

/** A copy of a step, with each step directly inside it changed. */
function mapChildren(step: Mapping, change: (child: Mapping) => Mapping): Mapping {
  const copy = copyOf(step);
  const [cases, template] = [copy.get("cases"), copy.get("step")];
  if (isMapping(cases)) copy.set("cases", copyOf(cases));
  if (isMapping(template)) copy.set("step", change(template));
  for (const [holder, key, steps] of branchesOf(copy)) holder.set(key, mapSteps(steps, change));
  return copy;
}
