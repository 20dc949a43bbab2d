import type { Repository } from "./repository.js";

export const ROLES = ["none", "read", "triage", "write", "maintain", "admin"] as const;
export type Role = (typeof ROLES)[number];

export interface User {
  id: number;
  login: string;
  type: "User" | "Bot" | "Organization";
  /** The role in every repository that does not name this user. */
  role: Role;
}

/** Keyed as for Apps: `pull_requests`, not `pull-requests`. */
export type Permissions = Record<string, "read" | "write" | undefined>;

export interface App {
  id: number;
  slug: string;
  user: User;
}

export type Actor =
  | { kind: "anonymous"; user: User }
  | { kind: "user"; user: User }
  /** An App as itself, by its JWT. */
  | { kind: "app"; user: User }
  | { kind: "job"; user: User; app: App; repo: Repository; permissions: Permissions; job: Job }
  | { kind: "installation"; user: User; app: App; repo: Repository; permissions: Permissions; expiresAt: number };

export interface Team {
  id: number;
  org: string;
  slug: string;
  members: string[];
}

export interface Label {
  id: number;
  name: string;
  color: string;
  description: string | null;
}

export interface Reaction {
  id: number;
  user: User;
  content: string;
  createdAt: string;
}

export interface Comment {
  id: number;
  issue: Issue;
  user: User;
  app?: App;
  body: string;
  createdAt: string;
  updatedAt: string;
  reactions: Reaction[];
  minimizedReason?: string;
}

export interface Review {
  id: number;
  user: User;
  body: string;
  state: "APPROVED" | "CHANGES_REQUESTED" | "COMMENTED" | "DISMISSED" | "PENDING";
  commitId: string;
  submittedAt?: string;
  comments: ReviewComment[];
  minimizedReason?: string;
}

export interface ReviewComment {
  id: number;
  review: Review;
  path: string;
  body: string;
  line: number;
  startLine: number | null;
  side: "LEFT" | "RIGHT";
  position: number;
  diffHunk: string;
  /** The first comment of its thread, unless it is that one. */
  inReplyTo?: ReviewComment;
  reactions: Reaction[];
  /** For the first comment of a thread. */
  isResolved?: boolean;
  minimizedReason?: string;
  createdAt: string;
}

export interface IssueEvent {
  id: number;
  event: string;
  actor: Actor;
  createdAt: string;
  /** The event's own fields, already in GitHub's JSON form. */
  details: object;
}

export type TimelineItem =
  | { kind: "event"; event: IssueEvent }
  | { kind: "comment"; comment: Comment }
  | { kind: "review"; review: Review }
  | { kind: "reference"; source: Issue; at: string }
  | { kind: "commit"; sha: string };

export interface Issue {
  id: number;
  number: number;
  user: User;
  title: string;
  body: string | null;
  type: string | null;
  state: "open" | "closed";
  stateReason: string | null;
  labels: Label[];
  assignees: User[];
  comments: Comment[];
  reactions: Reaction[];
  timeline: TimelineItem[];
  /** Every body the issue has had, oldest first. */
  revisions: { body: string; editor: User; at: string }[];
  createdAt: string;
  updatedAt: string;
  closedAt: string | null;
  /** Bots cannot comment, and nobody can react. */
  locked?: boolean;
  removed?: "deleted" | "transferred";
  pull?: PullDetails;
}

export type MergeMethod = "merge" | "squash" | "rebase";

export interface PullDetails {
  id: number;
  headRepo: Repository;
  head: string;
  headSha: string;
  base: string;
  /** As on GitHub, this follows pushes to the head and not pushes to the base. */
  baseSha: string;
  draft: boolean;
  reviewers: User[];
  teams: Team[];
  reviews: Review[];
  autoMerge?: { actor: Actor; method: MergeMethod };
  merged?: { sha: string; by: User; at: string };
  testMerge?: { base: string; head: string; sha: string | undefined };
}

export type Pull = Issue & { pull: PullDetails };

export interface Status {
  id: number;
  state: string;
  context: string;
  description: string | null;
  targetUrl: string | null;
  creator: User;
  app?: App;
  createdAt: string;
}

export interface CheckRun {
  id: number;
  app: App;
  suiteId: number;
  sha: string;
  name: string;
  status: string;
  conclusion: string | null;
  startedAt: string;
  completedAt: string | null;
  detailsUrl: string | null;
  externalId: string;
  output: { title: string | null; summary: string | null; text: string | null };
  annotations: object[];
  actions: { label: string; description: string; identifier: string }[];
}

export interface Ruleset {
  id: number;
  name: string;
  target: string;
  enforcement: string;
  bypass_actors: { actor_id: number | null; actor_type: string }[];
  conditions: { ref_name?: { include?: string[]; exclude?: string[] } };
  rules: { type: string; parameters?: any }[];
}

export type Conclusion = "success" | "neutral" | "failure" | "cancelled" | "skipped" | "action_required" | "timed_out";

export interface Attempt {
  status: "queued" | "in_progress" | "completed";
  conclusion: Conclusion | null;
  startedAt: string;
  updatedAt: string;
  jobs: Job[];
}

export interface Run {
  id: number;
  repo: Repository;
  number: number;
  name: string;
  path: string;
  title: string;
  event: string;
  actor: User;
  headRepo: Repository;
  headBranch: string;
  headSha: string;
  /** How many `workflow_run` events lie between this run and the event that began the chain. */
  depth: number;
  createdAt: string;
  attempts: Attempt[];
}

export interface WorkflowCommand {
  name: string;
  properties: Record<string, string>;
  message: string;
}

export interface Job {
  id: number;
  runId: number;
  attempt: number;
  name: string;
  /** The workflow's `name:`. */
  workflow: string;
  event: string;
  status: "queued" | "in_progress" | "completed";
  conclusion: Conclusion | null;
  token: string;
  log: string;
  summary: string;
  commands: WorkflowCommand[];
  /** Milliseconds on the hub's clock. */
  startedAt: number;
  endedAt?: number;
  /** The runner dies: no signal can be caught and no later step runs. */
  kill(): void;
  cancel(): void;
}

/** Something of a workflow that the local GitHub did not run as written. docs/local-github.md explains the kinds. */
export interface Skip {
  runId: number;
  /** The workflow's `name:`. */
  workflow: string;
  job?: string;
  step?: string;
  kind: "invalid" | "runner" | "container" | "duplicate" | "needs" | "action" | "toolchain" | "system" | "unneeded";
  reason: string;
}

export interface GitHubEvent {
  id: number;
  name: string;
  action?: string;
  repo: Repository;
  actor: Actor;
  payload: any;
  /** The issue or pull request concerned. */
  number?: number;
  /** Caused by `GITHUB_TOKEN`, so it starts no job. An App would still hear of it. */
  suppressed: boolean;
  /** The queued run of a `workflow_dispatch`, or the finished run of a `workflow_run`. */
  run?: Run;
  /** For pull-request events, the commit whose workflow files run; absent while there are conflicts. */
  mergeSha?: string;
}

export interface RefUpdate {
  ref: string;
  before: string | undefined;
  after: string | undefined;
}
