import { changesBetween } from "../git/backend.js";
import { mergeableState, testMerge } from "../model/mergeability.js";
import type { Repository } from "../model/repository.js";
import type { Issue, Pull, Review, ReviewComment, Team } from "../model/types.js";
import { association, type Json, nodeId, repositoryJson, userJson } from "./accounts.js";
import { lineCounts } from "./git.js";
import { pageOf, threadJson } from "./issues.js";

function links(urls: Record<string, string>): Json {
  return Object.fromEntries(Object.entries(urls).map(([name, href]) => [name, { href }]));
}

function branchJson(repo: Repository, ref: string, sha: string): Json {
  return {
    label: `${repo.owner.login}:${ref}`,
    ref,
    sha,
    user: userJson(repo.hub, repo.owner),
    repo: repositoryJson(repo),
  };
}

export function teamJson({ hub }: Repository, { id, org, slug }: Team): Json {
  const url = `${hub.url}/orgs/${org}/teams/${slug}`;
  return {
    id,
    node_id: nodeId("T", id),
    name: slug,
    slug,
    description: null,
    type: "organization",
    privacy: "closed",
    permission: "push",
    parent: null,
    url,
    html_url: url,
    members_url: `${url}/members{/member}`,
    repositories_url: `${url}/repos`,
  };
}

export function simplePullJson(repo: Repository, issue: Pull): Json {
  const { pull, number } = issue;
  const thread = threadJson(repo, issue);
  const self = `${repo.apiUrl}/pulls/${number}`;
  const related = {
    issue: `${repo.apiUrl}/issues/${number}`,
    commits: `${self}/commits`,
    statuses: `${repo.apiUrl}/statuses/${pull.headSha}`,
    review_comments: `${self}/comments`,
    review_comment: `${repo.apiUrl}/pulls/comments{/number}`,
  };
  return {
    ...thread,
    ...Object.fromEntries(Object.entries(related).map(([name, url]) => [`${name}_url`, url])),
    id: pull.id,
    url: self,
    diff_url: `${thread.html_url}.diff`,
    patch_url: `${thread.html_url}.patch`,
    _links: links({ ...related, self, html: thread.html_url, comments: thread.comments_url }),
    // The description of a listed pull request's label is never null in GitHub's schema.
    labels: thread.labels.map((label: Json) => ({ ...label, description: label.description ?? "" })),
    head: branchJson(pull.headRepo, pull.head, pull.headSha),
    base: branchJson(repo, pull.base, pull.baseSha),
    draft: pull.draft,
    requested_reviewers: pull.reviewers.map((user) => userJson(repo.hub, user)),
    requested_teams: pull.teams.map((team) => teamJson(repo, team)),
    merged_at: pull.merged?.at ?? null,
    merge_commit_sha: testMerge(repo, issue) ?? null,
    auto_merge: pull.autoMerge
      ? {
          enabled_by: userJson(repo.hub, pull.autoMerge.actor.user),
          merge_method: pull.autoMerge.method,
          commit_title: issue.title,
          commit_message: "",
        }
      : null,
  };
}

export function pullJson(repo: Repository, issue: Pull): Json {
  const { pull } = issue;
  const files = changesBetween(repo.git, pull.baseSha, pull.headSha);
  return {
    ...simplePullJson(repo, issue),
    ...lineCounts(files),
    changed_files: files.length,
    commits: repo.git.log(pull.headSha, pull.baseSha).length,
    comments: issue.comments.length,
    review_comments: pull.reviews.flatMap((review) => review.comments).length,
    mergeable: issue.state === "open" ? testMerge(repo, issue) !== undefined : null,
    mergeable_state: mergeableState(repo, issue),
    merged: pull.merged !== undefined,
    merged_by: pull.merged ? userJson(repo.hub, pull.merged.by) : null,
    maintainer_can_modify: false,
  };
}

/** Runs and check runs name the open pull requests of a branch, and never one from a fork. */
export function minimalPullsJson(repo: Repository, belongs: (pull: Pull["pull"]) => boolean): Json[] {
  const home = { id: repo.id, url: repo.apiUrl, name: repo.name };
  return repo.pulls
    .filter(({ state, pull }) => state === "open" && pull.headRepo === repo && belongs(pull))
    .map(({ number, pull }) => ({
      id: pull.id,
      number,
      url: `${repo.apiUrl}/pulls/${number}`,
      head: { ref: pull.head, sha: pull.headSha, repo: home },
      base: { ref: pull.base, sha: pull.baseSha, repo: home },
    }));
}

export function reviewJson(repo: Repository, issue: Issue, review: Review): Json {
  const html = `${pageOf(repo, issue)}#pullrequestreview-${review.id}`;
  const pullUrl = `${repo.apiUrl}/pulls/${issue.number}`;
  return {
    id: review.id,
    node_id: nodeId("PRR", review.id),
    user: userJson(repo.hub, review.user),
    author_association: association(repo, review.user),
    body: review.body,
    state: review.state,
    commit_id: review.commitId,
    submitted_at: review.submittedAt,
    html_url: html,
    pull_request_url: pullUrl,
    _links: links({ html, pull_request: pullUrl }),
  };
}

/** A review's own list of comments gives diff positions only; the pull request's list has line numbers too. */
export function reviewCommentJson(repo: Repository, issue: Issue, comment: ReviewComment, withLines: boolean): Json {
  const { review, line, startLine, side } = comment;
  const self = `${repo.apiUrl}/pulls/comments/${comment.id}`;
  const html = `${pageOf(repo, issue)}#discussion_r${comment.id}`;
  const pullUrl = `${repo.apiUrl}/pulls/${issue.number}`;
  return {
    id: comment.id,
    node_id: nodeId("PRRC", comment.id),
    pull_request_review_id: review.id,
    user: userJson(repo.hub, review.user),
    author_association: association(repo, review.user),
    body: comment.body,
    path: comment.path,
    diff_hunk: comment.diffHunk,
    ...(comment.inReplyTo && { in_reply_to_id: comment.inReplyTo.id }),
    position: comment.position,
    original_position: comment.position,
    commit_id: review.commitId,
    original_commit_id: review.commitId,
    ...(withLines && { line, original_line: line, start_line: startLine, original_start_line: startLine, side }),
    created_at: comment.createdAt,
    updated_at: comment.createdAt,
    url: self,
    html_url: html,
    pull_request_url: pullUrl,
    _links: links({ self, html, pull_request: pullUrl }),
  };
}
