import { changedSince, differingFiles, type Version } from "../../runtime/git/coverage.js";
import type { Covers } from "../../workflow/model.js";
import { ifMissing } from "../client/api.js";
import { requireClone, type ThreadServices } from "../services.js";
import type { ThreadEvent } from "./events.js";
import type { RunOnGitHub } from "./state.js";

type TargetServices = Pick<ThreadServices, "api" | "repository" | "defaultBranch">;

/** The branch that the work is to be merged into, and the work's diff against it. The pull request says which it is. */
export class Target {
  private fetched?: Promise<string>;
  private lastSeen?: string;
  private missing = false;
  /** The covered files that differ between two versions, which never changes. */
  private readonly comparisons = new Map<string, string[]>();

  constructor(
    private readonly services: TargetServices,
    private readonly onGitHub: RunOnGitHub,
    private readonly record: (event: ThreadEvent) => void,
  ) {}

  /** The tip, as last seen. */
  get lastTip(): string | undefined {
    return this.lastSeen;
  }

  /** Whether it was deleted, with no other in its place, when its tip was last asked for. */
  get isGone(): boolean {
    return this.missing;
  }

  /** If the branch is gone, the last commit known stands in. That must never be merged. */
  tip(): Promise<string> {
    if (!this.fetched) {
      this.fetched = this.fetch();
      this.fetched.catch(() => this.forgetTip());
    }
    return this.fetched;
  }

  forgetTip(): void {
    this.fetched = undefined;
  }

  /** Asks the pull request for its base. Returns whether that has changed. */
  async follow(): Promise<boolean> {
    const base = await this.readPullBase();
    if (base === undefined || base === this.onGitHub.base) return false;
    await this.changeTo(base);
    return true;
  }

  /** With the same name, it says that the branch's history may have been rewritten. */
  async changeTo(base: string): Promise<void> {
    const former = await this.services.repository.fetch(`refs/heads/${this.onGitHub.base}`);
    this.record({ type: "retargeted", base, former });
    this.forgetTip();
  }

  /** Where a commit's diff begins. */
  async forkOf(commit: string): Promise<string | undefined> {
    return requireClone(this.services.repository).mergeBase(commit, await this.tip());
  }

  /** Version 0.1.0 stored no fork with a result or an announcement. Its diff was against the run's first base. */
  async findFormerFork(commit: string): Promise<string | undefined> {
    const former = this.onGitHub.retargeted?.former;
    if (former === undefined) return undefined;
    const clone = requireClone(this.services.repository);
    return (await clone.has(former)) && (await clone.has(commit)) ? clone.mergeBase(commit, former) : undefined;
  }

  /** The covered files in which the diff is no longer the one that was judged. */
  async changedSince(judged: Version, head: string, covers: Covers<string> | undefined): Promise<string[]> {
    const { commit: decided, fork } = judged;
    if (decided === head && !(fork && this.onGitHub.retargeted)) return [];
    const clone = requireClone(this.services.repository);
    const tip = await this.tip();
    const commits = { decided, fork, head, base: this.missing ? (fork ?? tip) : tip };
    return this.remember([commits, covers], () => changedSince(clone, commits, covers));
  }

  /** The covered files that entered, left or changed in a commit's diff, only because its base is another now. */
  async changedByBase({ commit, fork }: Version, covers: Covers<string> | undefined): Promise<string[]> {
    if (!this.onGitHub.retargeted || !(await this.services.repository.has(commit))) return [];
    return this.changedSince({ commit, fork: fork ?? (await this.findFormerFork(commit)) }, commit, covers);
  }

  /** The covered files in which two commits differ at all, even by a tick mark or a clean merge. */
  async differsFrom(tested: string, head: string, covers: Covers<string>): Promise<string[]> {
    if (tested === head) return [];
    const clone = requireClone(this.services.repository);
    return this.remember([tested, head, covers], () => differingFiles(clone, tested, head, covers));
  }

  private async remember(question: unknown[], compare: () => Promise<string[]>): Promise<string[]> {
    const key = JSON.stringify(question);
    const changed = this.comparisons.get(key) ?? (await compare());
    this.comparisons.set(key, changed);
    return changed;
  }

  private async fetch(): Promise<string> {
    const { repository } = this.services;
    const { onGitHub } = this;
    let tip = await repository.fetch(`refs/heads/${onGitHub.base}`);
    const successor = tip === undefined ? await this.findSuccessor() : undefined;
    if (successor !== undefined && successor !== onGitHub.base) {
      this.record({ type: "retargeted", base: successor });
      tip = await repository.fetch(`refs/heads/${successor}`);
    }
    this.missing = tip === undefined;
    this.lastSeen = tip ?? this.lastSeen ?? onGitHub.rules;
    await repository.has(this.lastSeen);
    return this.lastSeen;
  }

  /** The branch that has taken the place of a missing one. GitHub redirects from the old name of one that was renamed. */
  private async findSuccessor(): Promise<string | undefined> {
    const { api, defaultBranch } = this.services;
    const { base, pull, chosenBase } = this.onGitHub;
    if (pull) return this.readPullBase();
    const renamed = await api.octokit.repos.getBranch({ ...api.repo, branch: base }).catch(ifMissing);
    return renamed?.data.name ?? (chosenBase ? undefined : defaultBranch);
  }

  private async readPullBase(): Promise<string | undefined> {
    const { octokit, repo } = this.services.api;
    const { pull } = this.onGitHub;
    return pull && (await octokit.pulls.get({ ...repo, pull_number: pull.number }).catch(ifMissing))?.data.base.ref;
  }
}
