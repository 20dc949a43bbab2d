import type { Problem } from "../../problem.js";
import type { Repository } from "../../runtime/git/repository.js";
import { makeSlug, nameFeatureFolder } from "../../slug.js";
import { replacedPullProblem } from "../render/ending.js";
import { requireClone, type ThreadServices } from "../services.js";
import { isFromFork } from "../thread/branch-names.js";
import type { Placement } from "../thread/events.js";
import { getPull, threadOfBranch } from "../thread/locate.js";
import type { ThreadStore } from "../thread/store.js";

export type BranchChoice = Pick<Placement, "branch" | "base" | "ownBranch" | "pull"> & {
  featureDir: string;
  /** The files that the pull request changes already. */
  changed: string[];
  isDraft?: boolean;
};

/** The command line names a folder in the title's own script. */
const FEATURE_FOLDER = /^(specs\/[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]*)\//u;

const FOLDER_TAKEN: Problem = {
  code: "branch.name-clash",
  message:
    "This repository has a branch named `towpath`, and git cannot have that beside Towpath's own branches, whose names begin with `towpath/`.",
  next: "Rename or delete the branch `towpath`.",
};

/** The branch that a run asked for on `on` works on: that pull request's, or a new one. */
export async function chooseBranch(
  services: ThreadServices,
  store: Pick<ThreadStore, "number" | "thread">,
  on: number,
  title: string,
): Promise<BranchChoice | { problem: Problem }> {
  const { thread } = store;
  const featureDir = await nameFeatureFolder(store.number, title);
  const pull = thread.kind === "pull" || on !== store.number ? await getPull(services.api, on) : undefined;
  // The issue's last pull request may have been closed to end its run, and its comments still offer a new one.
  if (!pull || (pull.state !== "open" && thread.kind === "issue")) {
    const branch = await findFreeBranch(services, store, title);
    if (branch === undefined) return { problem: FOLDER_TAKEN };
    return { branch, base: services.defaultBranch, ownBranch: true, featureDir, changed: [] };
  }

  const refusal = (code: string, message: string, next: string): { problem: Problem } => ({
    problem: { code, message, next },
  });
  const issue = thread.kind === "pull" ? await threadOfBranch(services, pull) : undefined;
  if (issue?.active) return { problem: replacedPullProblem(issue.number, issue.commentTarget) };
  if (pull.state !== "open") return refusal("issue.closed", "This pull request is closed.", "Reopen it first.");
  if (isFromFork(pull)) {
    return refusal(
      "pull.fork",
      "Towpath does not work on pull requests from forks.",
      "Push the commits to a branch of this repository, and start the run on its pull request.",
    );
  }
  if (pull.head.ref === services.defaultBranch) {
    return refusal(
      "pull.default-branch",
      "This pull request's branch is the default branch, which Towpath never pushes to.",
      "Open one from another branch.",
    );
  }
  const { ref: branch } = pull.head;
  const changed = await listChangedPaths(requireClone(services.repository), branch, pull.base.ref);
  return {
    branch,
    base: pull.base.ref,
    ownBranch: false,
    pull: { number: pull.number, nodeId: pull.node_id },
    featureDir: findFeatureFolder(changed) ?? featureDir,
    changed,
    isDraft: pull.draft,
  };
}

/** Git keeps branches like files, so `a` and `a/b` cannot both exist. Undefined when that rules out every name. */
async function findFreeBranch(
  { api: { octokit, repo }, repository }: Pick<ThreadServices, "api" | "repository">,
  { number, thread }: Pick<ThreadStore, "number" | "thread">,
  title: string,
): Promise<string | undefined> {
  const stem = `towpath/${number}-${await makeSlug(title)}`;
  const [folder, { data: taken }] = await Promise.all([
    repository.fetch("refs/heads/towpath"),
    octokit.git.listMatchingRefs({ ...repo, ref: `heads/${stem}` }),
  ]);
  if (folder !== undefined) return undefined;
  for (let attempt = thread.runs + 1; ; attempt++) {
    const name = attempt > 1 ? `${stem}-${attempt}` : stem;
    if (!taken.some(({ ref }) => `${ref}/`.startsWith(`refs/heads/${name}/`))) return name;
  }
}

async function listChangedPaths(repository: Repository, branch: string, base: string): Promise<string[]> {
  const head = await repository.fetch(`refs/heads/${branch}`);
  const tip = await repository.fetch(`refs/heads/${base}`);
  const fork = head && tip && (await repository.mergeBase(head, tip));
  return head && fork ? repository.changedPaths(fork, head) : [];
}

/** The one feature folder that a pull request already changes, if there is just one. */
function findFeatureFolder(paths: readonly string[]): string | undefined {
  const folders = new Set(paths.flatMap((path) => FEATURE_FOLDER.exec(path)?.[1] ?? []));
  return folders.size === 1 ? [...folders][0] : undefined;
}
