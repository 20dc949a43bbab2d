import { lstatSync } from "node:fs";
import { join } from "node:path";
import { ProblemError } from "../problem.js";
import { realPath, within } from "../sandbox/paths.js";

/** Those of the named paths that the work tree has. Only the sandbox can hide one, and only where it stays in the tree. */
export function hiddenPaths(title: string, folder: string, names: readonly string[], sealed: boolean): string[] {
  const root = realPath(folder) ?? folder;
  const present = names.filter((name) => lstatSync(join(root, name), { throwIfNoEntry: false }));
  return present.map((name) => {
    const real = realPath(join(root, name));
    if (sealed && real && real !== root && within(root, real)) return join(folder, real.slice(root.length));
    throw new ProblemError({
      code: "agent.repository-code",
      message: `${title} would run the plugins in ${name}, which ${sealed ? "links out of the work tree" : "only the sandbox can hide"}.`,
      next: `Remove ${name} from the work branch, or ${sealed ? "choose another agent" : "turn the sandbox on"}.`,
    });
  });
}
