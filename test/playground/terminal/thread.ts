import type { Stage } from "../stage.js";
import { Story } from "../story.js";
import { PlayError } from "./terminal.js";

/** An issue or pull request by its number, by default the newest, with the pull request that it is or has. */
export async function findThread(stage: Stage, wanted?: number) {
  const number = wanted ?? stage.repo.issues.at(-1)?.number;
  if (number === undefined) throw new PlayError("There is no issue yet. Open one with `play issue`.");
  if (!stage.repo.issues.some((issue) => issue.number === number)) {
    throw new PlayError(`There is no issue or pull request #${number}.`);
  }
  const [pull] = await new Story(stage, number).pulls();
  const issue = Number(/^towpath\/(\d+)-/.exec(pull?.head.ref ?? "")?.[1] ?? number);
  return {
    number,
    /** The issue's and the pull request's. */
    numbers: [...new Set([issue, pull?.number ?? number])],
    pull,
    requirePull() {
      if (!pull) throw new PlayError(`#${number} has no pull request.`);
      return pull;
    },
  };
}

export type Thread = Awaited<ReturnType<typeof findThread>>;
