import { HttpError, invalid } from "../core/http.js";
import { commentJson, issueJson, labelJson } from "../json/issues.js";
import { pullJson } from "../json/pulls.js";
import { raise } from "./events.js";
import { testMerge } from "./mergeability.js";
import type { Repository } from "./repository.js";
import type { Actor, Comment, Issue, Label, Pull } from "./types.js";

export function isPull(issue: Issue): issue is Pull {
  return issue.pull !== undefined;
}

export function checkLength(resource: string, field: string, text: string | null | undefined, limit: number): void {
  if (text && text.length > limit && [...text].length > limit) {
    throw invalid(resource, `${field} is too long (maximum is ${limit} characters)`, field);
  }
}

export function checkBody(resource: string, body: string | null | undefined): void {
  checkLength(resource, "body", body, 65_536);
}

function checkTitle(resource: string, title: string): void {
  if (!title.trim()) throw invalid(resource, "title can't be blank", "title", "missing_field");
  checkLength(resource, "title", title, 256);
}

export function addIssue(repo: Repository, actor: Actor, title: string, body: string | null | undefined): Issue {
  checkTitle("Issue", title);
  checkBody("Issue", body);
  const now = repo.hub.timestamp();
  const issue: Issue = {
    id: repo.hub.nextId(),
    number: repo.issues.length + 1,
    user: actor.user,
    title,
    body: body || null,
    type: null,
    state: "open",
    stateReason: null,
    labels: [],
    assignees: [],
    comments: [],
    reactions: [],
    timeline: [],
    revisions: [{ body: body ?? "", editor: actor.user, at: now }],
    createdAt: now,
    updatedAt: now,
    closedAt: null,
  };
  for (const number of new Set(body?.match(/(?<=(?<![\w&])#)\d+\b/g))) {
    repo.issues[Number(number) - 1]?.timeline.push({ kind: "reference", source: issue, at: now });
  }
  repo.issues.push(issue);
  return issue;
}

export function record(repo: Repository, actor: Actor, issue: Issue, event: string, details: object = {}): void {
  issue.updatedAt = repo.hub.timestamp();
  const id = repo.hub.nextId("event");
  issue.timeline.push({ kind: "event", event: { id, event, actor, createdAt: issue.updatedAt, details } });
}

export function raiseOnPull(repo: Repository, actor: Actor, pull: Pull, type: string, extra: object = {}): void {
  const about = { number: pull.number, mergeSha: testMerge(repo, pull) };
  raise(repo, actor, type, () => ({ number: pull.number, pull_request: pullJson(repo, pull), ...extra }), about);
}

/** What happens to a pull request through the issues API is still a `pull_request` event. */
export function announce(repo: Repository, actor: Actor, issue: Issue, action: string, extra: object = {}): void {
  const { number } = issue;
  if (isPull(issue)) raiseOnPull(repo, actor, issue, `pull_request.${action}`, extra);
  else raise(repo, actor, `issues.${action}`, () => ({ issue: issueJson(repo, issue), ...extra }), { number });
}

export function editText(repo: Repository, actor: Actor, issue: Issue, title?: string, body?: string | null): void {
  if (title !== undefined) checkTitle("Issue", title);
  checkBody("Issue", body);
  const changes: Record<string, { from: string }> = {};
  if (title !== undefined && title !== issue.title) {
    changes.title = { from: issue.title };
    record(repo, actor, issue, "renamed", { rename: { from: issue.title, to: title } });
    issue.title = title;
  }
  if (body !== undefined && (body || null) !== issue.body) {
    changes.body = { from: issue.body ?? "" };
    issue.body = body || null;
    issue.updatedAt = repo.hub.timestamp();
    issue.revisions.push({ body: body ?? "", editor: actor.user, at: issue.updatedAt });
  }
  if (changes.title || changes.body) announce(repo, actor, issue, "edited", { changes });
}

export function close(repo: Repository, actor: Actor, issue: Issue, reason?: string | null): void {
  if (issue.state === "closed") return;
  issue.state = "closed";
  issue.stateReason = issue.pull ? null : (reason ?? "completed");
  issue.closedAt = repo.hub.timestamp();
  record(repo, actor, issue, "closed", { state_reason: issue.stateReason });
  announce(repo, actor, issue, "closed");
}

export function reopen(repo: Repository, actor: Actor, issue: Issue): void {
  issue.state = "open";
  issue.stateReason = issue.pull ? null : "reopened";
  issue.closedAt = null;
  record(repo, actor, issue, "reopened", { state_reason: issue.stateReason });
  announce(repo, actor, issue, "reopened");
}

/** An issue that has become a discussion stays readable, closed and locked. */
export function removeIssue(
  repo: Repository,
  actor: Actor,
  issue: Issue,
  how: "deleted" | "transferred" | "converted",
): void {
  if (how === "converted") {
    Object.assign(issue, { state: "closed", locked: true, closedAt: repo.hub.timestamp() });
    record(repo, actor, issue, "converted_to_discussion");
    return;
  }
  issue.removed = how;
  for (const { id } of issue.comments) repo.comments.delete(id);
}

/** Applying a label that does not exist creates it. */
export function labelNamed(repo: Repository, name: string): Label {
  checkLength("Label", "name", name, 50);
  const key = name.toLowerCase();
  const label = repo.labels.get(key) ?? { id: repo.hub.nextId(), name, color: "ededed", description: null };
  repo.labels.set(key, label);
  return label;
}

export function setLabels(repo: Repository, actor: Actor, issue: Issue, wanted: Label[]): void {
  const changed = (action: string, label: Label): void => {
    record(repo, actor, issue, action, { label: { name: label.name, color: label.color } });
    announce(repo, actor, issue, action, { label: labelJson(repo, label) });
  };
  for (const label of issue.labels.filter((held) => !wanted.includes(held))) {
    issue.labels = issue.labels.filter((held) => held !== label);
    changed("unlabeled", label);
  }
  for (const label of wanted) {
    if (issue.labels.includes(label)) continue;
    issue.labels.push(label);
    changed("labeled", label);
  }
}

function checkComment(body: string): void {
  if (!body.trim()) throw invalid("IssueComment", "Body cannot be blank", "data", "unprocessable");
  checkBody("IssueComment", body);
}

function announceComment(repo: Repository, actor: Actor, comment: Comment, action: string, extra: object = {}): void {
  const { issue } = comment;
  issue.updatedAt = repo.hub.timestamp();
  const payload = (): object => ({ issue: issueJson(repo, issue), comment: commentJson(repo, comment), ...extra });
  raise(repo, actor, `issue_comment.${action}`, payload, { number: issue.number });
}

export function addComment(repo: Repository, actor: Actor, issue: Issue, body: string): Comment {
  checkComment(body);
  if (issue.locked && actor.user.type === "Bot")
    throw new HttpError(403, "Unable to create comment because issue is locked.");
  const now = repo.hub.timestamp();
  const comment: Comment = {
    id: repo.hub.nextId("comment"),
    issue,
    user: actor.user,
    app: "app" in actor ? actor.app : undefined,
    body,
    createdAt: now,
    updatedAt: now,
    reactions: [],
  };
  repo.comments.set(comment.id, comment);
  issue.comments.push(comment);
  issue.timeline.push({ kind: "comment", comment });
  announceComment(repo, actor, comment, "created");
  return comment;
}

export function editComment(repo: Repository, actor: Actor, comment: Comment, body: string): void {
  checkComment(body);
  const changes = { body: { from: comment.body } };
  comment.body = body;
  comment.updatedAt = repo.hub.timestamp();
  announceComment(repo, actor, comment, "edited", { changes });
}

export function deleteComment(repo: Repository, actor: Actor, comment: Comment): void {
  const { issue } = comment;
  repo.comments.delete(comment.id);
  issue.comments = issue.comments.filter((other) => other !== comment);
  issue.timeline = issue.timeline.filter((item) => item.kind !== "comment" || item.comment !== comment);
  announceComment(repo, actor, comment, "deleted");
}
