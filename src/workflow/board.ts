import type { Template } from "./scope.js";

/** Where a run stands, in the method's own words, and what people may do from there. */
export interface Board {
  lanes: ReadonlyMap<string, Lane>;
  /** Labels that a run carries while their condition holds. */
  marks: ReadonlyMap<string, Template>;
  /** Several may share a command. The first that fits is taken. */
  actions: readonly Action[];
}

export interface Lane {
  name: string;
  /** The lane of a run that has ended. */
  final: boolean;
  /** Decisions that this lane does not offer, though a gate may be waiting. */
  without: readonly ("approve" | "revise")[];
}

export interface Action {
  /** One word or more, in lower case. */
  command: string;
  about: string;
  /** Empty for every lane. */
  lanes: readonly string[];
  onlyIf?: Template;
  needsText: boolean;
  /** At most one of these three says where the run goes: through a waiting gate, back to a step, or over one step again. */
  passes?: string;
  from?: string;
  redo?: string;
  /** Steps whose next visit is skipped, or made whatever their `only_if` says. */
  skip: readonly string[];
  force: readonly string[];
  /** The agent step for which the command's text becomes a goal. */
  goal?: string;
  /** Also takes back the commits, sessions and results of the steps from `from` on, apart from these files. */
  restore?: { keep: readonly Template[] };
}
