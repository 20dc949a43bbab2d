import { HttpError, invalid } from "../core/http.js";
import { isAncestor } from "../git/backend.js";
import { addIssue, announce, close, isPull, record, reopen } from "./issues.js";
import type { Repository } from "./repository.js";
import { dismissReview } from "./reviews.js";
import { rulesFor } from "./rules.js";
import type { Actor, Issue, Pull } from "./types.js";

export interface NewPull {
  title?: string;
  body?: string;
  head: string;
  base: string;
  draft?: boolean;
}

function openTwin(repo: Repository, headRepo: Repository, head: string, base: string): boolean {
  return repo.pulls.some(
    ({ state, pull }) => state === "open" && pull.headRepo === headRepo && pull.head === head && pull.base === base,
  );
}

export function openPull(repo: Repository, actor: Actor, request: NewPull): Pull {
  if (actor.kind === "job" && !repo.settings.actionsCanCreatePullRequests) {
    throw new HttpError(403, "GitHub Actions is not permitted to create or approve pull requests.");
  }
  const { base } = request;
  const [head = "", owner = repo.owner.login] = request.head.split(":").reverse();
  const headRepo = repo.hub.repository(`${owner}/${repo.name}`);
  const headSha = headRepo?.branchTip(head);
  const baseSha = repo.branchTip(base);
  if (!baseSha) throw invalid("PullRequest", undefined, "base", "invalid");
  if (!headRepo || !headSha) throw invalid("PullRequest", undefined, "head", "invalid");
  if (actor.kind === "user" && headRepo.roleOf(actor.user) === "none") {
    throw invalid("PullRequest", "must be a collaborator");
  }
  if (openTwin(repo, headRepo, head, base)) {
    throw invalid("PullRequest", `A pull request already exists for ${owner}:${head}.`);
  }
  const common = repo.git.mergeBase(baseSha, headSha);
  if (!common) throw invalid("PullRequest", `The ${head} branch has no history in common with ${base}`);
  if (common === headSha) throw invalid("PullRequest", `No commits between ${base} and ${head}`);
  const draft = request.draft ?? false;
  if (draft && !repo.settings.drafts) {
    throw invalid("PullRequest", "Draft pull requests are not supported in this repository.");
  }
  const pull: Pull = Object.assign(addIssue(repo, actor, request.title ?? "", request.body), {
    pull: {
      id: repo.hub.nextId(),
      headRepo,
      head,
      headSha,
      base,
      baseSha,
      draft,
      reviewers: [],
      teams: [],
      reviews: [],
    },
  });
  followHead(repo, pull, headSha);
  announce(repo, actor, pull, "opened");
  return pull;
}

function followHead(repo: Repository, issue: Pull, sha: string): void {
  const { pull } = issue;
  pull.headSha = sha;
  pull.baseSha = repo.branchTip(pull.base) ?? pull.baseSha;
  issue.updatedAt = repo.hub.timestamp();
  repo.git.setRef(`refs/pull/${issue.number}/head`, sha);
  const unlisted = new Set(repo.git.log(sha, pull.baseSha).map((commit) => commit.sha));
  issue.timeline = issue.timeline.filter((item) => item.kind !== "commit" || unlisted.delete(item.sha));
  for (const added of [...unlisted].reverse()) issue.timeline.push({ kind: "commit", sha: added });
}

export function headPushed(repo: Repository, actor: Actor, issue: Pull, after: string): void {
  const { pull } = issue;
  const before = pull.headSha;
  followHead(repo, issue, after);
  if (!isAncestor(repo.git, before, after)) record(repo, actor, issue, "head_ref_force_pushed", { commit_id: after });
  const dismissStale =
    repo.settings.dismissStaleReviews ||
    rulesFor(repo, `refs/heads/${pull.base}`).some((rule) => rule.parameters?.dismiss_stale_reviews_on_push);
  for (const review of dismissStale ? pull.reviews : []) {
    if (review.state === "APPROVED") dismissReview(repo, actor, issue, review, null, after);
  }
  announce(repo, actor, issue, "synchronize", { before, after });
}

/** `event` is the timeline's entry, which names neither branch. A renamed base leaves none. */
export function changeBase(repo: Repository, actor: Actor, issue: Pull, base: string, event?: string): void {
  const { pull } = issue;
  const changes = { base: { ref: { from: pull.base }, sha: { from: pull.baseSha } } };
  pull.base = base;
  followHead(repo, issue, pull.headSha);
  if (event) record(repo, actor, issue, event);
  announce(repo, actor, issue, "edited", { changes });
}

/** Auto-merge stays on, since GitHub switches it off only for someone without write access. */
export function retargetPull(repo: Repository, actor: Actor, issue: Pull, base: string): void {
  const { headRepo, head, headSha } = issue.pull;
  if (base === issue.pull.base) return;
  const refused = (why: string): HttpError => invalid("PullRequest", why, "base", "invalid");
  const tip = repo.branchTip(base);
  if (!tip) throw refused(`Proposed base branch '${base}' was not found`);
  if (issue.state !== "open") throw refused("Cannot change the base branch of a closed pull request.");
  if (isAncestor(repo.git, headSha, tip))
    throw refused(`There are no new commits between base branch '${base}' and head branch '${head}'`);
  if (openTwin(repo, headRepo, head, base))
    throw refused(`A pull request already exists for base branch '${base}' and head branch '${head}'`);
  changeBase(repo, actor, issue, base, "base_ref_changed");
}

export function setState(repo: Repository, actor: Actor, issue: Issue, state?: string, reason?: string | null): void {
  if (state === "closed") close(repo, actor, issue, reason);
  if (state !== "open" || issue.state === "open") return;
  if (isPull(issue)) {
    const { headRepo, head, base, merged } = issue.pull;
    const refused = (why: string): HttpError => invalid("PullRequest", `state cannot be changed. ${why}`, "state");
    const tip = headRepo.branchTip(head);
    if (merged) throw refused("The pull request has been merged.");
    if (!tip) throw refused(`The ${head} branch has been deleted.`);
    if (!isAncestor(repo.git, issue.pull.headSha, tip)) {
      throw refused(`The ${head} branch was force-pushed or recreated.`);
    }
    if (openTwin(repo, headRepo, head, base)) {
      throw refused(`There is already an open pull request from ${head} to ${base}.`);
    }
    followHead(repo, issue, tip);
  }
  reopen(repo, actor, issue);
}

export function setDraft(repo: Repository, actor: Actor, issue: Pull, draft: boolean): void {
  if (issue.pull.draft === draft) return;
  issue.pull.draft = draft;
  record(repo, actor, issue, draft ? "convert_to_draft" : "ready_for_review");
  announce(repo, actor, issue, draft ? "converted_to_draft" : "ready_for_review");
}
