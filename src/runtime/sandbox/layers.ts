import { lstatSync } from "node:fs";
import { join, relative } from "node:path";
import { ProblemError } from "../../problem.js";
import { within } from "../process/paths.js";

/** One mount of the sandbox's file system. */
export type Layer =
  /** `untrusted`: programs in the sandbox write this folder, at least in some steps. */
  | { kind: "bind"; at: string; from: string; writable: boolean; untrusted: boolean }
  | { kind: "link"; at: string; to: string }
  /** An empty folder, in which deeper layers still show. */
  | { kind: "blank"; at: string }
  /** A folder that refuses to be opened. Git does not take that for a change, as it would an empty one. */
  | { kind: "locked"; at: string };

export function readOnly(at: string, from = at): Layer {
  return { kind: "bind", at, from, writable: false, untrusted: false };
}

export function writable(at: string, from = at): Layer {
  return { kind: "bind", at, from, writable: true, untrusted: true };
}

/** bubblewrap's arguments for the layers, outermost first. Of two layers at one path, the later is on top. */
export function mountArguments(layers: readonly Layer[]): string[] {
  const mounted: Layer[] = [];
  for (const layer of layers.toSorted((a, b) => a.at.length - b.at.length)) {
    const under = mounted.findLast(({ at }) => within(at, layer.at));
    if (under && alreadyShows(under, layer)) continue;
    if (under?.kind === "bind" && under.untrusted) refuseLinks(under, layer);
    mounted.push(layer);
  }
  return mounted.flatMap(argumentsOf);
}

function alreadyShows(under: Layer, layer: Layer): boolean {
  const plain = (one: Layer): boolean => one.kind === "bind" && one.from === one.at && !one.untrusted;
  return plain(layer) && (plain(under) || under.kind === "link");
}

/** bubblewrap follows links in a mount's path while it still sees the whole machine. */
function refuseLinks(under: Layer & { kind: "bind" }, layer: Layer): void {
  let path = "";
  for (const part of relative(under.at, layer.at).split("/")) {
    path = join(path, part);
    const entry = lstatSync(join(under.from, path), { throwIfNoEntry: false });
    if (entry?.isSymbolicLink()) {
      throw new ProblemError({
        code: "sandbox.link",
        message: `${join(under.at, path)} is a symbolic link, and the sandbox will not mount ${layer.at} through it.`,
        next: "Remove the link, or the step that makes it.",
      });
    }
    if (!entry?.isDirectory()) return;
  }
}

function argumentsOf(layer: Layer): string[] {
  switch (layer.kind) {
    case "bind":
      return [layer.writable ? "--bind-try" : "--ro-bind-try", layer.from, layer.at];
    case "link":
      return ["--symlink", layer.to, layer.at];
    case "blank":
      return ["--tmpfs", layer.at];
    case "locked":
      return ["--perms", "0000", "--tmpfs", layer.at, "--remount-ro", layer.at];
  }
}
