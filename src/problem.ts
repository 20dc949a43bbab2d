/** Something that a person can fix. The code is stable and listed in docs/troubleshooting.md. */
export interface Problem {
  code: string;
  /** The cause, as one or two plain sentences. */
  message: string;
  /** What to do about it. The interface adds its own way to carry on (`/retry`, `towpath resume`). */
  next: string;
  /** Verbatim text that backs the message: validation errors, the end of a log. */
  detail?: string;
  /** The workflow action that carries the run on, and the words of `next` around its name. */
  action?: { command: string; before: string; after: string };
  /** For a cap that was reached: a setting that would let the run go on, such as `cost=40`. */
  raiseTo?: string;
  /** `next` already gives the interface's way to carry on. */
  saysHowToResume?: boolean;
}

/** A next step that is one of the workflow's actions. An interface may spell the action as its own command. */
export function nextByAction(before: string, command: string, after: string): Pick<Problem, "next" | "action"> {
  return { next: `${before}the \`${command}\` action${after}`, action: { command, before, after } };
}

/** Carries a problem out of a call stack that has no use for it on the way. */
export class ProblemError extends Error {
  constructor(readonly problem: Problem) {
    super(problem.message);
  }
}

/** For a catch clause: the problem inside a ProblemError. Anything else is a fault and is thrown on. */
export function problemOf(error: unknown): Problem {
  if (error instanceof ProblemError) return error.problem;
  throw error;
}
