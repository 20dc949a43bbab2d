import { stripVTControlCharacters } from "node:util";
import type { GateRequest } from "../../engine/events.js";
import { isLastGate } from "../../engine/gates/position.js";
import { lastGate } from "../../engine/gates/verdicts.js";
import { awaited, statusOf, type Visit } from "../../engine/state.js";
import { type Api, ifRefused, isRefusal } from "../client/api.js";
import { ciComment, ciFeedback, type Failure, gateCiLine, UNREADABLE_CI } from "../render/ci.js";
import type { Site } from "../render/view.js";
import { mask, type ThreadServices } from "../services.js";
import { type CurrentRun, viewOf } from "../thread/current-run.js";
import { effectsAbout } from "../thread/state.js";
import type { ThreadStore } from "../thread/store.js";
import { judgeReported, readShownCi } from "./ci-standing.js";
import { failuresIn, readCi } from "./read-ci.js";

const LOG_CHARACTERS = 6000;
const MAX_LOGS = 3;

/** The gate that asked to hear of failing CI: the one that waits, or the last one of a run that has completed. */
function watchingGate({ run: { state } }: CurrentRun): GateRequest | undefined {
  const gate = statusOf(state) === "completed" ? lastGate(state) : awaited(state);
  return gate?.request?.kind === "gate" && gate.request.ciFixes && gate.request.rework ? gate.request : undefined;
}

/** What the gate before a merge says of CI, unless that has passed. Other gates say nothing. */
export async function describeCiAt(api: Api, current: CurrentRun, gate: Visit): Promise<string | undefined> {
  const { bundle, branch, config } = current;
  const isAboutMerging = (gate.request as GateRequest).covers === "diff" || config.merge !== "never";
  if (branch.shown === undefined || !isAboutMerging || !isLastGate(bundle, gate)) return undefined;
  const ci = await readShownCi(api, current).catch(ifRefused);
  // A job that may not read checks must still put the gate to people.
  if (!ci) return UNREADABLE_CI;
  const standing = judgeReported(ci);
  return standing || !ci.checks.some(({ outcome }) => outcome === "passed") ? gateCiLine(standing) : undefined;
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
  if (!gate?.rework || !commit || branch.unpushed || store.knows(key)) return;
  const failures = failuresIn(await readCi(services.api, commit));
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
