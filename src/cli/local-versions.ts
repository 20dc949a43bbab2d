import { join } from "node:path";
import type { Run } from "../engine/run.js";
import { type Comparisons, findStale, reopenStale } from "../engine/staleness/stale.js";
import { changedFiles, differingFiles, type FileHistory } from "../runtime/git/coverage.js";
import type { Git } from "../runtime/git/git.js";
import { openOwnFolder } from "../runtime/git/local-workspace.js";
import type { WorkTree } from "../runtime/git/work-tree.js";
import type { Snapshots, Versions } from "../steps/versions.js";
import type { CliContext } from "./context.js";
import { readFolderPatch } from "./local-change.js";

/**
 * The versions of a local run's files. A person's folder has no commits of the run's, so snapshots of it are committed
 * to a private repository. Once the run has a branch of its own, that branch counts.
 */
export class LocalVersions implements Versions, Snapshots {
  private readonly storage: string;
  private folder?: Promise<WorkTree>;

  constructor(
    private readonly cli: CliContext,
    storage: string,
    private readonly openBranch: () => Promise<WorkTree> | undefined,
  ) {
    this.storage = join(storage, "versions");
  }

  async take(): Promise<string> {
    return (await this.look()).head;
  }

  async compare(from: string, to: string): Promise<{ path: string; isNew: boolean }[]> {
    const { git } = await this.openFolder();
    return (await git.diff(from, to)).map(({ path, before }) => ({ path, isNew: before === undefined }));
  }

  readonly changedSince: Versions["changedSince"] = async (commit, covers) =>
    compareWith(await this.look()).changedSince(commit, covers);

  async describeChange(commit: string, covers: readonly string[]): Promise<{ files: string[]; patch?: string }> {
    const now = await this.look();
    if (!(await historyOf(now.git).has(commit))) return { files: [] };
    const files = await compareWith(now).changedSince(commit, covers);
    if (files.length === 0) return { files };
    return { files, patch: await now.git.run(["diff", "--no-ext-diff", commit, now.head, "--", ...files]) };
  }

  readonly readWholeChange: Versions["readWholeChange"] = async ({ run }, { commits, folder, git, head = "" }) => {
    const { findStartingCommit } = await import("./local-base.js");
    const base = findStartingCommit(this.cli, run.state.start.at);
    if (base === undefined) return undefined;
    return { base, patch: await (commits ? git.wholePatch(base, head) : readFolderPatch(this.cli, folder, base)) };
  };

  /** Has the run do again whatever no longer holds for the files as they are now. */
  async reopenStale(run: Run): Promise<void> {
    const comparisons = compareWith(await this.look());
    await reopenStale(run, await findStale(run.state, comparisons), comparisons.changedSince);
  }

  private openFolder(): Promise<WorkTree> {
    this.folder ??= openOwnFolder({ folder: this.cli.root, storage: this.storage, env: this.cli.env });
    return this.folder;
  }

  private async look(): Promise<Present> {
    const branch = await this.openBranch();
    if (branch) {
      // What was approved before the run moved to its branch is among the snapshots.
      branch.git.settings = () => ({
        GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(this.storage, "git/objects")),
      });
      return { git: branch.git, head: branch.head as string };
    }
    const folder = await this.openFolder();
    await (await folder.begin()).end("", []);
    return { git: folder.git, head: folder.head as string };
  }
}

interface Present {
  git: Git;
  head: string;
}

function compareWith({ git, head }: Present): Comparisons {
  const history = historyOf(git);
  return {
    changedSince: (commit, covers) => changedFiles(history, commit, head, covers),
    differsFrom: (commit, covers) => differingFiles(history, commit, head, covers),
  };
}

function historyOf(git: Git): FileHistory {
  return {
    has: async (commit) => (await git.resolve(`${commit}^{tree}`)) !== undefined,
    changedPaths: async (from, to) => (await git.diff(from, to)).map(({ path }) => path),
    async read(revision, path) {
      const { code, stdout } = await git.attempt(["cat-file", "blob", `${revision}:${path}`]);
      return code === 0 ? stdout : undefined;
    },
  };
}
