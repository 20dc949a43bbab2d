import { Findings, type Position, positionOf, sourceFile } from "./diagnostics.js";
import { identifier } from "./format/document.js";
import {
  anyMapping,
  anything,
  blankable,
  convert,
  filled,
  flag,
  listOf,
  oneOf,
  optional,
  readKeys,
  record,
  required,
} from "./format/fields.js";
import { FILE, type Reading, Site } from "./format/reading.js";
import { parseNumber } from "./numbers.js";
import { filesUnder, type ProjectFiles, WORKFLOWS_FOLDER } from "./project-files.js";
import { branchesOf, stepsWithin } from "./step-tree.js";
import { didYouMean } from "./suggest.js";
import { isMapping, type Mapping, type Value } from "./value.js";
import { readYamlMapping } from "./yaml.js";

export const OVERLAYS_FOLDER = `${WORKFLOWS_FOLDER}/overlays`;

const OPERATIONS = ["insert_before", "insert_after", "replace", "remove"] as const;

export interface Edit {
  operation: (typeof OPERATIONS)[number];
  anchor: string;
  step?: Mapping;
  at: Position;
}

export interface Overlay {
  id: string;
  extends: string;
  /** The lowest wins. */
  priority: number;
  enabled: boolean;
  edits: Edit[];
  file: string;
}

const anchor = optional(filled, "The id of a step in the workflow.");

const edit = convert(
  record(
    {
      insert_before: anchor,
      insert_after: anchor,
      replace: anchor,
      remove: anchor,
      operation: optional(oneOf(...OPERATIONS), "What to do at the anchor."),
      anchor,
      step: blankable(anyMapping, "The new step."),
    },
    "ignored",
  ),
  (given, site): Edit | undefined => {
    const [key, rival] = [...OPERATIONS, "operation" as const].filter((name) => name in given);
    if (!key || rival) return site.error(`needs exactly one of ${OPERATIONS.join(", ")} or "operation".`);
    const [operation, anchor] = key === "operation" ? [given.operation, given.anchor] : [key, given[key]];
    if (!operation) return undefined;
    if (!anchor) return site.error("needs the id of a step as its anchor.");
    if ((operation === "remove") === (given.step !== undefined)) {
      return site.error(given.step ? 'removes a step, so it takes no "step".' : 'needs the key "step".');
    }
    return { operation, anchor, step: given.step, at: site.position() };
  },
);

const DEFAULT_PRIORITY = 10;

/** Spec Kit falls back to the default for anything unusable. */
const priority = convert(anything, (value) => {
  const number = typeof value === "string" ? parseNumber(value) : value;
  const usable = (typeof number === "bigint" || typeof number === "number") && number >= 1 && number < Infinity;
  return usable ? Math.trunc(Number(number)) : DEFAULT_PRIORITY;
});

const OVERLAY_KEYS = {
  id: required(identifier, "The overlay's own name."),
  extends: required(identifier, "The id of the workflow that it changes."),
  priority: optional(priority, "The lowest wins."),
  enabled: optional(flag, "False turns the overlay off."),
  edits: required(listOf(edit, "a list of at least one edit", 1), "The changes."),
};

/** One overlay file. `folder` holds the prompt files that its steps name. */
export function readOverlay(
  file: string,
  text: string,
  findings: Findings,
  folder?: ProjectFiles,
): Overlay | undefined {
  const document = readYamlMapping(sourceFile(file, text, folder), 'the keys "id", "extends" and "edits"', findings);
  if (!document) return undefined;
  const own = new Findings();
  const site = new Site({ findings: own } as Reading, document, undefined, FILE);
  const values = readKeys(OVERLAY_KEYS, document, site, "ignored");
  // An overlay is often turned off because it is broken.
  if (document.get("enabled") !== false) findings.adopt(own);
  return values && { ...values, priority: values.priority ?? DEFAULT_PRIORITY, enabled: values.enabled ?? true, file };
}

