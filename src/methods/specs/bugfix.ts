import { parseListItems, toCriterion } from "./items.js";
import type { Line } from "./lines.js";
import type { Criteria, Criterion } from "./model.js";
import { BUG_SECTIONS } from "./words.js";

const KINDS = ["current", "expected", "unchanged"] as const;
type StatementKind = (typeof KINDS)[number];

/** A statement's kind comes from its heading, or from its first digit where the heading is not in English. */
export function readBugfix(lines: readonly Line[]): Criteria {
  const parts: { kind: StatementKind | undefined; level: number; lines: Line[] }[] = [
    { kind: undefined, level: 0, lines: [] },
  ];
  for (const line of lines) {
    const open = parts.at(-1);
    const kind = line.level > 0 ? KINDS.find((each) => BUG_SECTIONS[each].test(line.plain)) : undefined;
    if (kind || (line.level > 0 && line.level <= (open?.level ?? 0)))
      parts.push({ kind, level: line.level, lines: [] });
    else open?.lines.push(line);
  }
  const isHeaded = KINDS.every((kind) => parts.some((part) => part.kind === kind));
  const found: Record<StatementKind, Criterion[]> = { current: [], expected: [], unchanged: [] };
  for (const part of parts) {
    if (isHeaded && !part.kind) continue;
    const items = parseListItems(part.lines);
    const hasIds = items.some((item) => item.number?.includes("."));
    for (const item of items) {
      const written = hasIds ? /^\d+\..*/.exec(item.number ?? "")?.[0] : part.kind && item.number;
      const kind = written && (part.kind ?? KINDS[Number.parseInt(written, 10) - 1]);
      if (!kind) continue;
      const section = String(KINDS.indexOf(kind) + 1);
      const label = `${kind.charAt(0).toUpperCase()}${found[kind].length + 1}`;
      found[kind].push({ ...toCriterion(hasIds ? written : `${section}.${written}`, section, item), kind, label });
    }
  }
  const requirements = KINDS.map((kind, index) => ({
    id: String(index + 1),
    title: `${kind.charAt(0).toUpperCase()}${kind.slice(1)} behavior`,
    text: found[kind].map(({ id, text }) => `${id} ${text}`).join("\n\n"),
    criteria: found[kind].map(({ id }) => id),
  }));
  return { requirements, criteria: KINDS.flatMap((kind) => found[kind]) };
}
