import { type Api, ifMissing, isRefusal } from "../client/api.js";
import type { ThreadServices } from "../services.js";
import type { ThreadReader } from "../thread/reader.js";
import { isAbandoned } from "../thread/run-standing.js";
import { listSpentLabels } from "../thread/spent-labels.js";
import type { ThreadStore } from "../thread/store.js";

export async function removeSpentLabels(
  services: Pick<ThreadServices, "api" | "log">,
  store: ThreadStore,
  reader: ThreadReader,
): Promise<void> {
  const { octokit, repo } = services.api;
  for (const { on, name } of listSpentLabels(store, reader)) {
    try {
      await octokit.issues.removeLabel({ ...repo, issue_number: on, name }).catch(ifMissing);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      services.log(`GitHub refused to remove the label ${name}: ${(error as Error).message}`);
    }
    reader.timeline(on).labelled(name, false);
  }
}

export async function addStartLabel(
  { octokit, repo }: Api,
  { run, number }: ThreadStore,
  reader: ThreadReader,
  name: string,
): Promise<void> {
  if (run && isAbandoned(run.state)) return;
  await octokit.issues.addLabels({ ...repo, issue_number: number, labels: [name] });
  reader.timeline(number).labelled(name, true);
}
