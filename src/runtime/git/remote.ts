import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type Clock, PassingFault, retryingFaults } from "../../retry.js";
import { folderProject } from "../journal/folder-project.js";
import { credentialsFor } from "./credentials.js";
import { BARE_CONFIG, type Env, Git, layOutRepository, RUN_FILES } from "./git.js";
import type { Merged } from "./merge.js";
import { NO_FILES, PartialClone, SMALL_FILES } from "./partial-clone.js";
import { readPush } from "./push-result.js";
import { connectLfs } from "./remote-lfs.js";
import { RemoteSubmodules } from "./remote-submodules.js";
import type {
  Checkout,
  CheckoutOptions,
  DefaultBranchFiles,
  PushResult,
  RefUpdate,
  Repository,
  Snapshot,
} from "./repository.js";
import { SigningGit, signingKeyIn } from "./signing-git.js";
import { VisibleObjects } from "./visible-objects.js";
import { WORKTREE_REFS, WorkTree } from "./work-tree.js";

export interface RemoteOptions {
  url: string;
  token(): string;
  scratch: string;
  env: Env;
  clock: Clock;
  /** The files and folders that `rules` copies. */
  rulePaths: readonly string[];
  /** Of the hidden refs. Their files are always read, so they come at once; any other file comes when it is needed. */
  refPrefix: string;
}

export class Remote implements Repository {
  private readonly git: Git;
  private readonly clone: PartialClone;
  private readonly copies = new Map<string, Promise<string>>();
  private readonly present = new Set<string>();
  private made = 0;

  constructor(private readonly options: RemoteOptions) {
    const dir = join(options.scratch, "repository.git");
    const origin = `[remote "origin"]\n\turl = ${options.url}\n\tpromisor = true\n\tpartialCloneFilter = ${NO_FILES}\n`;
    layOutRepository(dir, { config: BARE_CONFIG + origin, "info/exclude": RUN_FILES });
    const key = signingKeyIn(options.env);
    this.git = key ? new SigningGit(dir, options.env, key) : new Git(dir, options.env);
    this.git.settings = () => credentialsFor(options.url, options.token());
    this.git.retryClock = options.clock;
    this.clone = new PartialClone(this.git, options.clock);
  }

  async fetch(ref: string): Promise<string | undefined> {
    const local = `refs/fetched/${this.made++}`;
    const { code, stderr } = await this.clone.fetch([`+${ref}:${local}`], this.isHidden(ref) ? SMALL_FILES : NO_FILES);
    // A new ref is a file of its own, and reading it saves a process.
    if (code === 0) return this.remember(readFileSync(join(this.git.dir, local), "utf8").trim());
    if (stderr.includes("couldn't find remote ref")) return undefined;
    throw new Error(`git fetch failed: ${stderr.trim()}`);
  }

  async has(commit: string): Promise<boolean> {
    if (!/^[0-9a-f]{40}$/.test(commit)) return false;
    if (this.present.has(commit)) return true;
    const here = await this.git.attempt(["-c", "remote.origin.promisor=false", "cat-file", "-e", commit], {
      env: { GIT_NO_LAZY_FETCH: "1" },
    });
    if (here.code === 0 || (await this.clone.fetch([commit])).code === 0) this.remember(commit);
    return this.present.has(commit);
  }

  push(updates: readonly RefUpdate[]): Promise<PushResult> {
    // Each lease is an exact compare-and-swap. The work branch only ever moves to a descendant of `from`.
    const leases = updates.map(({ ref, from }) => `--force-with-lease=${ref}:${from ?? ""}`);
    const specs = updates.map(({ ref, to }) => `${to ?? ""}:${ref}`);
    // Once the base has moved on, git may know of no commit that the server has, and would send the whole history.
    const isNewBranch = updates.some(({ ref, from }) => from === undefined && !this.isHidden(ref));
    const args = [
      "-c",
      `push.negotiate=${isNewBranch}`,
      "push",
      "--atomic",
      "--porcelain",
      ...leases,
      "origin",
      ...specs,
    ];
    return retryingFaults(this.options.clock, async (attempt) => {
      // A push whose reply was lost may have landed. It is atomic, so one ref tells for all.
      const [first] = updates;
      if (attempt > 1 && first && (await this.fetch(first.ref)) === first.to) return { kind: "pushed" };
      const output = await this.git.attempt(args);
      const result = readPush(output);
      if (result.kind === "pushed" || (result.kind === "refused" && result.reason !== "")) return result;
      // When two pushes meet on the server, it may say only that the transaction failed. And a ref that it could not
      // lock need not have moved.
      const suspects = updates.filter(({ ref }) => result.kind !== "moved" || ref === result.ref);
      for (const { ref, from } of suspects) if ((await this.fetch(ref)) !== from) return { kind: "moved", ref };
      const clash = await this.findNameClash(updates);
      if (clash) return clash;
      throw new PassingFault(`git push failed: ${output.stdout}${output.stderr}`.trim());
    });
  }

  async snapshot(commit: string): Promise<Snapshot> {
    const names = new Set(await this.git.fields(["ls-tree", "-r", "-z", "--name-only", commit]));
    return {
      names,
      read: (name) => this.git.readSync(`${commit}:${name}`),
      preload: (paths) => this.preload([commit], paths),
      copy: (paths) => this.copy(commit, paths),
    };
  }

