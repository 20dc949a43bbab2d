import { readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, relative, resolve } from "node:path";
import { STEP_TYPES } from "../methods/step-registry.js";
import { ProblemError } from "../problem.js";
import { checkFileSize, decodeText, folderProject } from "../runtime/journal/folder-project.js";
import { download, isUrl } from "../setup/catalogs/download.js";
import { formatDiagnostic } from "../workflow/diagnostics.js";
import { type Loaded, loadBundle, type Refused, type Target } from "../workflow/load.js";
import { MAX_FILE_BYTES, type Where } from "../workflow/project-files.js";
import type { CliContext } from "./context.js";
import { warn } from "./terminal.js";

export function whereOf({ root, catalogFolder }: CliContext): Where {
  return { project: folderProject(root), catalog: folderProject(catalogFolder) };
}

/** What a person means by a name: a URL, a file (it has a slash or ends in .yml), or else an id. */
export async function targetOf(name: string, { root }: CliContext): Promise<Target> {
  if (isUrl(name)) {
    const text = decodeText(name, await download(name, MAX_FILE_BYTES));
    return { text, file: name, dir: ".", files: { read: () => undefined, list: () => [] } };
  }
  if (!/\/|\.ya?ml$/i.test(name)) return { id: name };
  const given = resolve(name.replace(/^~(?=\/)/, homedir));
  const isFolder = statSync(given, { throwIfNoEntry: false })?.isDirectory();
  const [path, file] = isFolder ? [`${given}/workflow.yml`, `${name.replace(/\/$/, "")}/workflow.yml`] : [given, name];
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) {
    throw new ProblemError({
      code: "workflow.not-found",
      message: `Workflow not found: ${file}`,
      next: "Check the path. `towpath list` shows the ids.",
    });
  }
  checkFileSize(file, stats.size);
  const folder = dirname(path);
  // A folder inside the project is stored relative to it, so that the project can be moved while a run waits.
  const inside = relative(root, folder);
  const dir = inside.startsWith("..") || isAbsolute(inside) ? folder : inside || ".";
  return { text: decodeText(file, readFileSync(path)), file, dir, files: folderProject(folder) };
}

/** A valid workflow, with its warnings shown. */
export async function loadNamed(name: string, cli: CliContext): Promise<Loaded> {
  return accepted(loadBundle(await targetOf(name, cli), whereOf(cli), STEP_TYPES));
}

export function accepted(result: Loaded | Refused): Loaded {
  if ("problem" in result) throw new ProblemError(result.problem);
  for (const warning of result.warnings) warn(formatDiagnostic(warning));
  return result;
}
