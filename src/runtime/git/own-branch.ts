import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ProblemError } from "../../problem.js";
import { replaceFile } from "../journal/folder-files.js";
import type { Git, GitResult } from "./git.js";
import { listConflictPaths } from "./merge.js";
import type { ProjectRepository } from "./project-repository.js";
import { SET_ASIDE_REFS, WorkTree } from "./work-tree.js";

export interface BranchRequest {
  /** The run carries on with a branch that has any of these names. A new one gets the first. */
  names: readonly string[];
  /** A folder that the run reads from the branch, so that changes to it must be committed first. */
  needs: { folder: string; file: string };
  /** Files that the run itself has written in the person's folder. They go to the branch as they stand. */
  carry: readonly string[];
}

const WORK = "refs/heads/work";

/**
 * A local run's branch. The work is done in a scratch folder and committed to a private repository, from which the
 * branch is only ever fast-forwarded. So nothing in the person's folder, committed or not, can be lost.
 */
export class OwnBranch {
  private readonly git: Git;
  private readonly nameFile: string;

  constructor(
    private readonly project: ProjectRepository,
    storage: string,
  ) {
    this.git = project.borrower(join(storage, "git"));
    this.nameFile = join(storage, "name");
  }

  private get name(): string {
    return readFileSync(this.nameFile, "utf8");
  }

  async start({ names, needs, carry }: BranchRequest): Promise<void> {
    const { project, git } = this;
    const start = project.head();
    const name = project.chooseBranch(names);
    const status = project.attempt(
      "status",
      "--porcelain",
      "-z",
      "--no-renames",
      "--untracked-files=all",
      "--",
      `:(literal)${needs.folder}`,
    );
    const loose = status.stdout
      .split("\0")
      .map((row) => row.slice(3))
      .filter((path) => path && !carry.includes(path));
    // The status says nothing of a file that git ignores.
    const isKnown = [...carry, ...loose].includes(needs.file) || (await git.resolve(`${start}:${needs.file}`));
    if (!isKnown) loose.push(needs.file);
    if (loose.length > 0) {
      throw new ProblemError({
        code: "spec.uncommitted",
        message: `${needs.folder} has changes that are not committed, and the work is done on a branch of its own.`,
        detail: loose.join("\n"),
        next: "Commit them. Your other uncommitted work can stay as it is.",
      });
    }
    const earlier = await this.joined((await git.resolve(WORK)) ?? start, project.commitOf(`refs/heads/${name}`), name);
    let head = await this.joined(earlier, start, name);
    if (carry.length > 0 && !existsSync(this.nameFile)) {
      const read = (path: string): Buffer | undefined =>
        existsSync(join(project.root, path)) ? readFileSync(join(project.root, path)) : undefined;
      const tree = await git.write(
        head,
        carry.map((path) => [path, read(path)]),
      );
      head = await git.commit(tree, [head], "Add what the run has written so far");
    }
    await git.run(["update-ref", WORK, head]);
    replaceFile(this.nameFile, name);
  }

  /** The branch's files in a new folder, with whatever the person has committed to it meanwhile. */
  async checkOut(scratch: string): Promise<WorkTree> {
    const { git, project, name } = this;
    const own = (await git.resolve(WORK)) as string;
    const head = await this.joined(own, project.commitOf(`refs/heads/${name}`), name);
    const view = (): { branch: string; refs: Record<string, string> } => ({ branch: name, refs: {} });
    const tree = new WorkTree({
      git,
      folder: join(scratch, "files"),
      storage: scratch,
      kind: "runner",
      ref: WORK,
      view,
    });
    await tree.checkOut(head);
    return tree;
  }

  /** Brings the person's repository up to date. Returns a sentence for them. */
  async publish(): Promise<string | undefined> {
    if (!existsSync(this.nameFile)) return undefined;
    const { git, project, name } = this;
    const head = await git.resolve(WORK);
    const fetch = (spec: string): GitResult =>
      project.attempt("fetch", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", git.dir, spec);
    fetch(`+${SET_ASIDE_REFS}*:refs/towpath/set-aside/*`);
    const isCheckedOut = project.line("symbolic-ref", "--quiet", "HEAD") === `refs/heads/${name}`;
    const spare = `refs/towpath/unmerged/${name}`;
    if (isCheckedOut || fetch(`${WORK}:refs/heads/${name}`).code !== 0) {
      const { code, stderr } = fetch(`+${WORK}:${spare}`);
      if (code !== 0)
        return `The work is safe, but git could not copy it to your repository:\n${stderr.trim()}\nFix that, then take the work with: git pull --no-rebase "${git.dir}" work`;
      if (
        !isCheckedOut ||
        project.attempt("merge", "--quiet", "--ff-only", "--no-overwrite-ignore", head as string).code !== 0
      )
        return `The branch ${name} could not be moved without touching your changes. Take the work with: git merge ${spare}`;
      project.attempt("update-ref", "-d", spare);
    }
    return `The work is on the branch ${name}.`;
  }

  private async joined(ours: string, theirs: string | undefined, name: string): Promise<string> {
    const { git } = this;
    if (!theirs || (await git.isAncestor(theirs, ours))) return ours;
    if (await git.isAncestor(ours, theirs)) return theirs;
    const { tree, conflicts } = await git.merge(ours, theirs);
    if (conflicts.length === 0) return git.commit(tree, [ours, theirs], `Bring ${name} up to date`);
    throw new ProblemError({
      code: "branch.conflict",
      message: `The earlier work on ${name} conflicts with what you have committed since.`,
      detail: listConflictPaths(conflicts).join("\n"),
      next: "Merge the two, or delete that branch if you no longer need it.",
    });
  }
}
