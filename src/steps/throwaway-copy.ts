import { realpathSync } from "node:fs";
import { removeEntry } from "../runtime/folders/entries.js";
import { type Box, MAX_OUTPUT_BYTES } from "../runtime/process/box.js";
import { scratchFolder } from "../runtime/process/scratch-folder.js";
import type { StepWorkspace } from "./in-workspace.js";

type StepProgram = StepWorkspace["program"];

/**
 * Lets a read-only program look at work that is not committed yet. In the sandbox it gets a copy of the folder, since
 * test runners fail where they cannot write their caches.
 */
export async function inThrowawayCopy<T>(
  box: Box,
  program: StepProgram,
  work: (program: StepProgram) => Promise<T>,
): Promise<T> {
  const inPlace = { ...program, readOnly: true };
  if (!box.sandboxed) return work(inPlace);
  const folder = realpathSync(scratchFolder("copy"));
  // Installed programs may name the original's path.
  const mounts = [...program.mounts, { path: program.folder, writable: false }];
  const inCopy = { ...inPlace, folder, mounts, disposable: true };
  try {
    // Copied in the sandbox, where a link that a step swaps in meanwhile leads to nothing of the runner's.
    const copied = await box.run({
      ...inCopy,
      argv: ["cp", "-a", `${program.folder}/.`, "."],
      maxOutputBytes: MAX_OUTPUT_BYTES,
    });
    return await work(copied.exitCode === 0 ? inCopy : inPlace);
  } finally {
    await removeEntry(folder);
  }
}
