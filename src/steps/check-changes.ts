import type { Work } from "../engine/events.js";
import type { Outcome, VisitContext } from "../engine/performer.js";
import { matcher } from "../globs.js";
import type { Change, Edit, Workspace } from "../runtime/git/workspace.js";
import { isAgentType } from "../workflow/model.js";
import { isMapping } from "../workflow/value.js";
import { coverageOf, globsOf } from "./covers.js";
import { findLastWork, listFeedback } from "./history.js";
import type { StepHost } from "./host.js";
import type { FileRules, StepWorkspace } from "./in-workspace.js";
import { findRunRules } from "./run-rules.js";

/** GitHub refuses a push with a larger file. */
const MAX_FILE_BYTES = 100 * 1024 * 1024;
const MAX_SHOWN_BYTES = 20_000;
const MAX_NAMED_FILES = 10;
const MAX_TITLE_CHARACTERS = 60;

export async function runAndCheckChanges(
  step: FileRules,
  context: VisitContext,
  host: StepHost,
  workspace: Workspace,
  program: StepWorkspace["program"],
  work: (stepWorkspace: StepWorkspace) => Promise<Outcome>,
): Promise<Outcome> {
  const isAgent = isAgentType(step.type);
  const [edit, dropIgnored] = await Promise.all([
    workspace.begin(),
    isAgent && !step.readOnly && workspace.noteIgnored?.(),
  ]);
  const rules = createChangeRules(step, context, edit);
  const stepWorkspace: StepWorkspace = {
    program,
    faults: async () => rules.faults(await edit.changes()),
    remember: {},
  };
  let outcome: Outcome;
  try {
    outcome = await work(stepWorkspace);
  } catch (error) {
    await edit.end("", []);
    throw error;
  }

  const changes = await edit.changes();
  const faults = rules.faults(changes);
  if (outcome.kind === "finished" && outcome.result.status === "completed" && faults.length > 0) {
    const message = `Step "${step.id}" did not leave the files that it must. ${faults.join(" ")}`;
    const next = "Try the step again. If it keeps failing, make the request clearer or loosen the step's rules.";
    const problem = { code: "step.files", message, next, detail: stepWorkspace.remember.summary };
    outcome = { ...outcome, result: { ...outcome.result, status: "failed", problem } };
  }
  const done = outcome.kind === "finished" && outcome.result.status === "completed";
  // An unfinished attempt keeps its files too, so that the next one builds on them. An interrupted one may be half-written.
  const allowed = context.signal.aborted && !done && !edit.shared() ? [] : changes.filter(rules.keeps);
  const withheld = workspace.commits ? await findWithheldChanges(allowed, edit, host) : [];
  const { reservedFiles, commitTrailers } = findRunRules(context.run.state, host);
  const lost = new Set([...withheld.map(({ path }) => path), ...reservedFiles]);
  const kept = allowed.filter(({ path }) => !lost.has(path));
  const title = buildCommitSubject(step, context);
  const trailers = [`Towpath-Step: ${context.visit.path}`, ...commitTrailers];
  const commit = await edit.end(`${title}${done ? "" : " (unfinished)"}\n\n${trailers.join("\n")}`, kept);

  // Checks must not pass on the strength of a file that no commit has.
  const dropped = dropIgnored && !edit.shared() ? await dropIgnored() : [];
  if (dropped.length > 0) host.progress(context, `Deleted, because git ignores them: ${listPaths(dropped)}`);

  if (allowed.length > 0 || stepWorkspace.remember.summary !== undefined) {
    const changed = [...new Set([...(context.visit.work?.changed ?? []), ...kept.map(({ path }) => path)])];
    const record = {
      changed,
      commit: kept.length > 0 ? commit : undefined,
      ...stepWorkspace.remember,
      ...(withheld.length > 0 && { withheld }),
    };
    context.run.record({ type: "worked", path: context.visit.path, work: record });
  }
  if (outcome.kind !== "finished") return outcome;
  const idle = done && step.produces?.length && changes.length === 0 && !context.visit.work?.changed.length;
  const notes = idle
    ? [
        ...(outcome.result.notes ?? []),
        `It changed nothing, and said: ${stepWorkspace.remember.summary?.slice(0, 300)}`,
      ]
    : outcome.result.notes;
  return { ...outcome, result: { ...outcome.result, notes, commit, covers: coverageOf(step.covers, context.scope) } };
}

