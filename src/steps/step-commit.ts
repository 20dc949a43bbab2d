import type { Withheld } from "../engine/events.js";
import type { VisitContext } from "../engine/performer.js";
import { matcher } from "../globs.js";
import type { Dependence } from "../runtime/folders/file-use.js";
import { groupByFolder } from "../runtime/git/left-out.js";
import type { Change, Edit } from "../runtime/git/workspace.js";
import { isMapping } from "../workflow/value.js";
import type { ChangeRules } from "./change-rules.js";
import { buildCommitSubject } from "./commit-subject.js";
import type { StepHost } from "./host.js";
import type { FileRules, StepWorkspace } from "./in-workspace.js";
import { findRunRules } from "./run-rules.js";
import { describeForAgent, WITHHELD_REASONS } from "./withheld.js";

/** GitHub refuses a push with a larger file. */
const MAX_FILE_BYTES = 100 * 1024 * 1024;
const MAX_SHOWN_BYTES = 20_000;
const MAX_SHOWN_FILES = 10;
const MAX_WARNINGS = 20;

interface StepCommitParts {
  step: FileRules;
  context: VisitContext;
  host: StepHost;
  edit: Edit;
  rules: ChangeRules;
  commits: boolean;
  setUpDependsOn?: Dependence;
}

/** Turns a step's changes into a commit. Each change that the step may make is either in that commit or named. */
export class StepCommit {
  /** Whether any of the step's files are in a commit. */
  isKept = false;
  private changes: Change[] = [];
  /** The first error while finishing. The rest goes on without that part, so that as much as possible is kept. */
  private failure?: { error: unknown };

  constructor(private readonly parts: StepCommitParts) {}

  async look(): Promise<Change[]> {
    this.changes = await this.parts.edit.changes();
    return this.changes;
  }

  /** For an agent that can still act: the work that would be left out as of the last look, and that it could save. */
  async listWarnings(): Promise<string[]> {
    const { edit, rules, setUpDependsOn } = this.parts;
    if (!this.namesLeftOut) return [];
    const sides = (await this.listSideWork()).flatMap(({ named }) => named);
    const leftOut = (await edit.leftOut?.({ inIgnoredFolders: false })) ?? [];
    const unfit = this.changes.filter(rules.keeps).flatMap((change) => findUnfit(change) ?? []);
    const all = [...groupByFolder(unfit), ...groupByFolder(sides), ...leftOut];
    // A step that changed what set-up reads has good cause to build again, which is not worth another call.
    const isRebuilt = setUpDependsOn?.(this.changes) ?? false;
    const warnings = all.filter(
      ({ reason }) => WITHHELD_REASONS[reason].warnsAgent && !(isRebuilt && reason === "set-up"),
    );
    return warnings.slice(0, MAX_WARNINGS).map(describeForAgent);
  }

  /** Ends the edit and records the work. An error is thrown only once all that can be kept is. */
  async finish(
    { remember, commitSubject }: Pick<StepWorkspace, "remember" | "commitSubject">,
    isDone: (changes: readonly Change[]) => boolean,
  ): Promise<{ changes: Change[]; commit?: string }> {
    const { context, host, edit, rules, commits } = this.parts;
    const changes = await this.attempt(() => this.look(), this.changes);
    const done = isDone(changes) && !this.failure;
    // An unfinished attempt keeps its files too, so that the next one builds on them. An interrupted one may be half-written.
    const isInterrupted = context.signal.aborted && !done && !edit.shared();
    const allowed = isInterrupted ? [] : changes.filter(rules.keeps);
    const unchecked = { kept: [], withheld: [] };
    const { kept, withheld } = commits
      ? await this.attempt(() => this.sort(allowed), unchecked)
      : { kept: allowed, withheld: [] };
    const named: Withheld[] = [...withheld];
    if (this.namesLeftOut && !isInterrupted) {
      named.push(...(await this.attempt(() => this.keepSideWork(), [])));
      named.push(...(await this.attempt(async () => (await edit.leftOut?.({ inIgnoredFolders: true })) ?? [], [])));
    }
    const reserved = new Set(findRunRules(context.run.state, host).reservedFiles);
    const own = kept.filter(({ path }) => !reserved.has(path));
    const message = this.buildMessage(own, done && !this.failure ? "" : " (unfinished)", commitSubject);
    const commit = (await this.attempt(() => edit.end(message, own), undefined)) ?? edit.committed;
    this.isKept = commit !== undefined && own.length > 0;

    if (allowed.length > 0 || named.length > 0 || remember.summary !== undefined) {
      const paths = this.isKept || !commits ? own.map(({ path }) => path) : [];
      const work = {
        changed: [...new Set([...(context.visit.work?.changed ?? []), ...paths])],
        commit: this.isKept ? commit : undefined,
        ...remember,
        ...(named.length > 0 && { withheld: named }),
      };
      context.run.record({ type: "worked", path: context.visit.path, work });
    }
    if (this.failure) throw this.failure.error;
    return { changes, commit };
  }

