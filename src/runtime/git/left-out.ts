import type { Withheld } from "../../engine/events.js";
import { isCache } from "./caches.js";
import type { DotGit } from "./dot-git.js";
import { type FolderIndex, type Scan, SUBMODULE_MODE } from "./folder-index.js";
import { type FileChange, RUN_PATHS } from "./git.js";
import { findPackageFolder, matchInstalledFiles } from "./package-folders.js";
import type { SetUpFiles } from "./set-up-files.js";
import type { SubmoduleFolders } from "./submodule-folders.js";
import { findMovedPointers, listDeclaredSubmodules } from "./submodules.js";
import type { WrittenFile } from "./written-files.js";

export interface LeftOutSearch {
  index: FolderIndex;
  dotGit: DotGit;
  setUpFiles: SetUpFiles;
  submodules: SubmoduleFolders;
  scan: Scan;
  changes: readonly FileChange[];
  written: readonly WrittenFile[];
  /** The files of installed packages that the step added to its git. */
  stagedPackages: readonly string[];
}

/** More files than this with one cause are named by their folder. */
const MAX_NAMED = 3;

/** Each file that a step wrote and a scan did not take, with the reason. */
export async function findLeftOut(search: LeftOutSearch): Promise<Withheld[]> {
  const { index, dotGit, setUpFiles, scan, written } = search;
  const linked = [...scan.tracked].flatMap(([path, { mode }]) => (mode === SUBMODULE_MODE ? path : []));
  const submodules = [...new Set([...linked, ...(await listDeclaredSubmodules(index))])];
  const pointers = await findMovedPointers(dotGit, submodules, scan.tracked);
  const inSubmodules = await readSubmoduleFiles(search.submodules);
  const worktrees = dotGit.listWorktrees();
  const elsewhere = [...RUN_PATHS, ...worktrees.flatMap(({ path }) => (path ? `${path}/` : []))];
  const added = new Set(scan.added);
  const staged = new Set(search.stagedPackages.filter((path) => !added.has(path)));
  const isInstalled = matchInstalledFiles(search.changes);
  const isAccountedFor = (path: string): boolean =>
    scan.tracked.has(path) ||
    inSubmodules.tracked.has(path) ||
    added.has(path) ||
    staged.has(path) ||
    isInstalled(path) ||
    setUpFiles.isAsMade(path) ||
    elsewhere.some((start) => path.startsWith(start));

  const found: Cause[] = [...scan.refused].map(([path, text]) => ({ path, reason: "refused", text }));
  for (const [path, commit] of pointers)
    found.push({ path, reason: "submodule", text: `moved to ${commit}`, group: path });
  for (const path of staged) found.push({ path, reason: "package", group: findPackageFolder(path) });
  const unexplained: string[] = [];
  const edited = inSubmodules.edited.map((path) => ({ path, special: false }));
  for (const { path, special } of [...edited, ...written.filter((file) => !isAccountedFor(file.path))]) {
    const submodule = submodules.find((folder) => path.startsWith(`${folder}/`));
    if (inSubmodules.ignored.has(path)) found.push({ path, reason: "ignored", group: `${submodule}/` });
    else if (submodule) found.push({ path, reason: "submodule", group: `${submodule}/` });
    else if (special) found.push({ path, reason: "special" });
    else if (setUpFiles.includes(path)) found.push({ path, reason: "set-up" });
    else unexplained.push(path);
  }
  const outside = worktrees.filter(({ path }) => !path).map(({ address }) => `${address}/`);
  const causes = [...found, ...(await explainIgnored(search, unexplained))];
  return groupByFolder([
    ...causes.filter(({ path, reason }) => reason !== "ignored" || !isCache(path)),
    ...outside.map((path): Cause => ({ path, reason: "outside" })),
  ]);
}

async function readSubmoduleFiles(
  submodules: SubmoduleFolders,
): Promise<{ tracked: Set<string>; edited: string[]; ignored: Set<string> }> {
  const [tracked, edited, ignored] = await Promise.all([
    submodules.list(["--cached"]),
    submodules.list(["--modified"]),
    submodules.list(["--others", "--ignored", "--exclude-standard"]),
  ]);
  return { tracked: new Set(tracked), edited, ignored: new Set(ignored) };
}

/** Files are named together only if they have the same reason and group. */
type Cause = Withheld & { group?: string };

async function explainIgnored({ index, changes }: LeftOutSearch, paths: readonly string[]): Promise<Cause[]> {
  const rules = await index.readIgnoreRules(paths);
  const sources = new Set([...rules.values()].map(({ source }) => source));
  const earlier = new Map<string, string[]>();
  for (const { path, before } of changes.filter((change) => sources.has(change.path))) {
    const text = before ? await index.git.run(["cat-file", "blob", before.blob]) : "";
    earlier.set(
      path,
      text.split("\n").map((line) => line.trim()),
    );
  }
  return paths.map((path) => {
    const rule = rules.get(path);
    if (!rule) return { path, reason: "refused", text: "git does not list it" };
    const isNew = earlier.get(rule.source)?.includes(rule.pattern.trim()) === false;
    return { path, reason: isNew ? "newly-ignored" : "ignored", group: `${rule.source} ${rule.pattern}` };
  });
}

export function groupByFolder(causes: readonly Cause[]): Withheld[] {
  const groups = new Map<string, Withheld[]>();
  for (const { group = "", ...entry } of causes) {
    const key = `${entry.reason} ${group}`;
    groups.set(key, groups.get(key) ?? []);
    groups.get(key)?.push(entry);
  }
  return [...groups.values()].flatMap((entries) => {
    const [first] = entries as [Withheld];
    if (entries.length <= MAX_NAMED || first.reason === "refused") return entries;
    let folder = first.path.replace(/[^/]*$/, "");
    for (const { path } of entries) while (!path.startsWith(folder)) folder = folder.replace(/[^/]*\/$/, "");
    return { ...first, path: folder || "./", count: entries.length };
  });
}
