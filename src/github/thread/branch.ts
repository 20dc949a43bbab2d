import type { Merged } from "../../runtime/git/git.js";
import type { Checkout, Repository } from "../../runtime/git/repository.js";
import type { RunOnGitHub } from "./state.js";

/** A merge that needs someone's judgement. */
export interface Conflict extends Merged {
  parents: string[];
  message: string;
  /** What was being merged in, for people. */
  source: string;
}

/** The work branch: what GitHub has, and what this job has on top of it. */
export class Branch {
  /** The tip on GitHub, as last seen. */
  remote?: string;
  /** What this job's commits build on. */
  base?: string;
  checkout?: Checkout;
  /** The last commit that this job pushed. */
  pushedHere?: string;
  /** The target's tip, as last seen. */
  lastTarget?: string;
  private own?: string;
  /** While a conflict is being resolved, the checkout holds marks that must never be saved. */
  private held?: string;
  private target?: Promise<string>;

  constructor(
    private readonly repository: Repository,
    readonly onGitHub: RunOnGitHub,
  ) {
    this.own = onGitHub.parked?.head;
    this.base = onGitHub.parked?.base;
  }

  get ref(): string {
    return `refs/heads/${this.onGitHub.branch}`;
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

  /** The tip of the branch that the work is to be merged into. If that is gone, the rules' commit stands in. */
  targetTip(fresh = false): Promise<string> {
    if (fresh || !this.target) {
      const { repository, onGitHub } = this;
      this.target = repository.fetch(`refs/heads/${onGitHub.base}`).then(async (tip) => {
        if (tip === undefined) await repository.has(onGitHub.rules);
        this.lastTarget = tip ?? onGitHub.rules;
        return this.lastTarget;
      });
      this.target.catch(() => {
        this.target = undefined;
      });
    }
    return this.target;
  }

  /** The head, starting from the target's tip when there are no commits yet. */
  async start(): Promise<string> {
    if (this.head === undefined) this.own = this.base = await this.targetTip();
    return this.head as string;
  }

  /** Takes in what people pushed. Returns the conflict if that takes more than a clean merge. */
  async refresh(): Promise<Conflict | undefined> {
    const { repository, onGitHub } = this;
    const remote = await repository.fetch(this.ref);
    if (remote !== this.remote) this.target = undefined;
    this.remote = remote;
    if (onGitHub.parked) await repository.has(onGitHub.parked.head);
    if (remote === undefined) {
      const lost = onGitHub.pushed !== undefined && !onGitHub.pull && !onGitHub.parked;
      if (lost && (await repository.has(onGitHub.pushed as string))) {
        this.own ??= onGitHub.pushed;
        this.base = await repository.mergeBase(this.head as string, await this.targetTip());
      }
      return undefined;
    }
    if (!this.behind || this.busy) return undefined;
    const { head, base } = this;
    const common = head === undefined || head === base ? head : await repository.mergeBase(head, remote);
    if (head === undefined || base === undefined || common === head) return this.moveTo(remote, remote);
    const grew = (await repository.mergeBase(base, remote)) === base;
    if (grew && common === remote) return this.moveTo(head, remote);
    // After a force-push our commits are laid on top as one. Merging them would bring back what the person removed.
    const merged = await repository.merge(head, remote, grew ? undefined : base);
    const message = "Bring Towpath's work together with commits pushed meanwhile";
    const conflict = {
      ...merged,
      parents: grew ? [remote, head] : [remote],
      message,
      source: "commits that a person pushed",
    };
    return this.conclude(conflict, remote);
  }

  /** Merges the target branch in, if it has moved. */
  async mergeTarget(): Promise<Conflict | undefined> {
    const tip = await this.targetTip(true);
    const head = await this.start();
    if (this.shown === undefined) return this.moveTo(tip, tip);
    if ((await this.repository.mergeBase(head, tip)) === tip) return undefined;
    const merged = await this.repository.merge(head, tip);
    const { base, branch } = this.onGitHub;
    return this.conclude({ ...merged, parents: [head, tip], message: `Merge ${base} into ${branch}`, source: base });
  }

  /** Lets `resolve` work on the checkout with the conflict marks in it, and keeps the outcome if it returns true. */
  async resolve(conflict: Conflict, checkout: Checkout, resolve: () => Promise<boolean>): Promise<boolean> {
    const before = this.head as string;
    let after = before;
    this.held = before;
    try {
      await checkout.checkOut(await this.repository.commit(conflict.tree, conflict.parents, conflict.message));
      if (await resolve())
        after = await this.repository.commit(checkout.head as string, conflict.parents, conflict.message);
    } finally {
      await checkout.checkOut(after);
      this.held = undefined;
    }
    if (after !== before && conflict.parents[0] !== before) this.base = conflict.parents[0];
    return after !== before;
  }

  async moveTo(head: string, base = this.base): Promise<undefined> {
    if (head !== this.head) await this.checkout?.checkOut(head);
    this.own = head;
    this.base = base;
    return undefined;
  }

  private async conclude(merge: Conflict, base = this.base): Promise<Conflict | undefined> {
    if (merge.conflicts.length > 0) return merge;
    return this.moveTo(await this.repository.commit(merge.tree, merge.parents, merge.message), base);
  }
}
