import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { isDropped, type Moved, moveOffDropped, type Rewrite } from "../../runtime/git/dropped.js";
import type { RepositoryReader } from "../../runtime/git/repository.js";
import { SIDE_WORK_PREFIX } from "../../runtime/git/workspace.js";
import { leftOutNote } from "../render/conflicts.js";
import { requireClone } from "../services.js";
import { hasWorktreeRefs } from "./hidden-refs.js";
import type { ThreadStore } from "./store.js";

/** The force-pushes to the work branch that this job knows of, and the run's work without the commits they dropped. */
export class Rewrites {
  private latest?: string;
  private dropped: string[] = [];
  /** How the job's own commits were moved. A worktree that was made from them follows, so that it holds no copy. */
  private readonly movedHeads: Rewrite[] = [];
  private readonly moved = new Map<string, Moved>();
  private readonly warnings: { key: string; tip: string; paths: string[] }[] = [];

  constructor(
    private readonly repository: RepositoryReader,
    private readonly store: Pick<ThreadStore, "thread" | "record" | "requireSave">,
  ) {}

  /** The history that work is moved to. */
  get tip(): string | undefined {
    return this.latest;
  }

  hasDropped(formerTip: string | undefined): boolean {
    return formerTip !== undefined && this.dropped.includes(formerTip);
  }

  /** Finds which of the branch's former tips are missing from this one's history. */
  async look(tip: string, formerTips: readonly (string | undefined)[]): Promise<void> {
    const { repository, store } = this;
    const { onGitHub, refs } = store.thread;
    const stored = onGitHub?.parked?.base ?? (hasWorktreeRefs(refs) ? onGitHub?.pushed : undefined);
    const dropped: string[] = [];
    for (const former of new Set([...this.dropped, ...formerTips, stored])) {
      if (former === undefined || former === tip || !(await repository.has(former))) continue;
      if (await isDropped(requireClone(repository), former, tip)) dropped.push(former);
    }
    // Hidden refs would keep the dropped commits within reach, so they are replaced at once.
    if (stored !== undefined && dropped.includes(stored)) store.requireSave();
    this.dropped = dropped;
    this.latest = tip;
  }

  async moveHead(head: string): Promise<string> {
    const moved = await this.moveWork(head);
    if (!this.movedHeads.some(({ former }) => former === head)) this.movedHeads.push({ former: head, tip: moved });
    return moved;
  }

  /** The work on top of the new history, or the commit itself if it builds on nothing that was dropped. */
  async moveWork(commit: string): Promise<string> {
    return (await this.move(commit)).commit;
  }

  /** The same for a hidden ref's commit. Undefined for work that a step set aside, when nothing of it is left. */
  async moveWorktree(worktree: string, commit: string): Promise<string | undefined> {
    const moved = await this.move(commit);
    if (!worktree.startsWith(SIDE_WORK_PREFIX)) return moved.commit;
    const event = { type: "purged", worktree, paths: moved.isEmpty ? undefined : moved.leftOut } as const;
    const isKnown = this.store.thread.onGitHub?.purged?.some(
      (known) => known.worktree === worktree && isDeepStrictEqual(known.paths, event.paths),
    );
    if (event.paths?.length !== 0 && !isKnown) this.store.record(event);
    return moved.isEmpty ? undefined : moved.commit;
  }

  private async move(commit: string): Promise<Moved> {
    const { latest: tip, dropped } = this;
    let work: Moved = { commit, leftOut: [] };
    if (tip === undefined || dropped.length === 0) return work;
    const key = `${commit}-${tip}`;
    const known = this.moved.get(key);
    if (known) return known;
    for (const rewrite of [...this.movedHeads, ...dropped.map((former) => ({ former, tip }))]) {
      const moved = await moveOffDropped(requireClone(this.repository), work.commit, rewrite);
      if (!moved) continue;
      work = { ...moved, leftOut: [...work.leftOut, ...moved.leftOut], isEmpty: work.isEmpty || moved.isEmpty };
    }
    this.warn(tip, work.leftOut);
    this.moved.set(key, work);
    return work;
  }

  /** The head and the worktrees are moved one by one, so the note grows until it is posted. */
  private warn(tip: string, leftOut: readonly string[]): void {
    const { store, warnings } = this;
    const earlier = warnings.filter((warning) => warning.tip === tip);
    const paths = [...new Set(leftOut)].filter((path) => !earlier.some((warning) => warning.paths.includes(path)));
    if (paths.length === 0) return;
    let warning = earlier.find(({ key }) => store.thread.notes.has(key));
    if (!warning) {
      const hash = createHash("sha1").update(paths.join("\0")).digest("hex");
      warning = { key: `left-out-${hash}-${tip}`, tip, paths: [] };
      warnings.push(warning);
    }
    warning.paths.push(...paths);
    if (store.thread.delivered.has(warning.key)) return;
    store.record({
      type: "owed",
      key: warning.key,
      effect: { kind: "note", body: leftOutNote(warning.paths) },
      isNote: true,
    });
  }
}
