import { basename } from "node:path";
import { type Workflow, workflowsAt } from "../actions/workflows.js";
import { found, HttpError } from "../core/http.js";
import { type Call, counted, created, NO_CONTENT, ok, type Reply, route, undescribed } from "../core/route.js";
import { jobJson, runJson, workflowId, workflowJson } from "../json/actions.js";
import { raise } from "../model/events.js";
import type { Repository } from "../model/repository.js";
import { addAttempt, createRun, currentAttempt, finishRun } from "../model/runs.js";
import type { Attempt, Job, Run } from "../model/types.js";

const RUN = "~/actions/runs/{run_id}";

function runOf({ repo, params }: Call): Run {
  return found(repo.runs.get(Number(params.run_id)));
}

function attemptOf(call: Call): Attempt {
  return found(runOf(call).attempts.at((call.params.attempt_number ?? 0) - 1));
}

function jobOf(repo: Repository, id: string): [Run, Job] {
  const run = found(repo.runs.get(repo.checkRuns.get(Number(id))?.suiteId ?? 0));
  return [run, found(run.attempts.flatMap(({ jobs }) => jobs).find((job) => job.id === Number(id)))];
}

function registered(repo: Repository): Workflow[] {
  return workflowsAt(repo, repo.branchTip(repo.defaultBranch));
}

function workflowOf({ repo, params: { workflow_id: id } }: Call): Workflow {
  return found(registered(repo).find(({ path }) => [path, basename(path), String(workflowId(path))].includes(id)));
}

function listRuns(call: Call, path?: string): Reply {
  const { event, branch, head_sha: sha, actor, status, created: range } = call.query;
  const runs = [...call.repo.runs.values()].filter(
    (run) =>
      (!path || run.path === path) &&
      (!event || run.event === event) &&
      (!branch || run.headBranch === branch) &&
      (!range || Date.parse(run.createdAt) >= Date.parse(range.replace(/^>=/, ""))) &&
      (!sha || run.headSha === sha) &&
      (!actor || run.actor.login === actor) &&
      (!status || currentAttempt(run).status === status || currentAttempt(run).conclusion === status),
  );
  return counted(call, "workflow_runs", runs.reverse(), (run) => runJson(run));
}

function listJobs(call: Call): Reply {
  return counted(call, "jobs", attemptOf(call).jobs, (job) => jobJson(runOf(call), job));
}

function restart(call: Call, allowed: (attempt: Attempt) => boolean, refusal: string): Reply {
  const run = runOf(call);
  if (!allowed(currentAttempt(run))) throw new HttpError(403, refusal);
  addAttempt(run);
  call.hub.emit("attempt", run);
  return created({});
}

