import type { Expression } from "./expressions/syntax.js";
import type { Mapping, Value } from "./value.js";

/** What `steps.<id>` reads. Records are built on demand, because outputs may be large and stored apart. */
export interface StepTable {
  /** `type`, `status`, `output`, `error`, `integration`, `model`, `options` and `input`. */
  get(id: string): Mapping | undefined;
  ids(): Iterable<string>;
}

/** Everything that an expression can read at one visit. */
export interface Scope {
  inputs: Mapping;
  steps: StepTable;
  /** The other roots: `context`, `config`, `issue`, and where they apply `item` and `fan_in`. */
  roots: ReadonlyMap<string, Value>;
  /** Inputs that hold issue text, comment text or step output, and so may never become code. */
  untrustedInputs: ReadonlySet<string>;
  /** Likewise for whole roots: `issue`, `fan_in`, and `item` when its list came from such text. */
  untrustedRoots: ReadonlySet<string>;
}

export type WriteBlock = (value: Value, expression: Expression) => string;

/** A field of a workflow file that may hold `{{ }}` blocks. Evaluation throws a ProblemError. */
export interface Template {
  /** The field as its author wrote it. */
  readonly source: Value;
  /** A lone block keeps its value's type; anything else gives text. Lists and mappings follow their field's rule. */
  evaluate(scope: Scope): Value;
  /** The value as Spec Kit renders it in text. `write` renders each block of a text in its own way. */
  render(scope: Scope, write?: WriteBlock): string;
  /** The value as a condition. */
  test(scope: Scope): boolean;
  /** Whether the value comes only from the workflow, the configuration, an enum, a number or a typed `key=value`. */
  trusted(scope: Scope): boolean;
  /** The input's name, when the whole field is `{{ inputs.<name> }}`. */
  readonly inputName?: string;
}

/** A shell step's `run`, in which every `{{ }}` value is data unless its author put it where code goes. */
export interface Script {
  readonly source: string;
  /** Text for `/bin/sh`. Throws a ProblemError when an untrusted value would become code. */
  bind(scope: Scope): string;
}
