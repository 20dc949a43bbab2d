/** What people do at random, with its weight. */
export const WHIMS = {
  proceed: 40,
  approve: 4,
  "approve twice": 2,
  "approve a commit": 2,
  "approvals cross": 3,
  "approving review": 5,
  "request changes": 2,
  "late approving review": 2,
  "late request for changes": 2,
  "review in a pause": 2,
  revise: 5,
  status: 1,
  ask: 3,
  pause: 2,
  retry: 1,
  cancel: 1,
  run: 1,
  restart: 2,
  outsider: 2,
  "unknown permission": 2,
  "lasting fault": 5,
  push: 7,
  "push and approve": 3,
  "edit approved spec": 2,
  "push a bug": 2,
  "push a secret": 3,
  "purge a secret": 0,
  squash: 1,
  "drop a commit": 1,
  "push to base": 3,
  "push a bug to base": 1,
  "update branch": 2,
  retarget: 3,
  "retarget and approve": 1,
  "rewind base": 1,
  "rename default branch": 2,
  "second pull": 1,
  "delete comment": 3,
  "delete branch": 1,
  "remove label": 1,
  "close issue": 1,
  "delete issue": 2,
  close: 1,
};

export type Whim = keyof typeof WHIMS;

/** What puts a late gate or a green roll-up to the test, once the passing faults have stopped. */
export const LATE_WHIMS = {
  push: 8,
  "edit approved spec": 3,
  "push a bug": 2,
  "push a secret": 2,
  squash: 1,
  "drop a commit": 1,
  "update branch": 2,
  retarget: 3,
  "rewind base": 1,
  "rename default branch": 2,
  "lasting fault": 2,
} satisfies Partial<Record<Whim, number>>;

/** Ways to pass the first gate while somebody else is still at it. */
export const CROSSING_WHIMS = {
  "approvals cross": 5,
  "late approving review": 1,
  "late request for changes": 1,
  "review in a pause": 1,
} satisfies Partial<Record<Whim, number>>;

export const ENDS_RUN: Whim[] = ["cancel", "restart", "delete branch", "remove label", "close", "close issue"];

/** After one of these, a finished step may run once more. */
export const CHANGES_WORK: Whim[] = [
  "request changes",
  "late request for changes",
  "revise",
  "run",
  "restart",
  "remove label",
  "delete branch",
  "push",
  "push and approve",
  "edit approved spec",
  "push a bug",
  "push a secret",
  "purge a secret",
  "squash",
  "drop a commit",
  "push to base",
  "push a bug to base",
  "update branch",
  "retarget",
  "retarget and approve",
  "rewind base",
];

export const NEEDS_ISSUE: Whim[] = ["run", "restart", "remove label", "close issue", "delete issue"];
