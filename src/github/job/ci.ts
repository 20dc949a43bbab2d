import type { GateRequest } from "../../engine/events.js";
import { isLastGate } from "../../engine/gates/position.js";
import { judgements, lastGate } from "../../engine/gates/verdicts.js";
import { awaited, statusOf, type Visit } from "../../engine/state.js";
import { digest } from "../../steps/checks/compare.js";
import { describeFailures } from "../../steps/checks/outcome.js";
import { type Api, ifRefused } from "../client/api.js";
import { ciComment, ciFailedBeforeComment, ciFeedback, gateCiLine, UNREADABLE_CI } from "../render/ci.js";
import type { Site } from "../render/view.js";
import type { ThreadServices } from "../services.js";
import { type CurrentRun, viewOf } from "../thread/current-run.js";
import { effectsAbout } from "../thread/state.js";
import type { ThreadStore } from "../thread/store.js";
import { compareCi } from "./ci-logs.js";
import { judgeReported, readShownCi } from "./ci-standing.js";
import { listOtherWorkflows, readFailures } from "./read-ci.js";

/** The gate that asked to hear of failing CI: the one that waits, or the last one of a run that has completed. */
function watchingGate({ run: { state } }: CurrentRun): GateRequest | undefined {
  const gate = statusOf(state) === "completed" ? lastGate(state) : awaited(state);
  return gate?.request?.kind === "gate" && gate.request.ciFixes && gate.request.rework ? gate.request : undefined;
}

/** What the gate before a merge says of CI, unless that has passed or the repository has none. Other gates say nothing. */
export async function describeCiAt(api: Api, current: CurrentRun, gate: Visit): Promise<string | undefined> {
  const { bundle, branch, config } = current;
  const isAboutMerging = (gate.request as GateRequest).covers === "diff" || config.merge !== "never";
  if (branch.shown === undefined || !isAboutMerging || !isLastGate(bundle, gate)) return undefined;
  const ci = await readShownCi(api, current).catch(ifRefused);
  // A job that may not read checks must still put the gate to people.
  if (!ci) return UNREADABLE_CI;
  const standing = judgeReported(ci);
  if (standing) return gateCiLine(standing);
  if (ci.checks.some(({ outcome }) => outcome === "passed")) return undefined;
  const hasCi =
    ci.checks.length + ci.runs.length > 0 ||
    (await listOtherWorkflows(api, branch.remote ?? current.onGitHub.base).catch(ifRefused))?.length !== 0;
  return hasCi ? gateCiLine(undefined) : undefined;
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
  // As the run's check, this failure has had its rounds already.
  if (judgements(run.state).some(({ result }) => result?.byCi && result.status === "failed")) return;
  const failures = await readFailures(services.api, commit);
  // Other checks may still fail on this commit, so this key is for these failures alone.
  const comparedKey = `${key}-${digestNames(failures)}`;
  if (failures.length === 0 || store.knows(comparedKey)) return;
  const { added, old, log } = await compareCi(services, failures, await branch.target.forkOf(commit));
  if (added.length === 0) {
    store.note({ type: "delivered", key: comparedKey });
    const body = ciFailedBeforeComment(site, commit, old);
    return store.enqueue(`ci-old-${runId}-${digestNames(old)}`, { kind: "note", body });
  }
  const tried = effectsAbout(store.thread, "ci").filter((topic) => topic.runId === runId).length;
  const attempt = tried < (gate.ciFixes ?? 0) ? { number: tried + 1, of: gate.ciFixes ?? 0 } : undefined;
  const body = ciComment(viewOf(store, site), commit, failures, attempt);
  store.enqueue(key, { kind: attempt ? "note" : "comment", body }, { kind: "ci", runId });
  if (attempt)
    run.record({
      type: "rewound",
      path: gate.rework,
      feedback: { by: ["CI"], text: ciFeedback(commit, failures, describeFailures("", added)), log },
    });
}

function digestNames(failures: readonly { name: string }[]): string {
  return digest(String(failures.map(({ name }) => name).sort()));
}
