import { lstatSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { RunState } from "../../engine/state.js";
import { ProblemError } from "../../problem.js";
import type { TreeFiles } from "../../runtime/journal/tree-files.js";
import type { RunFiles } from "../../steps/host.js";
import { stringifyJson } from "../../workflow/json.js";
import { mapping } from "../../workflow/value.js";

const POINTER = ".specify/feature.json";
const MAX_BYTES = 20 * 1024 * 1024;
const MAX_FILES = 2000;

/** The files that are in no commit but travel with a run: its run folder, and Spec Kit's active-feature pointer. */
export class CarriedFiles implements RunFiles {
  private readonly stored: string;
  private readonly runFolder: string;

  constructor(
    private readonly files: TreeFiles,
    private readonly state: RunState,
  ) {
    this.stored = `runs/${state.start.runId}/files`;
    this.runFolder = `.specify/workflows/runs/${state.start.runId}`;
  }

  /** The feature that a step has pointed Spec Kit at, if it is a plain folder in the project. */
  get feature(): string | undefined {
    const named = /"feature_directory"\s*:\s*"([^"]*)"/.exec(this.files.read(`${this.stored}/${POINTER}`) ?? "")?.[1];
    return named !== undefined && /^\w[\w.-]*(\/\w[\w.-]*)*$/.test(named) ? named : undefined;
  }

  /** Only while no step is running, since one could swap a folder for a link between the check and the write. */
  unpack(root: string): void {
    const entries = this.files
      .namesUnder(this.stored)
      .map((name): [string, Buffer | string] => [
        name.slice(this.stored.length + 1),
        this.files.readBytes(name) as Buffer,
      ]);
    writePlain(root, [...entries, this.inputsFile]);
  }

  unpackPointers(root: string): void {
    const { feature } = this;
    writePlain(root, [this.inputsFile]);
    if (feature !== undefined) writePlain(root, [[POINTER, `${JSON.stringify({ feature_directory: feature })}\n`]]);
  }

  carryOver(from: string, to: string): void {
    const paths = this.listCarried(from).filter((path) => path !== POINTER);
    writePlain(
      to,
      paths.map((path) => [path, readFileSync(join(from, path))]),
    );
  }

  /** Only while no step is running. Links are never followed. */
  pack(root: string): void {
    const paths = this.listCarried(root);
    const names = new Set(paths.map((path) => `${this.stored}/${path}`));
    for (const name of this.files.namesUnder(this.stored)) if (!names.has(name)) this.files.writeBytes(name, undefined);
    for (const path of paths) this.files.writeBytes(`${this.stored}/${path}`, readFileSync(join(root, path)));
  }

  private get inputsFile(): [string, string] {
    return [`${this.runFolder}/inputs.json`, stringifyJson(mapping({ inputs: this.state.inputs }), 2)];
  }

  private listCarried(root: string): string[] {
    const paths = [POINTER, ...this.walk(root, this.runFolder)].filter(
      (path) =>
        path !== `${this.runFolder}/inputs.json` &&
        isPlain(root, path) &&
        lstatSync(join(root, path), { throwIfNoEntry: false })?.isFile(),
    );
    const bytes = paths.reduce((sum, path) => sum + lstatSync(join(root, path)).size, 0);
    if (bytes > MAX_BYTES || paths.length > MAX_FILES) {
      const message = `The run folder holds more than the limit of ${MAX_BYTES / 2 ** 20} MiB or ${MAX_FILES} files.`;
      throw new ProblemError({
        code: "run.folder-limit",
        message,
        next: "Keep large files elsewhere, such as in /tmp.",
      });
    }
    return paths;
  }

  private walk(root: string, folder: string): string[] {
    if (!isPlain(root, folder) || !lstatSync(join(root, folder), { throwIfNoEntry: false })?.isDirectory()) return [];
    return readdirSync(join(root, folder), { withFileTypes: true })
      .filter(({ name }) => name.toLowerCase() !== ".git")
      .flatMap((entry) =>
        entry.isDirectory() ? this.walk(root, `${folder}/${entry.name}`) : `${folder}/${entry.name}`,
      );
  }
}

function writePlain(root: string, entries: readonly [string, Buffer | string][]): void {
  for (const [path, content] of entries) {
    if (!isPlain(root, path)) continue;
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
}

/** Whether a path stays inside the root, with only real folders on the way and no link at its end. */
function isPlain(root: string, path: string): boolean {
  const parts = path.split("/");
  if (parts.includes("..")) return false;
  for (const index of parts.keys()) {
    const stats = lstatSync(join(root, ...parts.slice(0, index + 1)), { throwIfNoEntry: false });
    if (!stats) return true;
    if (!(stats.isDirectory() || (index === parts.length - 1 && stats.isFile()))) return false;
  }
  return true;
}
