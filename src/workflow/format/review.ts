import { type Findings, positionOf } from "../diagnostics.js";
import type { Block } from "../expressions/blocks.js";
import { ROOTS, referencesOf } from "../expressions/evaluate.js";
import { equal } from "../expressions/operators.js";
import type { Step } from "../model.js";
import { didYouMean, nearMiss } from "../suggest.js";
import type { Mapping } from "../value.js";
import type { Placed, Review, Site, StepIndex } from "./reading.js";
import { DEFAULT_STEP_TYPE } from "./step-format.js";

/** Each unknown name is compared with hundreds of known ones. */
const MAX_SUGGESTIONS = 500;

/** Checks a workflow that is about to start: ids, references between steps, and every expression. */
export class FileReview implements Review, StepIndex {
  /** Every step, in the file's order. */
  readonly placed: Placed[] = [];
  private open: readonly Placed[] = [];
  /** A fan-out's template has ids of its own. The key of the outermost space is undefined. */
  private readonly spaces = new Map<Placed | undefined, Map<string, Placed>>();
  private readonly byId = new Map<string, Placed>();
  private vars?: { check(name: string): void };
  private unknownNames = 0;
  private readonly checks: (() => void)[] = [];

  constructor(private readonly findings: Findings) {}

  step(source: Mapping, read: () => Step | undefined): Step | undefined {
    const id = source.get("id");
    const enclosing = this.open;
    const type = String(source.get("type") ?? DEFAULT_STEP_TYPE);
    const placed: Placed = { id: String(id), type, source, order: this.placed.length, enclosing };
    this.placed.push(placed);
    if (typeof id === "string") this.declare(placed);
    this.open = [...enclosing, placed];
    placed.step = read();
    this.open = enclosing;
    return placed.step;
  }

  block(block: Block, site: Site): boolean {
    if (this.findings.full || !site.accepts(block)) return false;
    for (const { root, name } of referencesOf(block.expression)) {
      const warn = (what: string, word: string, candidates: Iterable<string>): void => {
        const meant = ++this.unknownNames <= MAX_SUGGESTIONS && nearMiss(word, candidates);
        if (meant)
          site.warn(
            `reads the ${what} "${word}", which does not exist. Did you mean "${meant}"?`,
            site.positionOfBlock(block),
          );
      };
      const { inputs } = site.reading;
      if (!ROOTS.includes(root)) warn("name", root, ROOTS);
      else if (root === "vars") this.checkVar(name, block, site);
      else if (root === "inputs" && name && !inputs.has(name))
        this.checks.push(() => inputs.has(name) || warn("input", name, inputs.keys()));
      else if ((root === "steps" || root === "last") && name && !name.includes(":") && !this.byId.has(name)) {
        this.checks.push(() => this.byId.has(name) || warn("step", name, this.ids()));
      }
    }
    return true;
  }

  declareVars(vars: { check(name: string): void }): void {
    this.vars = vars;
  }

  later(check: (step: Placed, steps: StepIndex) => void): void {
    const current = this.open.at(-1) as Placed;
    this.checks.push(() => check(current, this));
  }

  finish(): void {
    for (const check of this.checks) if (!this.findings.full) check();
  }

  find(id: string, { enclosing }: Placed): Placed | undefined {
    const spaces = [...enclosing.filter(isFanOut).reverse(), undefined];
    return spaces.map((space) => this.spaces.get(space)?.get(id)).find((placed) => placed !== undefined);
  }

  has(id: string): boolean {
    return this.byId.has(id);
  }

  ids(): Iterable<string> {
    return this.byId.keys();
  }

  private checkVar(name: string | undefined, block: Block, site: Site): void {
    const { vars } = site.reading;
    const at = site.positionOfBlock(block);
    // Spec Kit reads an unknown name as null, and a file written for it must still run.
    if (!this.vars) site.warn('reads "vars", which the file does not have.', at);
    else if (name === undefined) site.error('must name one of "vars", as in vars.name.', at);
    else if (vars.has(name)) this.vars.check(name);
    else site.error(`reads "vars.${name}", which is not under "vars".${didYouMean(name, vars.keys())}`, at);
  }

  private declare(placed: Placed): void {
    const owner = placed.enclosing.findLast(isFanOut);
    const space = this.spaces.get(owner) ?? new Map<string, Placed>();
    this.spaces.set(owner, space);
    this.byId.set(placed.id, placed);
    const earlier = space.get(placed.id);
    const at = positionOf(placed.source, "id");
    if (!earlier) space.set(placed.id, placed);
    else if (!isSameSharedStep(earlier, placed))
      this.findings.error(at, `An earlier step has the id "${placed.id}" too. Rename one of them.`);
    else if (!haveSameApprovers(earlier, placed))
      this.findings.error(
        at,
        `The uses of gate "${placed.id}" differ in who decides. Give each its own id with "override".`,
      );
  }
}

/** Whether two steps were written once, and stand in two uses of a sub-workflow. */
function isSameSharedStep(a: Placed, b: Placed): boolean {
  const [first, second] = [positionOf(a.source), positionOf(b.source)];
  const [firstUse, secondUse] = [a, b].map(({ enclosing }) =>
    enclosing.findLast(({ type }) => type === "sub-workflow"),
  );
  const areTwoUses = firstUse !== undefined && secondUse !== undefined && firstUse !== secondUse;
  return areTwoUses && first.file === second.file && first.offset === second.offset;
}

/** A gate's rules are looked up by its id at each decision, so one id must mean one set of rules. */
function haveSameApprovers(a: Placed, b: Placed): boolean {
  return ["approvers", "reviewers"].every((key) => equal(a.source.get(key) ?? null, b.source.get(key) ?? null));
}

function isFanOut({ type }: Placed): boolean {
  return type === "fan-out";
}
