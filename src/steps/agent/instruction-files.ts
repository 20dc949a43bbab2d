import { posix } from "node:path";
import type { Snapshot } from "../../runtime/git/repository.js";
import { checkFileSize, decodeText } from "../../runtime/journal/folder-project.js";

/** `@path`, without the punctuation of the sentence around it. */
const IMPORT = /(?<=^|\s)@([\w./-]*\w)/g;

export function readText(files: Snapshot, path: string): string {
  const bytes = files.read(path);
  checkFileSize(path, bytes.length);
  return decodeText(path, bytes).trim();
}

/**
 * Those of these files that exist, with the files that they import or link to. Claude Code and Gemini CLI would follow
 * an import in a prompt to the work branch's copy, so each becomes a plain name.
 */
export function joinInstructionFiles(files: Snapshot, wanted: Iterable<string>): string {
  const paths = new Set(wanted);
  const sections = new Map<string, string>();
  for (const path of paths) {
    if (!files.names.has(path)) continue;
    const text = readText(files, path);
    const follow = (name: string): string | undefined => {
      const target = posix.join(path, "..", name);
      if (!files.names.has(target)) return undefined;
      paths.add(target);
      return target;
    };
    // Git stores a symbolic link as a file that holds its target.
    if (text === "" || follow(text) || sections.has(text)) continue;
    const named = text.replace(IMPORT, (word, name: string) => follow(name) ?? (name.endsWith(".md") ? name : word));
    sections.set(text, `<file path="${path}">\n${named}\n</file>`);
  }
  return [...sections.values()].join("\n\n");
}
