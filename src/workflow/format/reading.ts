import { problemOf } from "../../problem.js";
import { type Container, type Findings, type Position, positionOf } from "../diagnostics.js";
import type { Block } from "../expressions/blocks.js";
import { type InputDefinition, isStepOfType, type Step } from "../model.js";
import type { Template } from "../scope.js";
import type { Mapping } from "../value.js";
import type { StepFormats } from "./step-format.js";

/** What is known while one workflow document is read. */
export interface Reading {
  findings: Findings;
  inputs: Map<string, InputDefinition>;
  vars: Map<string, Template>;
  defaults: { integration?: Template; model?: Template; options?: Mapping };
  stepTypes: StepFormats;
  /** The entry file of a custom step type, or why there is none. */
  customStep(type: string): { entry: string } | { fault: string };
  readStep(step: Mapping, reading: Reading): Step | undefined;
  /** Absent when a stored run is read again: what was valid when it started stays valid. */
  review?: Review;
}

/** Sees what is read, to check the rules that reach beyond one value's shape. */
export interface Review {
  /** Whether the block parses. */
  block(block: Block, site: Site): boolean;
  declareVars(vars: { check(name: string): void }): void;
  step(source: Mapping, read: () => Step | undefined): Step | undefined;
  /** Runs a check that looks at other steps, once all are read. */
  later(check: (step: Placed, steps: StepIndex) => void): void;
}

/** A step as it was written, whether or not it is valid. */
export interface Placed {
  id: string;
  type: string;
  source: Mapping;
  /** Its place in the file's order. */
  order: number;
  /** Outermost first. */
  enclosing: readonly Placed[];
  step?: Step;
}

/** The fan-out around a step whose items run at once in one folder, unless a nearer one gives it a worktree. */
export function findSharingFanOut({ enclosing }: Placed): Placed | undefined {
  const nearest = enclosing.findLast(
    ({ step }) => isStepOfType(step, "fan-out") && (step.isolate || step.maxConcurrency > 1),
  );
  return isStepOfType(nearest?.step, "fan-out") && !nearest.step.isolate ? nearest : undefined;
}

export interface StepIndex {
  /** The step that an id means at another step. */
  find(id: string, from: Placed): Placed | undefined;
  has(id: string): boolean;
  ids(): Iterable<string>;
}

/** One value in a document, and how messages speak of it. */
export class Site {
  constructor(
    readonly reading: Reading,
    readonly container: Container,
    readonly key: string | number | undefined,
    private readonly owner: string,
    private readonly path: string = "",
  ) {}

  inside(container: Container, key: string | number): Site {
    const path = typeof key === "number" ? `${this.path}[${key}]` : this.path ? `${this.path}.${key}` : key;
    return new Site(this.reading, container, key, this.owner, path);
  }

  /** Another key of the mapping that this site stands for. */
  at(key: string): Site {
    return this.inside(this.container, key);
  }

  position(part?: "key"): Position {
    return positionOf(this.container, this.key, part);
  }

  /** `predicate` completes a sentence about this value. */
  error(predicate: string, position = this.position()): undefined {
    return this.reading.findings.error(position, this.sentence(predicate), `${this.path} ${predicate}`);
  }

  warn(predicate: string, position = this.position()): void {
    this.reading.findings.warn(position, this.sentence(predicate), `${this.path} ${predicate}`);
  }

  /** An error in a new file that does not stop a stored run from being read. */
  lint(predicate: string): void {
    if (this.reading.review) this.error(predicate);
  }

  /** Where a block stands in this value, as far as the file spells it the same way. */
  positionOfBlock(block: Block): Position {
    const { file, offset } = this.position();
    const found = file.text.indexOf(block.text.split(/['"\\\n]/, 1)[0] as string, offset);
    return { file, offset: found < 0 ? offset : found };
  }

  /** Whether a block parses. If not, that is reported. */
  accepts(block: Block): boolean {
    try {
      return block.expression !== undefined;
    } catch (error) {
      this.error(`has a faulty expression. ${problemOf(error).message}`, this.positionOfBlock(block));
      return false;
    }
  }

  private sentence(predicate: string): string {
    if (!this.path) return `${this.owner} ${predicate}`;
    return `${this.owner === FILE ? "" : `${this.owner}: `}"${this.path}" ${predicate}`;
  }
}

/** The owner of a file's top-level keys. */
export const FILE = "The file";
