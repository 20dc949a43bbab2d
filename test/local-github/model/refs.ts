import { found, invalid } from "../core/http.js";
import { isAncestor, NO_COMMIT } from "../git/backend.js";
import { headCommitJson } from "../json/git.js";
import { raise } from "./events.js";
import { close, record } from "./issues.js";
import { closeMentioned, markMerged } from "./merging.js";
import { changeBase, headPushed } from "./pulls.js";
import type { Repository } from "./repository.js";
import type { Actor, Pull, RefUpdate } from "./types.js";

export function moveRef(repo: Repository, actor: Actor, ref: string, after: string | undefined): void {
  const before = repo.git.tip(ref);
  if (before === after) return;
  repo.git.setRef(ref, after);
  repo.refsUpdated(actor, [{ ref, before, after }]);
}

/** Pull requests into the branch follow it, and those from it are closed. Git knows nothing of the old name. */
export function renameBranch(repo: Repository, actor: Actor, branch: string, name: string): void {
  const tip = found(repo.branchTip(branch), "Branch not found");
  if (repo.branchTip(name)) throw invalid("Branch", "New branch already exists", "new_name");
  if (repo.defaultBranch === branch) repo.setDefaultBranch(name);
  repo.renamedBranches.set(branch, name);
  moveRef(repo, actor, `refs/heads/${name}`, tip);
  for (const issue of repo.pulls) {
    if (issue.state === "open" && issue.pull.base === branch) changeBase(repo, actor, issue, name);
  }
  moveRef(repo, actor, `refs/heads/${branch}`, undefined);
}

export function refsUpdated(repo: Repository, actor: Actor, updates: RefUpdate[]): void {
  for (const update of updates) {
    if (!/^refs\/(heads|tags)\//.test(update.ref)) continue;
    raise(repo, actor, "push", () => pushPayload(repo, actor, update));
    if (update.ref.startsWith("refs/heads/")) branchUpdated(repo, actor, update);
  }
}

function branchUpdated(repo: Repository, actor: Actor, { ref, before, after }: RefUpdate): void {
  const branch = ref.slice("refs/heads/".length);
  const home = repo.parent ?? repo;
  for (const issue of home.pulls) {
    const { pull } = issue;
    const open = issue.state === "open";
    if (pull.headRepo === repo && pull.head === branch) {
      if (!after) {
        close(home, actor, issue);
        record(home, actor, issue, "head_ref_deleted");
      } else if (open) headPushed(home, actor, issue, after);
    } else if (open && home === repo && pull.base === branch) {
      if (!after) baseDeleted(repo, actor, issue);
      else if (isAncestor(repo.git, pull.headSha, after)) markMerged(repo, actor, issue, after);
      else if (before && !isAncestor(repo.git, before, after)) record(repo, actor, issue, "base_ref_force_pushed");
    }
  }
  if (branch === repo.defaultBranch && before && after) {
    for (const { message } of repo.git.log(after, before)) closeMentioned(repo, actor, message);
  }
}

/** If the base was merged, the pull request moves to where it was merged into. Otherwise it is closed. */
function baseDeleted(repo: Repository, actor: Actor, issue: Pull): void {
  const merged = repo.pulls.findLast(
    ({ pull }) => pull.merged && pull.headRepo === repo && pull.head === issue.pull.base,
  );
  record(repo, actor, issue, "base_ref_deleted");
  if (merged) changeBase(repo, actor, issue, merged.pull.base, "automatic_base_change_succeeded");
  else close(repo, actor, issue);
}

function pushPayload(repo: Repository, actor: Actor, { ref, before, after }: RefUpdate): object {
  const commitJson = (sha: string): object => ({
    ...headCommitJson(repo, sha),
    distinct: true,
    url: `${repo.htmlUrl}/commit/${sha}`,
  });
  const commits = after ? repo.git.log(after, before ?? repo.branchTip(repo.defaultBranch)) : [];
  return {
    ref,
    before: before ?? NO_COMMIT,
    after: after ?? NO_COMMIT,
    created: !before,
    deleted: !after,
    forced: Boolean(before && after && !isAncestor(repo.git, before, after)),
    base_ref: null,
    compare: `${repo.htmlUrl}/compare/${before ?? repo.defaultBranch}...${after ?? NO_COMMIT}`,
    commits: commits.toReversed().map(({ sha }) => commitJson(sha)),
    head_commit: after ? commitJson(after) : null,
    pusher: { name: actor.user.login },
  };
}
