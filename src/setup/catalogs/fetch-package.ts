import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { posix } from "node:path";
import semver from "semver";
import { ProblemError } from "../../problem.js";
import { unpack } from "./archive.js";
import { download, isUrl, safeUrl } from "./download.js";
import type { CatalogEntry } from "./entries.js";
import type { Kind } from "./kinds.js";
import { badPackage, MAX_PACKAGE_BYTES, Package } from "./package.js";

/** From a URL, a folder, an archive or a lone manifest. */
export async function packageAt(kind: Kind, location: string, sha256?: string): Promise<Package> {
  if (!isUrl(location)) {
    const stats = statSync(location);
    if (stats.isDirectory()) return Package.fromFolder(location);
    new Package().reserve(stats.size);
  }
  const bytes = isUrl(location) ? await download(location, MAX_PACKAGE_BYTES) : readFileSync(location);
  if (
    sha256 !== undefined &&
    createHash("sha256").update(bytes).digest("hex") !== sha256.toLowerCase().replace(/^sha256:/, "")
  ) {
    throw badPackage(`${location} does not have the SHA-256 digest that its catalog lists.`);
  }
  return unpack(bytes) ?? new Package().put(kind.manifest, bytes);
}

/** Downloads what a catalog lists: its current release, or an earlier one. */
export async function packageOf(kind: Kind, entry: CatalogEntry, version = entry.version): Promise<Package> {
  const { id, source } = entry;
  if (!source.installAllowed) {
    throw new ProblemError({
      code: "catalog.discovery-only",
      message: `"${id}" is in the catalog "${source.name}", which is for discovery only.`,
      next: `Read it, then install it by its address: ${kind.command} add ${id} --from ${entry.url ?? "<url>"}`,
    });
  }
  const releases = new Map(Object.entries({ ...entry.releases, [entry.version]: entry }));
  const release = releases.get(version) ?? releases.get(semver.coerce(version)?.version ?? version);
  if (!release) {
    const next = `Choose one of: ${[...releases.keys()].join(", ")}.`;
    throw new ProblemError({ code: "catalog.no-such-version", message: `"${id}" has no version ${version}.`, next });
  }
  const url = (release === entry ? entry.step_yml_url : undefined) ?? release.url;
  if (url === undefined) throw badPackage(`The catalog "${source.name}" gives no address for "${id}".`);
  const address = (relative: string): string => safeUrl(relative, source.url).href;
  const found = await packageAt(kind, address(url), release.sha256);
  if (kind.noun === "step" && found.files.size === 1 && !entry.init_url && !entry.extra_files) {
    // Spec Kit takes such an entry to mean an `__init__.py` beside the manifest.
    throw badPackage(
      `The catalog names no JavaScript or TypeScript file for "${id}", and Towpath cannot run Python steps.`,
    );
  }
  const main =
    entry.init_url === undefined
      ? {}
      : { [posix.basename(safeUrl(entry.init_url, source.url).pathname)]: entry.init_url };
  for (const [path, from] of Object.entries(release === entry ? { ...main, ...entry.extra_files } : {})) {
    if (path.toLowerCase() === kind.manifest) continue;
    const content = await download(address(from), MAX_PACKAGE_BYTES);
    found.reserve(content.length);
    found.put(path, content);
  }
  return found;
}
