import { lstatSync, truncateSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import type { Program } from "../process/box.js";
import { type Layer, readOnly } from "./layers.js";

const MAX_PADDING = 1024 * 1024;

/** Layers over the program's hidden paths. Their stand-ins, and the attributes that git reads, go into `own`. */
export function masks({ folder, hidden = [] }: Program, own: string): Layer[] {
  const attributes: string[] = [];
  const layers = hidden.map((at, index): Layer => {
    const entry = lstatSync(at);
    if (entry.isDirectory()) return { kind: "locked", at };
    // Git asks a filter about a file only when its size and mode are as the index has them.
    const standIn = join(own, `mask-${index}`);
    writeFileSync(standIn, " ".repeat(Math.min(entry.size, MAX_PADDING)), { mode: 0o600 | (entry.mode & 0o100) });
    truncateSync(standIn, entry.size);
    attributes.push(`${JSON.stringify(`/${relative(folder, at).replace(/[[*?\\]/g, "\\$&")}`)} filter=masked\n`);
    return readOnly(at, standIn);
  });
  if (attributes.length > 0) writeFileSync(join(own, "attributes"), attributes.join(""));
  return layers;
}
