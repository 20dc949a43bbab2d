import type { Line } from "./lines.js";
import type { Criteria } from "./model.js";
import { DEPENDS, REQUIREMENT, VALIDATES } from "./words.js";

const START = "^(?:[-+>] ?)*\\(?";
const CITATION = new RegExp(
  `${START}(?:(?:${VALIDATES})(?: ?:| ?(?=${REQUIREMENT}))|(?:related |対応|関連|相关|关联|对应)?(?:${REQUIREMENT})(?: ?:| (?=[\\d., -]+$)))(.*)`,
  "i",
);
const TRAILING = new RegExp(`[_*(（](?:${REQUIREMENT}|${VALIDATES})[_*]{0,2}[:：]([^_)）]*)`, "i");
const CLAIM = new RegExp(`${START}(?:${VALIDATES})`, "i");
const DEPENDENCY = new RegExp(`${START}(?:${DEPENDS}) ?:(.*)`, "i");
const LEADING_WORD = new RegExp(`^(?:(?:${REQUIREMENT}|tasks?|ac)(?!\\p{Script=Latin})[ .:-]*)+`, "iu");
const ID = "(?:[A-Z]{1,4}(?:-[A-Z]{1,8})?-?)?\\d+(?:\\.\\d+)*(?:[a-z]|\\.x)?";
const TOKEN = new RegExp(`^(${ID})(?: ?(?:[-–—~〜]|\\.\\.|to|through) ?(?:Req )?(${ID}))?\\.?$`);

/** One id, or the two ends of a range. */
export interface CitedRange {
  from: string;
  to: string | undefined;
}

export function parseCitation({ plain, text, code }: Line): string | undefined {
  return CITATION.exec(plain)?.[1] ?? (code ? undefined : TRAILING.exec(text)?.[1]?.normalize("NFKC"));
}

/**
 * The lists of ids that a task's lines cite. On a "Validates" line, an id with a note, such as "1.2 (in part)", is a
 * hedged claim: if the task also has a "Requirements" line, that line decides.
 */
export function findCitations(lines: readonly Line[], read: (line: Line) => string | undefined): string[] {
  const lists = lines.flatMap((line) => {
    const ids = read(line);
    return ids === undefined ? [] : { ids, isClaim: isClaim(line) };
  });
  const hasOwn = lists.some(({ isClaim }) => !isClaim);
  return lists.map(({ ids, isClaim }) => (isClaim && hasOwn ? ids.replace(/\d[\d.]* ?\([^()]*\)/g, "") : ids));
}

export function isClaim({ plain }: Line): boolean {
  return CLAIM.test(plain);
}

export function parseDependency({ plain }: Line): string | undefined {
  return DEPENDENCY.exec(plain)?.[1];
}

/** An italic `_Label: 1.1, 2.3_` whose label is in a language that has no entry in the word list. */
export function parseLabelledIds(line: Line): { label: string; ids: string } | undefined {
  const [, label, ids] = /^(?:[-+] )?([^:\d]{1,30}): ?(\d+\.\d[\d., –-]*)$/.exec(line.plain) ?? [];
  return label && ids && /[_*]$/.test(line.text) && parseDependency(line) === undefined ? { label, ids } : undefined;
}

/** Only whole tokens count, so "All", "Property 1" and "Design §3" name nothing. */
export function parseRanges(list: string): CitedRange[] {
  const tokens: CitedRange[] = [];
  for (const clause of list.replace(/\([^()]*\)|\*/g, "").split(/[;|]/)) {
    // In "Properties 1, 2" the 2 is a property as well.
    let isOther = false;
    for (const piece of clause.split(/[,、&/]| and | und /)) {
      const bare = piece.trim().replace(LEADING_WORD, "");
      const [, from, to] = TOKEN.exec(bare.replace(/\)$/, "").replace(/^([A-Z]{2,4}) (?=\d)/, "$1-")) ?? [];
      if (!from) isOther = /^\p{L}+ §?\d/u.test(bare);
      else if (!isOther || bare !== piece.trim()) tokens.push({ from, to });
    }
  }
  return tokens;
}

/** Makes the function that gives the criteria a token names, or undefined if there are none. */
export function createResolver({ requirements, criteria }: Criteria): (token: CitedRange) => string[] | undefined {
  const keyOf = (id: string): string => id.replace(/\.x$/, "").replace(/-|(?<!\d)0+(?=\d)/g, "");
  const places = new Map(criteria.map(({ id }, index) => [id, index]));
  const named = new Map<string, string[]>();
  const bare = new Map<string, string[] | undefined>();
  for (const [id, ids] of [
    ...requirements.map(({ id, criteria }): [string, string[]] => [id, criteria]),
    ...criteria.map(({ id }): [string, string[]] => [id, [id]]),
  ]) {
    named.set(keyOf(id), ids);
    // A bare 1.2 means FR-1.2 only if no other prefix has a 1.2.
    const number = keyOf(id).replace(/^[A-Z]+/, "");
    bare.set(number, bare.has(number) ? undefined : ids);
  }
  const find = (id: string): string[] | undefined =>
    named.get(keyOf(id)) ?? bare.get(keyOf(id).replace(/^R(?=\d)/, ""));
  return ({ from, to }) => {
    if (to === undefined) return find(from);
    // 1.2-4 ends at 1.4.
    const end = /^\d+$/.test(to) ? from.replace(/\d+$/, to) : to;
    const [first, last] = [places.get(find(from)?.[0] ?? ""), places.get(find(end)?.at(-1) ?? "")];
    if (first === undefined || last === undefined || last < first) return undefined;
    return criteria.slice(first, last + 1).map(({ id }) => id);
  };
}
