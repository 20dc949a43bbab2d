import type { Action, Board, Lane } from "../board.js";
import { allSteps, isAgentStep, type Step } from "../model.js";
import { didYouMean } from "../suggest.js";
import {
  convert,
  either,
  filled,
  flag,
  listOf,
  mapOf,
  matching,
  oneOf,
  oneOrMore,
  optional,
  record,
  required,
} from "./fields.js";
import type { Site } from "./reading.js";
import { COMMON_KEYS, requiredUnlessShared } from "./step-format.js";
import { condition, globs } from "./template-fields.js";

/** GitHub's limit for a label's name. One that began with `towpath` would start a run. */
const label = matching(/^(?![Tt]owpath)\S.{0,49}$/, 'at most 50 characters, not starting with "towpath"');

const lane = convert(
  record(
    {
      name: required(label, "The label that shows it."),
      final: optional(flag, "The lane of a run that has ended."),
      without: optional(oneOrMore(oneOf("approve", "revise")), "Decisions that this lane does not offer."),
    },
    "refused",
  ),
  ({ name, final = false, without = [] }): Lane => ({ name, final, without }),
);

const restore = either(flag, record({ keep: required(globs, "Files that stay as they are.") }, "refused"));

const ownAction = convert(
  record(
    {
      use: COMMON_KEYS.use,
      command: required(matching(/^[a-z][a-z-]*( [a-z-]+)*$/, "lower-case words"), "What people type after the slash."),
      about: required(filled, "What it does, for the status comment."),
      lanes: optional(oneOrMore(filled), "The lanes that offer it. The default is all."),
      only_if: optional(condition, "Offer it only while this holds."),
      needs_text: optional(flag, "Refuse the command without text after it."),
      passes: optional(filled, "A gate that it approves, if that gate is waiting."),
      from: optional(filled, "A step to go back to."),
      redo: optional(filled, "One step to do again."),
      skip: optional(oneOrMore(filled), "Steps whose next visit is skipped."),
      force: optional(oneOrMore(filled), "Steps whose next visit is made whatever their only_if says."),
      goal: optional(filled, "The agent step for which the command's text becomes a goal."),
      restore: optional(restore, "With from: also take back those steps' commits, sessions and results."),
    },
    "refused",
  ),
  (
    { use: _use, only_if: onlyIf, needs_text, restore, lanes = [], skip = [], force = [], ...rest },
    site,
  ): [Action, Site] => {
    if ([rest.passes, rest.from, rest.redo].filter(Boolean).length > 1)
      site.lint('may have only one of "passes", "from" and "redo".');
    if (restore && !rest.from) site.lint('needs "from" to say what "restore" takes back.');
    const kept = restore === true ? { keep: [] } : restore || undefined;
    return [
      { ...rest, lanes, skip, force, onlyIf, needsText: needs_text ?? rest.goal !== undefined, restore: kept },
      site,
    ];
  },
);

const action = { ...ownAction, schema: () => requiredUnlessShared(ownAction.schema()) };

export const board = record(
  {
    lanes: optional(mapOf(lane), "The lanes, by the ids that steps name."),
    marks: optional(mapOf(condition), "Labels that a run carries while their condition holds."),
    actions: optional(listOf(action, "a list of actions"), "Commands of this workflow's own."),
  },
  "refused",
);

type Read = { lanes?: Map<string, Lane>; marks?: Board["marks"]; actions?: [Action, Site][] };

/** Work is taken back by step id, and a shared step has one id in all of its uses. */
function findStepOnBothSides(steps: readonly Step[], from: string | undefined): string | undefined {
  const ids = [...allSteps(steps)].map(({ id }) => id);
  const at = ids.lastIndexOf(from ?? "");
  const before = new Set(ids.slice(0, Math.max(at, 0)));
  return ids.slice(at).find((id) => before.has(id));
}

/** Checks what the actions name. A step that an overlay removed only takes its actions with it. */
export function boardOf(
  { lanes = new Map(), marks = new Map(), actions = [] }: Read,
  steps: readonly Step[],
  file: Site,
): Board {
  const byId = new Map([...allSteps(steps)].map((step) => [step.id, step]));
  for (const [{ lanes: named, passes, from, redo, goal, skip, force, restore }, site] of actions) {
    const shared = restore && findStepOnBothSides(steps, from);
    if (shared)
      site.lint(
        `would take back "${shared}", which also stands before the place that it goes back to. Give one use of it another id with "override".`,
      );
    for (const id of named.filter((id) => !lanes.has(id)))
      site.lint(`names the lane "${id}", which the board does not have.${didYouMean(id, lanes.keys())}`);
    for (const id of [passes, from, redo, goal, ...skip, ...force]) {
      if (id !== undefined && !byId.has(id))
        site.warn(`names "${id}", but there is no such step.${didYouMean(id, byId.keys())}`);
    }
    const [gate, worker] = [passes, goal].map((id) => byId.get(id ?? ""));
    if (gate && gate.type !== "gate") site.lint(`passes "${gate.id}", which is not a gate.`);
    if (worker && !isAgentStep(worker)) site.lint(`sets a goal for "${worker.id}", which runs no agent.`);
  }
  // Without a board, `lane` is one more unknown key, which Spec Kit ignores.
  for (const step of lanes.size > 0 ? byId.values() : []) {
    const unknown = [...(step.lane?.keys() ?? []), step.blockedLane ?? []].flat().find((id) => !lanes.has(id));
    if (unknown)
      file
        .at("board")
        .lint(`has no lane "${unknown}", which step "${step.id}" names.${didYouMean(unknown, lanes.keys())}`);
  }
  return { lanes, marks, actions: actions.map(([read]) => read) };
}
