import { readFileSync } from "node:fs";
import type { Dice } from "../simulation/dice.js";

/** Paths and texts are bytes, one to a character, since not every name is UTF-8. */
export interface Entry {
  path: string;
  /** A file's content, a link's target or a submodule's commit. Without it, the path is removed. */
  text?: string;
  mode?: "100755" | "120000" | "160000";
}

/** What check.mjs demands of a path. */
export interface Need {
  path: string;
  has?: string;
  link?: string;
  executable?: boolean;
  absent?: boolean;
}

const bytesOf = (text: string) => Buffer.from(text).toString("latin1");

/** The last two differ only in how the accent is encoded. */
const ODD_NAMES = [
  "a b",
  " a",
  "a\nb",
  "a\tb",
  'a"b',
  "a'b",
  "a\\b",
  "-rf",
  "--",
  "*",
  "[ab]?",
  ":(top)",
  "$(a)`b`",
  "#!",
]
  .concat("日本語", "\u00e9", "e\u0301")
  .map(bytesOf);
export const NOT_UTF8 = "caf\xe9\xff";

/** The ending of files that need a filter. Towpath runs none, so it leaves such a file out of a commit. */
export const FILTERED = "up";

/** The line of .gitattributes for each ending, and a content that makes it matter. */
const ATTRIBUTES = {
  bat: ["text eol=crlf", "one\r\ntwo\r\n"],
  unix: ["text eol=lf", "one\r\ntwo\r\n"],
  auto: ["text=auto", "one\r\ntwo\n"],
  id: ["ident", "$Id: from elsewhere $\n$Id$\n"],
  bin: ["binary", "\0\r\n\xff"],
  [FILTERED]: ["filter=not-installed", "one\n"],
  skip: ["export-ignore", "one\n"],
  subst: ["export-subst", "$Format:%H$\n"],
} as const;

const PLAIN_ENDINGS = Object.keys(ATTRIBUTES).filter((ending) => ending !== FILTERED);

export const SETUP = "mkdir -p generated node_modules && echo made | tee generated/made.txt > node_modules/made.txt";
export const TEST = "node check.mjs";
export const SUBMODULE = "vendor/library";

/** Makes odd files. Each has a word of its own in its name and content, by which it can be found in any quoting. */
export class OddFiles {
  private made = 0;

  constructor(private readonly dice: Dice) {}

  makeWord() {
    return `w${++this.made}w`;
  }

  make(name = this.dice.pick(ODD_NAMES), ending = this.dice.pick(PLAIN_ENDINGS)) {
    const word = this.makeWord();
    const folder = this.dice.pick(["", "src/", `${this.dice.pick(ODD_NAMES)}/`]);
    const [, content] = ATTRIBUTES[ending as keyof typeof ATTRIBUTES];
    return { word, path: `${folder}${name}${word}.${ending}`, text: `${word}\n${content}` };
  }

  /** The file that makes the tests demand something. */
  demand(need: Need) {
    return { path: `needs/${this.makeWord()}.json`, text: bytesOf(JSON.stringify(need)) };
  }
}

/** A first commit whose tests pass. `editable` lists the files that nothing needs. */
export function makeProject(dice: Dice, files: OddFiles) {
  const endings = Object.keys(ATTRIBUTES).filter(() => dice.chance(0.6));
  const needed = endings.map((ending) => files.make(undefined, ending));
  if (dice.chance(0.5)) needed.push(files.make(NOT_UTF8));
  const editable = [files.make(), files.make(), files.make()];
  const attributes = Object.entries(ATTRIBUTES).map(([ending, [line]]) => `*.${ending} ${line}\n`);
  const entries: Entry[] = [
    { path: "check.mjs", text: readFileSync(new URL("check.mjs", import.meta.url), "latin1") },
    { path: ".gitattributes", text: attributes.join("") },
    { path: ".gitignore", text: "node_modules/\nscratch/\n*.log\n" },
    { path: "scratch/tracked.txt", text: "Tracked, though its folder is ignored.\n" },
    { path: ".gitmodules", text: `[submodule "library"]\n\tpath = ${SUBMODULE}\n\turl = ../library.git\n` },
    { path: SUBMODULE, mode: "160000", text: "1".repeat(40) },
    { path: "run.sh", mode: "100755", text: "#!/bin/sh\n" },
    { path: "link", mode: "120000", text: dice.pick(["run.sh", "scratch", "nowhere", "../outside"]) },
    files.demand({ path: "run.sh", executable: true }),
    files.demand({ path: "generated/made.txt" }),
    files.demand({ path: "node_modules/made.txt" }),
    ...needed.flatMap((file) => [file, files.demand({ path: file.path, has: file.word })]),
    ...editable,
  ];
  return { entries, editable: editable.map(({ path }) => path) };
}
