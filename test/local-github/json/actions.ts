import { createHash } from "node:crypto";
import { timestamp } from "../core/http.js";
import type { Repository } from "../model/repository.js";
import type { Attempt, Job, Run } from "../model/types.js";
import { type Json, nodeId, repositoryJson, userJson } from "./accounts.js";
import { headCommitJson } from "./git.js";
import { minimalPullsJson } from "./pulls.js";

export function workflowId(path: string): number {
  return createHash("sha1").update(path).digest().readUIntBE(0, 3);
}

export function workflowJson(repo: Repository, { name, path }: { name: string; path: string }): Json {
  const id = workflowId(path);
  const url = `${repo.apiUrl}/actions/workflows/${id}`;
  return {
    id,
    node_id: nodeId("W", id),
    name,
    path,
    state: repo.disabledWorkflows.has(path) ? "disabled_manually" : "active",
    url,
    html_url: `${repo.htmlUrl}/blob/${repo.defaultBranch}/${path}`,
    badge_url: `${url}/badge.svg`,
    created_at: repo.createdAt,
    updated_at: repo.createdAt,
  };
}

export function runJson(run: Run, number = run.attempts.length): Json {
  const { repo } = run;
  const attempt = run.attempts[number - 1] as Attempt;
  const url = `${repo.apiUrl}/actions/runs/${run.id}`;
  const actor = userJson(repo.hub, run.actor);
  return {
    id: run.id,
    node_id: nodeId("WFR", run.id),
    name: run.name,
    display_title: run.title,
    path: run.path,
    event: run.event,
    status: attempt.status,
    conclusion: attempt.conclusion,
    run_number: run.number,
    run_attempt: number,
    workflow_id: workflowId(run.path),
    check_suite_id: run.id,
    check_suite_node_id: nodeId("CS", run.id),
    actor,
    triggering_actor: actor,
    head_branch: run.headBranch,
    head_sha: run.headSha,
    head_commit: repo.git.commit(run.headSha) ? headCommitJson(repo, run.headSha) : null,
    head_repository: repositoryJson(run.headRepo),
    repository: repositoryJson(repo),
    pull_requests: minimalPullsJson(repo, ({ head }) => run.headRepo === repo && head === run.headBranch),
    created_at: run.createdAt,
    run_started_at: attempt.startedAt,
    updated_at: attempt.updatedAt,
    url,
    html_url: `${repo.htmlUrl}/actions/runs/${run.id}`,
    previous_attempt_url: number > 1 ? `${url}/attempts/${number - 1}` : null,
    check_suite_url: `${repo.apiUrl}/check-suites/${run.id}`,
    workflow_url: `${repo.apiUrl}/actions/workflows/${workflowId(run.path)}`,
    ...Object.fromEntries(["jobs", "logs", "artifacts", "cancel", "rerun"].map((to) => [`${to}_url`, `${url}/${to}`])),
  };
}

export function jobJson(run: Run, job: Job): Json {
  const { repo } = run;
  return {
    id: job.id,
    node_id: nodeId("CR", job.id),
    run_id: run.id,
    run_attempt: job.attempt,
    name: job.name,
    workflow_name: run.name,
    head_branch: run.headBranch,
    head_sha: run.headSha,
    status: job.status,
    conclusion: job.conclusion,
    created_at: timestamp(job.startedAt),
    started_at: timestamp(job.startedAt),
    completed_at: job.endedAt === undefined ? null : timestamp(job.endedAt),
    url: `${repo.apiUrl}/actions/jobs/${job.id}`,
    run_url: `${repo.apiUrl}/actions/runs/${run.id}`,
    html_url: `${repo.htmlUrl}/actions/runs/${run.id}/job/${job.id}`,
    check_run_url: `${repo.apiUrl}/check-runs/${job.id}`,
    labels: [],
    runner_id: null,
    runner_name: null,
    runner_group_id: null,
    runner_group_name: null,
  };
}
