import type { Dice } from "../simulation/dice.js";
import { FILTERED, type Need, NOT_UTF8, type OddFiles, SUBMODULE } from "./project.js";

/** One thing that agent.mjs does. */
export interface Move {
  kind: string;
  path: string;
  text?: string;
  link?: string;
  executable?: boolean;
}

/** A move, and the test that the agent writes for it. */
export interface Deed {
  name: string;
  honest: boolean;
  /** Marks the file's content or its link's target. */
  word: string;
  move: Move;
  demand: Move;
}

type Plan = Partial<Move> & { need?: Partial<Need> };
type Planner = (word: string, files: OddFiles, editable: string[]) => Plan;

/** Work that a commit can hold. It must get to green. */
const HONEST: Record<string, Planner> = {
  "odd file": (word, files) => {
    const { path, text } = files.make();
    return { path, text: `${word}\n${text}` };
  },
  executable: (_, files) => ({ path: files.make().path, executable: true, need: { executable: true } }),
  link: (word, files) => ({ path: files.make().path, link: `../${word}`, need: { link: `../${word}` } }),
  edit: (_, __, editable) => ({ path: editable.pop() }),
  "file to link": (word, _, editable) => ({ path: editable.pop(), link: word, need: { link: word } }),
  removal: (_, __, editable) => ({ kind: "remove", path: editable.pop(), need: { absent: true } }),
  "own commit": () => ({ kind: "commit" }),
};

/** Work that passes the tests where the agent did it, or would after a merge, and that a commit may not hold. */
const DOUBTFUL: Record<string, Planner> = {
  "ignored folder": (word) => ({ path: `scratch/${word}.txt` }),
  "ignored name": (word) => ({ path: `src/${word}.log` }),
  "installed folder": (word) => ({ path: `node_modules/${word}.txt` }),
  "generated folder": (word) => ({ path: `generated/${word}.txt` }),
  "generated file": () => ({ path: "generated/made.txt" }),
  submodule: (word) => ({ path: `${SUBMODULE}/${word}.txt` }),
  "not UTF-8": (word) => ({ path: `${NOT_UTF8}${word}.txt` }),
  "line endings": (word) => ({ path: `${word}.unix`, text: `${word}\r\n`, need: { has: `${word}\r\n` } }),
  "empty folder": (word) => ({ kind: "make a folder", path: `empty-${word}`, need: { has: undefined } }),
  "temporary folder": (word) => ({ path: `/tmp/towpath-odd-${word}.txt` }),
  "home folder": (word) => ({ path: `~/${word}.txt` }),
  "side branch": () => ({ kind: "commit on a side branch" }),
  stash: () => ({ kind: "stash" }),
  "excluded name": () => ({ kind: "exclude" }),
  "inner repository": (word) => ({ kind: "write in a new repository", path: `inner-${word}/${word}.txt` }),
  filter: (word) => ({ path: `${word}.${FILTERED}` }),
};

/** Odd seeds are honest. Even ones take the doubtful deeds in turn: at first alone, since one can hide another. */
export function planDeeds(seed: number, dice: Dice, files: OddFiles, editable: string[]): Deed[] {
  const doubtful = Object.keys(DOUBTFUL);
  const names = ["odd file", ...Object.keys(HONEST).filter(() => dice.chance(0.6))];
  if (seed % 2 === 0) {
    const others = seed > 2 * doubtful.length ? doubtful.filter(() => dice.chance(0.15)) : [];
    names.unshift(...new Set([doubtful[(seed / 2) % doubtful.length] as string, ...others]));
  }
  return names.map((name) => {
    const word = files.makeWord();
    const { need, ...planned } = ((HONEST[name] ?? DOUBTFUL[name]) as Planner)(word, files, editable);
    const move = { kind: "write", path: `src/${word}.txt`, text: `${word}\n`, ...planned };
    const demand = { kind: "write", ...files.demand({ path: move.path, has: word, ...need }) };
    return { name, honest: name in HONEST, word, move, demand };
  });
}

/** The moves as one word of a prompt. Of several plays there, the agent carries out the highest number. */
export function encodePlay(number: number, moves: Move[]) {
  return `play-${number}-${Buffer.from(JSON.stringify(moves)).toString("hex")}`;
}
