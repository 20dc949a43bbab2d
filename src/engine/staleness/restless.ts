import type { Problem } from "../../problem.js";

/** Each round follows a decision, a push or a stale verdict. Steps that keep making each other stale would never end. */
export const MAX_ROUNDS = 25;

export const RESTLESS: Problem = {
  code: "run.restless",
  message: `The run went back over its work ${MAX_ROUNDS} times in a row without coming to rest.`,
  next: "Look for steps with `covers` that change each other's files.",
};
