import { HttpError } from "../core/http.js";
import { isAncestor } from "../git/backend.js";
import { headCommitJson } from "../json/git.js";
import { raise } from "./events.js";
import { close, record } from "./issues.js";
import { mergeBlockers, signature, testMerge } from "./mergeability.js";
import { moveRef } from "./refs.js";
import type { Repository } from "./repository.js";
import type { Actor, MergeMethod, Pull } from "./types.js";

export interface MergeRequest {
  sha?: string;
  merge_method?: MergeMethod;
  commit_title?: string;
  commit_message?: string;
}

/** Closing keywords act only once their text reaches the default branch. */
export function closeMentioned(repo: Repository, actor: Actor, text: string): void {
  const keywords = /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+([\w.-]+\/[\w.-]+)?#(\d+)\b/gi;
  for (const [, name = repo.fullName, number] of text.matchAll(keywords)) {
    const issue = repo.issues[Number(number) - 1];
    if (issue && name === repo.fullName) close(repo, actor, issue);
  }
}

export function markMerged(repo: Repository, actor: Actor, issue: Pull, sha: string): void {
  issue.pull.merged = { sha, by: actor.user, at: repo.hub.timestamp() };
  record(repo, actor, issue, "merged", { commit_id: sha, commit_url: `${repo.apiUrl}/commits/${sha}` });
  close(repo, actor, issue);
  if (issue.pull.base === repo.defaultBranch) closeMentioned(repo, actor, issue.body ?? "");
}

function mergedTree(repo: Repository, issue: Pull): { base: string; tree: string } {
  const base = repo.branchTip(issue.pull.base);
  const tree = base && issue.state === "open" && repo.git.merge(base, issue.pull.headSha);
  if (!base || !tree) throw new HttpError(405, "Pull Request is not mergeable");
  return { base, tree };
}

export function mergePull(repo: Repository, actor: Actor, issue: Pull, request: MergeRequest): string {
  const { pull, number } = issue;
  const { base, tree } = mergedTree(repo, issue);
  if (pull.draft) throw new HttpError(405, "Pull Request is still a draft");
  if (request.sha && request.sha !== pull.headSha) {
    throw new HttpError(409, "Head branch was modified. Review and try the merge again.");
  }
  if (request.merge_method === "rebase") throw new HttpError(405, "Rebase merges are not allowed on this repository.");
  const blockers = mergeBlockers(repo, issue, actor);
  if (blockers.length > 0) throw new HttpError(405, `Repository rule violations found\n\n${blockers.join("\n\n")}\n\n`);
  const squash = request.merge_method === "squash";
  const title = squash
    ? `${issue.title} (#${number})`
    : `Merge pull request #${number} from ${pull.headRepo.owner.login}/${pull.head}`;
  const commits = repo.git.log(pull.headSha, base).toReversed();
  const details = squash ? commits.map(({ message }) => `* ${message}`).join("\n\n") : issue.title;
  const message = `${request.commit_title ?? title}\n\n${request.commit_message ?? details}`;
  const sha = repo.git.writeCommit(tree, squash ? [base] : [base, pull.headSha], message, signature(repo, actor.user));
  pull.baseSha = base;
  markMerged(repo, actor, issue, sha);
  moveRef(repo, actor, `refs/heads/${pull.base}`, sha);
  if (repo.settings.deleteBranchOnMerge && pull.headRepo === repo) {
    moveRef(repo, actor, `refs/heads/${pull.head}`, undefined);
  }
  return sha;
}

export function runAutoMerges(repo: Repository): void {
  for (const issue of repo.settings.allowAutoMerge ? repo.pulls : []) {
    const { autoMerge, draft } = issue.pull;
    if (!autoMerge || draft || issue.state !== "open") continue;
    if (mergeBlockers(repo, issue).length > 0 || !testMerge(repo, issue)) continue;
    mergePull(repo, autoMerge.actor, issue, { merge_method: autoMerge.method });
  }
}

export function updateBranch(repo: Repository, actor: Actor, { pull }: Pull, expected?: string): void {
  if (expected && expected !== pull.headSha)
    throw new HttpError(422, "expected head sha didn’t match current head ref.");
  const base = repo.branchTip(pull.base) ?? pull.baseSha;
  if (isAncestor(repo.git, base, pull.headSha))
    throw new HttpError(422, "There are no new commits on the base branch.");
  const tree = repo.git.merge(pull.headSha, base);
  if (!tree) throw new HttpError(422, "merge conflict between base and head");
  const message = `Merge branch '${pull.base}' into ${pull.head}`;
  const sha = repo.git.writeCommit(tree, [pull.headSha, base], message, signature(repo, actor.user));
  moveRef(pull.headRepo, actor, `refs/heads/${pull.head}`, sha);
}

/** Makes the merge group and asks for its checks. The queue itself never merges. */
export function enqueueMerge(repo: Repository, actor: Actor, issue: Pull): string {
  const { pull, number } = issue;
  const { base, tree } = mergedTree(repo, issue);
  const message = `Merge pull request #${number} from ${pull.headRepo.owner.login}/${pull.head}\n\n${issue.title}`;
  const sha = repo.git.writeCommit(tree, [base, pull.headSha], message, signature(repo, actor.user));
  const ref = `refs/heads/gh-readonly-queue/${pull.base}/pr-${number}-${base}`;
  repo.git.setRef(ref, sha);
  record(repo, actor, issue, "added_to_merge_queue");
  const group = { head_sha: sha, head_ref: ref, base_sha: base, base_ref: `refs/heads/${pull.base}` };
  const payload = (): object => ({ merge_group: { ...group, head_commit: headCommitJson(repo, sha) } });
  raise(repo, actor, "merge_group.checks_requested", payload, { number });
  return sha;
}
