import { isAncestor, type Signature } from "../git/backend.js";
import type { Repository } from "./repository.js";
import { checkResults, rulesFor, unmetChecks } from "./rules.js";
import { type Actor, type Pull, ROLES, type User } from "./types.js";

export function signature(repo: Repository, user: User): Signature {
  return { name: user.login, email: `${user.id}+${user.login}@users.noreply.github.com`, date: repo.hub.timestamp() };
}

/** The commit at refs/pull/N/merge, or nothing while there are conflicts. */
export function testMerge(repo: Repository, { pull, number, user, state }: Pull): string | undefined {
  if (pull.merged) return pull.merged.sha;
  const base = repo.branchTip(pull.base) ?? pull.baseSha;
  const head = pull.headSha;
  if (!pull.testMerge || (state === "open" && (pull.testMerge.base !== base || pull.testMerge.head !== head))) {
    const tree = repo.git.merge(base, head);
    const sha = tree && repo.git.writeCommit(tree, [base, head], `Merge ${head} into ${base}`, signature(repo, user));
    pull.testMerge = { base, head, sha };
    if (sha) repo.git.setRef(`refs/pull/${number}/merge`, sha);
  }
  return pull.testMerge.sha;
}

function unmetReviews(repo: Repository, { pull }: Pull, required: number): string[] {
  const counted = pull.reviews.filter(
    ({ state, user }) =>
      state !== "COMMENTED" && state !== "PENDING" && ROLES.indexOf(repo.roleOf(user)) >= ROLES.indexOf("write"),
  );
  const latest = [...new Map(counted.map((review) => [review.user, review.state])).values()];
  if (latest.includes("CHANGES_REQUESTED")) return ["1 review requesting changes by reviewers with write access."];
  if (latest.filter((state) => state === "APPROVED").length >= required) return [];
  return [
    `At least ${required} approving review${required === 1 ? " is" : "s are"} required by reviewers with write access.`,
  ];
}

const BEHIND = "The head branch is not up to date with the base branch.";

export function mergeBlockers(repo: Repository, issue: Pull, actor?: Actor): string[] {
  const { base, baseSha, headSha } = issue.pull;
  return rulesFor(repo, `refs/heads/${base}`, actor).flatMap((rule) => {
    if (rule.type === "update") return ["Cannot update this protected ref."];
    if (rule.type === "pull_request")
      return unmetReviews(repo, issue, rule.parameters?.required_approving_review_count ?? 0);
    if (rule.type !== "required_status_checks") return [];
    const strict = rule.parameters.strict_required_status_checks_policy;
    const behind = strict && !isAncestor(repo.git, repo.branchTip(base) ?? baseSha, headSha);
    return [...unmetChecks(repo, rule, headSha), ...(behind ? [BEHIND] : [])];
  });
}

export function mergeableState(repo: Repository, issue: Pull): string {
  if (issue.state === "closed") return "unknown";
  if (!testMerge(repo, issue)) return "dirty";
  if (issue.pull.draft) return "draft";
  const blockers = mergeBlockers(repo, issue);
  if (blockers.length > 0) return blockers.includes(BEHIND) ? "behind" : "blocked";
  return checkResults(repo, issue.pull.headSha).every(({ state }) => state === "success") ? "clean" : "unstable";
}