/** A workflow's overlays, disabled ones too, from the one that wins to the one that yields. */
export function listOverlays(project: ProjectFiles, workflowId: string, findings = new Findings()): Overlay[] {
  const folder = `${OVERLAYS_FOLDER}/${workflowId}`;
  const overlays: Overlay[] = [];
  for (const name of project.list(folder).filter((each) => /\.ya?ml$/.test(each))) {
    const file = `${folder}/${name}`;
    const text = project.read(file);
    const overlay = text === undefined ? undefined : readOverlay(file, text, findings, filesUnder(project, folder));
    if (!overlay) continue;
    const top = { file: sourceFile(file, ""), offset: 0 };
    const twin = overlays.find(({ id, enabled }) => enabled && id === overlay.id);
    if (overlay.enabled && twin)
      findings.error(top, `${twin.file} has the id "${overlay.id}" too. Rename one of them.`);
    if (overlay.enabled && overlay.extends !== workflowId) {
      findings.error(
        top,
        `It extends "${overlay.extends}" but is in the folder of "${workflowId}". Move it, or change "extends".`,
      );
    }
    overlays.push(overlay);
  }
  return overlays.sort((a, b) => a.priority - b.priority || (a.id < b.id ? 1 : -1));
}

/** Changes the document's steps in place. `overlays` are in the order of `listOverlays`. */
export function applyOverlays(document: Mapping, overlays: readonly Overlay[], findings: Findings): void {
  const layers = overlays.filter(({ enabled }) => enabled);
  if (layers.length === 0) return;
  const ids = new Set(stepsWithin(document).map((step) => String(step.get("id"))));
  for (const { anchor, at } of layers.flatMap(({ edits }) => edits)) {
    if (!ids.has(anchor) && !findings.full)
      findings.error(at, `The workflow has no step "${anchor}" outside fan-out templates.${didYouMean(anchor, ids)}`);
  }
  const byAnchor = new Map(layers.map((overlay) => [overlay, groupByAnchor(overlay.edits)]));
  const editsAt = (step: Value, order: readonly Overlay[]): Edit[] =>
    isMapping(step) ? order.flatMap((overlay) => byAnchor.get(overlay)?.get(step.get("id")) ?? []) : [];
  const winnerLast = layers.toReversed();

  const compose = (step: Value): Value[] => {
    const edits = editsAt(step, winnerLast);
    const winner = edits.at(-1);
    const dropped = winner?.operation === "remove" || winner?.operation === "replace";
    if (!dropped) composeInside(step);
    for (const lost of dropped ? stepsWithin(step).flatMap((inner) => editsAt(inner, layers)) : []) {
      findings.error(
        lost.at,
        `"${lost.anchor}" is inside "${winner?.anchor}", which another edit removes or replaces. Drop one of the two.`,
      );
    }
    if (winner?.operation === "remove") return [];
    for (const lost of edits.filter(
      ({ operation }) => !dropped && (operation === "replace" || operation === "remove"),
    )) {
      findings.warn(
        lost.at,
        `This edit has no effect, because a later or stronger edit inserts a step at "${lost.anchor}".`,
      );
    }
    const inserted = (from: Edit[], side: Edit["operation"]): Value[] =>
      from.filter(({ operation }) => operation === side).map((each) => each.step as Mapping);
    const self = dropped ? (winner.step as Mapping) : step;
    return [...inserted(edits, "insert_before"), self, ...inserted(editsAt(step, layers), "insert_after")];
  };
  const composeInside = (parent: Value): void => {
    for (const [holder, key, steps] of branchesOf(parent)) holder.set(key, steps.flatMap(compose));
  };
  composeInside(document);
}

function groupByAnchor(edits: readonly Edit[]): Map<Value | undefined, Edit[]> {
  const groups = new Map<Value | undefined, Edit[]>(edits.map(({ anchor }) => [anchor, []]));
  for (const edit of edits) groups.get(edit.anchor)?.push(edit);
  return groups;
}

export interface StepSource {
  id: string;
  /** The overlay that brought the step; none for the workflow's own. */
  overlay?: Overlay;
}

export function attributeSteps(document: Mapping, overlays: readonly Overlay[]): StepSource[] {
  return stepsWithin(document).map((step) => ({
    id: String(step.get("id")),
    overlay: overlays.find(({ file }) => file === positionOf(step).file.name),
  }));
}
