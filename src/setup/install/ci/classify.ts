import { posix } from "node:path";
import type { Tree } from "../detect/tree.js";
import { CHORE, findKindOfName, findKindOfProgram, type Kind, unwrap } from "./program-kinds.js";
import { findScriptCall } from "./project-scripts.js";
import { listPrograms } from "./shell.js";

export interface Purpose {
  kind: Kind;
  /** The programs that it starts, also through the project's scripts. Each is a line from `unwrap`. */
  lines: string[];
  /** The same programs as they are written, with what starts them. */
  started: string[];
  usesDocker: boolean;
}

/** A command that does several things counts as the first of these. */
const ORDER: Kind[] = [
  ...(["ship", "test", "docker", "server", "system", "rewrite", "lint", "build"] as const),
  ...(["generate", "install", "extra", "unknown", "noise"] as const),
];
const MAX_DEPTH = 5;

/** What a command is for, going by its programs and by the project's scripts that they call. */
export function classify(tree: Tree, folder: string, programs: readonly string[][]): Purpose {
  const known = new Map<string, Kind>();
  const lines: string[] = [];
  const started: string[] = [];
  let usesDocker = false;
  const findKind = (words: string[], from: string, depth: number): Kind => {
    const line = unwrap(words);
    started.push(words.join(" "));
    const key = `${from} ${line}`;
    if (!known.has(key)) {
      // Scripts may call each other in a circle.
      known.set(key, "noise");
      lines.push(line);
      known.set(key, findKindOfProgram(line) ?? findKindOfCall(line, from, depth));
      if (known.get(key) === "docker") usesDocker = true;
      const inner = /^(docker|unknown)$/.test(known.get(key) as Kind) && findWrappedTests(line);
      if (inner) {
        known.set(key, "test");
        // What runs in a container has its packages there.
        if (!usesDocker) lines.push(inner);
      }
    }
    return known.get(key) as Kind;
  };
  const findKindOfCall = (line: string, from: string, depth: number): Kind => {
    const inline = /^(?:ba)?sh -\w*c (.*)/.exec(line)?.[1];
    const call = inline ? { names: [], body: inline, folder: from } : findScriptCall(tree, from, line);
    if (!call || depth >= MAX_DEPTH) return "unknown";
    let entered = call.folder;
    const kinds = listPrograms(call.body).map((words) => {
      if (words[0] === "cd") entered = posix.join(call.folder, words[1] ?? ".");
      // Whether a `cd` still holds depends on the kind of script, so the folder that has the next script decides.
      const isThere = entered !== call.folder && findScriptCall(tree, entered, unwrap(words))?.body;
      return findKind(words, isThere ? entered : call.folder, depth + 1);
    });
    const inner = pickFirst(kinds);
    const named = pickFirst(call.names.map((name) => findKindOfName(name) ?? "unknown"));
    if (inner === "ship" || named === "ship") return "ship";
    // `make bench` runs the test program for another purpose, but `make setup ci` does both.
    if (inner === "test") return call.names.length === 1 && (named === "extra" || named === "install") ? named : "test";
    if (named === "test") return (inner === "lint" || inner === "extra") && !kinds.includes("unknown") ? inner : "test";
    if (inner === "docker" || inner === "server" || (inner === "rewrite" && named === "lint")) return inner;
    if (inner === "system" && !kinds.some((kind) => kind === "install" || kind === "build")) return inner;
    if (named !== "unknown" && named !== "noise") return named;
    return inner === "noise" ? "unknown" : inner;
  };
  const kind = pickFirst(programs.map((words) => findKind(words, folder, 0)));
  return { kind, lines, started, usesDocker };
}

/** The test command among the arguments of a program that `init` does not know, as in `nix develop -c go test`. */
function findWrappedTests(line: string): string | undefined {
  if (CHORE.test(line) || /\b(\w*install|add|remove|build|pull|logs|up)\b/.test(line)) return undefined;
  if (/^(?!\w*db |psql |mysql\w* |docker)(cargo )?\S+ test(:\S+)?( -|$)/.test(line)) return line;
  const words = line.split(" ");
  return words
    .map((_, index) => unwrap(words.slice(index)))
    .find((rest) => findKindOfProgram(rest) === "test" || /^(npm|pnpm|yarn|make)( run)? test\b/.test(rest));
}

function pickFirst(kinds: Kind[]): Kind {
  return ORDER.find((kind) => kinds.includes(kind)) ?? "noise";
}
