import { basename } from "node:path";
import { runJson, workflowJson } from "../json/actions.js";
import { raise } from "./events.js";
import { runAutoMerges } from "./merging.js";
import type { Repository } from "./repository.js";
import type { Attempt, Conclusion, Job, Permissions, Run } from "./types.js";

export type NewRun = Pick<Run, "path"> & Partial<Omit<Run, "id" | "repo" | "attempts">>;

export function currentAttempt(run: Run): Attempt {
  return run.attempts.at(-1) as Attempt;
}

export function addAttempt(run: Run): void {
  const now = run.repo.hub.timestamp();
  run.attempts.push({ status: "queued", conclusion: null, startedAt: now, updatedAt: now, jobs: [] });
}

export function createRun(repo: Repository, details: NewRun): Run {
  const name = details.name ?? basename(details.path);
  const run: Run = {
    id: repo.hub.nextId("run"),
    repo,
    number: 1 + [...repo.runs.values()].filter(({ path }) => path === details.path).length,
    name,
    title: name,
    event: "workflow_dispatch",
    actor: repo.hub.actionsApp.user,
    headRepo: repo,
    headBranch: repo.defaultBranch,
    headSha: details.headSha ?? repo.branchTip(repo.defaultBranch) ?? "",
    depth: 0,
    createdAt: repo.hub.timestamp(),
    attempts: [],
    ...details,
  };
  addAttempt(run);
  repo.runs.set(run.id, run);
  return run;
}

/** Starts a job with its token and its check run. Whoever executes it replaces `kill` and `cancel`. */
export function startJob(run: Run, permissions: Permissions, name = "job"): Job {
  const { repo } = run;
  const { hub } = repo;
  const end = (conclusion: Conclusion): void => {
    finishJob(run, job, conclusion);
    if (run.attempts.length === job.attempt) finishRun(run, conclusion);
  };
  const job: Job = {
    id: hub.nextId("job"),
    runId: run.id,
    attempt: run.attempts.length,
    name,
    workflow: run.name,
    event: run.event,
    status: "in_progress",
    conclusion: null,
    token: "",
    log: "",
    summary: "",
    commands: [],
    startedAt: hub.now(),
    kill: () => end("failure"),
    cancel: () => end("cancelled"),
  };
  const app = hub.actionsApp;
  const granted = Object.fromEntries(
    Object.entries(permissions).map(([key, level]) => [key.replaceAll("-", "_"), level]),
  );
  job.token = hub.issueToken({ kind: "job", user: app.user, app, repo, permissions: granted, job });
  const attempt = currentAttempt(run);
  attempt.status = "in_progress";
  attempt.jobs.push(job);
  repo.checkRuns.set(job.id, {
    id: job.id,
    app,
    suiteId: run.id,
    sha: run.headSha,
    name,
    status: "in_progress",
    conclusion: null,
    startedAt: hub.timestamp(),
    completedAt: null,
    detailsUrl: `${repo.htmlUrl}/actions/runs/${run.id}/job/${job.id}`,
    externalId: "",
    output: { title: null, summary: null, text: null },
    annotations: [],
    actions: [],
  });
  return job;
}

export function setJobStatus({ repo }: Run, job: Job, status: "queued" | "in_progress"): void {
  Object.assign(job, { status, startedAt: repo.hub.now() });
  Object.assign(repo.checkRuns.get(job.id) ?? {}, { status });
}

export function finishJob({ repo }: Run, job: Job, conclusion: Conclusion): void {
  if (job.status === "completed") return;
  Object.assign(job, { status: "completed", conclusion, endedAt: repo.hub.now() });
  repo.hub.revokeToken(job.token);
  Object.assign(repo.checkRuns.get(job.id) ?? {}, {
    status: "completed",
    conclusion,
    completedAt: repo.hub.timestamp(),
  });
  runAutoMerges(repo);
}

/** Ends the run and any job still in it. */
export function finishRun(run: Run, conclusion: Conclusion = "success"): void {
  const { repo } = run;
  const attempt = currentAttempt(run);
  if (attempt.status === "completed") return;
  for (const job of attempt.jobs) finishJob(run, job, conclusion);
  Object.assign(attempt, { status: "completed", conclusion, updatedAt: repo.hub.timestamp() });
  if (conclusion !== "action_required") {
    const payload = (): object => ({ workflow_run: runJson(run), workflow: workflowJson(repo, run) });
    raise(repo, { kind: "user", user: run.actor }, "workflow_run.completed", payload, { run });
  }
  repo.hub.emit("change", repo);
}
