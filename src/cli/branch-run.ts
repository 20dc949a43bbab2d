import { mkdtempSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { ProblemError } from "../problem.js";
import { removeEntry } from "../runtime/folders/entries.js";
import { type BranchRequest, OwnBranch } from "../runtime/git/own-branch.js";
import { ProjectRepository } from "../runtime/git/project-repository.js";
import type { WorkTree } from "../runtime/git/work-tree.js";
import { scratchFolder } from "../runtime/process/scratch-folder.js";
import type { FreshClones } from "../steps/fresh-clones.js";
import type { CliContext } from "./context.js";
import { createLocalClones, type LocalSetUp, setUpLocally } from "./local-set-up.js";

/** One command's time with a run that works on a branch of its own. Like a job on a runner, it checks out afresh. */
export class BranchRun {
  private readonly project: ProjectRepository;
  private readonly branch: OwnBranch;
  private readonly setUps = new Map<WorkTree, Promise<void>>();
  private readonly scratch = realpathSync(scratchFolder("work"));
  private opened?: Promise<WorkTree>;
  private clones?: FreshClones;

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

  setUp(tree: WorkTree): Promise<void> {
    const run = async (): Promise<void> => {
      const { failure } = await setUpLocally(tree, this.localSetUp);
      if (failure) throw new ProblemError(failure.problem);
    };
    const done = this.setUps.get(tree) ?? tree.prepareWith(run);
    this.setUps.set(tree, done);
    return done;
  }

  async freshClones(): Promise<FreshClones> {
    const origin = await this.workspace();
    if (this.clones?.origin !== origin) this.clones = createLocalClones(origin, this.localSetUp);
    return this.clones;
  }

  private get localSetUp(): LocalSetUp {
    return { ...this.tools, project: this.project };
  }

  /** Returns where the work is, if there is any. */
  async close(): Promise<string | undefined> {
    await removeEntry(this.scratch);
    return this.branch.publish();
  }
}
