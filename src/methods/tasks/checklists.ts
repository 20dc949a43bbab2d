import * as z from "zod";
import type { Report } from "../../engine/events.js";
import { completed, type VisitContext } from "../../engine/performer.js";
import type { StepRunner } from "../../steps/host.js";
import { inWorkspace } from "../../steps/in-workspace.js";
import { tick } from "../specs/boxes.js";
import type { Checkbox } from "../specs/model.js";
import { type ChecklistItem, numberItems, readChoice, renderItems } from "./checklist-items.js";
import { readFeature, rewrite } from "./feature.js";
import { agentsSince, clearTicks, lastOutputs } from "./foreign-ticks.js";
import { parseKeyValue, toOutput } from "./step-data.js";
import type { ChecklistsStep } from "./step-types.js";

const ITEM = z.object({
  file: z.string(),
  id: z.nullable(z.string()),
  text: z.string(),
  state: z.enum(["open", "ticked", "waived"]),
  number: z.optional(z.number()),
  reason: z.optional(z.string()),
});

interface ChecklistDecision {
  shown: ChecklistItem[];
  ticks: ChecklistItem[];
  waivers: ChecklistItem[];
  fault?: string;
}

/** People may edit the files while the gate waits, so an item is known by its words and never by its place. */
const keyOf = ({ file, id, text }: Omit<ChecklistItem, "state">): string => JSON.stringify([file, id, text]);

export const runChecklists: StepRunner<ChecklistsStep> = (step, context, host) => {
  const decision = readDecision(step, context);
  const ticks = new Set(decision.ticks.map(keyOf));
  const earlier = decision.shown.filter(({ state }) => state === "waived");
  const waivers = new Map([...earlier, ...decision.waivers].map((item) => [keyOf(item), item]));
  return inWorkspace(step, context, host, async ({ program: { folder } }) => {
    clearAgentsTicks(folder, context);
    const read = readFeature(folder, context).checklists.flatMap(({ file, items: found }) => {
      const boxes: { box: Checkbox }[] = [];
      const listed = found.map(({ id, text, done, box }): ChecklistItem => {
        const item: ChecklistItem = { file, id, text, state: "open" };
        const ticking = !done && ticks.has(keyOf(item));
        if (ticking) boxes.push({ box });
        if (done || ticking) return { ...item, state: "ticked" };
        const waiver = waivers.get(keyOf(item));
        return waiver ? { ...item, state: "waived", ...(waiver.reason && { reason: waiver.reason }) } : item;
      });
      if (boxes.length > 0) rewrite(folder, file, (text) => tick(text, ...boxes));
      return listed;
    });
    const items = numberItems(read);
    const numbers = (wanted: ChecklistItem["state"]): number[] =>
      items.filter(({ state }) => state === wanted).map(({ number }) => number);
    const list = renderItems(items.filter(({ state }) => state !== "ticked")) || "No item is open.";
    const output = { items, list, open: numbers("open"), waived: numbers("waived"), fault: decision.fault ?? null };
    return completed(toOutput(output), { report: buildReport(items, decision) });
  });
};

/** New waivers, else the whole list if it is not the one that was shown. */
function buildReport(items: readonly ChecklistItem[], { shown, waivers }: ChecklistDecision): Report | undefined {
  const named = new Set(waivers.map(keyOf));
  const waived = items.filter((item) => item.state === "waived" && named.has(keyOf(item)));
  const describe = (list: readonly ChecklistItem[]): string => list.map((item) => item.number + keyOf(item)).join();
  const isNew = describe(items) !== describe(shown);
  if (isNew) return { kind: "text", text: renderItems(items), brief: waived.length === 0 };
  return waived.length > 0 ? { kind: "text", text: renderItems(waived) } : undefined;
}

/** Spec Kit's specify command ticks `requirements.md` as a check of its own work, so that file is left alone. */
function clearAgentsTicks(root: string, context: VisitContext): void {
  const earlier = lastOutputs<{ items: ChecklistItem[] }>(context, "checklists");
  const known = new Set(
    earlier.flatMap(({ items = [] }) => items.filter(({ state }) => state === "ticked").map(keyOf)),
  );
  // After a request for changes, the work of all agents but the last has been looked at already.
  const agents = agentsSince(context, "checklists").slice(earlier.length > 0 ? -1 : 0);
  const written = new Set(agents.flatMap(({ work }) => work?.changed ?? []));
  const { checklists, folder } = readFeature(root, context);
  for (const { file, items } of checklists) {
    if (!written.has(file) || file === `${folder}/checklists/requirements.md`) continue;
    clearTicks(
      root,
      file,
      items.filter(({ id, text, done }) => done && !known.has(keyOf({ file, id, text }))),
    );
  }
}

function readDecision({ decision }: ChecklistsStep, context: VisitContext): ChecklistDecision {
  if (!decision) return { shown: [], ticks: [], waivers: [] };
  const wanted = "the `items` of a checklists step";
  const shown = parseKeyValue(z.array(ITEM), decision.items.evaluate(context.scope), "decision.items", wanted, context);
  const choice = readChoice(decision.choice.render(context.scope), decision.text.render(context.scope), shown);
  if ("fault" in choice) return { shown, ticks: [], waivers: [], fault: `${choice.fault} Nothing was changed.` };
  return { shown, ...choice };
}
