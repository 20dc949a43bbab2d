import type { FanOutStep } from "../workflow/model.js";
import { decodeMapping, isList, type Mapping, mapping, type Value } from "../workflow/value.js";
import { publish, visitStep } from "./branches.js";
import type { Frame, Halt, VisitPosition, Walk } from "./frame.js";
import { completed, failed, type Outcome } from "./performer.js";
import { outputOf, type StepEntry, Steps } from "./step-table.js";
import { visitOnce } from "./visit.js";

const MAX_ITEMS = 100_000;

interface Item {
  frame: Frame;
  halt?: Halt;
  entry?: StepEntry;
}

export async function walkFanOut(
  walk: Walk,
  step: FanOutStep,
  position: VisitPosition,
  frame: Frame,
): Promise<Halt | undefined> {
  const { result, halt } = await visitStep(walk, step, position, frame, () => listItems(step, frame));
  if (halt || result?.status !== "completed") return halt;
  const listed = decodeMapping(result.output);
  const values = listed.get("items") as readonly Value[];
  const width = Number(listed.get("max_concurrency"));
  const apart = step.isolate || step.maxConcurrency > 1;
  const sharedBy = !step.isolate && step.maxConcurrency > 1 ? step.id : frame.sharedBy;
  const untrustedRoots = new Set(frame.scope.untrustedRoots);
  if (result.untrusted) untrustedRoots.add("item");
  else untrustedRoots.delete("item");

  const walkItem = async (index: number, again: boolean): Promise<Item> => {
    const parent = `${position.path}:${index}${again ? ":again:" : ""}`;
    const label = `${position.label}:${step.step.id}:${index}`;
    const roots = new Map(frame.scope.roots).set("item", values[index] ?? null);
    const steps = apart ? new Steps(frame.scope.steps) : frame.scope.steps;
    // The visit's order is in the name, so that an item done again after going back gets a new worktree.
    const worktree = `${walk.run.state.visits.get(position.path)?.order}-${index}`;
    const isolated = step.isolate && !again;
    const inner: Frame = {
      ...frame,
      scope: { ...frame.scope, steps, roots, untrustedRoots },
      trail: apart ? { ...frame.trail } : frame.trail,
      isolation: isolated ? [...frame.isolation, worktree] : frame.isolation,
      sharedBy: isolated ? undefined : sharedBy,
    };
    // The template has an id space of its own, so its id must not hide a step outside.
    const hidden = steps.entry(step.step.id);
    const halt = await walk.step(step.step, { path: `${parent}:${step.step.id}`, label }, inner);
    if (hidden) steps.set(step.step.id, hidden);
    else steps.delete(step.step.id);
    return { frame: inner, halt, entry: steps.entry(label) };
  };

  const entries: (StepEntry | undefined)[] = [];
  const items: Item[] = [];
  const halts: Halt[] = [];
  let next = 0;
  const worker = async (): Promise<void> => {
    while (next < values.length && halts.length === 0) {
      const index = next++;
      const item = await walkItem(index, false);
      entries[index] = item.entry;
      if (apart) items[index] = item;
      if (item.halt) halts[index] = item.halt;
    }
  };
  await allOrFirstFault(Array.from({ length: Math.min(width, values.length) }, worker));
  if (halts.length > 0) return gravest(halts);

  for (const [index, first] of items.entries()) {
    let item = first;
    if (step.isolate) {
      const at = { path: `${position.path}:${index}:merge:`, label: position.label };
      const merge = await visitOnce(walk, { id: step.id, type: "merge" }, at, async () => ({
        kind: "finished",
        result: {
          status: (await walk.performer.merge(first.frame.isolation)) ? "completed" : "skipped",
          output: new Map(),
        },
      }));
      if (merge.halt) return merge.halt;
      // An item whose changes conflict is done again, on top of the items before it.
      if (merge.result?.status === "skipped") item = await walkItem(index, true);
      if (item.halt) return item.halt;
      entries[index] = item.entry;
    }
    frame.scope.steps.adopt(item.frame.scope.steps);
    if (item.frame.trail.lastWriter?.startsWith(`${position.path}:`)) frame.trail.lastWriter = position.path;
  }
  const derived = (): Mapping => mapping({ results: entries.map((entry) => (entry ? outputOf(entry) : new Map())) });
  publish(step, position, frame, { path: position.path, type: step.type, result, derived });
  return undefined;
}

function listItems(step: FanOutStep, { scope }: Frame): Outcome {
  const items = step.items.evaluate(scope);
  const atOnce = Number(step.atOnce?.render(scope) ?? step.maxConcurrency);
  if (!Number.isInteger(atOnce) || atOnce < 1) {
    const message = `The \`at_once\` of fan-out "${step.id}" is not a whole number of at least 1.`;
    return failed({ code: "fan-out.bad-cap", message, next: "Correct the key, or the input that fills it." });
  }
  const width = BigInt(Math.min(atOnce, step.maxConcurrency));
  const output = (list: readonly Value[]): Mapping =>
    mapping({ items: list, max_concurrency: width, item_count: BigInt(list.length) });
  if (isList(items) && items.length <= MAX_ITEMS) {
    const untrusted = !step.items.trusted(scope);
    return completed(output(items), { ...(untrusted && { untrusted }), ...(step.isolate && { isolated: true }) });
  }
  const problem = isList(items)
    ? {
        code: "fan-out.too-many",
        message: `Fan-out "${step.id}" has ${items.length} items; the limit is ${MAX_ITEMS}.`,
        next: "Split the list, or group its items.",
      }
    : {
        code: "fan-out.not-a-list",
        message: `The items of fan-out "${step.id}" are not a list.`,
        next: "Make `items` give a list, for example with the `from_json` or `split` filter.",
      };
  return failed(problem, new Map([...output([]), ["results", []]]));
}

/** A fault in one worker must not leave the others writing to the journal after the walk has returned. */
async function allOrFirstFault(workers: Promise<void>[]): Promise<void> {
  await Promise.allSettled(workers);
  await Promise.all(workers);
}

const GRAVITY: readonly Halt["status"][] = ["interrupted", "cancelled", "aborted", "failed", "paused", "waiting"];

/** The halt that matters most; among equals, the first item's. */
function gravest(halts: Halt[]): Halt {
  return halts.reduce((a, b) => (GRAVITY.indexOf(b.status) < GRAVITY.indexOf(a.status) ? b : a));
}
