import { stripVTControlCharacters } from "node:util";
import type { GateRequest } from "../../engine/events.js";
import { lastGate } from "../../engine/gates/verdicts.js";
import { awaited, statusOf } from "../../engine/state.js";
import { type Api, isRefusal } from "../client/api.js";
import { isOwnCheck } from "../render/checks.js";
import { ciComment, ciFeedback, type Failure } from "../render/ci.js";
import type { Site } from "../render/view.js";
import { mask, type ThreadServices } from "../services.js";
import { type CurrentRun, viewOf } from "../thread/current-run.js";
import { effectsAbout } from "../thread/state.js";
import type { ThreadStore } from "../thread/store.js";

export interface Ci {
  failures: Failure[];
  /** Checks that ended with no result, such as cancelled ones. The agent cannot mend those, and no merge passes them. */
  abandoned: string[];
  pending: boolean;
}

const FAILED = ["failure", "timed_out", "startup_failure", "error"];
const PASSED = ["success", "neutral", "skipped"];
const ABANDONED = ["cancelled", "stale"];
const LOG_CHARACTERS = 6000;
const MAX_LOGS = 3;

/** The project's own checks on a commit. Towpath's are left out, its relay too. */
export async function readCi({ octokit, repo }: Api, ref: string): Promise<Ci> {
  const [checks, statuses, runs] = await Promise.all([
    octokit.paginate(octokit.checks.listForRef, { ...repo, ref, per_page: 100 }),
    octokit.paginate(octokit.repos.listCommitStatusesForRef, { ...repo, ref, per_page: 100 }),
    // A run that waits for someone's click has no check yet.
    octokit.paginate(octokit.actions.listWorkflowRunsForRepo, { ...repo, head_sha: ref, per_page: 100 }),
  ]);
  const ours = new Set(
    runs.filter(({ path }) => /\/towpath(-relay)?\.yml/.test(path)).map((run) => run.check_suite_id),
  );
  const latest = [...new Map(statuses.toReversed().map((status) => [status.context, status])).values()];
  const all = [
    ...checks
      .filter(({ check_suite }) => !ours.has(check_suite?.id))
      .map(({ id, name, conclusion, html_url, app, output }) => ({
        name,
        outcome: conclusion,
        url: html_url ?? undefined,
        job: app?.slug === "github-actions" ? id : undefined,
        log: [output.title, output.summary, output.text].filter(Boolean).join("\n"),
      })),
    ...latest.map(({ context, state, description }) => ({ name: context, outcome: state, log: description ?? "" })),
  ].filter(({ name }) => !isOwnCheck(name));
  const waiting = runs.some(
    ({ check_suite_id, conclusion }) =>
      !ours.has(check_suite_id) && (conclusion ?? "action_required") === "action_required",
  );
  return {
    failures: all.filter(({ outcome }) => FAILED.includes(outcome ?? "")),
    abandoned: [
      ...all.filter(({ outcome }) => ABANDONED.includes(outcome ?? "")).map(({ name }) => name),
      ...runs
        .filter((run) => !ours.has(run.check_suite_id) && run.conclusion === "startup_failure")
        .map(({ path }) => path),
    ],
    pending: waiting || all.some(({ outcome }) => ![...FAILED, ...PASSED, ...ABANDONED].includes(outcome ?? "")),
  };
}

/** The gate that asked to hear of failing CI: the one that waits, or the last one of a run that has completed. */
function watchingGate({ run: { state } }: CurrentRun): GateRequest | undefined {
  const gate = statusOf(state) === "completed" ? lastGate(state) : awaited(state);
  return gate?.request?.kind === "gate" && gate.request.ciFixes && gate.request.rework ? gate.request : undefined;
}

/** Sends failing CI back to the agent with its log, as often as the gate allows, and after that to a person. */
export async function answerCi(
  services: Pick<ThreadServices, "api" | "secrets">,
  store: ThreadStore,
  site: Site,
): Promise<void> {
  const current = store.current as CurrentRun;
  const { branch, onGitHub, run } = current;
  const gate = watchingGate(current);
  const commit = branch.remote;
  const { runId } = onGitHub;
  const key = `ci-${runId}-${commit}`;
  // A commit that is only now being pushed has no checks.
  if (!gate?.rework || !commit || branch.unpushed || branch.pushedHere === commit || store.knows(key)) return;
  const { failures } = await readCi(services.api, commit);
  if (failures.length === 0) return;
  const tried = effectsAbout(store.thread, "ci").filter((topic) => topic.runId === runId).length;
  const attempt = tried < (gate.ciFixes ?? 0) ? { number: tried + 1, of: gate.ciFixes ?? 0 } : undefined;
  const logged = attempt
    ? await Promise.all(failures.slice(0, MAX_LOGS).map((failure) => withLog(services, failure)))
    : [];
  const body = ciComment(viewOf(store, site), commit, failures, attempt);
  store.enqueue(key, { kind: "comment", body }, { kind: "ci", runId });
  if (attempt)
    run.record({ type: "rewound", path: gate.rework, feedback: { by: ["CI"], text: ciFeedback(commit, logged) } });
}

async function withLog(services: Pick<ThreadServices, "api" | "secrets">, failure: Failure): Promise<Failure> {
  const { octokit, repo } = services.api;
  let { log } = failure;
  try {
    if (failure.job)
      log = String((await octokit.actions.downloadJobLogsForWorkflowRun({ ...repo, job_id: failure.job })).data);
  } catch (error) {
    if (!isRefusal(error)) throw error;
  }
  // What follows the last error is the job's own clean-up.
  const end = log.includes("##[error]") ? log.indexOf("\n", log.lastIndexOf("##[error]")) : -1;
  const tail = log
    .slice(0, end < 0 ? undefined : end)
    .slice(-4 * LOG_CHARACTERS)
    .replace(/^\d{4}-\S+Z /gm, "");
  return { ...failure, log: mask(services, stripVTControlCharacters(tail)).slice(-LOG_CHARACTERS) };
}
