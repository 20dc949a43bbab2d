// These steps load together, on first use.

export { runChecklists } from "./checklists.js";
export { runConvergence } from "./convergence.js";
export { runInspect } from "./inspect.js";
export { runNextTasks } from "./next-tasks.js";
export { runTickTasks } from "./tick-tasks.js";
