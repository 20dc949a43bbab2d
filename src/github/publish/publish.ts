import { ROLL_UP } from "../render/checks.js";
import type { Working } from "../render/status.js";
import type { ThreadServices } from "../services.js";
import type { Located } from "../thread/locate.js";
import type { ThreadReader } from "../thread/reader.js";
import { isHalted } from "../thread/run-standing.js";
import { listSpentLabels } from "../thread/spent-labels.js";
import { outdatedChecks } from "./checks.js";
import { deliver, dueEffects } from "./deliver.js";
import { labelChanges, writeLabels } from "./labels.js";
import type { PublishObstacle } from "./obstacles.js";
import { lacksPull, openPull } from "./pull.js";
import type { RunMarks } from "./run-marks.js";
import { removeSpentLabels } from "./start-labels.js";
import { staleStatusComments, writeStatusComments } from "./status-comment.js";
import type { Statuses } from "./statuses.js";

export interface PublishContext {
  services: ThreadServices;
  located: Located;
  reader: ThreadReader;
  statuses: Statuses;
  marks: RunMarks;
  /** What the running steps are doing. Undefined while there are none. */
  working(): Working | undefined;
}

/** Whether GitHub shows anything other than what the journal says. */
export async function isBehindJournal(context: PublishContext): Promise<boolean> {
  const { services, located, reader, statuses, marks } = context;
  const { store } = located;
  const { current } = store;
  if (dueEffects(store).length > 0 || (await marks.areOutdated())) return true;
  if (!current && !store.thread.pending) return false;
  if (current && lacksPull(current) && !isHalted(current.run.state)) return true;
  if (Object.values(labelChanges(store, reader)).flat().length > 0) return true;
  if (listSpentLabels(store, reader).length > 0) return true;
  if (staleStatusComments(services, store, reader, undefined).length > 0) return true;
  return (await outdatedChecks(services, located, statuses)) !== undefined;
}

/**
 * Makes GitHub show what has been saved. It notes what it has done, and never changes the run: what GitHub refuses is
 * returned.
 */
export async function publish(context: PublishContext): Promise<PublishObstacle[]> {
  const { services, located, reader, statuses } = context;
  const { store } = located;
  // Steps may go on recording while this runs, so what is to be shown is fixed now.
  const saved = store.needsSave ? [] : dueEffects(store);
  const queued = store.thread.outbox.size;
  const obstacle = store.current && lacksPull(store.current) && (await openPull(services, store, reader));
  if (obstacle) return [obstacle];
  if (store.thread.outbox.size > queued) return [];

  // Once a start is acknowledged, no push may pass unseen. Acknowledgements come next, and
  // a dismissal must be in before the roll-up may pass.
  const early = saved.filter(({ effect }) => effect.kind === "reaction" || effect.kind === "dismiss");
  const late = saved.filter((entry) => !early.includes(entry));
  const obstacles = await catchFailure(context.marks.write());
  obstacles.push(...(await deliver(services, store, reader, early)));
  const wanted = await outdatedChecks(services, located, statuses);
  // The run may have ended meanwhile. It passes only once that is saved, and what people asked for has been applied.
  const passes = wanted?.checks.some(({ name, state }) => name === ROLL_UP && state === "success");
  const isTooEarly = passes && (store.needsSave || context.working() !== undefined);
  if (wanted && !isTooEarly) await statuses.write(wanted.commit, wanted.checks);
  const written = await Promise.allSettled([
    writeStatusComments(services, store, reader, context.working()),
    writeLabels(services, store, reader),
  ]);
  for (const result of written)
    if (result.status === "rejected") obstacles.push({ kind: "publishing-failed", error: result.reason });
  obstacles.push(...(await deliver(services, store, reader, late)));
  // The sweep finds an issue by its label, so that goes last.
  if (obstacles.length > 0 || store.needsSave) return obstacles;
  return catchFailure(removeSpentLabels(services, store, reader));
}

function catchFailure(writing: Promise<void>): Promise<PublishObstacle[]> {
  return writing.then(
    () => [],
    (error) => [{ kind: "publishing-failed", error }],
  );
}