  /** A step that commits nothing by design has lost nothing. */
  private get namesLeftOut(): boolean {
    const { step, commits } = this.parts;
    return commits && !step.readOnly && step.commit !== false;
  }

  private async attempt<T>(action: () => Promise<T>, otherwise: T): Promise<T> {
    try {
      return await action();
    } catch (error) {
      this.failure ??= { error };
      return otherwise;
    }
  }

  /** Parts the changes that may be pushed from those that may not. */
  private async sort(changes: readonly Change[]): Promise<{ kept: Change[]; withheld: Withheld[] }> {
    const { edit, host } = this.parts;
    const isProtected = matcher(host.protectedPaths, { nocase: true });
    const { secrets = [] } = host;
    const leaking = new Set(await edit.holding(secrets, changes));
    const withheld: Withheld[] = [];
    for (const change of changes) {
      const { path, size } = change;
      const unfit = findUnfit(change);
      // A file or link in the place of a protected folder's parent would replace all that is in it.
      const shadows = host.protectedPaths.some((glob) => glob.startsWith(`${path}/`));
      if (leaking.has(path) || secrets.some((secret) => path.includes(secret)))
        withheld.push({ path, reason: "secret" });
      else if (unfit) withheld.push(unfit);
      else if (isProtected(path) || shadows) {
        const isShown = size > 0 && size <= MAX_SHOWN_BYTES && withheld.length < MAX_SHOWN_FILES;
        withheld.push({ path, reason: "protected", text: isShown ? await edit.read(change) : undefined });
      }
    }
    const listKept = (): Change[] => {
      const lost = new Set(withheld.map(({ path }) => path));
      return changes.filter(({ path }) => !lost.has(path));
    };
    // An upload cannot be taken back, so it comes after every other check.
    withheld.push(...((await edit.storeLarge?.(listKept())) ?? []));
    return { kept: listKept(), withheld };
  }

  private async listSideWork(): Promise<{ changes: Change[]; named: (Withheld & { group: string })[] }[]> {
    // The step's git is its own to break, and that must not cost the work in its folder.
    const sides = await this.parts.edit.sideWork?.().catch(() => undefined);
    if (!sides && this.parts.edit.sideWork)
      return [{ changes: [], named: [{ path: ".git/", reason: "damaged-git", group: "" }] }];
    return (sides ?? []).map(({ place, dropped, changes }) => ({
      changes,
      named: changes.map(({ path }) => ({
        path,
        reason: dropped ? "dropped-commit" : "side-commit",
        text: place,
        group: place,
      })),
    }));
  }

  /** Work that is set aside is pushed too, so the same changes are withheld from it. */
  private async keepSideWork(): Promise<Withheld[]> {
    const all: Withheld[] = [];
    for (const { changes, named } of await this.listSideWork()) {
      const { kept, withheld } = await this.sort(changes);
      const commit =
        kept.length > 0 ? await this.parts.edit.setAside?.(this.buildMessage(kept, " (set aside)"), kept) : undefined;
      const lost = new Set(withheld.map(({ path }) => path));
      const rest = named.filter(({ path }) => !lost.has(path));
      all.push(...withheld, ...groupByFolder(rest.map((entry) => ({ ...entry, commit }))));
    }
    return all;
  }

  private buildMessage(changes: readonly Change[], remark: string, said?: string): string {
    const { step, context, host } = this.parts;
    const trailers = [`Towpath-Step: ${context.visit.path}`, ...findRunRules(context.run.state, host).commitTrailers];
    const item = context.scope.roots.get("item");
    const title = isMapping(item) ? item.get("title") : undefined;
    const subject = buildCommitSubject({
      step: step.name ?? `Run step ${step.id}`,
      said: host.secrets?.some((secret) => said?.includes(secret)) ? undefined : said,
      title: typeof title === "string" ? title : undefined,
      paths: changes.map(({ path }) => path),
    });
    return `${subject}${remark}\n\n${trailers.join("\n")}`;
  }
}

function findUnfit({ path, size, filter }: Change): Withheld | undefined {
  if (filter) return { path, reason: "filter", text: `filter=${filter}` };
  return size > MAX_FILE_BYTES ? { path, reason: "too-large" } : undefined;
}
