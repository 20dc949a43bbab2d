import pLimit from "p-limit";
import type { FolderIndex } from "./folder-index.js";
import { EMPTY_TREE, type FileChange, type Git } from "./git.js";
import { MAX_POINTER_BYTES } from "./large-files.js";
import type { Change } from "./workspace.js";

const LINK_MODE = "120000";
const MAX_AT_ONCE = 8;

/** Adds each file's size, and the filter that any of these indexes or their folders gives it. */
export async function describeChanges(
  files: readonly FileChange[],
  indexes: readonly [FolderIndex, ...FolderIndex[]],
): Promise<Change[]> {
  const paths = files.map(({ path }) => path);
  const [sizes, ...attributes] = await Promise.all([
    readSizes(indexes[0].git, files),
    ...indexes.map((index) => index.readAttributes(paths, ["filter"])),
  ]);
  const filters = new Map(attributes.flatMap((some) => [...some]));
  // A file that is only moved is still as its filter stored it.
  const stored = new Set(files.flatMap(({ path, before }) => (before ? `${filters.get(path)} ${before.blob}` : [])));
  const changes = files.map(({ path, before, after }): Change => {
    if (!after) return { path, kind: "deleted", size: 0, before };
    const filter = filters.get(path);
    const needsFilter = after.mode !== LINK_MODE && !stored.has(`${filter} ${after.blob}`);
    const size = sizes.get(after.blob) || 0;
    return { path, kind: "written", size, before, after, filter: needsFilter ? filter : undefined };
  });
  const limit = pLimit(MAX_AT_ONCE);
  return Promise.all(changes.map((change) => limit(() => readPointer(indexes[0].git, change))));
}

/** `lfs` is the one filter that Towpath runs. It leaves an empty file as it is. */
async function readPointer({ lfs }: Git, change: Change): Promise<Change> {
  const { filter, after, size } = change;
  if (!lfs || filter !== "lfs" || !after || size >= MAX_POINTER_BYTES) return change;
  const pointer = await lfs.readPointer(after.blob);
  return pointer || size === 0 ? { ...change, filter: undefined, pointer } : change;
}

async function readSizes(git: Git, files: readonly FileChange[]): Promise<Map<string | undefined, number>> {
  const blobs = files.flatMap(({ after }) => (after ? [after.blob] : []));
  if (blobs.length === 0) return new Map();
  const lines = await git.line(["cat-file", "--batch-check=%(objectsize)"], { input: `${blobs.join("\n")}\n` });
  return new Map(lines.split("\n").map((size, index) => [blobs[index], Number(size)]));
}

/** The paths of the written files that hold any of the texts. */
export async function findHolding(git: Git, texts: readonly string[], changes: readonly Change[]): Promise<string[]> {
  const input = texts.flatMap((text) => text.split("\n").filter((line) => line.length >= 8)).join("\n");
  if (input === "" || changes.length === 0) return [];
  // `git grep` skips symbolic links, whose targets are text too.
  const asFiles = changes.map(({ path, after }) => ({ path, after: after && { ...after, mode: "100644" } }));
  const tree = await git.patch(EMPTY_TREE, asFiles);
  const names = await git.fields(["grep", "-l", "-z", "-F", "-f", "-", tree], { input, allow: 1 });
  const pointers = changes.flatMap(({ pointer }) => pointer ?? []);
  const contents = await git.lfs?.findHolding(input, pointers);
  const large = changes.filter(({ pointer }) => pointer && contents?.has(pointer.oid));
  return [...names.map((name) => name.slice(tree.length + 1)), ...large.map(({ path }) => path)];
}
