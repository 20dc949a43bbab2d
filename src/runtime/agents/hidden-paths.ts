import { constants, lstatSync, readdirSync } from "node:fs";
import { join, relative } from "node:path";
import { ProblemError } from "../../problem.js";
import { permitted, realPath, within } from "../process/paths.js";
import type { Launch } from "./adapter.js";

/** The paths in the work tree that the sandbox must hide from a CLI, with links followed. */
export function hiddenPaths(title: string, folder: string, launch: Launch, sandboxed: boolean): string[] {
  const root = realPath(folder) ?? folder;
  const refusal = (path: string, why: string, next: string): ProblemError =>
    new ProblemError({
      code: "agent.repository-code",
      message: `${title} would load ${relative(root, path)} from the work branch, and ${why}.`,
      next: `Remove it from the branch, or ${next}.`,
    });

  // Part by part: a link out of the tree may lead to something that exists only inside the sandbox.
  const follow = (name: string): string[] => {
    let path = root;
    for (const part of name.split("/")) {
      const next = join(path, part);
      if (!lstatSync(path).isDirectory() || !lstatSync(next, { throwIfNoEntry: false })) return [];
      const real = realPath(next);
      if (!real || real === root || !within(root, real)) {
        throw refusal(next, "that is a link to nothing in the work tree", "choose another agent");
      }
      path = real;
    }
    if (!sandboxed) throw refusal(path, "only the sandbox can hide it", "turn the sandbox on");
    return [join(folder, relative(root, path))];
  };

  const nested = sandboxed && launch.nestedInstructions ? filesCalled(launch.nestedInstructions, root, "") : [];
  return [...new Set([...(launch.hidden ?? []), ...nested].flatMap(follow))];
}

function filesCalled(names: readonly string[], root: string, folder: string): string[] {
  if (!permitted(join(root, folder), constants.R_OK | constants.X_OK)) return [];
  return readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (!entry.isDirectory()) return folder && names.includes(entry.name) ? [path] : [];
    return [".git", "node_modules"].includes(entry.name) ? [] : filesCalled(names, root, path);
  });
}
