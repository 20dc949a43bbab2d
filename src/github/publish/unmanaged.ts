import type { ThreadServices } from "../services.js";
import { journalRef } from "../thread/hidden-refs.js";
import { type Located, locate } from "../thread/locate.js";
import { outdatedChecks } from "./checks.js";
import { Statuses } from "./statuses.js";

/** A pull request without a run gets its roll-up with no lease and no hidden branch. */
export async function passUnmanaged(
  services: ThreadServices,
  located: Located,
  statuses = new Statuses(services),
): Promise<void> {
  const { store } = located;
  const wanted = store.run ? undefined : await outdatedChecks(services, located, statuses);
  if (!wanted) return;
  await statuses.write(wanted.commit, wanted.checks);
  // A `/run` may have set pending just before this wrote its pass over it. Then the run's own checks are put back.
  if ((await services.repository.fetch(journalRef(services.refPrefix, store.number))) === store.commit) return;
  const begun = await locate(services, store.number);
  await begun.store.current?.branch.refresh();
  const reread = new Statuses(services);
  const theirs = await outdatedChecks(services, begun, reread);
  if (!theirs) return;
  const blocking = theirs.checks.filter(({ state }) => state !== "success");
  await reread.write(theirs.commit, blocking);
}
