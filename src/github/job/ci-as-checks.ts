import { CONFIG_PATH } from "../../config/config.js";
import { ProblemError } from "../../problem.js";
import type { CiResult } from "../../steps/checks/ci-check.js";
import type { CiStanding } from "../render/ci.js";
import { ciWaitComment } from "../render/ci-wait.js";
import type { Site } from "../render/view.js";
import type { ThreadServices } from "../services.js";
import { type CurrentRun, viewOf } from "../thread/current-run.js";
import type { ThreadStore } from "../thread/store.js";
import { compareCi } from "./ci-logs.js";
import { judgeCi, judgeReported, namesWith, readExpectedCi } from "./ci-standing.js";
import { listExpectedWorkflows } from "./expected-workflows.js";
import { type Ci, failuresIn, readCi } from "./read-ci.js";

type CiServices = Pick<ThreadServices, "api" | "repository" | "secrets" | "clock">;

const LATE_AFTER_MS = 3600_000;
const DEAD_AFTER_MS = 24 * 3600_000;

/** With `checks: ci`: what CI came to on the commit. Undefined until it has ended there. */
export async function readCiResult(
  services: CiServices,
  current: CurrentRun,
  commit: string,
): Promise<CiResult | undefined> {
  const { branch } = current;
  if (branch.shown === undefined) {
    throw new ProblemError({
      code: "checks.nothing-for-ci",
      message: "The run has changed no file, so there is no pull request for CI to run on.",
      next: `Put the checks after a step that commits, or take \`checks: ci\` out of ${CONFIG_PATH}.`,
    });
  }
  if (branch.remote !== commit) return undefined;
  const ci = await readCi(services.api, commit);
  if (await findWhatIsAwaited(services, current, commit, ci)) return undefined;
  const failures = failuresIn(ci);
  const base = failures.length > 0 ? await branch.target.forkOf(commit) : undefined;
  const [passed, skipped] = [namesWith(ci.checks, "passed"), namesWith(ci.checks, "skipped")];
  return { ...(await compareCi(services, failures, base)), passed, skipped, base };
}

/** For a run that waits for CI: has it carry on once there is a result, or says what a person must do to get one. */
export async function watchCi(services: CiServices, store: ThreadStore, site: Site): Promise<void> {
  const current = store.current as CurrentRun;
  const { run, branch, onGitHub } = current;
  const commit = run.state.ciCommit;
  const hasMoved = branch.behind || commit === undefined || branch.shown !== commit;
  // A commit that is only now being pushed has no checks, and without a pull request most CI does not start.
  if (!hasMoved && (branch.unpushed || !onGitHub.pull)) return;
  const awaited = hasMoved
    ? undefined
    : await findWhatIsAwaited(services, current, commit, await readCi(services.api, commit));
  if (!awaited) return run.record({ type: "resumed" });

  const waitedMs = services.clock.now().getTime() - Date.parse(run.state.updatedAt);
  const isLate = waitedMs >= (awaited.kind === "running" ? DEAD_AFTER_MS : LATE_AFTER_MS);
  const needsClick = site.ciNeedsClick && onGitHub.ownBranch;
  const isStarting = !isLate && (awaited.kind === "running" || (awaited.kind === "missing" && !needsClick));
  // The status comment says that the run waits.
  if (isStarting) return;
  const topic = ["missing", "needs-approval"].includes(awaited.kind) ? "start" : awaited.kind;
  const key = `${topic}-${commit}${isLate && topic === "start" ? "-late" : ""}`;
  const body = ciWaitComment(viewOf(store, site), awaited, needsClick);
  store.enqueue(`ci-wait-${onGitHub.runId}-${key}`, { kind: "comment", body });
}

/** Undefined when CI has a result: something passed or failed, and nothing that should run is still to come. */
async function findWhatIsAwaited(
  services: CiServices,
  current: CurrentRun,
  commit: string,
  ci: Ci,
): Promise<CiStanding | undefined> {
  // A failure may be an old one, so the other checks are waited for too.
  const others = ci.checks.filter(({ outcome }) => outcome !== "failed" && outcome !== "abandoned");
  const open = judgeReported({
    checks: others,
    runs: ci.runs.filter(({ outcome }) => !["failed", "abandoned"].includes(outcome)),
  });
  if (open) return open;
  // Without this, some other check that passed could stand for tests that Towpath's push never started.
  const expected = await listExpectedWorkflows(services, commit, current.onGitHub.base);
  const unstarted = expected.filter((path) => !ci.runs.some(({ name }) => name.split("@")[0] === path));
  if (unstarted.length > 0) return { kind: "missing", names: unstarted };
  if (failuresIn(ci).length > 0) return undefined;
  const standing = judgeCi(ci, await readExpectedCi(services.api, current, ci), false);
  return standing.kind === "green" ? undefined : standing;
}
