import type { Repository } from "../model/repository.js";
import type { Comment, Issue, IssueEvent, Label, Reaction, TimelineItem } from "../model/types.js";
import { appJson, association, type Json, nodeId, userJson } from "./accounts.js";
import { gitCommitJson } from "./git.js";
import { reviewJson } from "./pulls.js";

const REACTIONS = ["+1", "-1", "laugh", "confused", "heart", "hooray", "eyes", "rocket"];

export function pageOf(repo: Repository, issue: Issue): string {
  return `${repo.htmlUrl}/${issue.pull ? "pull" : "issues"}/${issue.number}`;
}

export function labelJson(repo: Repository, label: Label): Json {
  const url = `${repo.apiUrl}/labels/${encodeURIComponent(label.name)}`;
  return { ...label, node_id: nodeId("LA", label.id), url, default: false, archived_at: null, archived_by: null };
}

export function reactionJson(repo: Repository, { id, user, content, createdAt }: Reaction): Json {
  return { id, node_id: nodeId("REA", id), user: userJson(repo.hub, user), content, created_at: createdAt };
}

function rollUp(url: string, reactions: Reaction[]): Json {
  const counts: Json = { url: `${url}/reactions`, total_count: reactions.length };
  for (const content of REACTIONS) counts[content] = 0;
  for (const { content } of reactions) counts[content] += 1;
  return counts;
}

/** The fields that the issue and the pull-request views share. */
export function threadJson(repo: Repository, issue: Issue): Json {
  const assignees = issue.assignees.map((user) => userJson(repo.hub, user));
  return {
    node_id: nodeId(issue.pull ? "PR" : "I", issue.id),
    number: issue.number,
    title: issue.title,
    body: issue.body,
    state: issue.state,
    user: userJson(repo.hub, issue.user),
    author_association: association(repo, issue.user),
    labels: issue.labels.map((label) => labelJson(repo, label)),
    assignee: assignees[0] ?? null,
    assignees,
    milestone: null,
    locked: issue.locked ?? false,
    active_lock_reason: null,
    html_url: pageOf(repo, issue),
    comments_url: `${repo.apiUrl}/issues/${issue.number}/comments`,
    created_at: issue.createdAt,
    updated_at: issue.updatedAt,
    closed_at: issue.closedAt,
  };
}

export function issueJson(repo: Repository, issue: Issue): Json {
  const url = `${repo.apiUrl}/issues/${issue.number}`;
  const page = pageOf(repo, issue);
  return {
    ...threadJson(repo, issue),
    id: issue.id,
    url,
    repository_url: repo.apiUrl,
    labels_url: `${url}/labels{/name}`,
    events_url: `${url}/events`,
    timeline_url: `${url}/timeline`,
    state_reason: issue.stateReason,
    type: issue.type ? { id: 1, node_id: nodeId("IT", issue.type), name: issue.type, description: null } : null,
    comments: issue.comments.length,
    reactions: rollUp(url, issue.reactions),
    ...(issue.pull && {
      draft: issue.pull.draft,
      pull_request: {
        url: `${repo.apiUrl}/pulls/${issue.number}`,
        html_url: page,
        diff_url: `${page}.diff`,
        patch_url: `${page}.patch`,
        merged_at: issue.pull.merged?.at ?? null,
      },
    }),
  };
}

export function commentJson(repo: Repository, comment: Comment): Json {
  const url = `${repo.apiUrl}/issues/comments/${comment.id}`;
  return {
    id: comment.id,
    node_id: nodeId("IC", comment.id),
    url,
    html_url: `${pageOf(repo, comment.issue)}#issuecomment-${comment.id}`,
    issue_url: `${repo.apiUrl}/issues/${comment.issue.number}`,
    body: comment.body,
    user: userJson(repo.hub, comment.user),
    author_association: association(repo, comment.user),
    performed_via_github_app: appJson(repo.hub, comment.app),
    reactions: rollUp(url, comment.reactions),
    created_at: comment.createdAt,
    updated_at: comment.updatedAt,
  };
}

export function eventJson(repo: Repository, { id, event, actor, createdAt, details }: IssueEvent): Json {
  return {
    id,
    node_id: nodeId("E", id),
    url: `${repo.apiUrl}/issues/events/${id}`,
    event,
    actor: userJson(repo.hub, actor.user),
    commit_id: null,
    commit_url: null,
    created_at: createdAt,
    performed_via_github_app: null,
    ...details,
  };
}

/** As on GitHub, reviews and commits have no `actor` or `created_at`; commits and cross-references have no `id`. */
export function timelineJson(repo: Repository, issue: Issue, item: TimelineItem): Json {
  switch (item.kind) {
    case "event":
      return eventJson(repo, item.event);
    case "comment":
      return { event: "commented", actor: userJson(repo.hub, item.comment.user), ...commentJson(repo, item.comment) };
    case "reference":
      return {
        event: "cross-referenced",
        actor: userJson(repo.hub, item.source.user),
        created_at: item.at,
        updated_at: item.at,
        source: { type: "issue", issue: issueJson(repo, item.source) },
      };
    case "commit":
      return { event: "committed", ...gitCommitJson(repo, item.sha) };
    case "review": {
      const { state, body } = item.review;
      return {
        event: "reviewed",
        ...reviewJson(repo, issue, item.review),
        state: state.toLowerCase(),
        body: body || null,
      };
    }
  }
}
