import { createHash } from "node:crypto";
import { isLabel, type Line } from "./lines.js";
import type { Criterion } from "./model.js";

/** A list item or a numbered paragraph, with its wrapped lines and sub-bullets. */
export interface ListItem {
  /** `3` or `1.3`; undefined for a bare bullet. */
  number: string | undefined;
  first: Line;
  text: string;
}

const BULLET = /^[-+•] (?:\[.\] )?/;
const NUMBER =
  /^(?:\d+[.)] (?=\d+\.\d+[.:]? ))?(?:(?:[A-Z]{1,4}[- ]?)?(\d+(?:\.\d+)+[a-z]?)(?:[.:)]? |[.:)]|(?=[^ -~]))|(\d+[a-z]?)[.)、](?!\d)|AC[- ]?(\d+)\b[.:]?)/;

function parseItemNumber({ plain }: Line): string | undefined {
  const [, full, short, named] = NUMBER.exec(plain.replace(BULLET, "")) ?? [];
  return full ?? short ?? named;
}

/** The outermost items among some lines. */
export function parseListItems(lines: readonly Line[]): ListItem[] {
  const items: ListItem[] = [];
  let open: ListItem | undefined;
  let afterBlank = false;
  for (const line of lines) {
    if (line.text === "" && line.level === 0) {
      afterBlank = true;
      continue;
    }
    const number = parseItemNumber(line);
    // A numbered list may hang from a bullet that only names it.
    const inside = open && line.indent > open.first.indent + 1 && !(number && !open.number);
    if (open && line.level === 0 && (inside || line.code)) {
      open.text += `\n${line.raw.trimEnd()}`;
    } else if (line.level === 0 && (number || BULLET.test(line.plain))) {
      if (open?.number && !number && open.text.endsWith(":")) open.text += `\n${line.text}`;
      else if (open?.number && !number && !afterBlank) open.text += `\n${line.text}`;
      else {
        open = { number, first: line, text: withoutMarker(line, number) };
        items.push(open);
      }
    } else if (open && !afterBlank && !endsItem(line)) open.text += `\n${line.text}`;
    else open = undefined;
    afterBlank = false;
  }
  return items;
}

/** A scenario may wrap before a bold **Then**, which is no label. */
function endsItem(line: Line): boolean {
  return line.level > 0 || /^-{3,}$/.test(line.plain) || (isLabel(line) && /^[^:]{1,40}:/.test(line.plain));
}

function withoutMarker({ text }: Line, number: string | undefined): string {
  const rest = text.replace(/^[-+*•]\s+(?:\[.\]\s+)?/, "");
  if (number === undefined) return rest;
  return rest
    .replace(
      /^(?:\d+[.)]\s+(?=\**\d+\.\d+[.:*]*\s))?(\*\*)?(?:[A-Z]{1,4}[- ]?)?\p{Nd}+(?:[.．]\p{Nd}+)*[a-z]?\\?[.:)、．：）]?/u,
      "$1",
    )
    .replace(/^\*{4}[.:]?/, "")
    .replace(/^\s*\[[ xX]\]\s/, "")
    .trim();
}

/** The numbered items, or else the bullets, each with the number that a reader sees. */
export function numberItems(items: readonly ListItem[]): (ListItem & { number: string })[] {
  const written = items.filter((item) => item.number !== undefined);
  // Markdown counts for a list that is typed as 1, 1, 1.
  const counted = written.every((item) => item.number === "1");
  return (written.length > 0 ? written : items).map((item, index) => ({
    ...item,
    number: (counted ? undefined : item.number) ?? String(index + 1),
  }));
}

export function toCriterion(id: string, requirement: string, { text, first }: ListItem): Criterion {
  const words = text.normalize("NFC").replace(/\s+/g, " ").trim();
  const hash = createHash("sha256").update(words).digest("hex").slice(0, 16);
  return { id, requirement, text, hash, line: first.number };
}
