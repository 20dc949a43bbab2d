import { readFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { Option } from "commander";
import type { Stage } from "../stage.js";
import { PlayError, type Terminal } from "./terminal.js";

const PLACE = /^(.+?):(\d+)(?:-(\d+))?(?::\s*(.+))?$/s;

export const attachOption = () =>
  new Option("--attach <file[#alt text]>", "upload a picture or a file, and link it below the text; repeatable")
    .argParser((file, earlier: string[]) => [...earlier, file])
    .default([], "none");

/** Uploads the files, and returns the text with the Markdown for each below it. */
export function attachFiles({ github, repo }: Stage, { env }: Terminal, text: string | undefined, files: string[]) {
  const links = files.map((given) => {
    const [path, ...alt] = given.split("#");
    // `npm run play` changes the working folder.
    const file = resolve(env.INIT_CWD ?? env.PWD ?? ".", path);
    try {
      return github.uploads.add(repo, basename(file), readFileSync(file), { alt: alt.join("#") || undefined }).markdown;
    } catch (error) {
      throw new PlayError(`${file} cannot be attached: ${(error as NodeJS.ErrnoException).code}.`);
    }
  });
  return [text, ...links].filter(Boolean).join("\n\n");
}

function parsePlace(text: string) {
  const [, path, first, last, body] = PLACE.exec(text) ?? [];
  return path ? { path, line: Number(last ?? first), ...(last && { start_line: Number(first) }), body } : undefined;
}

export function parseLines(text: string) {
  const place = parsePlace(text);
  if (place && !place.body) return place;
  throw new PlayError(`--line takes a path and lines, as in src/notes.js:2 or src/notes.js:2-5, and not "${text}".`);
}

export function addInlineComment(text: string, earlier: object[] = []) {
  const comment = parsePlace(text);
  if (comment?.body) return [...earlier, comment];
  throw new PlayError(
    `--inline takes a path, lines and words, as in "src/notes.js:2-5: Rename this", and not "${text}".`,
  );
}
