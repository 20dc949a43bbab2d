/** Something that a person can mend. The code is stable and listed in docs/troubleshooting.md. */
export interface Problem {
  code: string;
  /** The cause, as one or two plain sentences. */
  message: string;
  /** What to do about it. The interface adds its own way to carry on (`/retry`, `towpath resume`). */
  next: string;
  /** Verbatim text that backs the message: validation errors, the end of a log. */
  detail?: string;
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
