import { posix } from "node:path";
import type { Git } from "../../runtime/git/git.js";
import { checkFileSize, decodeText } from "../../runtime/journal/folder-project.js";
import { pathInside } from "../../workflow/project-files.js";
import type { FolderEntry, SpecFiles } from "./spec-files.js";

const MAX_LINKS = 16;
const LINK = "120000";

/** The files of a commit or tree. Links are followed within it, and one that leads out finds nothing. */
export async function commitFiles(git: Git, commit: string): Promise<SpecFiles> {
  const blobs = new Map<string, { mode: string; object: string }>();
  const folders = new Map<string, FolderEntry[]>([[".", []]]);
  for (const row of await git.fields(["ls-tree", "-r", "-t", "-z", commit])) {
    const [, mode = "", type, object = "", path = ""] = /^(\d+) (\w+) (\w+)\t(.*)$/s.exec(row) ?? [];
    if (type === "commit") continue;
    if (type === "tree") folders.set(path, []);
    else blobs.set(path, { mode, object });
    folders.get(posix.dirname(path))?.push({ name: posix.basename(path), isFolder: type === "tree" });
  }
  const resolve = (path: string, links = 0): string | undefined => {
    const parts = pathInside(path)?.replace(/\/$/, "").split("/");
    if (!parts || links > MAX_LINKS) return undefined;
    for (const index of parts.keys()) {
      const blob = blobs.get(parts.slice(0, index + 1).join("/"));
      if (blob?.mode !== LINK) continue;
      const target = git.readSync(blob.object).toString();
      if (target.startsWith("/")) return undefined;
      return resolve(parts.with(index, target).join("/"), links + 1);
    }
    return parts.join("/");
  };
  return {
    read: (path) => {
      const blob = blobs.get(resolve(path) ?? "");
      if (!blob) return undefined;
      const bytes = git.readSync(blob.object);
      checkFileSize(path, bytes.length);
      return decodeText(path, bytes);
    },
    list: (folder) => (folders.get(resolve(folder) ?? "") ?? []).toSorted((a, b) => (a.name < b.name ? -1 : 1)),
  };
}
