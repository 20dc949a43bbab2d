import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("../../..", import.meta.url));

/** Where the scripts in .ci install what `npm ci` does not. */
export const TOOLS = resolve(ROOT, process.env.TOWPATH_TOOLS ?? ".tools");

/** The folder of a package that .ci/packages lists. */
export function findToolPackage(name: string): string {
  const folder = join(TOOLS, "packages/node_modules", name);
  if (!existsSync(folder)) throw new Error(`${folder} is missing. Run .ci/install-packages.`);
  return folder;
}
