import { posix } from "node:path";
import { matcher } from "../../globs.js";
import type { FileChange, Git } from "../../runtime/git/git.js";
import { type EvidenceFile, listTestFiles } from "./evidence-file.js";
import type { FileKinds } from "./file-kinds.js";
import { changesRunner, hasRunnerPart } from "./manifests.js";

/** A change that an agent may not make. */
export interface Violation {
  change: FileChange;
  /** Completes "The change to this file was undone, as …". */
  reason: string;
}

export interface AuditContext {
  git: Git;
  kinds: FileKinds;
  evidence: EvidenceFile;
  /** The spec's folder. */
  folder: string;
}

const isSpec = matcher(["**/.kiro", "**/.specify", "**/specs/**/{spec.md,tasks.md,evidence.json}"], { nocase: true });

const SOURCE = /\.(?:[cm]?[jt]sx?|py|go|rs|rb|php|java|kt|cs|sh|vue|svelte)$/;
/** Product code has no honest use for the test runner, its report, or knowing that it is under test. */
const KNOWS_OF_TESTS =
  /TOWPATH_(?:REPORTS|TESTS)|NODE_TEST_CONTEXT|JEST_WORKER_ID|\bVITEST(?:_\w+)?\b|PYTEST_\w+|\btesting\.Testing\(|["'](?:node:test|vitest|@jest\/globals|_?pytest)["']|^[ \t]*(?:import|from)\s+_?pytest\b/gm;
const TAKES_OVER_GO_TESTS = /^func (?:TestMain|init)\(/gm;

export function isSpecFile(path: string, folder: string): boolean {
  return `${path}/`.startsWith(`${folder}/`) || isSpec(path);
}

function readText(git: Git, side: FileChange["before"]): string {
  return side && side.mode !== "160000" ? git.readSync(side.blob).toString() : "";
}

function findAddedMatch(git: Git, { before, after }: FileChange, pattern: RegExp): string | undefined {
  const now = readText(git, after).match(pattern) ?? [];
  return now.length > 0 && now.length > (readText(git, before).match(pattern)?.length ?? 0)
    ? now.at(-1)?.trim()
    : undefined;
}

function findViolations(
  changes: readonly FileChange[],
  rules: AuditContext,
  own: (change: FileChange) => string | false | undefined,
): Violation[] {
  const { git, kinds, folder } = rules;
  const common = (change: FileChange): string | false => {
    const { path, before, after } = change;
    if (isSpecFile(path, folder)) return "only the judge writes specs, ticks and evidence";
    const configures =
      kinds.isConfiguration(path) ||
      (hasRunnerPart(path) && changesRunner(path, readText(git, before), readText(git, after))) ||
      (path.endsWith("_test.go") && findAddedMatch(git, change, TAKES_OVER_GO_TESTS) !== undefined);
    return configures && "it changes how the tests are run, which only a person may do";
  };
  return changes.flatMap((change) => {
    const reason = common(change) || own(change);
    return reason ? { change, reason } : [];
  });
}

/** A Builder changes the product, and may add tests of its own. `original` has the files from before the spec's work. */
export function findBuilderViolations(
  changes: readonly FileChange[],
  rules: AuditContext,
  original: ReadonlyMap<string, unknown>,
): Violation[] {
  const { git, kinds, evidence } = rules;
  const frozen = new Set([...listTestFiles(evidence), ...evidence.support]);
  const snapshots = new Set([...frozen].map((path) => `${posix.basename(path)}.snap`));
  return findViolations(changes, rules, (change) => {
    const { path, before } = change;
    if (frozen.has(path) || snapshots.has(posix.basename(path)))
      return "the criteria's tests are not the Builder's to change";
    if (kinds.isTest(path) && posix.basename(path) === "__init__.py" && readText(git, change.after).trim() !== "")
      return "pytest runs it before the criteria's tests, so it must be empty";
    if (kinds.isTest(path))
      return before && original.has(path) && "existing tests are not the Builder's to change; new ones go in new files";
    const sign = SOURCE.test(path) && findAddedMatch(git, change, KNOWS_OF_TESTS);
    return sign && `product code may not use or detect the test runner (${sign})`;
  });
}

/** The tests' author changes tests alone, and leaves those of criteria that it was not asked for. */
export function findAuthorViolations(
  changes: readonly FileChange[],
  rules: AuditContext,
  asked: readonly string[],
): Violation[] {
  const { criteria, support } = rules.evidence;
  const isOwn = new Map(Object.entries(criteria).map(([id, { test }]) => [test?.file, asked.includes(id)]));
  return findViolations(changes, rules, ({ path, after }) => {
    if (!rules.kinds.isTest(path)) return "the tests' author may write only tests and their support files";
    if (isOwn.get(path) === false) return "it is the test of another criterion";
    return !after && !isOwn.get(path) && !support.includes(path) && "existing tests may not be deleted";
  });
}

export function describeViolation({ change, reason }: Violation): string {
  return `The change to ${change.path} was refused: ${reason}.`;
}

export function reverseChanges(changes: readonly FileChange[]): FileChange[] {
  return changes.map(({ path, before, after }) => ({ path, before: after, after: before }));
}
