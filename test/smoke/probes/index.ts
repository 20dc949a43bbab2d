import type { Probe } from "../probe.js";
import { ACTIONS } from "./actions.js";
import { GIT, PUSHES } from "./git.js";
import { DISMISSAL, PERMISSIONS } from "./permissions.js";
import { READING } from "./reading.js";

const ANY_ORDER = [...ACTIONS, ...READING, ...PUSHES, ...GIT];

/** In the order in which they run. Neighbours that need a job share one. */
export const PROBES: readonly Probe[] = [
  ...ANY_ORDER.filter(({ as }) => as === "person"),
  ...ANY_ORDER.filter(({ as }) => as === "job"),
  ...PERMISSIONS,
  ...DISMISSAL,
];
