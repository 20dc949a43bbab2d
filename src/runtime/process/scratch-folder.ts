import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { resolve } from "node:path";

/** A new temporary folder. TMPDIR often outlives its folder, as after a Nix shell or in a long-lived tmux. */
export function scratchFolder(purpose: string): string {
  const name = `towpath-${purpose}-`;
  try {
    return mkdtempSync(resolve(tmpdir(), name));
  } catch {
    return mkdtempSync(`/tmp/${name}`);
  }
}
