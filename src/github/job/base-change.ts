import { waitingGateOf } from "../../engine/gates/resolve.js";
import { lapsedOverrideComment } from "../render/base.js";
import type { CurrentRun } from "../thread/current-run.js";
import type { ThreadStore } from "../thread/store.js";

/**
 * A base that changes the diff does so without a new commit, so what is bound to the commit is taken back here, before
 * any command is looked at. Finished results go stale in the usual way.
 */
export async function applyBaseChange(store: ThreadStore, { run, onGitHub, branch }: CurrentRun): Promise<void> {
  const { override, announcements } = onGitHub;
  if (override?.commit !== undefined && override.commit === branch.shown) {
    const changed = await branch.target.changedByBase({ commit: override.commit, fork: override.fork }, undefined);
    if (changed.length > 0) {
      store.record({ type: "override-lapsed" });
      const body = lapsedOverrideComment(override.by, onGitHub.base, changed);
      store.enqueue(`lapsed-${store.thread.length}`, { kind: "comment", body });
    }
  }

  const gate = waitingGateOf(run.state);
  const { asking, commit, fork } = announcements.at(-1) ?? {};
  if (!gate || gate.asking !== asking || commit === undefined) return;
  const changed = await branch.target.changedByBase({ commit, fork }, gate.request.covers);
  // Asking anew voids the votes so far, and whatever is sent before the new version is posted.
  if (changed.length > 0) run.record({ type: "reopened", path: gate.path, changed: changed.slice(0, 100) });
}
