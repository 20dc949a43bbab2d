import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { workflowsAt } from "./actions/workflows.js";
import { createBareFork } from "./git/bare-repository.js";
import { git } from "./git/command.js";
import { RealGit } from "./git/real-git.js";
import type { LocalGitHub } from "./local-github.js";
import { raise } from "./model/events.js";
import { signature } from "./model/mergeability.js";
import { enqueueMerge } from "./model/merging.js";
import { Repository, type RepositoryOptions } from "./model/repository.js";

export interface PushOptions {
  /** A branch, or a whole ref that starts with refs/. The default branch unless given. */
  branch?: string;
  /** Null removes a file. */
  files: Record<string, string | Buffer | null>;
  message?: string;
  /** The branch or commit to build on. Unless given: the branch's tip, or the default branch for a new branch. */
  from?: string;
  force?: boolean;
}

/** A repository on disk, served over HTTP. */
export class HostedRepository extends Repository {
  readonly gitDir: string;
  readonly oneAtATime = pLimit(1);
  readonly #github: LocalGitHub;

  constructor(github: LocalGitHub, gitDir: string, options: Omit<RepositoryOptions, "git">) {
    super(github, { ...options, git: new RealGit(gitDir) });
    this.#github = github;
    this.gitDir = gitDir;
  }

  /** `{ owner, repo }`, to spread into an Octokit call. */
  get params(): { owner: string; repo: string } {
    return { owner: this.owner.login, repo: this.name };
  }

  override setDefaultBranch(branch: string): void {
    super.setDefaultBranch(branch);
    (this.git as RealGit).run(["symbolic-ref", "HEAD", `refs/heads/${branch}`]);
  }

  cloneUrl(login?: string): string {
    const url = new URL(`${this.htmlUrl}.git`);
    if (login) Object.assign(url, { username: "x-access-token", password: this.#github.tokenOf(login) });
    return url.href;
  }

  /** Commits and pushes over HTTP as that user. Rejects with git's own words if the push is refused. */
  async push(
    login: string,
    { branch = this.defaultBranch, files, message, from, force }: PushOptions,
  ): Promise<string> {
    const ref = branch.startsWith("refs/") ? branch : `refs/heads/${branch}`;
    const parent = from ? this.resolve(from) : (this.git.tip(ref) ?? this.branchTip(this.defaultBranch));
    if (!parent) throw new Error(`${this.fullName} has no commit ${from ?? this.defaultBranch} to build on`);
    const clone = mkdtempSync(join(this.#github.folder, "clone-"));
    try {
      await git(clone, ["init", "-q", "--bare", "--template="]);
      mkdirSync(join(clone, "objects", "info"), { recursive: true });
      writeFileSync(join(clone, "objects", "info", "alternates"), join(this.gitDir, "objects"));
      const local = new RealGit(clone);
      const author = signature(this, this.hub.actor(login).user);
      const subject = message ?? `Change ${Object.keys(files).join(", ")}`;
      const sha = local.writeCommit(local.writeTree(parent, files), [parent], subject, author);
      await git(clone, ["push", "-q", this.cloneUrl(login), `${force ? "+" : ""}${sha}:${ref}`]);
      return sha;
    } finally {
      rmSync(clone, { recursive: true, force: true });
    }
  }

  /** Fires the schedules of one of the default branch's workflow files, or of all. */
  async fireSchedule(file = ""): Promise<void> {
    const workflows = workflowsAt(this, this.branchTip(this.defaultBranch)).filter(({ path }) => path.endsWith(file));
    for (const schedule of new Set(workflows.flatMap(({ crons }) => crons)))
      raise(this, this.hub.actor("admin"), "schedule", () => ({ schedule }));
  }

  /** Returns the merge group's commit. */
  async enqueueMerge(number: number, login = "writer"): Promise<string> {
    const pull = this.pulls.find((candidate) => candidate.number === number);
    if (!pull) throw new Error(`${this.fullName} has no pull request ${number}`);
    return enqueueMerge(this, this.hub.actor(login), pull);
  }

  async fork(login: string): Promise<HostedRepository> {
    const existing = this.hub.repository(`${login}/${this.name}`);
    if (existing) return existing as HostedRepository;
    const { name, defaultBranch } = this;
    const gitDir = this.#github.gitDirOf(login, name);
    await createBareFork(gitDir, this.gitDir, defaultBranch);
    return new HostedRepository(this.#github, gitDir, { owner: login, name, defaultBranch, parent: this });
  }

  async openForkPullRequest(
    login: string,
    options: PushOptions & { title?: string; body?: string },
  ): Promise<{ number: number; sha: string; branch: string; fork: HostedRepository }> {
    const { branch = `patch-${this.issues.length + 1}`, title = "A change from a fork", body } = options;
    const fork = await this.fork(login);
    const sha = await fork.push(login, { ...options, branch, from: this.resolve(options.from ?? this.defaultBranch) });
    const request = { ...this.params, head: `${login}:${branch}`, base: this.defaultBranch, title, body };
    const { data } = await this.#github.client(login).pulls.create(request);
    return { number: data.number, sha, branch, fork };
  }
}
