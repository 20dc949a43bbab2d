import { type Problem, ProblemError } from "../../problem.js";
import { isNameClash } from "../../runtime/git/push-result.js";
import type { PublishObstacle } from "../publish/obstacles.js";
import { unmergedComment } from "../render/ci.js";
import { addSentence, describeFault } from "../render/faults.js";
import { undismissedComment } from "../render/notices.js";
import { pullRefusedProblem } from "../render/pull.js";
import type { CurrentRun } from "../thread/current-run.js";
import { isHalted } from "../thread/run-standing.js";
import { dropEffect, type FailureContext } from "./failures.js";
import { dropRefused, pauseFor } from "./refused-work.js";
import type { PushRefusal } from "./save.js";

export type Obstacle = PushRefusal | PublishObstacle;

/** Records what follows from something that saving or publishing met. */
export async function applyObstacle(
  context: FailureContext,
  obstacle: Exclude<Obstacle, { kind: "publishing-failed" }>,
): Promise<void> {
  const { services, store } = context;
  switch (obstacle.kind) {
    case "push-refused":
      if (!obstacle.error && (await dropRefused(services.repository, store, obstacle.reason))) return;
      if (!obstacle.work) throw new ProblemError(stateRefused(services.refPrefix, obstacle.reason));
      // The next save puts the work under a hidden ref.
      store.note({ type: "parked", ...obstacle.work });
      return pauseFor(store.current as CurrentRun, describeUnpushed(context, obstacle));
    case "branch-missing":
      // The next pass ends the run if it was the work branch, and opens the pull request if the base has a new name.
      return store.requireSave();
    case "pull-refused": {
      const { run, onGitHub } = store.current as CurrentRun;
      const problem = pullRefusedProblem(services.url, onGitHub, obstacle);
      if (!isHalted(run.state)) run.record({ type: "stopped", status: "failed", problem });
      return;
    }
    case "merge-refused":
      store.note({ type: "delivered", key: obstacle.key });
      return store.enqueue(`un${obstacle.key}`, { kind: "comment", body: unmergedComment(obstacle.reason) });
    case "effect-refused":
      return dropEffect(context, obstacle.key, obstacle.error);
    case "dismissal-refused":
      return store.enqueue(`undismissed-${obstacle.review}`, {
        kind: "comment",
        body: undismissedComment(obstacle.by),
      });
  }
}

const PARKED = "The work is saved, and nothing is lost.";

function describeUnpushed({ services, store }: FailureContext, { reason, error }: PushRefusal): Problem {
  if (error) {
    const cause = describeFault(error, services.url, services.job.runId);
    return { ...addSentence(cause, `So the work branch could not be pushed. ${PARKED}`), code: "push.failed" };
  }
  if (isNameClash(reason)) {
    const branch = store.thread.onGitHub?.branch;
    return {
      code: "branch.name-clash",
      message: `Git cannot have the branch \`${branch}\` beside one named \`towpath\`, or one whose name begins with \`${branch}/\`. ${PARKED}`,
      next: "Rename or delete that other branch.",
      detail: reason,
    };
  }
  return {
    code: "push.refused",
    message: `GitHub refused the push to the work branch. ${PARKED}`,
    next: "Fix what GitHub names below. If that is a rule, exempt `towpath/**` from it.",
    detail: reason,
  };
}

function stateRefused(prefix: string, reason: string): Problem {
  const name = prefix.replace(/^refs\/heads\//, "");
  return {
    code: "state.refused",
    message: `GitHub refused to store the run under \`${prefix}\`.`,
    next: isNameClash(reason)
      ? `Rename or delete the branch or ref named \`${name}\`, \`${name}/runs\` or \`${name}/work\`: git cannot have it beside Towpath's own.`
      : "Fix what GitHub names below: the job needs `contents: write`, and these refs must be exempt from rules.",
    detail: reason,
  };
}
