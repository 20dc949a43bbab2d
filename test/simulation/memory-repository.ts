import type { Conflict, Merged } from "../../src/runtime/git/merge.js";
import type { Checkout, CheckoutOptions, PushResult, RefUpdate, Repository } from "../../src/runtime/git/repository.js";
import type { Change, Edit } from "../../src/runtime/git/workspace.js";
import type { ProjectFiles } from "../../src/workflow/project-files.js";
import type { Actor, Repository as Hosted, MemoryGit } from "../local-github/index.js";

type Files = Record<string, Buffer | string | null>;

export function commitOn(repo: Hosted, parents: readonly string[], tree: string, message: string) {
  const author = { name: "someone", email: "someone@example.com", date: repo.hub.timestamp() };
  return repo.git.writeCommit(repo.git.commit(tree)?.tree ?? tree, [...parents], message, author);
}

export function textAt(repo: Hosted, commit: string, path: string) {
  const blob = (repo.git as MemoryGit).files(commit).get(path);
  return blob && repo.git.blob(blob)?.toString();
}

export function projectAt(repo: Hosted, commit: string): ProjectFiles {
  const paths = [...(repo.git as MemoryGit).files(commit).keys()];
  const under = (folder: string) => paths.filter((path) => path.startsWith(`${folder}/`));
  return {
    read: (path) => textAt(repo, commit, path),
    list: (folder) =>
      [...new Set(under(folder).map((path) => path.slice(folder.length + 1).split("/")[0] ?? ""))].sort(),
  };
}

/** What a job sees of git, over the hub's objects. `network` puts each fetch and push under the schedule's faults. */
export class MemoryRepository implements Repository {
  checkout?: MemoryCheckout;
  private readonly git: MemoryGit;

  constructor(
    private readonly repo: Hosted,
    private readonly actor: Actor,
    private readonly folder: string,
    private readonly network: <T>(what: string, effect: () => T) => Promise<T>,
  ) {
    this.git = repo.git as MemoryGit;
  }

  fetch(ref: string) {
    return this.network(`fetch ${ref}`, () => this.git.tip(ref));
  }

  async has(commit: string) {
    return this.git.commit(commit) !== undefined;
  }

  push(updates: readonly RefUpdate[]) {
    return this.network(`push ${updates.map(({ ref }) => ref)}`, (): PushResult => {
      const moved = updates.find(({ ref, from, to }) => ![from, to].includes(this.git.tip(ref)));
      if (moved) return { kind: "moved", ref: moved.ref };
      const changes = updates.map(({ ref, to }) => ({ ref, before: this.git.tip(ref), after: to }));
      for (const { ref, after } of changes) this.git.setRef(ref, after);
      this.repo.refsUpdated(
        this.actor,
        changes.filter(({ before, after }) => before !== after),
      );
      return { kind: "pushed" };
    });
  }

  async snapshot(commit: string) {
    const files = this.git.files(commit);
    return { names: new Set(files.keys()), read: (name: string) => this.git.blob(files.get(name) ?? "") as Buffer };
  }

  async commitFiles(parent: string | undefined, files: ReadonlyMap<string, Buffer | undefined>, message: string) {
    const changes = Object.fromEntries([...files].map(([name, bytes]) => [name, bytes ?? null]));
    return commitOn(this.repo, parent ? [parent] : [], this.git.writeTree(parent, changes), message);
  }

  async commit(tree: string, parents: readonly string[], message: string) {
    return commitOn(this.repo, parents, tree, message);
  }

  async merge(ours: string, theirs: string, base = this.git.mergeBase(ours, theirs) ?? ""): Promise<Merged> {
    if (theirs.endsWith("^")) return this.merge(ours, this.git.commit(theirs.slice(0, -1))?.parents[0] ?? "", base);
    const changes: Files = {};
    const conflicts: Conflict[] = [];
    for (const path of await this.changedPaths(base, theirs)) {
      const [old, mine, other] = [base, ours, theirs].map((commit) => textAt(this.repo, commit, path));
      if (mine === old) changes[path] = other ?? null;
      else if (mine !== other) {
        changes[path] = `<<<<<<< ours\n${mine ?? ""}=======\n${other ?? ""}>>>>>>> theirs\n`;
        conflicts.push({ path, paths: [path], kind: "contents", notes: [] });
      }
    }
    return { tree: this.git.writeTree(ours, changes), conflicts };
  }

  async mergeBase(a: string, b: string) {
    return this.git.mergeBase(a, b);
  }

  async restore(tree: string, from: string, paths: readonly string[]) {
    return this.git.writeTree(
      tree,
      Object.fromEntries(paths.map((path) => [path, textAt(this.repo, from, path) ?? null])),
    );
  }

  async changedPaths(from: string, to: string) {
    return this.git.diff(from, to).map(({ path }) => path);
  }

  async patch(from: string, to: string, paths: readonly string[]) {
    return this.git
      .diff(from, to)
      .flatMap(({ path, patch }) => (paths.includes(path) ? patch : []))
      .join("\n");
  }

  async wholePatch(from: string, to: string) {
    return this.git
      .diff(from, to)
      .map(({ path, patch }) => `diff --git a/${path} b/${path}\n${patch}\n`)
      .join("");
  }

  async read(revision: string, path: string) {
    return textAt(this.repo, revision, path);
  }

  async rules(commit: string) {
    return { files: projectAt(this.repo, commit), folder: this.folder, version: commit };
  }

  async checkOut({ commit, worktrees }: CheckoutOptions) {
    const checkout = new MemoryCheckout(this.repo, this.folder, commit);
    if (worktrees || !this.checkout) this.checkout = checkout;
    return checkout;
  }

  async worktrees() {
    return {};
  }
}

/** One step at a time, with no worktrees. The stand-in agent writes to `written`. */
export class MemoryCheckout implements Checkout {
  readonly mounts = [];
  readonly commits = true;
  busy = false;
  written: Record<string, string> = {};

  constructor(
    private readonly repo: Hosted,
    readonly folder: string,
    public head: string,
  ) {}

  async checkOut(commit: string) {
    this.head = commit;
  }

  prepareWith(work: () => Promise<void>) {
    return work();
  }

  async begin(): Promise<Edit> {
    this.busy = true;
    this.written = {};
    return {
      shared: () => false,
      holding: async () => [],
      read: async ({ path }) => this.written[path] ?? "",
      changes: async () =>
        Object.entries(this.written).map(([path, { length }]): Change => ({ path, kind: "written", size: length })),
      end: async (message, keep) => {
        const files = Object.fromEntries(keep.map(({ path }) => [path, this.written[path] ?? null]));
        if (keep.length > 0)
          this.head = commitOn(this.repo, [this.head], this.repo.git.writeTree(this.head, files), message);
        this.busy = false;
        return this.head;
      },
    };
  }

  worktree(): never {
    throw new Error("The simulated workflow has no isolated fan-out.");
  }

  merge(): never {
    return this.worktree();
  }
}
