import { distance } from "fastest-levenshtein";

/** Keeps the cost of reporting linear when a generated file has thousands of names. */
const MAX_CANDIDATES = 500;
/** Comparing two words takes the product of their lengths, and nobody types a longer name. */
const MAX_LENGTH = 100;

/** The candidate that a word is probably a slip for. Case and `-` versus `_` cost nothing. */
export function nearMiss(word: string, candidates: Iterable<string>): string | undefined {
  if (word.length > MAX_LENGTH) return undefined;
  const typed = fold(word);
  let best: string | undefined;
  let least = typed.length < 4 ? 1 : typed.length < 8 ? 2 : 3;
  let tried = 0;
  for (const candidate of candidates) {
    if (++tried > MAX_CANDIDATES) break;
    if (candidate.length > MAX_LENGTH) continue;
    const meant = fold(candidate);
    if (Math.abs(meant.length - typed.length) > 2) continue;
    const edits = distance(typed, meant);
    // One letter too many or too few at the end is a slip however short the word.
    const endsDifferently = edits === 1 && (typed.startsWith(meant) || meant.startsWith(typed));
    const isSwap = edits === 2 && sorted(typed) === sorted(meant);
    const cost = isSwap ? 1 : edits - (endsDifferently && Math.min(typed.length, meant.length) > 1 ? 0.5 : 0);
    if (cost < least) [best, least] = [candidate, cost];
  }
  return best;
}

/** A sentence to append to a message, or nothing. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const meant = nearMiss(word, candidates);
  return meant === undefined ? "" : ` Did you mean "${meant}"?`;
}

/** A sentence to append to a message about a value that should have been a number, or nothing. */
export function unquoteHint(value: unknown): string {
  return typeof value === "string" && /^\d+(\.\d+)?$/.test(value) ? " Write the number without quotes." : "";
}

function fold(word: string): string {
  return word.toLowerCase().replace(/[-_ ]/g, "");
}

/** Two swapped letters are one slip, though they count as two edits. */
function sorted(word: string): string {
  return [...word].sort().join("");
}