/** A fan-out's items would all have the same subject, were it not for their own titles. */
function buildCommitSubject(step: FileRules, { scope }: VisitContext): string {
  const item = scope.roots.get("item");
  const own = isMapping(item) ? item.get("title") : undefined;
  // Without `#`, `@`, `/` and brackets, the text can close no issue, mention nobody and skip no CI.
  const words = typeof own === "string" ? own.replace(/[^\p{L}\p{M}\p{N}.,']+/gu, " ").trim() : "";
  const about = words && `: ${[...words].slice(0, MAX_TITLE_CHARACTERS).join("")}`;
  return `${step.name ?? `Run step ${step.id}`}${about}`.replace(/\s+/g, " ");
}

interface ChangeRules {
  keeps(change: Change): boolean;
  faults(changes: readonly Change[]): string[];
}

function createChangeRules(step: FileRules, context: VisitContext, edit: Edit): ChangeRules {
  const paths = step.readOnly ? [] : step.paths && globsOf(step.paths, context.scope);
  const inPaths = paths ? matcher(paths) : (): boolean => true;
  const allows = ({ path }: Change): boolean => edit.shared() || inPaths(path);
  const attempted = context.visit.work?.changed ?? [];
  const revised = isRevision(step, context) ? (findLastWork(context, step.id)?.changed ?? []) : [];
  return {
    keeps: (change) => allows(change) && (step.commit !== false || edit.shared()),
    faults(changes) {
      const strays = changes.filter((change) => !allows(change)).map(({ path }) => path);
      const own = changes.filter(allows);
      const empty = new Set(own.filter(({ size }) => size === 0).map(({ path }) => path));
      const known = [...revised, ...attempted, ...own.map(({ path }) => path)];
      const missing = globsOf(step.produces ?? [], context.scope).filter((glob) => {
        // Any change at all, a deletion too, answers a glob for everything; a named file must have something in it.
        const anything = glob === "**" || glob.startsWith("!");
        return !known.filter((path) => anything || !empty.has(path)).some(matcher([glob]));
      });
      const limit = step.readOnly ? "is read-only" : `may change only ${listPaths(paths ?? [])}`;
      return [
        ...missing.map(describeMissingFile),
        ...(strays.length > 0 ? [`It ${limit}, but changed ${listPaths(strays)}.`] : []),
      ];
    },
  };
}

/** A step that goes over its own work again may rightly find nothing to change. Its earlier files then count. */
function isRevision({ id, session }: FileRules, context: VisitContext): boolean {
  const again = context.run.state.lastResults.get(context.visit.key)?.path === context.visit.path;
  return again || session?.step === id || listFeedback(context).length > 0;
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

async function findWithheldChanges(
  changes: Change[],
  edit: Edit,
  host: StepHost,
): Promise<NonNullable<Work["withheld"]>> {
  const isProtected = matcher(host.protectedPaths, { nocase: true });
  const { secrets = [] } = host;
  const leaking = new Set(await edit.holding(secrets, changes));
  const withheld: NonNullable<Work["withheld"]> = [];
  for (const change of changes) {
    const { path, size } = change;
    // A file or link in the place of a protected folder's parent would replace all that is in it.
    const shadows = host.protectedPaths.some((glob) => glob.startsWith(`${path}/`));
    if (leaking.has(path) || secrets.some((secret) => path.includes(secret))) withheld.push({ path, reason: "secret" });
    else if (size > MAX_FILE_BYTES) withheld.push({ path, reason: "too-large" });
    else if (isProtected(path) || shadows) {
      const shown = size > 0 && size <= MAX_SHOWN_BYTES && withheld.length < MAX_NAMED_FILES;
      withheld.push({ path, reason: "protected", text: shown ? await edit.read(change) : undefined });
    }
  }
  return withheld;
}
