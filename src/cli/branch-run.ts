import { mkdtempSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { type BranchRequest, OwnBranch } from "../runtime/git/own-branch.js";
import { ProjectRepository } from "../runtime/git/project-repository.js";
import type { WorkTree } from "../runtime/git/work-tree.js";
import type { Workspace } from "../runtime/git/workspace.js";
import { removeFolder } from "../runtime/process/paths.js";
import { scratchFolder } from "../runtime/process/scratch-folder.js";
import type { CliContext } from "./context.js";
import { type LocalSetUp, setUpLocally } from "./local-set-up.js";

/** One command's time with a run that works on a branch of its own. Like a job on a runner, it checks out afresh. */
export class BranchRun {
  private readonly project: ProjectRepository;
  private readonly branch: OwnBranch;
  private readonly setUps = new Map<Workspace, Promise<void>>();
  private readonly scratch = realpathSync(scratchFolder("work"));
  private opened?: Promise<WorkTree>;

  constructor(
    { root, env }: CliContext,
    storage: string,
    private readonly tools: Omit<LocalSetUp, "project">,
  ) {
    this.project = new ProjectRepository(root, env);
    this.branch = new OwnBranch(this.project, storage);
  }

  async start(request: BranchRequest): Promise<void> {
    await this.branch.start(request);
    this.opened = undefined;
  }

  workspace(): Promise<WorkTree> {
    this.opened ??= this.branch.checkOut(mkdtempSync(join(this.scratch, "checkout-")));
    return this.opened;
  }

  setUp(workspace: Workspace): Promise<void> {
    const done =
      this.setUps.get(workspace) ?? setUpLocally(workspace as WorkTree, { ...this.tools, project: this.project });
    this.setUps.set(workspace, done);
    return done;
  }

  /** Returns where the work is, if there is any. */
  async close(): Promise<string | undefined> {
    await removeFolder(this.scratch);
    return this.branch.publish();
  }
}
