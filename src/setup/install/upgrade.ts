import { spawnSync } from "node:child_process";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseDocument } from "yaml";
import { ProblemError } from "../../problem.js";
import { replaceFile } from "../../runtime/journal/folder-files.js";
import { folderProject } from "../../runtime/journal/folder-project.js";
import { scratchFolder } from "../../runtime/process/scratch-folder.js";
import { readActionsFile } from "./actions-files.js";
import { BASE_FOLDER, CONFLICT_ENDING, WORKFLOWS } from "./layout.js";

export interface UpgradeOutcome {
  path: string;
  /** `conflict`: the file is untouched, and the merge waits beside it. `left`: it is no longer wanted, but has edits. */
  did: "wrote" | "merged" | "kept" | "removed" | "left" | "conflict";
}

/** Brings a workflow file to `wanted`, with the edits made since it was last generated. */
export function upgradeWorkflow(root: string, name: string, wanted: string | undefined): UpgradeOutcome[] {
  const project = folderProject(root);
  const [path, basePath] = [`${WORKFLOWS}/${name}`, `${BASE_FOLDER}/${name}`];
  if (existsSync(join(root, path + CONFLICT_ENDING))) return [{ path, did: "conflict" }];
  const found = project.read(path);
  const [yours, base] = [found, project.read(basePath)].map((text) => text?.replaceAll("\r\n", "\n"));
  const write = (to: string, text: string): void =>
    replaceFile(join(root, to), found?.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text);

  if (wanted === undefined) {
    if (yours !== undefined && yours !== base) return [{ path, did: "left" }];
    for (const gone of [path, basePath]) rmSync(join(root, gone), { force: true });
    return yours === undefined ? [] : [{ path, did: "removed" }];
  }
  const edited = yours !== undefined && yours !== base;
  const { text, clean } = edited ? mergeTexts(yours, base ?? "", wanted) : { text: wanted, clean: true };
  // Lines can merge cleanly and still make a broken file, as when both sides add the same key.
  const isValid = (): boolean => parseDocument(text).errors.length === 0 && readActionsFile(path, text) !== undefined;
  const usable = clean && (text === yours || isValid());
  if (text !== yours) write(usable ? path : path + CONFLICT_ENDING, text);
  replaceFile(join(root, basePath), wanted);
  return [{ path, did: !usable ? "conflict" : text === yours ? "kept" : edited ? "merged" : "wrote" }];
}

function mergeTexts(yours: string, base: string, wanted: string): { text: string; clean: boolean } {
  const folder = scratchFolder("merge");
  try {
    const sides = { yours, before: base, towpath: wanted };
    for (const [name, text] of Object.entries(sides)) writeFileSync(join(folder, name), text);
    const ran = spawnSync("git", ["merge-file", "--stdout", ...Object.keys(sides)], { cwd: folder, encoding: "utf8" });
    // Up to 127, the status counts the conflicts.
    if (ran.status !== null && ran.status < 128) return { text: ran.stdout, clean: ran.status === 0 };
    throw new ProblemError({
      code: "install.merge-failed",
      message: "git could not merge your edits to a workflow file, which is as you left it.",
      next: "Check that git is installed and the file is text, and run `towpath init` again.",
      detail: ran.error?.message ?? ran.stderr,
    });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
