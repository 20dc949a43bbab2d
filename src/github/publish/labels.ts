import { labelsOf } from "../../engine/board.js";
import { ifMissing, isRefusal } from "../client/api.js";
import { shownLane } from "../render/lane.js";
import type { ThreadServices } from "../services.js";
import type { ThreadReader } from "../thread/reader.js";
import type { ThreadStore } from "../thread/store.js";

interface LabelChanges {
  add: string[];
  remove: string[];
}

/** How the thread's labels differ from its run's lane and marks. Labels that the board does not name are never touched. */
export function labelChanges(store: ThreadStore, reader: ThreadReader): LabelChanges {
  const { current } = store;
  if (!current || reader.timeline(store.number).isGone) return { add: [], remove: [] };
  const { board } = current.bundle.root;
  const { state } = current.run;
  const marks = labelsOf(state, current.bundle.root).filter((name) => board.marks.has(name));
  const wanted = [shownLane(state, current.bundle.root, store.thread) ?? [], marks].flat();
  const ours = [...[...board.lanes.values()].map(({ name }) => name), ...board.marks.keys()];
  const timeline = reader.timeline(store.number);
  return {
    add: wanted.filter((name) => !timeline.hasLabel(name)),
    remove: ours.filter((name) => !wanted.includes(name) && timeline.hasLabel(name)),
  };
}

export async function writeLabels(
  services: Pick<ThreadServices, "api" | "log">,
  store: ThreadStore,
  reader: ThreadReader,
): Promise<void> {
  const { octokit, repo } = services.api;
  const { add, remove } = labelChanges(store, reader);
  const issue = { ...repo, issue_number: store.number };
  const timeline = reader.timeline(store.number);
  try {
    for (const name of remove) {
      await octokit.issues.removeLabel({ ...issue, name }).catch(ifMissing);
      timeline.labelled(name, false);
    }
    if (add.length > 0) await octokit.issues.addLabels({ ...issue, labels: add });
    for (const name of add) timeline.labelled(name, true);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    services.log(`GitHub refused a lane's label: ${(error as Error).message}`);
  }
}
