import { constants, type Dirent, readdirSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { permitted, realPath, within } from "../process/paths.js";

/** What the programs in a `bin` folder expect beside it. The rest may be settings, as in ~/.cargo. */
const BESIDE_BIN = ["lib", "lib64", "libexec", "include", "share", "pyvenv.cfg", "opt", "Cellar"];
/** Programs under one of these need all of it: npm's and Composer's packages, and a version manager's folder. */
const PACKAGES = /^(.*?\/node_modules)(?=\/|$)|^(.*\/vendor)\/bin$|^(.*)\/shims$/;

export interface Surroundings {
  /** Shows a path in the sandbox. Returns false if it is missing, or must not be shown. */
  show(path: string): boolean;
  home?: string;
  /** The job's temporary folder. Actions unpack each tool into a folder of its own there. */
  temp?: string;
}

/** Shows what the programs in these folders need, and does the same for the programs that they link to. */
export function showInstallations(folders: readonly string[], { show, home, temp }: Surroundings): void {
  const pending = new Set(folders);
  for (const folder of pending) {
    const prefix = basename(folder) === "bin" ? dirname(folder) : undefined;
    const packages = findPackages(folder);
    if (packages) show(packages);
    if (prefix && temp && within(temp, prefix)) show(prefix);
    if (prefix) for (const name of BESIDE_BIN) show(join(prefix, name));

    for (const program of listLinkedPrograms(folder)) {
      const near = dirname(program);
      const isInBin = basename(near) === "bin";
      const installation = isInBin ? dirname(near) : near;
      // As with pipx and conda, which keep each package in a folder under their prefix.
      const isOwnPackage = prefix && prefix !== home && within(prefix, dirname(installation));
      const needed = findPackages(near) ?? (isOwnPackage ? installation : undefined);
      if (needed) show(needed);
      if (isInBin && show(near)) pending.add(near);
      else show(program);
    }
  }
}

function findPackages(folder: string): string | undefined {
  return PACKAGES.exec(folder)?.slice(1).find(Boolean);
}

function listLinkedPrograms(folder: string): string[] {
  return listEntries(folder)
    .filter((entry) => entry.isSymbolicLink())
    .flatMap((entry) => realPath(join(folder, entry.name)) ?? [])
    .filter((path) => dirname(path) !== folder && permitted(path, constants.X_OK) && statSync(path).isFile());
}

/** Empty for a file, and for a folder that the job's user cannot read. */
export function listEntries(folder: string): Dirent[] {
  if (!permitted(folder, constants.R_OK | constants.X_OK) || !statSync(folder).isDirectory()) return [];
  return readdirSync(folder, { withFileTypes: true });
}
