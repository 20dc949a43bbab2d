import { found, HttpError, invalid } from "../core/http.js";
import { type Call, counted, created, NO_CONTENT, ok, paged, type Reply, route, undescribed } from "../core/route.js";
import { isAncestor } from "../git/backend.js";
import { appJson, type Json, nodeId, repositoryJson, userJson } from "../json/accounts.js";
import { commitJson } from "../json/git.js";
import { minimalPullsJson } from "../json/pulls.js";
import { raise } from "../model/events.js";
import { checkLength } from "../model/issues.js";
import type { Repository } from "../model/repository.js";
import { latestCheckRuns, latestStatuses, rulesFor } from "../model/rules.js";
import type { Actor, App, CheckRun, Status } from "../model/types.js";
import { commitOf } from "./lookup.js";

function statusJson(repo: Repository, sha: string, status: Status): Json {
  return {
    id: status.id,
    node_id: nodeId("SC", status.id),
    state: status.state,
    context: status.context,
    description: status.description,
    target_url: status.targetUrl,
    url: `${repo.apiUrl}/statuses/${sha}`,
    avatar_url: null,
    created_at: status.createdAt,
    updated_at: status.createdAt,
  };
}

function signedStatusJson(repo: Repository, sha: string, status: Status): Json {
  return { ...statusJson(repo, sha, status), creator: userJson(repo.hub, status.creator) };
}

function listStatuses(call: Call): Reply {
  const sha = commitOf(call, call.params.ref, 404);
  return paged(call, call.repo.statuses.get(sha) ?? [], (status) => signedStatusJson(call.repo, sha, status));
}

/** As on GitHub: at most ten, and the commit need not be their head. */
function branchesWith(repo: Repository, sha: string): Json[] {
  return repo.git
    .refs("refs/heads/")
    .filter(([, tip]) => isAncestor(repo.git, sha, tip))
    .slice(0, 10)
    .map(([ref, tip]) => ({
      name: ref.slice("refs/heads/".length),
      commit: { sha: tip, url: `${repo.apiUrl}/commits/${tip}` },
      protected: rulesFor(repo, ref).length > 0,
    }));
}

