import { realpathSync } from "node:fs";
import { join } from "node:path";
import { listSpecBranches } from "../../methods/judge/branch-name.js";
import { emptyEvidence, readEvidence } from "../../methods/judge/evidence-file.js";
import { evidencePath } from "../../methods/judge/git-names.js";
import { computeSpecStatus, type SpecStatus } from "../../methods/judge/spec-status.js";
import { commitFiles } from "../../methods/specs/commit-files.js";
import { chooseSpec, findSpecs } from "../../methods/specs/find-specs.js";
import { folderFiles } from "../../methods/specs/folder-files.js";
import type { SpecLocation } from "../../methods/specs/model.js";
import { readSpec } from "../../methods/specs/read-spec.js";
import type { SpecFiles } from "../../methods/specs/spec-files.js";
import { ProblemError } from "../../problem.js";
import { removeEntry } from "../../runtime/folders/entries.js";
import type { Git } from "../../runtime/git/git.js";
import { ProjectRepository } from "../../runtime/git/project-repository.js";
import { scratchFolder } from "../../runtime/process/scratch-folder.js";
import type { CliContext } from "../context.js";

export interface EvidenceOptions {
  feature?: string;
  ref?: string;
  json?: boolean;
}

export interface Evidence {
  specStatus: SpecStatus;
  files: SpecFiles;
  /** The branch or commit that was read; undefined for the folder. */
  ref?: string;
  project: ProjectRepository;
  git: Git;
  scratch: string;
}

/** Reads a spec's evidence from a ref, else from its branch while that is not merged, else from the folder. */
export async function withEvidence<T>(
  { root, env }: CliContext,
  options: EvidenceOptions,
  use: (evidence: Evidence) => Promise<T>,
): Promise<T> {
  const project = new ProjectRepository(root, env);
  const scratch = realpathSync(scratchFolder("evidence"));
  try {
    const git = project.borrower(join(scratch, "git"));
    const filesAt = async (ref?: string): Promise<SpecFiles> =>
      ref ? commitFiles(git, commitAt(project, ref)) : folderFiles(root);
    const location = chooseSpec(findSpecs(await filesAt(options.ref)), options.feature);
    const ref = options.ref ?? (await unmergedBranch(project, location));
    const files = await filesAt(ref);
    const specStatus = computeSpecStatus(
      readSpec(files, location),
      readEvidence(files, location.folder) ?? emptyEvidence(""),
      files,
    );
    return await use({ specStatus, files, ref, project, git, scratch });
  } finally {
    await removeEntry(scratch);
  }
}

export function commitAt(project: ProjectRepository, ref: string): string {
  const commit = project.commitOf(ref);
  if (commit) return commit;
  throw new ProblemError({
    code: "judge.no-such-ref",
    message: `There is no commit ${ref} here.`,
    next: "Fetch it, or name another.",
  });
}

/** A squash merge leaves no trace of the branch, apart from its evidence file in the history. */
async function unmergedBranch(project: ProjectRepository, location: SpecLocation): Promise<string | undefined> {
  const branch = project.chooseBranch(await listSpecBranches(location));
  const path = evidencePath(location.folder);
  const evidence = project.line("rev-parse", "--quiet", "--verify", `refs/heads/${branch}:${path}`);
  return evidence && !project.line("log", "-1", "-m", "--format=%H", `--find-object=${evidence}`, "HEAD")
    ? branch
    : undefined;
}
