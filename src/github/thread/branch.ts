import { changedSince, differingFiles } from "../../runtime/git/coverage.js";
import type { Merged } from "../../runtime/git/git.js";
import type { Checkout, Repository, RepositoryReader } from "../../runtime/git/repository.js";
import type { Covers } from "../../workflow/model.js";
import { requireClone } from "../services.js";
import type { RunOnGitHub } from "./state.js";

/** A merge that needs someone's judgement. */
export interface Conflict extends Merged {
  parents: string[];
  message: string;
  /** What was being merged in, for people. */
  source: string;
  /** Whether that is the target branch. Otherwise it is what people pushed. */
  withTarget: boolean;
}

/** The work branch: what GitHub has, and what this job has on top of it. */
export class Branch {
  private remoteTip?: string;
  private buildsOn?: string;
  private attached?: Checkout;
  private lastPushed?: string;
  private lastTargetTip?: string;
  private own?: string;
  /** While a conflict is being resolved, the checkout holds marks that must never be saved. */
  private held?: string;
  private target?: Promise<string>;
  /** The covered files that differ between two commits, which never changes. */
  private readonly comparisons = new Map<string, string[]>();

  constructor(
    private readonly repository: RepositoryReader,
    readonly onGitHub: RunOnGitHub,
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

  /** The target's tip, as last seen. */
  get lastTarget(): string | undefined {
    return this.lastTargetTip;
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

  /** Its pull request is closed with it, so it is not made again. */
  get deleted(): boolean {
    return this.remote === undefined && this.onGitHub.pull !== undefined;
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

  /** The covered files that differ between a decided commit and a later one. */
  async changedSince(decided: string, head: string, covers: Covers<string> | undefined): Promise<string[]> {
    if (decided === head) return [];
    const key = JSON.stringify([decided, head, covers]);
    const changed =
      this.comparisons.get(key) ??
      (await changedSince(this.clone, { decided, head, base: await this.targetTip() }, covers));
    this.comparisons.set(key, changed);
    return changed;
  }

  /** The covered files in which two commits differ at all, even by a tick mark or a clean merge. */
  async differsFrom(tested: string, head: string, covers: Covers<string>): Promise<string[]> {
    const key = JSON.stringify(["exact", tested, head, covers]);
    const changed = this.comparisons.get(key) ?? (await differingFiles(this.clone, tested, head, covers));
    this.comparisons.set(key, changed);
    return changed;
  }

  /** The tip of the branch that the work is to be merged into. If that is gone, the rules' commit stands in. */
  targetTip(fresh = false): Promise<string> {
    if (fresh || !this.target) {
      const { repository, onGitHub } = this;
      this.target = repository.fetch(`refs/heads/${onGitHub.base}`).then(async (tip) => {
        if (tip === undefined) await repository.has(onGitHub.rules);
        this.lastTargetTip = tip ?? onGitHub.rules;
        return this.lastTargetTip;
      });
      this.target.catch(() => {
        this.target = undefined;
      });
    }
    return this.target;
  }

  /** The head, starting from the target's tip when there are no commits yet. */
  async start(): Promise<string> {
    if (this.head === undefined) this.own = this.buildsOn = await this.targetTip();
    return this.head as string;
  }

  /** Takes in what people pushed. Returns the conflict if that takes more than a clean merge. */
  async refresh(): Promise<Conflict | undefined> {
    const { repository, onGitHub } = this;
    const remote = await repository.fetch(this.ref);
    if (remote !== this.remote) this.target = undefined;
    this.remoteTip = remote;
    if (onGitHub.parked) await repository.has(onGitHub.parked.head);
    if (remote === undefined) {
      const lost = onGitHub.pushed !== undefined && !onGitHub.pull && !onGitHub.parked;
      if (lost && (await repository.has(onGitHub.pushed as string))) {
        this.own ??= onGitHub.pushed;
        this.buildsOn = await this.clone.mergeBase(this.head as string, await this.targetTip());
      }
      return undefined;
    }
    if (!this.behind || this.busy) return undefined;
    const { head, base } = this;
    const common = head === undefined || head === base ? head : await this.clone.mergeBase(head, remote);
    if (head === undefined || base === undefined || common === head) return this.moveTo(remote, remote);
    const grew = (await this.clone.mergeBase(base, remote)) === base;
    if (grew && common === remote) return this.moveTo(head, remote);
    // After a force-push our commits are laid on top as one. Merging them would bring back what the person removed.
    const merged = await this.clone.merge(head, remote, grew ? undefined : base);
    const message = "Bring Towpath's work together with commits pushed meanwhile";
    const conflict = {
      ...merged,
      parents: grew ? [remote, head] : [remote],
      message,
      source: "commits that a person pushed",
      withTarget: false,
    };
    return this.conclude(conflict, remote);
  }

  /** The files in which the branch conflicts with its target, as last seen. Nothing is merged. */
  async findConflictsWithTarget(): Promise<string[]> {
    const head = this.shown;
    if (head === undefined) return [];
    const tip = await this.targetTip();
    return (await this.clone.mergeBase(head, tip)) === tip ? [] : (await this.clone.merge(head, tip)).conflicts;
  }

  /** Merges the target branch in, if it has moved. */
  async mergeTarget(): Promise<Conflict | undefined> {
    const tip = await this.targetTip(true);
    const head = await this.start();
    if (this.shown === undefined) return this.moveTo(tip, tip);
    if ((await this.clone.mergeBase(head, tip)) === tip) return undefined;
    const merged = await this.clone.merge(head, tip);
    const { base, branch } = this.onGitHub;
    return this.conclude({
      ...merged,
      parents: [head, tip],
      message: `Merge ${base} into ${branch}`,
      source: base,
      withTarget: true,
    });
  }

  /** Lets `resolve` work on the checkout with the conflict marks in it, and keeps the outcome if it returns true. */
  async resolve(conflict: Conflict, checkout: Checkout, resolve: () => Promise<boolean>): Promise<boolean> {
    const before = this.head as string;
    let after = before;
    this.held = before;
    try {
      await checkout.checkOut(await this.clone.commit(conflict.tree, conflict.parents, conflict.message));
      if (await resolve()) after = await this.clone.commit(checkout.head as string, conflict.parents, conflict.message);
    } finally {
      await checkout.checkOut(after);
      this.held = undefined;
    }
    if (after !== before && conflict.parents[0] !== before) this.buildsOn = conflict.parents[0];
    return after !== before;
  }

  async moveTo(head: string, base = this.base): Promise<undefined> {
    if (head !== this.head) await this.checkout?.checkOut(head);
    this.own = head;
    this.buildsOn = base;
    return undefined;
  }

  private get clone(): Repository {
    return requireClone(this.repository);
  }

  private async conclude(merge: Conflict, base = this.base): Promise<Conflict | undefined> {
    if (merge.conflicts.length > 0) return merge;
    return this.moveTo(await this.clone.commit(merge.tree, merge.parents, merge.message), base);
  }
}
