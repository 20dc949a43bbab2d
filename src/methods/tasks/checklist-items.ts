import { namedItems } from "./item-names.js";

export type ChecklistItem = {
  file: string;
  id: string | null;
  text: string;
  state: "open" | "ticked" | "waived";
  /** What people call it. Format 1 stored none, and went by the item's place. */
  number?: number;
  /** Why it was waived. */
  reason?: string;
};

export type ChecklistChoice = { ticks: ChecklistItem[]; waivers: ChecklistItem[] } | { fault: string };

function numberInId({ id }: Pick<ChecklistItem, "id">): number | undefined {
  return Number(/^chk-?(\d{1,6})$/i.exec(id ?? "")?.[1]) || undefined;
}

/** An item is called by the number in its id, as in its file. Those that have none to themselves follow the highest. */
export function numberItems(items: readonly ChecklistItem[]): (ChecklistItem & { number: number })[] {
  let highest = items.reduce((most, item) => Math.max(most, numberInId(item) ?? 0), 0);
  const taken = new Set<number>();
  return items.map((item) => {
    const own = numberInId(item);
    const number = own === undefined || taken.has(own) ? ++highest : own;
    taken.add(number);
    return { ...item, number };
  });
}

/** What a gate's choice and the words after it mean for the items that were shown. */
export function readChoice(choice: string, text: string, shown: readonly ChecklistItem[]): ChecklistChoice {
  const verb = choice.trim().toLowerCase();
  if (verb !== "tick" && verb !== "waive") return { ticks: [], waivers: [] };
  if (verb === "waive" && /^\W*all\b/i.test(text)) return { fault: "Items are waived by name, not all at once." };
  const named = namedItems(text, shown);
  if ("fault" in named) return named;
  const items = named.indexes.flatMap((index) => shown[index] ?? []);
  if (verb === "tick") return { ticks: items, waivers: [] };
  const reason = /[:：](.*)/s.exec(text)?.[1]?.replace(/\s+/g, " ").trim();
  if (!reason) return { fault: "A waiver needs its reason, after a colon." };
  return { ticks: [], waivers: items.map((item) => ({ ...item, reason })) };
}

const MARKS = { open: "⬜", ticked: "✅", waived: "➖" };

export function renderItems(items: readonly ChecklistItem[]): string {
  const lines = items.map((item, index) => {
    const { file, id, text, state, number, reason } = item;
    const heading = file === items[index - 1]?.file ? "" : `\nIn \`${file}\`:\n\n`;
    const alias = id === null ? "" : numberInId(item) === number ? ` (${id})` : ` (${id} in this file)`;
    const waiver = state === "waived" ? ` **Waived${reason ? `:** ${reason}` : ".**"}` : "";
    return `${heading}- ${MARKS[state]} **${number}**${alias} ${text}${waiver}`;
  });
  return lines.join("\n").trim();
}
