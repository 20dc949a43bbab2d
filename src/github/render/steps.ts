import { dollars } from "../../engine/cost-text.js";
import type { Usage } from "../../engine/events.js";
import { forecastSteps, siteOf } from "../../engine/forecast.js";
import { skippedChecks } from "../../engine/gates/testing.js";
import { isInherited } from "../../engine/gates/verdicts.js";
import { awaited, currentVisit, isEngineVisit, isSuperseded, statusOf, type Visit } from "../../engine/state.js";
import type { StepKey } from "../../engine/step-keys.js";
import { STEP_TYPES } from "../../methods/step-registry.js";
import { olderReviews } from "../thread/older-reviews.js";
import { describeOlderReview, findOlderReview } from "./caveats.js";
import { decisionText } from "./checks.js";
import { code, folded, inline, paragraphs } from "./inert.js";
import { notesOf } from "./notes.js";
import { duration, plural, type RunView, short, titleOf } from "./view.js";

const MAX_FOLDED_ROWS = 60;
const MAX_UNFOLDED_ROWS = 14;
/** Of a longer list, this many rows stay in view on each side of the present. */
const NEAR_ROWS = 4;

interface Row {
  key: StepKey;
  text: string;
}

/** Steps done, then steps to come. Each step has one row, with what all its rounds and items have cost. */
export function stepList(view: RunView, isWorking: boolean): string {
  const { state, bundle } = view;
  const coming = new Map(forecastSteps(state, bundle.root).map((step) => [step.id, step.name ?? step.id]));
  const done: Row[] = [];
  for (const [key, visits] of groupVisits(view)) {
    const latest = visits.filter(({ path }) => !isSuperseded(state, path));
    if (latest.length > 0) coming.delete(key);
    if (coming.has(key)) continue;
    done.push({ key, text: describeVisits(view, latest.length > 0 ? latest : visits.slice(-1), isWorking) });
  }
  const next = [...coming].map(([key, name]) => ({ key, text: `▫️ ${inline(name)}` }));

  const isLong = done.length + next.length > MAX_UNFOLDED_ROWS;
  const [earlier, later] = isLong ? [done.slice(0, -NEAR_ROWS), next.slice(NEAR_ROWS)] : [[], []];
  const near = [...done.slice(earlier.length), ...next.slice(0, next.length - later.length)];
  const [first, last] = [earlier.slice(-MAX_FOLDED_ROWS), later.slice(0, MAX_FOLDED_ROWS)];
  const costOf = (rows: readonly Row[]): number =>
    rows.reduce((sum, { key }) => sum + (state.usageByStep.get(key)?.cost ?? 0), 0);
  const list = (rows: readonly Row[]): string[] =>
    rows.map(({ key, text }) => [`- ${text}`, ...describeUsage(state.usageByStep.get(key))].join(" · "));
  const fold = (all: Row[], noun: string, shown: Row[]): string | false => {
    const count = `${plural(all.length, noun)}${shown.length < all.length ? `, the nearest ${shown.length}` : ""}`;
    const spent = costOf(shown) > 0 ? ` · ${dollars(costOf(shown))}` : "";
    return all.length > 0 && folded(count + spent, list(shown).join("\n"));
  };
  const rest = state.usage.cost - costOf([...first, ...near, ...last]);
  return paragraphs(
    fold(earlier, "earlier step", first),
    [...list(near), ...(rest >= 0.005 ? [`- Earlier work that is not listed · ${dollars(rest)}`] : [])].join("\n"),
    fold(later, "later step", last),
  );
}

/** The visits that mean something to people, by step, in the order in which the steps last began. */
function groupVisits(view: RunView): Map<StepKey, Visit[]> {
  const { state, bundle } = view;
  const notable = new Set([...skippedChecks(bundle, state), ...olderReviews(view).map(({ visit }) => visit)]);
  const groups = new Map<StepKey, Visit[]>();
  for (const visit of state.visits.values()) {
    if (isHidden(view, visit) || (visit.result?.status === "skipped" && !notable.has(visit))) continue;
    // Work that an earlier round did is still there, but what that round found no longer speaks for the run.
    if (isSuperseded(state, visit.path) && !isPlainWork(visit)) continue;
    const group = groups.get(visit.key) ?? [];
    group.push(visit);
    groups.delete(visit.key);
    groups.set(visit.key, group);
  }
  return groups;
}

/** A step that only keeps the books is shown when it has asked, judged or failed, or has something to say. */
function isHidden({ state }: RunView, visit: Visit): boolean {
  const { stepType, request, result } = visit;
  const hasNotes = result?.notes !== undefined && !isSuperseded(state, visit.path);
  const hasNews = hasNotes || request !== undefined || result?.verdict !== undefined || result?.status === "failed";
  return isEngineVisit(visit) || (STEP_TYPES.get(stepType)?.traits.hidden === true && !hasNews);
}

function isPlainWork({ result }: Visit): boolean {
  return result?.status === "completed" && !result.unmet && result.covers === undefined && result.verdict === undefined;
}

function describeVisits(view: RunView, visits: readonly Visit[], isWorking: boolean): string {
  const visit = visits.find(({ result }) => result?.status !== "completed") ?? (visits.at(-1) as Visit);
  const { result } = visit;
  const older = findOlderReview(view, visit);
  if (older || result?.status === "skipped")
    return `➖ ${inline(titleOf(visit))} · ${older ? describeOlderReview(older) : "not run"}`;
  const isTimed = visit.endedAt !== undefined && STEP_TYPES.get(visit.stepType)?.traits.timed;
  const seconds = isTimed ? (Date.parse(visit.endedAt as string) - Date.parse(visit.startedAt)) / 1000 : 0;
  const items = visits.filter((item) => siteOf(item) === siteOf(visit));
  const facts = [
    items.length > 1 && `${items.filter((item) => item.result).length} of ${items.length} items`,
    visit.stepType === "gate"
      ? result && `${inline(decisionText(visit))}${result.commit ? ` at ${code(short(result.commit))}` : ""}`
      : result?.verdict,
    isInherited(visit) && "fails without this change too",
    visit.stale && "out of date",
    seconds >= 5 && duration(seconds),
    result?.unchecked && "nothing checked its work",
    ...notesOf(visit),
  ];
  return [`${chooseIcon(view, visit, isWorking)} ${inline(titleOf(visit))}`, ...facts].filter(Boolean).join(" · ");
}

function chooseIcon({ state }: RunView, visit: Visit, isWorking: boolean): string {
  const { result } = visit;
  if (result) return result.status !== "completed" || result.verdict === "rejected" || result.unmet ? "❌" : "✅";
  if (awaited(state) === visit) return "✋";
  if (visit.stale && visit !== currentVisit(state)) return "▫️";
  // A step that was working when the run was paused goes on to its end.
  return isWorking || statusOf(state) === "running" ? "⏳" : "▫️";
}

function describeUsage(usage: Usage | undefined): string[] {
  if (!usage) return [];
  return [...(usage.seconds >= 5 ? [duration(usage.seconds)] : []), ...(usage.cost > 0 ? [dollars(usage.cost)] : [])];
}
