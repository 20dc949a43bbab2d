import type { Hub } from "../core/hub.js";
import type { GitBackend } from "../git/backend.js";
import { refsUpdated } from "./refs.js";
import type * as model from "./types.js";

export interface Settings {
  private: boolean;
  description: string | null;
  actionsCanCreatePullRequests: boolean;
  defaultWorkflowPermissions: "read" | "write";
  drafts: boolean;
  dismissStaleReviews: boolean;
  /** When set, only these logins may dismiss a review. */
  reviewDismissers?: string[];
  allowAutoMerge: boolean;
  deleteBranchOnMerge: boolean;
  maxFileBytes: number;
  /** Git LFS refuses every request. */
  lfsOverBudget?: boolean;
  /** Push protection refuses new files that match. */
  secretPattern?: RegExp;
}

export interface RepositoryOptions {
  owner: string;
  name: string;
  git: GitBackend;
  defaultBranch?: string;
  parent?: Repository;
  settings?: Partial<Settings>;
}

export class Repository {
  /** The content in Git LFS, by its SHA-256. */
  readonly lfsObjects = new Map<string, Buffer>();
  readonly hub: Hub;
  readonly id: number;
  readonly owner: model.User;
  readonly name: string;
  readonly fullName: string;
  readonly git: GitBackend;
  readonly parent: Repository | undefined;
  readonly createdAt: string;
  readonly settings: Settings;
  defaultBranch: string;
  secrets: Record<string, string> = {};
  /** Pushes over HTTP that moved a ref. */
  pushes = 0;
  /** The new name of each renamed branch, to which the API redirects. */
  readonly renamedBranches = new Map<string, string>();
  readonly roles = new Map<string, model.Role>();
  /** Issues and pull requests; number N is at index N - 1. */
  readonly issues: model.Issue[] = [];
  readonly comments = new Map<number, model.Comment>();
  readonly labels = new Map<string, model.Label>();
  /** By commit, newest first. */
  readonly statuses = new Map<string, model.Status[]>();
  readonly checkRuns = new Map<number, model.CheckRun>();
  readonly rulesets: model.Ruleset[] = [];
  /** The paths of workflows that no event starts. */
  readonly disabledWorkflows = new Set<string>();
  readonly runs = new Map<number, model.Run>();

  constructor(hub: Hub, options: RepositoryOptions) {
    this.hub = hub;
    this.id = hub.nextId();
    this.owner = hub.user(options.owner) ?? hub.addAccount(options.owner, "none", "Organization");
    this.name = options.name;
    this.fullName = `${options.owner}/${options.name}`;
    this.git = options.git;
    this.parent = options.parent;
    this.createdAt = hub.timestamp();
    this.defaultBranch = options.defaultBranch ?? "main";
    this.settings = {
      private: false,
      description: null,
      actionsCanCreatePullRequests: true,
      defaultWorkflowPermissions: "read",
      drafts: true,
      dismissStaleReviews: false,
      allowAutoMerge: false,
      deleteBranchOnMerge: false,
      maxFileBytes: 100 * 1024 * 1024,
      ...options.settings,
    };
    hub.repositories.set(this.fullName.toLowerCase(), this);
  }

  get apiUrl(): string {
    return `${this.hub.url}/repos/${this.fullName}`;
  }

  get htmlUrl(): string {
    return `${this.hub.url}/${this.fullName}`;
  }

  get pulls(): model.Pull[] {
    return this.issues.filter((issue): issue is model.Pull => issue.pull !== undefined);
  }

  roleOf(user: model.User): model.Role {
    if (user === this.owner) return "admin";
    return this.roles.get(user.login) ?? (this.parent ? "none" : user.role);
  }

  setDefaultBranch(branch: string): void {
    this.defaultBranch = branch;
  }

  branchTip(branch: string): string | undefined {
    return this.git.tip(`refs/heads/${branch}`);
  }

  /** The commit that a SHA, branch, tag or ref names. */
  resolve(name: string): string | undefined {
    if (/^[0-9a-f]{40}$/.test(name)) return this.git.commit(name)?.sha;
    if (name === "HEAD") return this.branchTip(this.defaultBranch);
    for (const prefix of ["refs/heads/", "refs/tags/", "refs/", ""]) {
      const tip = this.git.tip(prefix + name);
      if (tip) return this.git.commit(tip)?.sha;
    }
    return /^[0-9a-f]{7,}$/.test(name) ? this.git.commit(name)?.sha : undefined;
  }

  /** Call once the backend's refs have moved: pull requests follow, and events are raised. */
  refsUpdated(actor: model.Actor, updates: model.RefUpdate[]): void {
    refsUpdated(this, actor, updates);
    this.hub.emit("change", this);
  }
}
