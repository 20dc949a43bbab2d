import * as z from "zod";
import { completed, type VisitContext } from "../../engine/performer.js";
import type { StepRunner } from "../../steps/host.js";
import { inWorkspace } from "../../steps/in-workspace.js";
import { tick } from "../specs/boxes.js";
import type { Checkbox } from "../specs/model.js";
import { readFeature, rewrite } from "./feature.js";
import { agentsSince, clearTicks, lastOutputs } from "./foreign-ticks.js";
import { namedItems } from "./item-names.js";
import { parseKeyValue, toOutput } from "./step-data.js";
import type { ChecklistsStep } from "./step-types.js";

const ITEM = z.object({
  file: z.string(),
  id: z.nullable(z.string()),
  text: z.string(),
  state: z.enum(["open", "ticked", "waived"]),
});

type ChecklistItem = z.infer<typeof ITEM>;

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
  const waivers = new Set(
    [...decision.shown.filter(({ state }) => state === "waived"), ...decision.waivers].map(keyOf),
  );
  return inWorkspace(step, context, host, async ({ program: { folder } }) => {
    clearAgentsTicks(folder, context);
    const items = readFeature(folder, context).checklists.flatMap(({ file, items: found }) => {
      const boxes: { box: Checkbox }[] = [];
      const listed = found.map(({ id, text, done, box }): ChecklistItem => {
        const item: ChecklistItem = { file, id, text, state: "open" };
        const ticking = !done && ticks.has(keyOf(item));
        if (ticking) boxes.push({ box });
        return { ...item, state: done || ticking ? "ticked" : waivers.has(keyOf(item)) ? "waived" : "open" };
      });
      if (boxes.length > 0) rewrite(folder, file, (text) => tick(text, ...boxes));
      return listed;
    });
    const numbers = (wanted: ChecklistItem["state"]): number[] =>
      items.flatMap(({ state }, index) => (state === wanted ? index + 1 : []));
    const isNew = !step.decision || items.map(keyOf).join() !== decision.shown.map(keyOf).join();
    const output = { items, open: numbers("open"), waived: numbers("waived"), fault: decision.fault ?? null };
    return completed(toOutput(output), { report: isNew ? { kind: "text", text: renderItems(items) } : undefined });
  });
};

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
  const nothing = { shown, ticks: [], waivers: [] };
  const choice = decision.choice.render(context.scope).trim().toLowerCase();
  if (choice !== "tick" && choice !== "waive") return nothing;
  const text = decision.text.render(context.scope);
  const named =
    choice === "waive" && /^\W*all\b/i.test(text)
      ? { fault: "Items are waived by name, not all at once." }
      : namedItems(text, shown);
  if ("fault" in named) return { ...nothing, fault: `${named.fault} Nothing was changed.` };
  return { ...nothing, [choice === "tick" ? "ticks" : "waivers"]: named.indexes.map((index) => shown[index]) };
}

const MARKS = { open: "⬜", ticked: "✅", waived: "➖" };

function renderItems(items: readonly ChecklistItem[]): string {
  const lines = items.map(({ file, id, text, state }, index) => {
    const heading = file === items[index - 1]?.file ? "" : `\n\`${file}\`\n\n`;
    return `${heading}${index + 1}. ${MARKS[state]} ${id ? `${id} ` : ""}${text}`;
  });
  return lines.join("\n").trim() || "The checklists have no items.";
}
