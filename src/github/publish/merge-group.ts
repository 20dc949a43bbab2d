import { mergeGroupCheck, ROLL_UP } from "../render/checks.js";
import type { ThreadServices } from "../services.js";
import { getPull } from "../thread/locate.js";
import { Statuses } from "./statuses.js";
/** A queued pull request's roll-up carries over to its merge group, whose commit no gate has seen. */
export async function reportMergeGroup(services: ThreadServices, number: number, commit: string): Promise<void> {
  const statuses = new Statuses(services);
  const pull = await getPull(services.api, number);
  const rollUp = pull && (await statuses.on(pull.head.sha)).get(ROLL_UP);
  await statuses.write(commit, [mergeGroupCheck(number, rollUp?.state === "success")]);
}
