import { existsSync } from "node:fs";
import { removeEntry } from "../../../runtime/folders/entries.js";
import type { WorkTree } from "../../../runtime/git/work-tree.js";
import { FreshClones } from "../../../steps/fresh-clones.js";
import { BaseSetUps } from "./base-set-ups.js";
import { ProjectSetUp } from "./project-set-up.js";
import type { SetUpTools } from "./set-up-commands.js";
import { SharedFolder } from "./shared-folder.js";

export interface JobFoldersOptions extends SetUpTools {
  origin: WorkTree;
  /** A folder that no program sees. */
  scratch: string;
  /** The latest commit in a commit's history that people have approved. */
  findBase(commit: string): Promise<string>;
}

/** The folders in which a job runs programs under one configuration. None is set up before a step needs it. */
export class JobFolders {
  readonly clones: FreshClones;
  private readonly bases: BaseSetUps;
  private readonly setUp: ProjectSetUp;
  private readonly shared = new Map<WorkTree, SharedFolder>();

  constructor(private readonly options: JobFoldersOptions) {
    this.bases = new BaseSetUps(options, options.origin);
    this.setUp = new ProjectSetUp(options, this.bases, options.findBase);
    this.clones = new FreshClones(options.origin, (target, signal) => this.setUp.run(target, signal));
  }

  async openSharedFolder(tree: WorkTree): Promise<SharedFolder> {
    const folder = this.shared.get(tree) ?? new SharedFolder(tree, this.setUp, this.clones, this.options.scratch);
    this.shared.set(tree, folder);
    // The copies of HOME of a long fan-out's merged worktrees would fill the disk.
    for (const [merged, old] of [...this.shared].filter(([other]) => !existsSync(other.folder))) {
      this.shared.delete(merged);
      await old.close();
    }
    return folder;
  }

  /** After a person's command, a set-up that failed is tried again. */
  async forgetFailures(): Promise<void> {
    for (const folder of this.shared.values()) folder.forgetFailure();
    await this.clones.clear();
    await this.bases.forgetFailures();
  }

  /** Before another configuration's set-up takes the folder over. */
  async clearSharedFolder(): Promise<void> {
    await this.shared.get(this.options.origin)?.clear();
  }

  async close(): Promise<void> {
    await this.clones.clear();
    await this.bases.clear();
    await removeEntry(this.options.scratch);
  }
}