function dispatch(call: Call): Reply {
  const { repo, actor, body } = call;
  const { path } = workflowOf(call);
  const short = body.ref.replace(/^refs\/(heads|tags)\//, "");
  const ref = [`refs/heads/${short}`, `refs/tags/${short}`].find((name) => repo.git.tip(name));
  if (!ref) throw new HttpError(422, `No ref found for: ${body.ref}`);
  const headSha = found(repo.resolve(ref));
  const workflow = workflowsAt(repo, headSha).find((candidate) => candidate.path === path);
  const trigger = workflow?.on.workflow_dispatch;
  if (!trigger) throw new HttpError(422, "Workflow does not have 'workflow_dispatch' trigger");
  const given = body.inputs ?? {};
  const declared = trigger.inputs ?? {};
  const unexpected = Object.keys(given).filter((name) => !(name in declared));
  if (unexpected.length > 0) throw new HttpError(422, `Unexpected inputs provided: ${JSON.stringify(unexpected)}`);
  if (JSON.stringify(given).length > 65_535) throw new HttpError(422, "inputs are too large.");
  const inputs: Record<string, string> = {};
  for (const [name, input] of Object.entries(declared)) {
    const value = given[name] ?? input?.default;
    if (value === undefined && input?.required) throw new HttpError(422, `Required input '${name}' not provided`);
    if (typeof given[name] === "number") throw new HttpError(422, `Invalid value for input '${name}'`);
    if (value !== undefined) inputs[name] = String(value);
  }
  const run = createRun(repo, { path, name: workflow.name, actor: actor.user, headBranch: short, headSha });
  raise(repo, actor, "workflow_dispatch", () => ({ ref, workflow: path, inputs }), { run });
  if (!body.return_run_details) return NO_CONTENT;
  const { url, html_url } = runJson(run);
  return ok({ workflow_run_id: run.id, run_url: url, html_url });
}

export const actionsRoutes = [
  route("GET ~/actions/permissions/workflow", "administration", "admin", ({ repo: { settings } }) =>
    ok({
      default_workflow_permissions: settings.defaultWorkflowPermissions,
      can_approve_pull_request_reviews: settings.actionsCanCreatePullRequests,
    }),
  ),
  route("PUT ~/actions/permissions/workflow", "administration", "admin", ({ repo: { settings }, body }) => {
    settings.defaultWorkflowPermissions = body.default_workflow_permissions ?? settings.defaultWorkflowPermissions;
    settings.actionsCanCreatePullRequests =
      body.can_approve_pull_request_reviews ?? settings.actionsCanCreatePullRequests;
    return NO_CONTENT;
  }),
  route("GET ~/actions/secrets", "secrets", "write", (call) => {
    const { secrets, createdAt } = call.repo;
    return counted(call, "secrets", Object.keys(secrets), (name) => ({
      name,
      created_at: createdAt,
      updated_at: createdAt,
    }));
  }),
  route("GET ~/actions/workflows", "actions", "none", (call) =>
    counted(call, "workflows", registered(call.repo), (workflow) => workflowJson(call.repo, workflow)),
  ),
  route("GET ~/actions/workflows/{workflow_id}", "actions", "none", (call) =>
    ok(workflowJson(call.repo, workflowOf(call))),
  ),
  route("GET ~/actions/workflows/{workflow_id}/runs", "actions", "none", (call) =>
    listRuns(call, workflowOf(call).path),
  ),
  route("PUT ~/actions/workflows/{workflow_id}/enable", "actions", "write", (call) => {
    call.repo.disabledWorkflows.delete(workflowOf(call).path);
    return NO_CONTENT;
  }),
  route("PUT ~/actions/workflows/{workflow_id}/disable", "actions", "write", (call) => {
    call.repo.disabledWorkflows.add(workflowOf(call).path);
    return NO_CONTENT;
  }),
  route("POST ~/actions/workflows/{workflow_id}/dispatches", "actions", "write", dispatch),
  route("POST ~/dispatches", "contents", "write", ({ repo, actor, body }) => {
    const payload = {
      action: body.event_type,
      branch: repo.defaultBranch,
      client_payload: body.client_payload ?? null,
    };
    raise(repo, actor, "repository_dispatch", () => payload);
    return NO_CONTENT;
  }),
  route("GET ~/actions/runs", "actions", "none", (call) => listRuns(call)),
  route(`GET ${RUN}`, "actions", "none", (call) => ok(runJson(runOf(call)))),
  route(`DELETE ${RUN}`, "actions", "write", (call) => {
    const { id, attempts } = runOf(call);
    if (attemptOf(call).status !== "completed") throw new HttpError(403, "Could not delete the workflow run");
    for (const job of attempts.flatMap(({ jobs }) => jobs)) call.repo.checkRuns.delete(job.id);
    call.repo.runs.delete(id);
    return NO_CONTENT;
  }),
  route(`GET ${RUN}/attempts/{attempt_number}`, "actions", "none", (call) =>
    ok(runJson(runOf(call), runOf(call).attempts.indexOf(attemptOf(call)) + 1)),
  ),
  route(`GET ${RUN}/jobs`, "actions", "none", listJobs),
  route(`GET ${RUN}/attempts/{attempt_number}/jobs`, "actions", "none", listJobs),
  route(`POST ${RUN}/cancel`, "actions", "write", (call) => {
    const { status, jobs } = attemptOf(call);
    if (status === "completed") throw new HttpError(409, "Cannot cancel a workflow run that is completed.");
    if (status === "queued") finishRun(runOf(call), "cancelled");
    for (const job of jobs) job.cancel();
    return { status: 202, json: {} };
  }),
  route(`POST ${RUN}/rerun`, "actions", "write", (call) =>
    restart(call, ({ status }) => status === "completed", "This workflow is already running"),
  ),
  route(`POST ${RUN}/approve`, "actions", "write", (call) =>
    restart(
      call,
      ({ conclusion }) => conclusion === "action_required",
      "This workflow run is not waiting for approval",
    ),
  ),
  route("GET ~/actions/jobs/{job_id}", "actions", "none", ({ repo, params }) =>
    ok(jobJson(...jobOf(repo, params.job_id))),
  ),
  route("GET ~/actions/jobs/{job_id}/logs", "actions", "none", ({ hub, repo, params }) => {
    const [, job] = jobOf(repo, params.job_id);
    return { status: 302, headers: { location: `${hub.url}/_logs/${repo.id}/${job.id}` } };
  }),
  // Stands for the storage address that GitHub redirects to, which takes no token.
  undescribed(
    route("GET /_logs/{repository_id}/{job_id}", "any", "none", ({ hub, params }) => {
      const repo = found([...hub.repositories.values()].find(({ id }) => id === Number(params.repository_id)));
      const [, job] = jobOf(repo, params.job_id);
      const stamp = new Date(job.startedAt).toISOString().replace("Z", "0000Z ");
      return {
        status: 200,
        raw: job.log.replace(/.*\n/g, (line) => stamp + line),
        headers: { "content-type": "text/plain" },
      };
    }),
  ),
];
