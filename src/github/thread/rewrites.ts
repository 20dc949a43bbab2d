import { isDropped, moveOffDropped, type Rewrite } from "../../runtime/git/dropped.js";
import type { RepositoryReader } from "../../runtime/git/repository.js";
import { leftOutComment } from "../render/conflicts.js";
import { requireClone } from "../services.js";
import { hasWorktreeRefs } from "./hidden-refs.js";
import type { ThreadStore } from "./store.js";

/** The force-pushes to the work branch that this job knows of, and the run's work without the commits they dropped. */
export class Rewrites {
  private latest?: string;
  private dropped: string[] = [];
  /** How the job's own commits were moved. A worktree that was made from them follows, so that it holds no copy. */
  private readonly movedHeads: Rewrite[] = [];
  private readonly moved = new Map<string, string>();

  constructor(
    private readonly repository: RepositoryReader,
    private readonly store: Pick<ThreadStore, "thread" | "enqueue" | "requireSave">,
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
    const { latest: tip, dropped } = this;
    if (tip === undefined || dropped.length === 0) return commit;
    const key = `${commit}-${tip}`;
    const known = this.moved.get(key);
    if (known) return known;
    let work = commit;
    for (const rewrite of [...this.movedHeads, ...dropped.map((former) => ({ former, tip }))]) {
      const moved = await moveOffDropped(requireClone(this.repository), work, rewrite);
      if (moved?.leftOut.length)
        this.store.enqueue(`left-out-${work}-${tip}`, { kind: "comment", body: leftOutComment(moved.leftOut) });
      work = moved?.commit ?? work;
    }
    this.moved.set(key, work);
    return work;
  }
}
