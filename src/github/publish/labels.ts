import { labelsOf } from "../../engine/board.js";
import { ifMissing, isRefusal } from "../client/api.js";
import { shownLane } from "../render/lane.js";
import type { Desk } from "../thread/desk.js";

interface LabelChanges {
  add: string[];
  remove: string[];
}

/** How the thread's labels differ from its run's lane and marks. Labels that the board does not name are never touched. */
export function labelChanges(desk: Desk): LabelChanges {
  const { current, store } = desk;
  if (!current) return { add: [], remove: [] };
  const { board } = current.bundle.root;
  const { state } = current.run;
  const marks = labelsOf(state, current.bundle.root).filter((name) => board.marks.has(name));
  const wanted = [shownLane(state, current.bundle.root, desk.thread) ?? [], marks].flat();
  const ours = [...[...board.lanes.values()].map(({ name }) => name), ...board.marks.keys()];
  const timeline = desk.timeline(store.number);
  return {
    add: wanted.filter((name) => !timeline.hasLabel(name)),
    remove: ours.filter((name) => !wanted.includes(name) && timeline.hasLabel(name)),
  };
}

export async function writeLabels(desk: Desk): Promise<void> {
  const { octokit, repo } = desk.services.api;
  const { add, remove } = labelChanges(desk);
  const issue = { ...repo, issue_number: desk.store.number };
  const timeline = desk.timeline(desk.store.number);
  try {
    for (const name of remove) {
      await octokit.issues.removeLabel({ ...issue, name }).catch(ifMissing);
      timeline.labelled(name, false);
    }
    if (add.length > 0) await octokit.issues.addLabels({ ...issue, labels: add });
    for (const name of add) timeline.labelled(name, true);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    desk.services.log(`GitHub refused a lane's label: ${(error as Error).message}`);
  }
}
