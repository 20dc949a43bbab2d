import { dirname } from "node:path";
import { removeEntry } from "../runtime/folders/entries.js";
import { FolderBackup } from "../runtime/folders/folder-backup.js";
import type { WorkTree } from "../runtime/git/work-tree.js";
import type { SetUpResult } from "./set-up.js";

/** The judge goes back and forth between a commit and an earlier one. */
const MAX_IDLE_CLONES = 2;

/** A folder to set up. */
export interface SetUpTarget {
  tree: WorkTree;
  /** The commit or tree that the folder shows. */
  files: string;
  /** A folder that no program sees, for the target's HOME and /tmp. */
  storage: string;
  /** It gets a HOME and /tmp, but no command is run. */
  skipsSetUp?: boolean;
}

export interface CloneRequest extends Pick<SetUpTarget, "skipsSetUp"> {
  commit: string;
  /** Files to show in place of the commit's, as changes that nobody has committed. */
  tree?: string;
}

export interface FreshClone extends SetUpResult {
  tree: WorkTree;
}

interface KeptClone extends FreshClone {
  commit: string;
  backup?: FolderBackup;
  isUsed?: boolean;
}

/**
 * Clones that hold a commit, what set-up makes of that commit, and nothing else. A commit is set up once: before a clone
 * is handed out again, its files, HOME and /tmp are put back as set-up left them.
 */
export class FreshClones {
  /** How often a clone has been handed out. */
  uses = 0;
  private readonly idle: KeptClone[] = [];

  constructor(
    readonly origin: WorkTree,
    private readonly setUp: (target: SetUpTarget, signal: AbortSignal) => Promise<SetUpResult>,
  ) {}

  async use<T>(request: CloneRequest, signal: AbortSignal, work: (clone: FreshClone) => Promise<T>): Promise<T> {
    const clone = await this.open(request, signal);
    this.uses += 1;
    try {
      return await work(clone);
    } finally {
      await this.giveBack(clone);
    }
  }

  async clear(): Promise<void> {
    for (const { tree } of this.idle.splice(0)) await removeClone(tree);
  }

  private async open({ commit, tree, skipsSetUp }: CloneRequest, signal: AbortSignal): Promise<KeptClone> {
    const clone = this.takeIdle(commit) ?? (await this.make({ commit, skipsSetUp }, signal));
    if (!clone.isUsed && (clone.dependsOn || tree !== undefined)) {
      const storage = dirname(clone.tree.folder);
      clone.backup ??= await FolderBackup.take(storage, `${storage}-backup`);
    }
    const changes = tree === undefined ? [] : await this.origin.git.diff(commit, tree);
    if (tree !== undefined && changes.length > 0 && (clone.failure || clone.dependsOn?.(changes))) {
      await this.giveBack(clone);
      return this.make({ commit, tree }, signal);
    }
    if (clone.isUsed) await clone.backup?.restore();
    clone.isUsed = true;
    const showsOther = changes.length > 0 || clone.commit !== commit || clone.tree.head !== commit;
    if (showsOther) await clone.tree.overlay(commit, tree ?? commit);
    return clone;
  }

  private takeIdle(commit: string): KeptClone | undefined {
    const index = this.idle.findIndex((one) => one.commit === commit || !one.dependsOn);
    return index < 0 ? undefined : this.idle.splice(index, 1)[0];
  }

  private async make({ commit, tree: files, skipsSetUp }: CloneRequest, signal: AbortSignal): Promise<KeptClone> {
    const target = { ...(await checkOutClone(this.origin, commit, files)), skipsSetUp };
    const { tree } = target;
    try {
      return { ...(await this.setUp(target, signal)), tree, commit };
    } catch (error) {
      await removeClone(tree);
      throw error;
    }
  }

  private async giveBack(clone: KeptClone): Promise<void> {
    if (!clone.backup) return removeClone(clone.tree);
    this.idle.unshift(clone);
    for (const { tree } of this.idle.splice(MAX_IDLE_CLONES)) await removeClone(tree);
  }
}

export async function checkOutClone(origin: WorkTree, commit: string, files = commit): Promise<SetUpTarget> {
  const tree = await origin.spare(commit);
  await tree.overlay(commit, files);
  return { tree, files, storage: dirname(tree.folder) };
}

export async function removeClone({ folder }: WorkTree): Promise<void> {
  for (const path of [dirname(folder), `${dirname(folder)}-backup`]) await removeEntry(path);
}
