import { isDeepStrictEqual } from "node:util";

export type MatrixEntry = Record<string, unknown>;

/** GitHub runs no more jobs than this for one matrix. */
const MAX_ENTRIES = 256;

/** A key that divides the tests instead of repeating them. One of its values alone would skip the others' tests. */
const PART =
  /^(.*[-_])?(package|pkg|module|project|dir|directory|folder|path|service|app|workspace|crate|component|suite|task|command|cmd|script|group)s?$|shard|split|partition|chunk|index/i;

/** So does a key of any name that a job uses as a folder, a package or a script. */
const USED_AS_PART =
  /(?:"working-directory":"|\b(?:cd|make|just|run|pytest|gradlew) | (?:-p|--package|--filter|--manifest-path)[ =])[\w./:@-]*\$\{\{ *matrix\.([\w-]+)/g;

const UNUSUAL =
  /nightly|beta|alpha|canary|\bdev\b|\bhead\b|\bnext\b|\btip\b|master|\bmain\b|\brc|-ea\b|pypy|jruby|truffle|graal|lowest|oldest|\bmin|msrv|experimental|insiders|\bedge\b|snapshot|\d\.\d+t\b|musl|wasm|i[356]86|\bx86\b|386|arm|aarch|windows|darwin/i;

/** The entries to follow: the newest ordinary one, or one such for each part of the tests. */
export function chooseEntries(matrix: unknown, isUsable: (entry: MatrixEntry) => boolean, job = ""): MatrixEntry[] {
  const used = [...job.matchAll(USED_AS_PART)].map(([, key]) => key);
  const isPart = ([key, value]: [string, unknown]): boolean =>
    PART.test(key) || (used.includes(key) && readVersion(value) === undefined);
  const [usual, added] = expandMatrix(matrix).map((some) => some.filter(isUsable)) as [MatrixEntry[], MatrixEntry[]];
  const entries = [...usual, ...added];
  const fewest = Math.min(...entries.map(countOddities));
  const parts = new Map<string, MatrixEntry>();
  for (const entry of entries.filter((one) => countOddities(one) === fewest)) {
    const part = JSON.stringify(Object.entries(entry).filter(isPart));
    const best = parts.get(part);
    // What `include` adds beside the usual entries is mostly an experiment.
    const isExperiment = added.includes(entry) && best !== undefined && usual.includes(best);
    if (!best || (!isExperiment && isNewer(entry, best))) parts.set(part, entry);
  }
  return [...parts.values()];
}

function expandMatrix(matrix: unknown): [product: MatrixEntry[], added: MatrixEntry[]] {
  if (!isEntry(matrix)) return [[{}], []];
  const { include, exclude, ...axes } = matrix;
  const listEntries = (given: unknown): MatrixEntry[] => (Array.isArray(given) ? given.filter(isEntry) : []);
  const agrees = (entry: MatrixEntry, other: MatrixEntry, keys: string[]): boolean =>
    keys.every((key) => isDeepStrictEqual(entry[key], other[key]));
  let product: MatrixEntry[] = Object.keys(axes).length > 0 ? [{}] : [];
  for (const [key, values] of Object.entries(axes)) {
    product = product.flatMap((entry) => [values].flat().map((value) => ({ ...entry, [key]: value })));
    product = product.slice(0, MAX_ENTRIES);
  }
  product = product.filter((entry) => !listEntries(exclude).some((one) => agrees(entry, one, Object.keys(one))));
  const added: MatrixEntry[] = [];
  for (const extra of listEntries(include)) {
    const shared = Object.keys(extra).filter((key) => key in axes);
    const matching = product.filter((entry) => agrees(entry, extra, shared));
    for (const entry of matching) Object.assign(entry, extra);
    if (matching.length === 0) added.push(extra);
  }
  return product.length + added.length > 0 ? [product, added] : [[{}], []];
}

function isEntry(value: unknown): value is MatrixEntry {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function countOddities(entry: MatrixEntry): number {
  const isOdd = ([key, value]: [string, unknown]): boolean =>
    /experimental|allow.?fail|nightly|unstable/i.test(key)
      ? Boolean(value)
      : !PART.test(key) && UNUSUAL.test(JSON.stringify(isEntry(value) ? Object.values(value) : value));
  return Object.entries(entry).filter(isOdd).length;
}

function isNewer(entry: MatrixEntry, other: MatrixEntry): boolean {
  for (const key of Object.keys(other)) {
    const [mine, theirs] = [entry[key], other[key]].map(readVersion);
    const order = mine && theirs ? mine.localeCompare(theirs, "en", { numeric: true }) : 0;
    if (order !== 0) return order > 0;
  }
  return false;
}

function readVersion(value: unknown): string | undefined {
  const text = String(value);
  if (/^lts\/\w/.test(text)) return "0";
  return /^(stable|lts\/\*|ubuntu-latest)$/.test(text) ? "9999" : /^(?:[v^~]|ubuntu-|py)?(\d[\d.]*)/.exec(text)?.[1];
}
