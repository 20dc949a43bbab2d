import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { childOf, copyMissing, removeUnder, statEntry, statTree } from "../../../runtime/folders/entries.js";

const MAVEN_REPOSITORY = ".m2/repository";

/**
 * Folders of HOME that only save a download: a package manager takes from them what it would otherwise fetch. One that
 * a separate command fills, like Playwright's browsers or rustup's components, does not belong here.
 */
const DOWNLOAD_CACHES = [
  ...[".npm/_cacache", ".npm/_prebuilds", ".cache/node-gyp", ".cache/node/corepack", ".cache/electron"],
  ...[".local/share/pnpm/store", ".local/share/pnpm/.tools", ".cache/pnpm", ".bun/install/cache", ".cache/deno"],
  ...[".cache/yarn", ".yarn/berry/cache", ".yarn/berry/metadata"],
  ...[".cache/pip", ".cache/pipenv", ".cache/pypoetry/cache", ".cache/pypoetry/artifacts"],
  ...[".cache/uv", ".local/share/uv/python"],
  ...["go/pkg/mod", "go/pkg/sumdb", ".cache/go-build", ".cargo/registry", ".cargo/git"],
  ...[MAVEN_REPOSITORY, ".m2/wrapper", ".gradle/caches", ".gradle/wrapper", ".gradle/jdks"],
  ...[".cache/coursier", ".ivy2/cache", ".sbt/boot", ".nuget/packages", ".local/share/NuGet"],
  ...[".cache/composer", ".composer/cache", ".bundle/cache", ".hex/packages", ".hex/cache.ets", ".cabal/packages"],
  ...[".pub-cache/hosted", ".pub-cache/hosted-hashes", ".pub-cache/git"],
];

/** Copies the download caches of one HOME to an empty one. */
export async function copyDownloadCaches(from: string, to: string): Promise<void> {
  for (const path of DOWNLOAD_CACHES) if (statEntry(childOf(from, path))) await copyMissing(from, to, path);
  for (const path of await listMavenInstalls(childOf(to, MAVEN_REPOSITORY)))
    await removeUnder(to, childOf(MAVEN_REPOSITORY, path));
}

/** The executable files that were installed in a HOME. */
export async function listInstalledPrograms(home: string): Promise<string[]> {
  return [...(await statTree(home))]
    .filter(([, stats]) => stats.isFile() && (stats.mode & 0o100n) !== 0n)
    .map(([path]) => path)
    .filter((path) => !DOWNLOAD_CACHES.some((cache) => path.startsWith(`${cache}/`)));
}

/** `mvn install` writes among the downloads. Beside a download, Maven notes its source, as in `a-1.jar>central=`. */
async function listMavenInstalls(repository: string): Promise<string[]> {
  const entries = await statTree(repository);
  const isDownloaded = (folder: string): boolean => {
    const note = childOf(folder, "_remote.repositories");
    return Boolean(entries.get(note)?.isFile()) && !/>=\s*$/m.test(readFileSync(childOf(repository, note), "utf8"));
  };
  return [...entries.keys()].flatMap((path) => {
    if (path.endsWith("/maven-metadata-local.xml")) return [path];
    return /\/.*\.(pom|jar)$/.test(path) && !isDownloaded(dirname(path)) ? [dirname(path)] : [];
  });
}
