import { existsSync, readdirSync, realpathSync } from "node:fs";
import { join, relative } from "node:path";
import { folderProject } from "../../runtime/journal/folder-project.js";
import { pathInside } from "../../workflow/project-files.js";
import type { SpecFiles } from "./spec-files.js";

/** A working folder, ignored files included. Git's own folder may hold a token, so it is no part of it. */
export function folderFiles(root: string): SpecFiles {
  const project = folderProject(root);
  const realRoot = realpathSync(root);
  const realPath = (path: string): string => relative(realRoot, realpathSync(join(root, path)));
  const isGit = (path: string): boolean => /(?:^|[/\\])\.git(?:[/\\]|$)/i.test(path);
  return {
    read: (path) => (existsSync(join(root, path)) && !isGit(realPath(path)) ? project.read(path) : undefined),
    list: (folder) => {
      try {
        const real = realPath(folder);
        if (pathInside(real) === undefined || isGit(real)) return [];
        return readdirSync(join(root, folder), { withFileTypes: true })
          .map((entry) => ({ name: entry.name, isFolder: entry.isDirectory() }))
          .sort((a, b) => (a.name < b.name ? -1 : 1));
      } catch (error) {
        // A folder that is closed to this user, such as a database's, must not hide the specs beside it.
        if (/^(?:ENOENT|ENOTDIR|EACCES|EPERM|ELOOP|ENAMETOOLONG)$/.test((error as NodeJS.ErrnoException).code ?? ""))
          return [];
        throw error;
      }
    },
  };
}
