import type { Account } from "./events.js";
import { isAside, type RunState, type Visit } from "./state.js";

/** An agent's account of one visit, with what the visit really did. */
export interface GivenAccount extends Account {
  visit: Visit;
  changed: readonly string[];
  /** The last commit that the visit made. */
  commit?: string;
  /** How many events the run had when the visit ended. */
  after: number;
}

export function noteAccount(state: RunState, visit: Visit, account: Account): void {
  if (isAside(visit)) return;
  const changed = visit.work?.changed ?? [];
  // The attempt that ended the visit may have left the files as an earlier attempt had committed them.
  const commit = visit.work?.commit ?? state.commits.findLast(({ key }) => key === visit.key)?.commit;
  state.accounts.push({ ...account, visit, changed, commit: changed[0] && commit, after: state.length });
}

/** Oldest first. `since` is a number of events. */
export function listAccounts({ accounts }: RunState, since: number): GivenAccount[] {
  return accounts.slice(accounts.findLastIndex(({ after }) => after <= since) + 1);
}

export const NOTHING_TO_DO = "step.nothing-to-do";

/** The step did not do its work, so the run has failed. But nothing is broken: a person is to say whether the agent is right. */
export function foundNothingToDo({ stop }: RunState): boolean {
  return stop?.status === "failed" && stop.problem.code === NOTHING_TO_DO;
}
