import type { Context } from "probot";
import { commentOf, type Input, inlineInputOf, inputOf, workflowOfLabel } from "../github/commands/input.js";
import { findNearMiss } from "../github/commands/syntax/near-miss.js";
import { mayCommand } from "../github/commands/syntax/parse-comment.js";
import { findThreadOfStatus } from "../github/job/status-event.js";
import { parseExternalId } from "../github/publish/check-runs.js";
import { reportMergeGroup } from "../github/publish/merge-group.js";
import { buttonOf } from "../github/render/check-runs.js";
import { issueNamedIn, queuedPull } from "../github/thread/branch-names.js";
import type { Reaction } from "../github/thread/events.js";
import { WORKING_PATH } from "../setup/install/layout.js";
import { hearClick } from "./buttons.js";
import { threadOfJob } from "./dispatch-once.js";
import type { GitHubApp } from "./github-app.js";
import type { AppServices } from "./repositories.js";
import { revive, reviveScheduledTask } from "./revive.js";
import { acknowledge, type Change, hearBranch, hearChange, hearCi, hearInput, hearNonCommand } from "./triage.js";

export const EVENTS = [
  "check_run.requested_action",
  "check_run.rerequested",
  "check_suite.completed",
  "issue_comment.created",
  "issues.closed",
  "issues.labeled",
  "issues.unlabeled",
  "merge_group.checks_requested",
  "pull_request.closed",
  "pull_request.edited",
  "pull_request.labeled",
  "pull_request.opened",
  "pull_request.reopened",
  "pull_request.synchronize",
  "pull_request.unlabeled",
  "pull_request_review.dismissed",
  "pull_request_review.submitted",
  "pull_request_review_comment.created",
  "status",
  "workflow_run.completed",
] as const;

export type Event = {
  [Type in (typeof EVENTS)[number]]: {
    id: string;
    name: Type extends `${infer Name}.${string}` ? Name : Type;
    payload: Context<Type>["payload"];
  };
}[(typeof EVENTS)[number]];

/** What an event asks of the App. It holds only the few fields that it needs, not the payload. */
export interface EventWork {
  number: number;
  /** Does not wait for the thread's earlier events. */
  atOnce?(services: AppServices): Promise<Reaction | undefined>;
  inTurn(services: AppServices, reacted?: Reaction): Promise<void>;
}

/** Undefined for the many events that are none of Towpath's business, which so cost no request. */
export function workForEvent({ id, name, payload }: Event, app: GitHubApp): EventWork | undefined {
  const by = payload.sender?.login ?? "ghost";
  const { appId } = app.settings;
  const isHeard = (action: string): boolean =>
    payload.sender?.type !== "Bot" || (action === "labeled" && by !== app.bot);
  switch (name) {
    case "issue_comment": {
      const { number, labels, user } = payload.issue;
      const comment = commentOf(payload.comment, number);
      if (!comment || mayCommand(comment.body)) return inputWork(comment);
      // Where a run may be waiting, a plain reply may be meant for it.
      const mayWait =
        user?.login === app.bot || labels.some(isOurs) || findNearMiss(comment.body, false)?.fault === "place";
      return mayWait ? threadWork(number, (services) => hearNonCommand(services, comment)) : undefined;
    }
    case "pull_request_review_comment":
      return inputWork(inlineInputOf(payload.comment, payload.pull_request.number));
    case "issues": {
      const { number, labels = [], updated_at } = payload.issue;
      const named = payload.action === "closed" ? labels : isHeard(payload.action) ? [payload.label] : [];
      return named.some(isOurs) ? changeWork(number, { action: payload.action, by, since: updated_at }) : undefined;
    }
    case "pull_request": {
      const { number, updated_at } = payload.pull_request;
      if (payload.action === "closed") return changeWork(number, { action: "closed", by, since: updated_at });
      if (payload.action === "labeled" || payload.action === "unlabeled") {
        const ours = isHeard(payload.action) && isOurs(payload.label);
        return ours ? changeWork(number, { action: payload.action, by, since: updated_at }) : undefined;
      }
      if (payload.action === "edited") return payload.changes.base ? branchWork(number, updated_at) : undefined;
      // The job that pushed publishes the checks too.
      return by === app.bot ? undefined : branchWork(number, updated_at);
    }
    case "pull_request_review": {
      const { number } = payload.pull_request;
      if (payload.action === "dismissed") return by === app.bot ? undefined : branchWork(number);
      const { submitted_at, updated_at: _, ...review } = payload.review;
      return inputWork(inputOf({ ...review, submitted_at: submitted_at ?? "", event: "reviewed" }, number));
    }
    case "merge_group": {
      const { head_ref, head_sha } = payload.merge_group;
      return threadWork(queuedPull(head_ref), (services, number) => reportMergeGroup(services, number, head_sha));
    }
    case "check_run": {
      const { app: owner, external_id, head_sha: commit } = payload.check_run;
      const thread = owner?.id === appId ? parseExternalId(external_id).thread : undefined;
      if (payload.action === "rerequested") return branchWork(thread);
      const button = buttonOf(payload.requested_action?.identifier ?? "");
      return (
        button && threadWork(thread, (services, number) => hearClick(services, number, { ...button, by, commit }, id))
      );
    }
    case "check_suite": {
      const { app: owner } = payload.check_suite;
      // Actions also reports the end of a suite as that of a workflow run.
      const foreign = owner.id !== appId && owner.slug !== "github-actions";
      return foreign ? ciWork(payload.check_suite) : undefined;
    }
    case "status":
      return branchWork(findThreadOfStatus(payload), payload.updated_at);
    case "workflow_run": {
      const { id: run, path, event, head_branch, display_title = "", conclusion, created_at } = payload.workflow_run;
      if (path !== WORKING_PATH) return ciWork(payload.workflow_run);
      const ours = event === "workflow_dispatch" && head_branch === payload.repository.default_branch;
      if (!ours || conclusion === "success" || conclusion === "skipped") return undefined;
      const job = { id: run, display_title, conclusion };
      const revival = threadWork(threadOfJob(job), (services, number) => revive(services, number, job));
      return revival ?? { number: 0, inTurn: (services) => reviveScheduledTask(services, job, created_at) };
    }
  }
}

function isOurs(label: { name: string } | null | undefined): boolean {
  return workflowOfLabel(label?.name ?? "") !== undefined;
}

function threadWork(
  number: number | undefined,
  work: (services: AppServices, number: number) => Promise<void>,
): EventWork | undefined {
  return number ? { number, inTurn: (services) => work(services, number) } : undefined;
}

function branchWork(number: number | undefined, at?: string): EventWork | undefined {
  return threadWork(number, (services, thread) => hearBranch(services, thread, at));
}

function ciWork(ended: {
  head_branch: string | null;
  updated_at: string;
  pull_requests: ({ number: number } | null)[];
}): EventWork | undefined {
  const { head_branch, updated_at, pull_requests } = ended;
  return (
    branchWork(issueNamedIn(head_branch ?? ""), updated_at) ??
    threadWork(pull_requests[0]?.number, (services, number) => hearCi(services, number, updated_at))
  );
}

function changeWork(number: number, change: Change): EventWork | undefined {
  return threadWork(number, (services) => hearChange(services, number, change));
}

function inputWork(input: Input | undefined): EventWork | undefined {
  return (
    input && {
      number: input.on,
      atOnce: input.kind === "comment" ? (services) => acknowledge(services, input) : undefined,
      inTurn: (services, reacted) => hearInput(services, input, reacted),
    }
  );
}