  async commitFiles(
    parent: string | undefined,
    files: ReadonlyMap<string, Buffer | undefined>,
    message: string,
  ): Promise<string> {
    const data = (bytes: Buffer): Buffer[] => [Buffer.from(`data ${bytes.length}\n`), bytes, Buffer.from("\n")];
    const quote = (name: string): string => `"${name.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
    const seconds = Math.floor(this.options.clock.now().getTime() / 1000);
    const stream = [
      Buffer.from(`commit refs/written/${this.made++}\nmark :1\ncommitter ${Git.committer} ${seconds} +0000\n`),
      ...data(Buffer.from(message)),
      Buffer.from(parent ? `from ${parent}\n` : ""),
      ...[...files].flatMap(([name, bytes]) =>
        bytes ? [Buffer.from(`M 100644 inline ${quote(name)}\n`), ...data(bytes)] : [Buffer.from(`D ${quote(name)}\n`)],
      ),
      Buffer.from("\nget-mark :1\n"),
    ];
    const commit = await this.git.line(["fast-import", "--quiet"], { input: Buffer.concat(stream) });
    // fast-import cannot sign, and under refs/heads a signed-commits rule covers journals too.
    return this.git instanceof SigningGit ? this.git.commit(commit, parent ? [parent] : [], message) : commit;
  }

  commit(tree: string, parents: readonly string[], message: string): Promise<string> {
    return this.git.commit(tree, parents, message);
  }

  merge(ours: string, theirs: string, base?: string): Promise<Merged> {
    return this.git.merge(ours, theirs, base);
  }

  mergeBase(a: string, b: string): Promise<string | undefined> {
    return this.git.mergeBase(a, b);
  }

  restore(tree: string, from: string, paths: readonly string[]): Promise<string> {
    return this.git.restore(tree, from, paths);
  }

  changedPaths(from: string, to: string): Promise<string[]> {
    return this.git.changedPaths(from, to);
  }

  patch(from: string, to: string, paths: readonly string[]): Promise<string> {
    return this.git.run(["diff-tree", "-p", "-U1", "--no-ext-diff", "--no-textconv", from, to, "--", ...paths]);
  }

  wholePatch(from: string, to: string): Promise<string> {
    return this.git.wholePatch(from, to);
  }

  read(revision: string, path: string): Promise<string | undefined> {
    return this.git.read(revision, path);
  }

  preload(revisions: readonly string[], paths: readonly string[]): Promise<void> {
    return this.clone.fetchFiles(revisions, paths);
  }

  async rules(commit: string): Promise<DefaultBranchFiles> {
    const folder = await this.copy(commit, this.options.rulePaths);
    return { files: folderProject(folder), folder, version: commit };
  }

  async checkOut({ commit, worktrees, view, content }: CheckoutOptions): Promise<Checkout> {
    if (content) {
      const { url, scratch } = this.options;
      // git-lfs runs in a repository that cannot download it.
      await this.preload([content.defaultCommit], [".lfsconfig"]);
      connectLfs(this.git, { url, commit: content.defaultCommit, downloads: content.settings().lfs, scratch });
      this.git.submodules = new RemoteSubmodules(this.git, this.options, content);
    }
    for (const name of Object.keys(worktrees ? await this.worktrees() : {}))
      await this.git.run(["update-ref", "-d", WORKTREE_REFS + name]);
    for (const [name, saved] of Object.entries(worktrees ?? {})) {
      if (await this.has(saved)) await this.git.run(["update-ref", WORKTREE_REFS + name, saved]);
    }
    const storage = join(this.options.scratch, `checkout-${this.made++}`);
    const objects = await VisibleObjects.open(this.clone, join(storage, "objects"));
    const folder = join(storage, "files");
    const tree = new WorkTree({ git: this.git, folder, storage, kind: "runner", view, objects });
    await tree.checkOut(commit);
    return tree;
  }

  async worktrees(): Promise<Record<string, string>> {
    // Refs are never packed here, so without the folder there are none.
    if (!existsSync(join(this.git.dir, WORKTREE_REFS))) return {};
    const lines = await this.git.run(["for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", WORKTREE_REFS]);
    return Object.fromEntries(
      lines
        .split("\n")
        .filter(Boolean)
        .map((line) => line.split(" ")),
    );
  }

  /** A server need not say that a new ref's name is a folder in another's, or the other way round. */
  private async findNameClash(updates: readonly RefUpdate[]): Promise<PushResult | undefined> {
    for (const { ref } of updates.filter(({ from }) => from === undefined)) {
      const parts = ref.split("/");
      const folders = parts.slice(2).map((_, index) => parts.slice(0, index + 2).join("/"));
      const { stdout } = await this.git.attempt(["ls-remote", "origin", `${ref}/*`, ...folders]);
      const other = stdout.split(/\s/).find((name) => folders.includes(name) || name.startsWith(`${ref}/`));
      if (other) return { kind: "refused", ref, reason: `'${other}' exists; cannot create '${ref}'` };
    }
    return undefined;
  }

  private isHidden(ref: string): boolean {
    return ref.startsWith(`${this.options.refPrefix}/`);
  }

  private remember(commit: string): string {
    this.present.add(commit);
    return commit;
  }

  private copy(commit: string, paths: readonly string[]): Promise<string> {
    const key = [commit, ...paths].join("\0");
    const copy = this.copies.get(key) ?? this.writeCopy(commit, paths);
    this.copies.set(key, copy);
    return copy;
  }

  private async writeCopy(commit: string, paths: readonly string[]): Promise<string> {
    const folder = join(this.options.scratch, `copy-${this.made++}`);
    await this.preload([commit], paths);
    mkdirSync(folder);
    const here = { cwd: folder, env: { GIT_INDEX_FILE: `${folder}.index`, GIT_WORK_TREE: folder } };
    const entries = await this.git.run(["ls-tree", "-r", "-z", commit, "--", ...paths]);
    if (entries !== "") {
      await this.git.run(["update-index", "-z", "--index-info"], { ...here, input: entries });
      await this.git.run(["checkout-index", "--all"], here);
    }
    return folder;
  }
}
