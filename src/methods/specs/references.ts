import { posix } from "node:path";
import { type Problem, problemOf } from "../../problem.js";
import { pathInside } from "../../workflow/project-files.js";
import { filesBelow, type SpecFiles } from "./spec-files.js";

/** The most that references may add to one file: about 60,000 tokens. */
const MAX_INLINED = 256 * 1024;
const REFERENCE = /#\[\[(file|folder):([^\n]{0,500}?)\]\](?!\])/g;

/** Inlines `#[[file:…]]` and `#[[folder:…]]`. What is inlined is not searched for further references. */
export function inlineReferences(
  files: SpecFiles,
  source: { project: string; file: string; text: string },
  warn: (warning: Problem) => void,
): string {
  let room = MAX_INLINED;
  return source.text.replace(REFERENCE, (written, kind: string, target: string) => {
    const keep = (why: string): string => {
      const message = `${source.file}: ${written} stays as written. ${why}`;
      warn({ code: "spec.unresolved-reference", message, next: "Name a text file inside the repository." });
      return written;
    };
    const [, name = "", from, to = from] = /^(.*?)(?::(\d+)(?:-(\d+))?)?$/s.exec(target.trim()) ?? [];
    const paths = [source.project, posix.dirname(source.file), "."].flatMap((base) =>
      name === "" || /^[/\\~]/.test(name) ? [] : (pathInside(`${base}/${name}`)?.replace(/\/$/, "") ?? []),
    );
    try {
      for (const path of paths) {
        const text =
          kind === "file" ? quoteFile(files, path, Number(from), Number(to)) : quoteFolder(files, path, room);
        if (text === undefined) continue;
        if (text.length > room) return keep(`References may add ${MAX_INLINED >> 10} KiB to a file.`);
        room -= text.length;
        return text;
      }
    } catch (error) {
      return keep(problemOf(error).message);
    }
    return keep(`The repository has no such ${from ? "lines" : kind}.`);
  });
}

function quoteFile(files: SpecFiles, path: string, from = Number.NaN, to = Number.NaN): string | undefined {
  const all = files.read(path)?.split(/\r?\n/);
  const lines = Number.isNaN(from) ? all : all?.slice(Math.max(0, from - 1), to);
  if (!lines?.length) return undefined;
  const name = Number.isNaN(from) ? path : `${path}:${from}-${to}`;
  return `\n<file path=${JSON.stringify(name)}>\n${lines.join("\n").trimEnd()}\n</file>\n`;
}

function quoteFolder(files: SpecFiles, folder: string, room: number): string | undefined {
  let text = "";
  for (const path of filesBelow(files, folder)) {
    try {
      text += quoteFile(files, path) ?? "";
    } catch (error) {
      text += `\n(Left out: ${problemOf(error).message})\n`;
    }
    if (text.length > room) break;
  }
  return text || undefined;
}
