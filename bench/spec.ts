const SPEC = ".kiro/specs/bench";

export const upTo = (count: number): number[] => Array.from({ length: count }, (_, index) => index + 1);

/** Five criteria to a requirement, and one task to a criterion. */
export function specOf(requirements: number): Record<string, string> {
  const each = (line: (r: number, c: number) => string, head: (r: number) => string): string =>
    upTo(requirements)
      .map(
        (r) =>
          head(r) +
          upTo(5)
            .map((c) => line(r, c))
            .join(""),
      )
      .join("\n");
  return {
    [`${SPEC}/requirements.md`]: each(
      (r, c) => `${c}. WHEN f${r}_${c} is given a number THEN the system SHALL double it\n`,
      (r) => `### Requirement ${r}: Part ${r}\n\n#### Acceptance Criteria\n\n`,
    ),
    [`${SPEC}/tasks.md`]: each(
      (r, c) => `- [ ] ${r}.${c} (P) Write f${r}_${c}\n  - _Requirements: ${r}.${c}_\n`,
      (r) => `## ${r}. Part ${r}\n\n`,
    ),
  };
}
