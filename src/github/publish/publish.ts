import { save } from "../job/save.js";
import type { Desk } from "../thread/desk.js";
import { isHalted } from "../thread/run-standing.js";
import { outdatedChecks } from "./checks.js";
import { deliver, dueEffects } from "./deliver.js";
import { labelChanges, writeLabels } from "./labels.js";
import { lacksPull, openPull } from "./pull.js";
import { staleStatusComments, writeStatusComments } from "./status-comment.js";

/** Whether GitHub shows anything other than what the journal says. */
export async function isBehindJournal(desk: Desk): Promise<boolean> {
  const { current } = desk;
  if (dueEffects(desk).length > 0) return true;
  if (!current) return desk.thread.pending !== undefined && (await outdatedChecks(desk)) !== undefined;
  if (Object.values(labelChanges(desk)).flat().length > 0) return true;
  return (
    (lacksPull(current) && !isHalted(current.run.state)) ||
    staleStatusComments(desk).length > 0 ||
    (await outdatedChecks(desk)) !== undefined
  );
}

/** Saves what must be saved, then makes GitHub show it. Nothing is shown that a later job would not know of. */
export async function publish(desk: Desk): Promise<void> {
  const { store } = desk;
  do {
    if (store.needsSave) await save(desk, "Save the run");
    // Steps may go on recording while this runs, so what is to be shown is fixed now.
    const saved = store.needsSave ? [] : dueEffects(desk);
    const { current } = desk;
    const length = desk.thread.outbox.size;
    const branchLost = current && lacksPull(current) && (await openPull(desk, current)) === "no branch";
    // Someone deleted it just now. The next save pushes it again.
    if (branchLost) store.needsSave = true;
    if (branchLost || desk.thread.outbox.size > length) continue;
    // Acknowledgements come first, and a dismissal must be in before the roll-up may pass.
    const early = saved.filter(([, { kind }]) => kind === "reaction" || kind === "dismiss");
    await deliver(desk, early);
    const wanted = await outdatedChecks(desk);
    if (wanted) await desk.statuses.write(wanted.commit, wanted.checks);
    await Promise.all([writeStatusComments(desk), writeLabels(desk)]);
    await deliver(
      desk,
      saved.filter((effect) => !early.includes(effect)),
    );
  } while (store.needsSave);
}
