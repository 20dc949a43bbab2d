import { isDropped } from "../../runtime/git/dropped.js";
import type { Merged } from "../../runtime/git/merge.js";
import type { Checkout, Repository, RepositoryReader } from "../../runtime/git/repository.js";
import { requireClone } from "../services.js";
import type { Rewrites } from "./rewrites.js";
import type { RunOnGitHub } from "./state.js";
import type { Target } from "./target.js";

/** A merge that is not committed yet. With conflicts, it needs someone's judgement. */
export interface PendingMerge extends Merged {
  ours: string;
  theirs: string;
  parents: string[];
  message: string;
  /** The name of the target, if that is being merged in. Otherwise it is what people pushed. */
  base?: string;
}

/** The work branch: what GitHub has, and what this job has on top of it. */
export class Branch {
  private remoteTip?: string;
  private buildsOn?: string;
  private attached?: Checkout;
  private lastPushed?: string;
  private own?: string;
  /** While a conflict is being resolved, the checkout holds marks that must never be saved. */
  private held?: string;

  constructor(
    private readonly repository: RepositoryReader,
    readonly onGitHub: RunOnGitHub,
    readonly target: Target,
    readonly rewrites: Rewrites,
  ) {
    this.own = onGitHub.parked?.head;
    this.buildsOn = onGitHub.parked?.base;
  }

  get ref(): string {
    return `refs/heads/${this.onGitHub.branch}`;
  }

  /** The tip on GitHub, as last seen. */
  get remote(): string | undefined {
    return this.remoteTip;
  }

  /** What this job's commits build on. */
  get base(): string | undefined {
    return this.buildsOn;
  }

  get checkout(): Checkout | undefined {
    return this.attached;
  }

  /** The last commit that this job pushed. */
  get pushedHere(): string | undefined {
    return this.lastPushed;
  }

  get head(): string | undefined {
    return this.held ?? this.checkout?.head ?? this.own;
  }

  get unpushed(): boolean {
    return this.head !== this.base;
  }

  /** A person's commits are not in the head yet. */
  get behind(): boolean {
    return this.remote !== undefined && this.remote !== this.base;
  }

  /** It is never made again: its pull request is closed with it, and it may have been deleted for what it held. */
  get deleted(): boolean {
    return this.remote === undefined && this.wasPublished;
  }

  private get wasPublished(): boolean {
    return (this.onGitHub.pull ?? this.onGitHub.pushed) !== undefined;
  }

  /** The commit that people see, or will after the next save. Undefined while there is no branch. */
  get shown(): string | undefined {
    return this.unpushed ? this.head : this.remote;
  }

  get busy(): boolean {
    return this.held !== undefined || this.checkout?.busy === true;
  }

  /** From now on, the head is this checkout's. */
  attach(checkout: Checkout): void {
    this.attached = checkout;
  }

  markPushed(commit: string): void {
    this.remoteTip = this.buildsOn = this.lastPushed = commit;
  }

  /** Whether a commit that the branch once had is no longer in its history. */
  async hasDropped(commit: string): Promise<boolean> {
    const { remote } = this;
    if (remote === undefined || remote === commit) return false;
    return isDropped(this.clone, commit, remote);
  }

  /** The head, starting from the target's tip when there are no commits yet. */
  async start(): Promise<string> {
    if (this.head === undefined) this.own = this.buildsOn = await this.target.tip();
    return this.head as string;
  }

  /** Takes in what people pushed. Returns the merge if that has conflicts. */
  async refresh(): Promise<PendingMerge | undefined> {
    const { repository, onGitHub, target, rewrites } = this;
    const remote = await repository.fetch(this.ref);
    const former = this.remote;
    if (remote !== former) target.forgetTip();
    if (onGitHub.parked) await repository.has(onGitHub.parked.head);
    const tip = remote ?? (await this.findStartingTip());
    // With no work of its own, a branch just follows. Only a clone can have any.
    const hasWork = this.unpushed || this.checkout !== undefined;
    if (tip !== undefined) await rewrites.look(tip, hasWork ? [former, this.base] : []);
    this.remoteTip = remote;
    if (this.busy) return undefined;
    const clean = await this.findWithoutDropped();
    if (clean) await this.moveTo(clean.head, clean.base);
    if (remote === undefined || !this.behind) return undefined;

    const { head, base } = this;
    const common = head === undefined || head === base ? head : await this.clone.mergeBase(head, remote);
    if (head === undefined || base === undefined || common === head) return this.moveTo(remote, remote);
    if (common === remote) return this.moveTo(head, remote);
    const message = "Bring Towpath's work together with commits pushed meanwhile";
    const merged = await this.clone.merge(head, remote);
    return this.conclude({ ...merged, ours: head, theirs: remote, parents: [remote, head], message }, remote);
  }

  /** If the head builds on dropped commits: the same work on the new history. Only that may be stored. */
  async findWithoutDropped(): Promise<{ head: string; base: string } | undefined> {
    const { head, base, rewrites } = this;
    const { tip } = rewrites;
    if (head === undefined || tip === undefined || !rewrites.hasDropped(base)) return undefined;
    const moved = head === base ? tip : await rewrites.moveHead(head);
    const start = (await this.clone.mergeBase(moved, tip)) ?? tip;
    // A step may have ended meanwhile.
    return head === this.head ? { head: moved, base: start } : this.findWithoutDropped();
  }

  /** After a worktree is merged, which may have been made before a force-push. */
  async removeDropped(): Promise<void> {
    const { head, rewrites } = this;
    if (head === undefined || this.busy) return;
    const moved = await rewrites.moveWork(head);
    if (moved !== head) await this.moveTo(moved, await this.clone.mergeBase(moved, rewrites.tip as string));
  }

  /** Lets `settle` work on the checkout with the conflicts in it. If it gives a tree, that becomes the merge's. */
  async resolve<Outcome extends object>(
    merge: PendingMerge,
    checkout: Checkout,
    settle: () => Promise<Outcome>,
  ): Promise<Outcome> {
    const before = this.head as string;
    let after = before;
    this.held = before;
    try {
      await checkout.checkOut(await this.clone.commit(merge.tree, merge.parents, merge.message));
      const outcome = await settle();
      if (!("tree" in outcome)) return outcome;
      after = await this.clone.commit(outcome.tree as string, merge.parents, merge.message);
      return outcome;
    } finally {
      await checkout.checkOut(after);
      this.held = undefined;
      if (after !== before && merge.base === undefined) this.buildsOn = merge.theirs;
    }
  }

  /** Commits a merge, unless it has conflicts: then it is returned. */
  async conclude(merge: PendingMerge, base = this.base): Promise<PendingMerge | undefined> {
    if (merge.conflicts.length > 0) return merge;
    return this.moveTo(await this.clone.commit(merge.tree, merge.parents, merge.message), base);
  }

  async moveTo(head: string, base = this.base): Promise<undefined> {
    if (head !== this.head) await this.checkout?.checkOut(head);
    this.own = head;
    this.buildsOn = base;
    return undefined;
  }

  /** Work with neither a branch nor a pull request may build only on what the target still has. */
  private async findStartingTip(): Promise<string | undefined> {
    if (this.wasPublished || !this.unpushed) return undefined;
    this.target.forgetTip();
    const tip = await this.target.tip();
    return this.target.isGone ? undefined : tip;
  }

  private get clone(): Repository {
    return requireClone(this.repository);
  }
}