function createStatus(call: Call): Reply {
  const { hub, repo, actor, body, params } = call;
  const { sha } = params;
  if (repo.git.commit(sha)?.sha !== sha) throw new HttpError(422, `No commit found for SHA: ${sha}`);
  const { state, context = "default", description = null, target_url: targetUrl = null } = body;
  checkLength("Status", "description", description, 140);
  if (/[\u{10000}-\u{10ffff}]/u.test(description ?? "")) {
    throw invalid("Status", "description doesn't accept 4-byte Unicode", "description");
  }
  if (targetUrl && !/^https?:\/\//.test(targetUrl))
    throw invalid("Status", "target_url must use http(s) scheme", "target_url");
  const earlier = repo.statuses.get(sha) ?? [];
  if (earlier.filter((status) => status.context.toLowerCase() === context.toLowerCase()).length >= 1000) {
    throw invalid("Status", "This SHA and context has reached the maximum number of statuses.");
  }
  const app = "app" in actor ? actor.app : undefined;
  const status = {
    id: hub.nextId(),
    state,
    context,
    description,
    targetUrl,
    creator: actor.user,
    app,
    createdAt: hub.timestamp(),
  };
  repo.statuses.set(sha, [status, ...earlier]);
  const json = signedStatusJson(repo, sha, status);
  raise(repo, actor, "status", () => ({
    ...json,
    sha,
    name: repo.fullName,
    commit: commitJson(repo, sha),
    branches: branchesWith(repo, sha),
  }));
  return created(json);
}

function checkRunJson(repo: Repository, run: CheckRun): Json {
  const url = `${repo.apiUrl}/check-runs/${run.id}`;
  return {
    id: run.id,
    node_id: nodeId("CR", run.id),
    name: run.name,
    head_sha: run.sha,
    status: run.status,
    conclusion: run.conclusion,
    started_at: run.startedAt,
    completed_at: run.completedAt,
    external_id: run.externalId,
    url,
    html_url: `${repo.htmlUrl}/runs/${run.id}`,
    details_url: run.detailsUrl,
    check_suite: { id: run.suiteId },
    output: { ...run.output, annotations_count: run.annotations.length, annotations_url: `${url}/annotations` },
    app: appJson(repo.hub, run.app),
    pull_requests: minimalPullsJson(repo, ({ headSha }) => headSha === run.sha),
  };
}

/** Presses a button of the newest check run with this name. */
export function pressButton(repo: Repository, actor: Actor, sha: string, name: string, label: string): void {
  const run = latestCheckRuns(repo, sha).find((candidate) => candidate.name === name);
  const button = run?.status === "completed" && run.actions.find((action) => action.label === label);
  if (!button) throw new HttpError(422, `The check ${name} shows no button ${label}`);
  raise(repo, actor, "check_run.requested_action", () => ({
    check_run: checkRunJson(repo, run),
    requested_action: { identifier: button.identifier },
  }));
}

function checkRunOf({ repo, params }: Call): CheckRun {
  return found(repo.checkRuns.get(Number(params.check_run_id)));
}

function appOf({ actor }: Call): App {
  if (actor.kind !== "installation") throw new HttpError(403, "You must authenticate via a GitHub App.");
  return actor.app;
}

function update({ hub, repo, body }: Call, run: CheckRun): Json {
  // A run that has completed cannot be taken up again.
  const status = body.conclusion || run.conclusion ? "completed" : (body.status ?? run.status);
  const conclusion = status === "completed" ? (body.conclusion ?? run.conclusion) : null;
  if (!["queued", "in_progress", "completed"].includes(status))
    throw invalid("CheckRun", undefined, "status", "invalid");
  if (conclusion === "stale" || (status === "completed" && !conclusion)) {
    throw invalid("CheckRun", undefined, "conclusion", "invalid");
  }
  const { annotations = [], images: _, ...output } = body.output ?? {};
  Object.assign(run, {
    status,
    conclusion,
    name: body.name ?? run.name,
    completedAt: conclusion ? hub.timestamp() : null,
    detailsUrl: body.details_url ?? run.detailsUrl,
    externalId: body.external_id ?? run.externalId,
    output: { ...run.output, ...output },
    annotations: [...run.annotations, ...annotations],
    actions: body.actions ?? run.actions,
  });
  repo.checkRuns.set(run.id, run);
  return checkRunJson(repo, run);
}

export const checkRoutes = [
  route("POST ~/statuses/{sha}", "statuses", "write", createStatus),
  route("GET ~/commits/{ref}/statuses", "statuses", "none", listStatuses),
  undescribed(route("GET ~/statuses/{ref}", "statuses", "none", listStatuses)),
  route("GET ~/commits/{ref}/status", "statuses", "none", (call) => {
    const { repo } = call;
    const sha = commitOf(call, call.params.ref, 404);
    const latest = latestStatuses(repo, sha);
    const states = new Set(latest.map(({ state }) => (state === "error" ? "failure" : state)));
    const state = ["failure", "pending", "success"].find((worst) => states.has(worst)) ?? "pending";
    const url = `${repo.apiUrl}/commits/${sha}`;
    const summary = {
      state,
      sha,
      total_count: latest.length,
      repository: repositoryJson(repo),
      commit_url: url,
      url: `${url}/status`,
    };
    return paged(
      call,
      latest,
      (status) => statusJson(repo, sha, status),
      (statuses) => ({ ...summary, statuses }),
    );
  }),
  route("GET ~/commits/{ref}/check-runs", "checks", "none", (call) => {
    const { repo, query } = call;
    const sha = commitOf(call, call.params.ref);
    const all =
      query.filter === "all"
        ? [...repo.checkRuns.values()].filter((run) => run.sha === sha)
        : latestCheckRuns(repo, sha);
    const runs = all.filter(
      ({ name, status, app }) =>
        name === (query.check_name ?? name) &&
        status === (query.status ?? status) &&
        app.id === Number(query.app_id ?? app.id),
    );
    return counted(call, "check_runs", runs.toReversed(), (run) => checkRunJson(repo, run));
  }),
  route("POST ~/check-runs", "checks", "none", (call) => {
    const app = appOf(call);
    return created(
      update(call, {
        id: call.hub.nextId("job"),
        app,
        suiteId: app.id,
        sha: commitOf(call, call.body.head_sha),
        name: call.body.name,
        status: "queued",
        conclusion: null,
        startedAt: call.hub.timestamp(),
        completedAt: null,
        detailsUrl: null,
        externalId: "",
        output: { title: null, summary: null, text: null },
        annotations: [],
        actions: [],
      }),
    );
  }),
  route("GET ~/check-runs/{check_run_id}", "checks", "none", (call) => ok(checkRunJson(call.repo, checkRunOf(call)))),
  route("PATCH ~/check-runs/{check_run_id}", "checks", "none", (call) => {
    const run = checkRunOf(call);
    const app = appOf(call);
    if (run.app !== app)
      throw new HttpError(
        403,
        `Invalid app_id \`${app.id}\` - check run can only be modified by the GitHub App that created it.`,
      );
    return ok(update(call, run));
  }),
  // GitHub has this only on its web pages. The playground needs a way to it.
  undescribed(
    route("POST ~/check-runs/{check_run_id}/press", "checks", "write", (call) => {
      const { sha, name } = checkRunOf(call);
      pressButton(call.repo, call.actor, sha, name, call.body.label);
      return NO_CONTENT;
    }),
  ),
  route("GET ~/check-runs/{check_run_id}/annotations", "checks", "none", (call) => {
    const { annotations, sha } = checkRunOf(call);
    const unset = { start_column: null, end_column: null, title: null, raw_details: null };
    return paged(call, annotations, (note) => ({ ...unset, ...note, blob_href: `${call.repo.htmlUrl}/tree/${sha}` }));
  }),
];
