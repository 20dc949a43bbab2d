import { type ListItem, numberItems, parseListItems, toCriterion } from "./items.js";
import { isLabel, type Line, textOf } from "./lines.js";
import type { Criteria } from "./model.js";
import { CRITERIA, NON_FUNCTIONAL, REQUIREMENT, STORY } from "./words.js";

/** A numbered heading, with its lines up to the next numbered heading or the end of its section. */
interface Section {
  word: string;
  number: string;
  title: string;
  heading: Line;
  body: Line[];
}

const NUMBERED =
  /^[^\p{L}\d]{0,4}((?:[\p{L}\p{M}]{1,30}[ -]?){0,1}(?:(?<=[ -])[\p{L}\p{M}]{1,30}[ -]?){0,2})#?(\d+(?:\.\d+)*[a-z]?)(?![\d\p{Script=Latin}]|-\d)[ .:)、\]–—-]*(.*)/u;
const IS_REQUIREMENT = new RegExp(`(?:^| |機能|功能|功能性)(?:${REQUIREMENT})$|^(?:n?fr|r|us)$`, "i");
const BOLD_LEVEL = 7;

export function readRequirements(lines: readonly Line[]): Criteria {
  const known = ({ word }: Section): boolean => IS_REQUIREMENT.test(word) || STORY.test(word);
  return collect(choose(sectionsOf(lines), known, true), ({ word, number }) => {
    if (NON_FUNCTIONAL.test(word)) return `NFR-${number}`;
    return /^[A-Z]{1,4}(?:-[A-Z]{1,8})?$/.test(word) ? `${word}-${number}` : number;
  });
}

/** Spec Kit's user stories. */
export function readStories(lines: readonly Line[]): Criteria {
  const known = ({ word, title }: Section): boolean => STORY.test(word) || /\bP\d\)/.test(title);
  const named = sectionsOf(lines).filter((section) => section.word !== "" || known(section));
  return collect(choose(named, known, false), ({ number }) => `US${number}`);
}

export function namesCriteria(line: Line): boolean {
  const name = line.plain.replace(/^[-+] /, "");
  const alone = line.indent < 2 && /^[^:]{1,40}:$/.test(name) && !/^\d/.test(name);
  return (isLabel(line) || alone) && CRITERIA.test(name.split(":", 1)[0] ?? "");
}

function sectionsOf(lines: readonly Line[]): Section[] {
  const sections: Section[] = [];
  let open: Section | undefined;
  for (const line of lines) {
    const [, label = "", number, title = ""] = (isLabel(line) && NUMBERED.exec(line.plain)) || [];
    const word = label.replace(/[ -]$/, "");
    const depth = open ? open.heading.level || BOLD_LEVEL : 0;
    const isNamed = IS_REQUIREMENT.test(word) || STORY.test(word);
    // Below a requirement's own heading, "Scenario 1" or "1.1 Details" is a part of it.
    const isPart = open && IS_REQUIREMENT.test(open.word) && (line.level || BOLD_LEVEL) > depth;
    const starts = line.level > 0 ? isNamed || !isPart : isNamed && !isPart;
    if (number && starts && !CRITERIA.test(word) && (isNamed || word !== "" || !namesCriteria(line))) {
      open = { word, number, title, heading: line, body: [] };
      sections.push(open);
    } else if (line.level > 0 && line.level <= depth && !(line.level >= Math.min(depth, 3) && namesCriteria(line))) {
      open = undefined;
    } else open?.body.push(line);
  }
  return sections;
}

/** Headings of one word and level are of one kind, so what shows one to be a requirement shows them all. */
function choose(sections: Section[], known: (section: Section) => boolean, byShape: boolean): Section[] {
  const kindOf = ({ word, heading }: Section): string => `${heading.level} ${word.toLowerCase()}`;
  const kinds = new Set(sections.filter((each) => known(each) || each.body.some(namesCriteria)).map(kindOf));
  if (kinds.size === 0 && byShape) {
    const sizes = new Map<string, number>();
    for (const section of sections) {
      const size = criteriaIn(section.body, false).length;
      if (size > 0) sizes.set(kindOf(section), (sizes.get(kindOf(section)) ?? 0) + size);
    }
    const [largest] = [...sizes].sort((a, b) => b[1] - a[1]);
    if (largest) kinds.add(largest[0]);
  }
  const chosen = sections.filter((section) => kinds.has(kindOf(section)));
  const labelled = new Set(chosen.filter((section) => section.body.some(namesCriteria)).map(kindOf));
  // "4. Open questions" may stand beside numbered requirements.
  return chosen.filter((each) => each.word !== "" || !labelled.has(kindOf(each)) || each.body.some(namesCriteria));
}

/** The criteria in a requirement's lines: the list under their label, or else the first numbered list. */
export function criteriaIn(body: readonly Line[], bullets: boolean): (ListItem & { number: string })[] {
  const start = body.findIndex(namesCriteria);
  const parts: Line[][] = [[]];
  for (const line of body.slice(start + 1)) {
    if (line.level > 0 || (isLabel(line) && /:|(?:\*\*|__)$/.test(line.text))) parts.push([]);
    parts.at(-1)?.push(line);
  }
  const found: ListItem[] = [];
  for (const part of parts) {
    const items = parseListItems(part).filter((item) => item.number !== undefined || start >= 0 || bullets);
    const [last, next] = [found.at(-1)?.number, items[0]?.number];
    // After another label, a list goes on only if its numbers do: notes and examples start again from 1.
    const goesOn = last && next && next.localeCompare(last, "en", { numeric: true }) > 0;
    if (found.length === 0 || goesOn || (part[0] && namesCriteria(part[0]))) found.push(...items);
  }
  return numberItems(found);
}

function collect(sections: readonly Section[], idOf: (section: Section) => string): Criteria {
  const read: Criteria = { requirements: [], criteria: [] };
  for (const section of sections) {
    const id = idOf(section);
    const prefix = id.slice(0, -section.number.length);
    const criteria = criteriaIn(section.body, false).map((item) =>
      toCriterion(item.number.includes(".") ? prefix + item.number : `${id}.${item.number}`, id, item),
    );
    const text = textOf([section.heading, ...section.body]);
    read.requirements.push({ id, title: section.title, text, criteria: criteria.map((each) => each.id) });
    read.criteria.push(...criteria);
  }
  return read;
}
