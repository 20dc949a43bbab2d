import type { Problem } from "../../problem.js";

/** `towpath` is the spec that `spec-plan-build` writes: numbered criteria and no tasks. */
export type SpecFormat = "kiro" | "cc-sdd" | "kiro-bugfix" | "speckit" | "towpath";

/** Where a spec is. Paths are from the repository's root. */
export interface SpecLocation {
  /** The folder's name. */
  feature: string;
  folder: string;
  /** The folder that holds `.kiro` or `specs`; `.` for the root. */
  project: string;
  /** The file that holds the criteria. */
  file: string;
}

export interface Criterion {
  /** `1.2`, `FR-1.2`, `US1.2` (Spec Kit) or `AC2` (Towpath). */
  id: string;
  requirement: string;
  text: string;
  /** Changes with the words, but not with wrapping, line ends or a tick. */
  hash: string;
  line: number;
  /** In a bugfix spec. A `current` statement describes the defect and must never become a test. */
  kind?: "current" | "expected" | "unchanged";
  /** In a bugfix spec: `C1`, `E1`, `U1`. */
  label?: string;
}

/** A Kiro requirement, a Spec Kit user story, or one section of a bugfix spec. */
export interface Requirement {
  id: string;
  title: string;
  /** The whole section, as written. */
  text: string;
  criteria: string[];
}

export interface Criteria {
  requirements: Requirement[];
  criteria: Criterion[];
}

/** A checkbox in a file. Line and column count from 1 and ignore a byte order mark. */
export interface Checkbox {
  line: number;
  /** Of the character between the brackets. */
  column: number;
  /** The rest of the line, by which a tick knows that the box has not moved. */
  label: string;
}

export interface SpecTask {
  id: string;
  title: string;
  /** The lines under the task, without its sub-tasks. */
  details: string;
  box: Checkbox;
  done: boolean;
  /** Marked with an asterisk itself. */
  optional: boolean;
  /** Neither it nor a task above it is optional or struck through. */
  required: boolean;
  parallel: boolean;
  checkpoint: boolean;
  parent: string | null;
  children: string[];
  /** Its own citations, in the criteria's order. */
  cites: string[];
  dependsOn: string[];
  /** The heading of the phase that it stands under. */
  phase: string | null;
  /** Tasks have the same number here unless a heading or a paragraph stands between them. */
  block: number;
  /** Spec Kit's labels: `US1`. */
  stories: string[];
  /** The paths that its title names. */
  files: string[];
}

export interface Checklist {
  file: string;
  items: { id: string | null; text: string; done: boolean; box: Checkbox }[];
}

export interface Steering {
  file: string;
  inclusion: "always" | "fileMatch" | "auto" | "manual";
  patterns: string[];
  description: string;
  /** Without front matter. References are inlined, except in a `manual` file. */
  text: string;
}

export interface Spec extends SpecLocation, Criteria {
  format: SpecFormat;
  tasksFile: string | null;
  /** In the file's order. */
  tasks: SpecTask[];
  /** Kiro's waves as written; empty without them. */
  waves: string[][];
  /** Spec Kit's `FR-001`, `SC-001` and the like. */
  statements: { id: string; text: string }[];
  checklists: Checklist[];
  /** `design.md` and `plan.md`, with references inlined. */
  plans: { file: string; text: string }[];
  steering: Steering[];
  /** A spec with any of these must not be run. */
  errors: Problem[];
  warnings: Problem[];
}
