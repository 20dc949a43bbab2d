import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { ProjectRepository } from "../../src/runtime/git/project-repository.js";
import type { HostedRepository } from "../local-github/hosted-repository.js";

const open = (folder: string) => new ProjectRepository(folder, { PATH: process.env.PATH });

/** The submodules that are checked out in a folder, each with the key of its URL and its repository's name. */
function listSubmodules(folder: string) {
  const read = (...args: string[]) => open(folder).attempt("config", "--file", ".gitmodules", ...args).stdout;
  if (!existsSync(join(folder, ".gitmodules"))) return [];
  const paths = read("-z", "--get-regexp", "^submodule\\..*\\.path$").matchAll(/([^\0]+)\.path\n([^\0]+)/g);
  return [...paths]
    .map(([, section, path]) => {
      const key = `${section}.url`;
      return { key, folder: join(folder, path), name: basename(read("--get", key).trim(), ".git") };
    })
    .filter((submodule) => existsSync(join(submodule.folder, ".git")));
}

/** Makes the copy fetch the project's submodules from beside itself. */
export function redirectSubmodules(project: string, copy: string) {
  for (const { key, name } of listSubmodules(project))
    open(copy).attempt("config", "--file", ".gitmodules", key, `../${name}.git`);
}

/** Serves what a clone leaves behind: LFS content and submodules. `host` creates a repository beside `repo`. */
export async function hostLinkedContent(
  project: string,
  repo: HostedRepository,
  host: (name: string, from: string) => Promise<HostedRepository>,
  hosted = new Set([repo.params.repo]),
) {
  const objects = resolve(project, open(project).line("rev-parse", "--git-common-dir") ?? ".git", "lfs/objects");
  for (const entry of existsSync(objects) ? readdirSync(objects, { recursive: true, withFileTypes: true }) : [])
    if (entry.isFile()) repo.lfsObjects.set(entry.name, readFileSync(join(entry.parentPath, entry.name)));
  for (const { folder, name } of listSubmodules(project)) {
    if (hosted.has(name)) continue;
    await hostLinkedContent(folder, await host(name, folder), host, hosted.add(name));
  }
}
