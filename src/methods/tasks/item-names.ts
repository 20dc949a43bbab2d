export interface NamedItem {
  id: string | null;
  /** The default is its place in the list, from 1. */
  number?: number;
}

/** Indexes into the items, or a sentence that says what is unclear. */
export type Named = { indexes: number[] } | { fault: string };

const NAME = /^(?:#?(\d{1,6})(?:-(\d{1,6}))?|chk-?(\d{1,6}[a-z]?))$/;

/** Reads `1 3`, `2-5`, `CHK004` or `all`. What follows a colon is a remark. */
export function namedItems(text: string, items: readonly NamedItem[]): Named {
  const [names = ""] = text.normalize("NFKC").toLowerCase().split(":");
  const words = names
    .replace(/(?<=\d) ?(?:[-–—]|\.\.|to) ?(?=\d)/g, "-")
    .split(/[\s,;.!`、。]+/)
    .filter((word) => word !== "" && word !== "and");
  if (words.length === 0) return { fault: "No item was named." };
  if (words.join() === "all") return { indexes: [...items.keys()] };
  const indexes = new Set<number>();
  for (const word of words) {
    const found = itemsNamed(word, items);
    if (typeof found === "string") return { fault: found };
    for (const index of found) indexes.add(index);
  }
  return { indexes: [...indexes] };
}

function itemsNamed(word: string, items: readonly NamedItem[]): number[] | string {
  const [, from, to = from, id] = NAME.exec(word) ?? [];
  if (id !== undefined) {
    const bare = (name: string): string => name.toLowerCase().replace(/^(chk-?)?0*/, "");
    const found = items.flatMap((item, index) => (item.id !== null && bare(item.id) === bare(id) ? index : []));
    if (found.length === 1) return found;
    const name = word.toUpperCase();
    return found.length === 0 ? `There is no item ${name}.` : `Several checklists have a ${name}, so give its number.`;
  }
  // "all but 3" must never be taken for "all".
  if (from === undefined) return `"${word.slice(0, 40)}" names no item. Put a reason or remark after a colon.`;
  const [first, last] = [Number(from), Number(to)];
  const numbers = items.map(({ number }, index) => number ?? index + 1);
  if (first > last || !numbers.includes(first) || !numbers.includes(last)) return `There is no item ${word}.`;
  return numbers.flatMap((number, index) => (number >= first && number <= last ? index : []));
}
