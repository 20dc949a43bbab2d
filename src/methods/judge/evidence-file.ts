import { createHash } from "node:crypto";
import * as z from "zod/mini";
import { ProblemError } from "../../problem.js";
import type { SpecFiles } from "../specs/spec-files.js";
import { evidencePath } from "./git-names.js";

const commit = z.string().check(z.regex(/^[0-9a-f]{40}$/));

const criterion = z.object({
  /** Of the words that all the rest was recorded for. */
  hash: z.string(),
  test: z.optional(z.object({ file: z.string(), name: z.string(), hash: z.string() })),
  /** The test failed on the code of this commit. A test that passed from the start has none. */
  red: z.optional(z.object({ kind: z.enum(["assertion", "absent"]), commit })),
  green: z.optional(z.object({ task: z.string(), commit })),
  /** Why the test must be written again. */
  retest: z.optional(z.string()),
  /** Why its author could write no test. */
  untestable: z.optional(z.string()),
  waiver: z.optional(z.object({ by: z.array(z.string()), reason: z.string() })),
});

const task = z.object({
  /** `waiting`: its work is kept, and a criterion falls due later. `alone`: it failed beside others, and is tried by itself. */
  state: z.enum(["ticked", "waiting", "set_aside", "alone"]),
  commit,
  /** The run that has given up on it. */
  run: z.optional(z.string()),
});

const evidence = z.object({
  version: z.literal(1),
  /** The code as it was before any of the spec was built. */
  base: commit,
  criteria: z.record(z.string(), criterion),
  tasks: z.record(z.string(), task),
  /** Other files that the tests' author wrote. */
  support: z.array(z.string()),
  /** Older test files that the tests' author changed. */
  corrected: z.optional(z.array(z.string())),
  /** Who confirmed a bug's reproductions. A new test withdraws it. */
  confirmedBy: z.optional(z.array(z.string())),
});

/** What the judge has seen of one spec. It is committed beside the spec, and no agent may write it. */
export type EvidenceFile = z.infer<typeof evidence>;
export type CriterionEntry = z.infer<typeof criterion>;

export function emptyEvidence(base: string): EvidenceFile {
  return { version: 1, base, criteria: {}, tasks: {}, support: [] };
}

export function readEvidence(files: SpecFiles, folder: string): EvidenceFile | undefined {
  const text = files.read(evidencePath(folder));
  try {
    return text === undefined ? undefined : evidence.parse(JSON.parse(text));
  } catch (error) {
    throw new ProblemError({
      code: "judge.ledger-unreadable",
      message: `${evidencePath(folder)} is not a record that this version of Towpath wrote.`,
      detail: error instanceof z.core.$ZodError ? z.prettifyError(error) : (error as Error).message,
      next: "Restore it from git's history, or delete it to start the evidence afresh.",
    });
  }
}

export function formatEvidence(given: EvidenceFile): string {
  return `${JSON.stringify(evidence.parse(given), null, 2)}\n`;
}

/** The same in a checkout with other line ends. */
export function hashText(text: string): string {
  return createHash("sha256").update(text.replaceAll("\r\n", "\n")).digest("hex").slice(0, 16);
}

export function listTestFiles({ criteria }: EvidenceFile): string[] {
  return Object.values(criteria).flatMap(({ test }) => test?.file ?? []);
}
