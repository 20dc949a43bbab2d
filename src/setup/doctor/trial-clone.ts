import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ProblemError } from "../../problem.js";
import { ProjectRepository } from "../../runtime/git/project-repository.js";
import { readDeclarations } from "../../runtime/git/submodules.js";
import { WorkTree } from "../../runtime/git/work-tree.js";
import type { Mount } from "../../runtime/process/box.js";
import type { Project } from "./project.js";

/** Something that a job has and this computer lacks, with the way to get it. */
export interface Lack {
  what: string;
  fix: string;
}

/** The last commit as a job would have it. Submodules and LFS content come from the person's own checkout. */
export async function cloneForTrial(
  { root, env, config }: Project,
  storage: string,
): Promise<{ folder: string; mounts: Mount[]; lacks: Lack[] }> {
  const project = new ProjectRepository(root, env);
  const head = project.commitOf("HEAD");
  if (!head) {
    const next = "Run `towpath doctor` in a git repository that has a commit.";
    throw new ProblemError({ code: "doctor.no-clone", message: "The project could not be cloned.", next });
  }
  const { submodules = true, lfs = true } = config.checkout ?? {};
  // A repository with attributes of its own does not get LFS.
  const git = project.borrower(join(storage, "git"), lfs ? undefined : "");
  if (!submodules) git.submodules = undefined;
  const tree = new WorkTree({ git, folder: join(storage, "project"), storage, kind: "runner" });
  await tree.checkOut(head);
  await tree.prepareWith(async () => {});

  const declared = submodules ? [...(await readDeclarations(git, `${head}:.gitmodules`)).keys()] : [];
  const recorded = project.listSubmodules();
  const empty = declared.filter((path) => recorded.has(path) && !tree.submodules.has(path));
  const lacks: Lack[] = [];
  if (empty.length > 0)
    lacks.push({ what: `the files of ${empty.join(", ")}`, fix: "Run `git submodule update --init --recursive`" });
  if (lfs && !git.lfs && project.line("ls-files", ":(attr:filter=lfs)"))
    lacks.push({ what: "the content of the LFS files", fix: "Install git-lfs" });
  return { folder: tree.folder, mounts: [...tree.mounts, ...listBorrowedObjects(git.dir)], lacks };
}

/** Git in the clone, and in each submodule, reads objects through a private repository from the person's own. */
function listBorrowedObjects(dir: string): Mount[] {
  return readdirSync(dir, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith("objects/info/alternates"))
    .flatMap((name) => [join(dir, name, "../.."), readFileSync(join(dir, name), "utf8")])
    .map((path) => ({ path, writable: false }));
}
