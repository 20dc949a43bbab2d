const DIGITS = String.raw`\d+(?:_\d+)*`;
const INTEGER = new RegExp(`^[+-]?${DIGITS}$`);
const DECIMAL = new RegExp(String.raw`^[+-]?(?:${DIGITS}(?:\.(?:${DIGITS})?)?|\.${DIGITS})(?:e[+-]?${DIGITS})?$`, "i");

/** Python's own limit. Longer digit strings would take quadratic time to convert. */
export const MAX_DIGITS = 4300;

/** Decimal text as Python reads it: an integer with every digit, else a finite float. */
export function parseNumber(text: string): bigint | number | undefined {
  const trimmed = text.trim();
  if (trimmed.length > MAX_DIGITS || !DECIMAL.test(trimmed)) return undefined;
  const bare = trimmed.replaceAll("_", "");
  if (INTEGER.test(trimmed)) return BigInt(bare);
  return Number.isFinite(Number(bare)) ? Number(bare) : undefined;
}
