import { existsSync } from "node:fs";
import { join } from "node:path";
import { ProblemError } from "../../problem.js";
import type { Git } from "./git.js";
import type { ProjectRepository } from "./project-repository.js";
import { nameStorage, type Submodule, type SubmoduleSource } from "./submodules.js";

/** Takes submodules from a person's own checkout. One that they have not initialised stays empty, as it is for them. */
export class OwnSubmodules implements SubmoduleSource {
  private readonly borrowers = new Map<string, Git>();

  constructor(
    private readonly project: ProjectRepository,
    private readonly storage: string,
  ) {}

  async open({ path, commit }: Submodule): Promise<Git | undefined> {
    const own = this.project.enter(path);
    if (!existsSync(join(own.root, ".git"))) return undefined;
    // The address is the one in their configuration, never the work's.
    if (!own.commitOf(commit)) own.attempt("fetch", "--quiet", "--no-recurse-submodules", "origin", commit);
    if (!own.commitOf(commit)) {
      throw new ProblemError({
        code: "submodule.no-commit",
        message: `The submodule ${path} is at the commit ${commit.slice(0, 7)}, which your copy of it does not have.`,
        next: "Run `git submodule update --init --recursive`, or fetch that commit in its folder.",
      });
    }
    const git = this.borrowers.get(path) ?? own.borrower(join(this.storage, nameStorage(path)));
    this.borrowers.set(path, git);
    return git;
  }
}
