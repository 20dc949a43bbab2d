import { type Problem, ProblemError } from "../../problem.js";
import type { PublishObstacle } from "../publish/obstacles.js";
import { unmergedComment } from "../render/ci.js";
import { undismissedComment } from "../render/notices.js";
import { pullRefusedProblem } from "../render/pull.js";
import type { Services } from "../services.js";
import type { CurrentRun } from "../thread/current-run.js";
import { isHalted } from "../thread/run-standing.js";
import type { ThreadStore } from "../thread/store.js";
import { dropRefused, pauseFor } from "./refused-work.js";
import type { PushRefusal } from "./save.js";

export type Obstacle = PushRefusal | PublishObstacle;

/** Records what follows from something that saving or publishing met. */
export async function applyObstacle(
  services: Pick<Services, "repository" | "refPrefix" | "url">,
  store: ThreadStore,
  obstacle: Exclude<Obstacle, { kind: "announcement-refused" }>,
): Promise<void> {
  switch (obstacle.kind) {
    case "push-refused":
      if (await dropRefused(services.repository, store, obstacle.reason)) return;
      if (!obstacle.work) throw new ProblemError(stateRefused(services.refPrefix, obstacle.reason));
      // The next save puts the work under a hidden ref.
      store.note({ type: "parked", ...obstacle.work });
      return pauseFor(store.current as CurrentRun, branchRefused(obstacle.reason));
    case "branch-missing":
      // The next save pushes it again.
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
    case "dismissal-refused":
      return store.enqueue(`undismissed-${obstacle.review}`, {
        kind: "comment",
        body: undismissedComment(obstacle.by),
      });
  }
}

function branchRefused(reason: string): Problem {
  return {
    code: "push.refused",
    message: "GitHub refused the push to the work branch. The work is saved under a hidden ref, and nothing is lost.",
    next: "Let Towpath push to its branches: exempt `towpath/**` from the rule named below.",
    detail: reason,
  };
}

function stateRefused(prefix: string, reason: string): Problem {
  return {
    code: "state.refused",
    message: `GitHub refused to store the run under \`${prefix}\`.`,
    next: "Give the job `contents: write`, and exempt these refs from the rule named below.",
    detail: reason,
  };
}
