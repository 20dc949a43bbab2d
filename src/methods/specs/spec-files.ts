/** A repository's files, from a folder or from a commit. Paths use `/`, and `.` is the root. */
export interface SpecFiles {
  /** Undefined when there is no such file. Throws a ProblemError if it is too large, not text, or outside. */
  read(path: string): string | undefined;
  /** Sorted by name. A link is never a folder, so that no walk can loop or leave the repository. */
  list(folder: string): FolderEntry[];
}

export interface FolderEntry {
  name: string;
  isFolder: boolean;
}

/** Every file below a folder, as far as the caller reads. */
export function* filesBelow(files: SpecFiles, folder: string): Generator<string> {
  for (const { name, isFolder } of files.list(folder)) {
    const path = folder === "." ? name : `${folder}/${name}`;
    if (!isFolder) yield path;
    else if (name !== "node_modules") yield* filesBelow(files, path);
  }
}

export function listMarkdownFiles(files: SpecFiles, folder: string): string[] {
  return [...filesBelow(files, folder)].filter((path) => /\.md$/i.test(path));
}

/** The path of a file in a folder, however its name is capitalised. */
export function findFileNamed(files: SpecFiles, folder: string, name: string): string | undefined {
  const found = files.list(folder).findLast((entry) => !entry.isFolder && entry.name.toLowerCase() === name);
  return found && `${folder}/${found.name}`;
}
