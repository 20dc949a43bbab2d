import { code } from "./inert.js";
import type { Site } from "./view.js";

/** What `/retry` found on the default branch. `keys` are those that differed from the run's. */
export function configurationReply({ defaultBranch }: Site, keys: readonly string[]): string {
  const source = `the configuration on ${code(defaultBranch)}`;
  if (keys.length === 0) return `Nothing has failed, and the run has ${source} already.`;
  return `The run now uses ${source}. Changed: ${keys.map((key) => code(key)).join(", ")}.`;
}
