import { parseNumber } from "../numbers.js";
import { isList, isMapping, type Value } from "../value.js";

export function truthy(value: Value): boolean {
  if (isList(value)) return value.length > 0;
  if (isMapping(value)) return value.size > 0;
  return Boolean(value) || Number.isNaN(value);
}

/** Python counts booleans among the numbers. */
function numeric(value: Value): bigint | number | undefined {
  if (typeof value === "boolean") return Number(value);
  return typeof value === "bigint" || typeof value === "number" ? value : undefined;
}

export function equal(a: Value, b: Value): boolean {
  if (isList(a)) return isList(b) && a.length === b.length && a.every((item, i) => equal(item, b[i] as Value));
  if (isMapping(a)) {
    return isMapping(b) && a.size === b.size && [...a].every(([key, v]) => b.has(key) && equal(v, b.get(key) as Value));
  }
  return a === b || (numeric(a) !== undefined && order(a, b) === 0);
}

/** By code point, where JavaScript's `<` goes by UTF-16 unit. */
export function compareText(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}

/** Negative, zero or positive; NaN when the two have no order. */
function order(a: Value, b: Value): number {
  const [x, y] = [numeric(a), numeric(b)];
  if (x !== undefined && y !== undefined) return x < y ? -1 : x > y ? 1 : x <= y ? 0 : Number.NaN;
  if (typeof a === "string" && typeof b === "string") return compareText(a, b);
  if (!isList(a) || !isList(b)) return Number.NaN;
  const at = a.findIndex((item, i) => i < b.length && !equal(item, b[i] as Value));
  return at < 0 ? a.length - b.length : order(a[at] as Value, b[at] as Value);
}

/** Text counts as a number only when both sides then are numbers. An exponent needs a decimal point, as in Spec Kit. */
function looseOrder(a: Value, b: Value): number {
  const [x, y] = [a, b].map((value) => {
    if (typeof value !== "string") return numeric(value);
    const number = parseNumber(value);
    return typeof number === "bigint" || value.includes(".") ? number : undefined;
  });
  return x !== undefined && y !== undefined ? order(x, y) : order(a, b);
}

function member(item: Value, container: Value): boolean {
  if (isList(container)) return container.some((element) => equal(element, item));
  if (typeof item !== "string") return false;
  return typeof container === "string" ? container.includes(item) : isMapping(container) && container.has(item);
}

export const COMPARISONS = {
  "==": equal,
  "!=": (a, b) => !equal(a, b),
  "<": (a, b) => looseOrder(a, b) < 0,
  "<=": (a, b) => looseOrder(a, b) <= 0,
  ">": (a, b) => looseOrder(a, b) > 0,
  ">=": (a, b) => looseOrder(a, b) >= 0,
  in: member,
  "not in": (a, b) => !member(a, b),
} satisfies Record<string, (a: Value, b: Value) => boolean>;

export type Comparison = keyof typeof COMPARISONS;
