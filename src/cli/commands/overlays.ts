import { readFileSync, rmSync } from "node:fs";
import { posix } from "node:path";
import { parseDocument, type YAMLMap } from "yaml";
import { STEP_TYPES } from "../../methods/step-registry.js";
import { ProblemError } from "../../problem.js";
import { replaceFile } from "../../runtime/journal/folder-files.js";
import { decodeText, folderProject } from "../../runtime/journal/folder-project.js";
import { ownPath } from "../../setup/catalogs/package.js";
import { Findings, formatDiagnostic } from "../../workflow/diagnostics.js";
import { loadBundle } from "../../workflow/load.js";
import { workflowIds } from "../../workflow/locate.js";
import { listOverlays, OVERLAYS_FOLDER, type Overlay, readOverlay } from "../../workflow/overlays.js";
import type { ProjectFiles } from "../../workflow/project-files.js";
import { didYouMean } from "../../workflow/suggest.js";
import type { CliContext } from "../context.js";
import { accepted, whereOf } from "../target.js";
import { indent, say, table, warn } from "../terminal.js";

export function add(cli: CliContext, source: string, { priority }: { priority?: number }): void {
  const text = decodeText(source, readFileSync(source));
  const findings = new Findings();
  const overlay = readOverlay(source, text, findings);
  if (!overlay || findings.errors.length > 0)
    throw new ProblemError(findings.refusal("overlay.invalid", source).problem);
  const where = whereOf(cli);
  const folder = `${OVERLAYS_FOLDER}/${overlay.extends}`;
  const file =
    listOverlays(where.project, overlay.extends).find(({ id }) => id === overlay.id)?.file ??
    `${folder}/${overlay.id}.yml`;
  const stored = priority === undefined ? text : withKey(text, "priority", priority);

  if (workflowIds(where).includes(overlay.extends)) {
    const withOverlay: ProjectFiles = {
      read: (path) => (path === file ? stored : where.project.read(path)),
      list: (path) =>
        [...new Set([...where.project.list(path), ...(path === folder ? [posix.basename(file)] : [])])].sort(),
    };
    const result = loadBundle({ id: overlay.extends }, { ...where, project: withOverlay }, STEP_TYPES);
    if (!("problem" in result && result.problem.code === "workflow.disabled")) accepted(result);
  } else {
    warn(`There is no workflow "${overlay.extends}" yet, so the edits were not checked against it.`);
  }
  replaceFile(ownPath(cli.root, file), stored);
  say(`Added the overlay "${overlay.id}" to ${overlay.extends}, as ${file}.`);
}

export function list({ root }: CliContext, workflow: string): void {
  const findings = new Findings();
  const overlays = listOverlays(folderProject(root), workflow, findings);
  for (const error of findings.errors) warn(formatDiagnostic(error));
  say(overlays.length > 0 ? table(overlays.map(row)) : `${workflow} has no overlays.`);
}

export const setPriority = (cli: CliContext, workflow: string, id: string, priority: number): void =>
  change(cli, workflow, id, "priority", priority);
export const enable = (cli: CliContext, workflow: string, id: string): void =>
  change(cli, workflow, id, "enabled", true);
export const disable = (cli: CliContext, workflow: string, id: string): void =>
  change(cli, workflow, id, "enabled", false);

export function remove(cli: CliContext, workflow: string, id: string): void {
  rmSync(fileOf(cli, workflow, id));
  say(`Removed the overlay "${id}".`);
}

export function resolve(cli: CliContext, id: string): void {
  const loaded = accepted(loadBundle({ id }, whereOf(cli), STEP_TYPES));
  const { overlays, steps } = loaded.layers();
  const base = `${loaded.bundle.root.dir}/workflow.yml`;
  say(`Layers, from the one that wins:\n${indent(table([...overlays.map(row), [id, "base", "", base]]), "  ")}`);
  say(`Steps:\n${indent(table(steps.map((step) => [step.id, step.overlay?.file ?? base])), "  ")}`);
}

function row({ id, priority, enabled, file }: Overlay): string[] {
  return [id, `priority ${priority}`, enabled ? "enabled" : "disabled", file];
}

function change(cli: CliContext, workflow: string, id: string, key: string, value: number | boolean): void {
  const file = fileOf(cli, workflow, id);
  replaceFile(file, withKey(decodeText(file, readFileSync(file)), key, value));
  say(`The overlay "${id}" now has ${key}: ${value}.`);
}

/** Changes one top-level value and no other character, since writing YAML anew could change how a scalar is read. */
function withKey(text: string, key: string, value: number | boolean): string {
  const { contents } = parseDocument<YAMLMap.Parsed>(text, { uniqueKeys: false });
  const pairs = contents?.items ?? [];
  const range = pairs.findLast((pair) => String(pair.key) === key)?.value?.range;
  if (range) return `${text.slice(0, range[0])}${range[0] === range[1] ? " " : ""}${value}${text.slice(range[1])}`;
  const at = pairs[0]?.key.range[0] ?? 0;
  const margin = text.slice(text.lastIndexOf("\n", at) + 1, at);
  return `${text.slice(0, at)}${contents?.flow ? `"${key}": ${value}, ` : `${key}: ${value}\n${margin}`}${text.slice(at)}`;
}

function fileOf({ root }: CliContext, workflow: string, id: string): string {
  const overlays = listOverlays(folderProject(root), workflow);
  const found = overlays.find((overlay) => overlay.id === id);
  if (found) return ownPath(root, found.file);
  const message = `${workflow} has no overlay "${id}".${didYouMean(
    id,
    overlays.map((overlay) => overlay.id),
  )}`;
  throw new ProblemError({
    code: "overlay.not-found",
    message,
    next: `\`towpath overlay list ${workflow}\` shows them.`,
  });
}
