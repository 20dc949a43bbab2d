import type { VisitContext } from "../engine/performer.js";
import { isWithin } from "../engine/state.js";
import { matcher } from "../globs.js";
import type { Change, Edit } from "../runtime/git/workspace.js";
import { globsOf } from "./covers.js";
import { findLastWork, findsEarlierWork, listFeedback } from "./history.js";
import type { FileRules } from "./in-workspace.js";

const MAX_NAMED_FILES = 10;

/** What a step's `paths`, `produces`, `read_only` and `commit` make of its changes. */
export interface ChangeRules {
  keeps(change: Change): boolean;
  /** The globs of `produces` that are not met. */
  missing(changes: readonly Change[]): string[];
  faults(changes: readonly Change[]): string[];
}

export function createChangeRules(step: FileRules, context: VisitContext, edit: Edit): ChangeRules {
  const paths = step.readOnly ? [] : step.paths && globsOf(step.paths, context.scope);
  const inPaths = paths ? matcher(paths) : (): boolean => true;
  const allows = ({ path }: Change): boolean => edit.shared() || inPaths(path);
  const attempted = context.visit.work?.changed ?? [];
  const missing = (changes: readonly Change[]): string[] => {
    const own = changes.filter(allows);
    const empty = new Set(own.filter(({ size }) => size === 0).map(({ path }) => path));
    const known = [...listRevisedFiles(step, context), ...attempted, ...own.map(({ path }) => path)];
    const found = findsEarlierWork(context) ? context.run.state.earlierDocuments : [];
    return globsOf(step.produces ?? [], context.scope).filter((glob) => {
      // Any change at all, a deletion too, answers a glob for everything; a named file must have something in it.
      const anything = glob === "**" || glob.startsWith("!");
      return !(anything ? known : [...found, ...known].filter((path) => !empty.has(path))).some(matcher([glob]));
    });
  };
  return {
    keeps: (change) => allows(change) && (step.commit !== false || edit.shared()),
    missing,
    faults(changes) {
      const strays = changes.filter((change) => !allows(change)).map(({ path }) => path);
      const limit = step.readOnly ? "is read-only" : `may change only ${listPaths(paths ?? [])}`;
      return [
        ...missing(changes).map(describeMissingFile),
        ...(strays.length > 0 ? [`It ${limit}, but changed ${listPaths(strays)}.`] : []),
      ];
    },
  };
}

/** The files from before this visit that count for `produces`. */
function listRevisedFiles(step: FileRules, context: VisitContext): readonly string[] {
  if (!step.produces?.length || !isRevision(step, context)) return [];
  const { feedback, reworkTargets, lastWrites } = context.run.state;
  // A gate may send its request to a step that has not worked before. The work that it showed is then other steps'.
  const isFromGate = [...feedback.keys()].some((path) => reworkTargets.has(path) && isWithin(context.visit.path, path));
  return [...(findLastWork(context, step.id)?.changed ?? []), ...(isFromGate ? lastWrites.keys() : [])];
}

/** A step that goes over its own work again may rightly find nothing to change. Its earlier files then count. */
function isRevision({ id, session }: FileRules, context: VisitContext): boolean {
  const again = context.run.state.lastResults.get(context.visit.key)?.path === context.visit.path;
  return again || findsEarlierWork(context) || session?.step === id || listFeedback(context).length > 0;
}

function describeMissingFile(glob: string): string {
  if (glob === "**") return "It changed no file.";
  return glob.startsWith("!") ? `It changed no file outside \`${glob.slice(1)}\`.` : `It did not write \`${glob}\`.`;
}

function listPaths(paths: readonly string[]): string {
  const more = paths.length > MAX_NAMED_FILES ? ` and ${paths.length - MAX_NAMED_FILES} more` : "";
  const named = paths.slice(0, MAX_NAMED_FILES).map((path) => `\`${path}\``);
  return `${named.join(", ") || "nothing"}${more}`;
}
