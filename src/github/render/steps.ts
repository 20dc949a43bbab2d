import { skippedChecks } from "../../engine/gates/testing.js";
import { isInherited } from "../../engine/gates/verdicts.js";
import { awaited, currentVisit, isEngineVisit, isSuperseded, statusOf, type Visit } from "../../engine/state.js";
import { STEP_TYPES } from "../../methods/step-registry.js";
import { childrenOf, isStepOfType, type Step } from "../../workflow/model.js";
import { olderReviews } from "../thread/older-reviews.js";
import { describeOlderReview, findOlderReview } from "./caveats.js";
import { decisionText } from "./checks.js";
import { code, folded, inline, paragraphs } from "./inert.js";
import { notesOf } from "./notes.js";
import { cost, duration, plural, type RunView, short, titleOf } from "./view.js";

const MAX_FOLDED_ROWS = 60;
const MAX_UNFOLDED_ROWS = 14;
/** Of a longer list, this many rows stay in view on each side of the present. */
const NEAR_ROWS = 4;

/** Steps done, then steps to come. A loop shows its latest round, and a fan-out's items share a row. */
export function stepList(view: RunView): string {
  const { state, bundle } = view;
  const notable = new Set([...skippedChecks(bundle, state), ...olderReviews(view).map(({ visit }) => visit)]);
  const groups = new Map<string, Visit[]>();
  for (const visit of state.visits.values()) {
    const isLeftOut = visit.result?.status === "skipped" && !notable.has(visit);
    if (isHidden(visit) || isLeftOut || isSuperseded(state, visit.path)) continue;
    const site = siteOf(visit);
    const group = groups.get(site) ?? [];
    groups.set(site, group);
    group.push(visit);
  }
  const done = [...groups.values()].map((visits) => row(view, visits));
  const coming = ["completed", "aborted", "cancelled"].includes(statusOf(state)) ? [] : toCome(view, bundle.root.steps);
  const next = [...new Set(coming.map((step) => `- ▫️ ${inline(step.name ?? step.id)}`))];
  if (done.length + next.length <= MAX_UNFOLDED_ROWS) return [...done, ...next].join("\n");
  const [earlier, later] = [done.slice(0, -NEAR_ROWS), next.slice(NEAR_ROWS)];
  const fold = (all: string[], noun: string, shown: string[]): string | false =>
    all.length > 0 &&
    folded(
      `${plural(all.length, noun)}${shown.length < all.length ? `, the nearest ${shown.length}` : ""}`,
      shown.join("\n"),
    );
  return paragraphs(
    fold(earlier, "earlier step", earlier.slice(-MAX_FOLDED_ROWS)),
    [...done.slice(-NEAR_ROWS), ...next.slice(0, NEAR_ROWS)].join("\n"),
    fold(later, "possible later step", later.slice(0, MAX_FOLDED_ROWS)),
  );
}

function isHidden(visit: Visit): boolean {
  return isEngineVisit(visit) || STEP_TYPES.get(visit.stepType)?.traits.hidden === true;
}

function row(view: RunView, visits: readonly Visit[]): string {
  const { state } = view;
  const visit = visits.find(({ result }) => result?.status !== "completed") ?? (visits.at(-1) as Visit);
  const { result, usage } = visit;
  const older = findOlderReview(view, visit);
  if (older || result?.status === "skipped")
    return `- ➖ ${inline(titleOf(visit))} · ${older ? describeOlderReview(older) : "not run"}`;
  const bad =
    result?.status === "failed" || result?.status === "aborted" || result?.verdict === "rejected" || result?.unmet;
  const halted = statusOf(state) !== "running" && !(awaited(state) === visit);
  const icon = bad
    ? "❌"
    : result
      ? "✅"
      : awaited(state) === visit
        ? "✋"
        : halted || (visit.stale && visit !== currentVisit(state))
          ? "▫️"
          : "⏳";
  const spent = result && visits.length === 1 ? usage : undefined;
  const seconds =
    visit.endedAt && STEP_TYPES.get(visit.stepType)?.traits.timed
      ? (Date.parse(visit.endedAt) - Date.parse(visit.startedAt)) / 1000
      : (spent?.seconds ?? 0);
  const facts = [
    visits.length > 1 && `${visits.filter((item) => item.result).length} of ${visits.length} items`,
    visit.stepType === "gate"
      ? result && `${inline(decisionText(visit))}${result.commit ? ` at ${code(short(result.commit))}` : ""}`
      : result?.verdict,
    isInherited(visit) && "fails on the base too",
    visit.stale && "out of date",
    seconds >= 5 && duration(seconds),
    spent && spent.cost > 0 && cost(spent),
    result?.unchecked && "result unchecked",
    ...notesOf(visit),
  ];
  return [`- ${icon} ${inline(titleOf(visit))}`, ...facts].filter(Boolean).join(" · ");
}

/** The steps that are sure to come or may still come. Branches that were not taken are left out. */
function toCome({ state }: RunView, steps: readonly Step[]): Step[] {
  const seen = new Set([...state.visits.values()].filter(({ path }) => !isSuperseded(state, path)).map(siteOf));
  const walk = (list: readonly Step[], prefix: string): Step[] => {
    const latest = list.findLastIndex(({ id }) => seen.has(prefix + id));
    return list.slice(Math.max(0, latest)).flatMap((step): Step[] => {
      const site = prefix + step.id;
      if (!step.traits.hidden || step.type === "workflow") return seen.has(site) ? [] : [step];
      const wasTaken = (branch: readonly Step[]): boolean => branch.some(({ id }) => seen.has(`${site}:${id}`));
      const open = branchesOf(step).filter((branch) => !seen.has(site) || wasTaken(branch));
      return open.flatMap((branch) => walk(branch, `${site}:`));
    });
  };
  return walk(steps, "");
}

function branchesOf(step: Step): (readonly Step[])[] {
  if (isStepOfType(step, "if")) return [step.whenTrue, step.whenFalse];
  return isStepOfType(step, "switch") ? [...step.cases.values(), step.otherwise] : [childrenOf(step)];
}

/** Where a step is written: its visit's path without the rounds and items. */
function siteOf({ path }: Visit): string {
  return path.replace(/:\d+(?=:)/g, "");
}
