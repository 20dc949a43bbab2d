import { isList, isMapping, type Value } from "./value.js";

/** A value in text, as Spec Kit's Python writes it. Null alone is empty. */
export function renderValue(value: Value): string {
  return value === null ? "" : renderElement(value);
}

/** Python's `str`, which `join` and mapping keys use: null is `None`. */
export function renderElement(value: Value): string {
  return typeof value === "string" ? value : renderLiteral(value);
}

/** Python's `repr`: strings are quoted. */
export function renderLiteral(value: Value): string {
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "number") return renderFloat(value);
  if (typeof value === "string") return quote(value);
  if (isList(value)) return `[${value.map(renderLiteral).join(", ")}]`;
  if (isMapping(value)) return `{${[...value].map(([key, v]) => `${quote(key)}: ${renderLiteral(v)}`).join(", ")}}`;
  return String(value);
}

function renderFloat(value: number): string {
  if (Number.isNaN(value)) return "nan";
  if (!Number.isFinite(value)) return value > 0 ? "inf" : "-inf";
  if (value === 0) return Object.is(value, -0) ? "-0.0" : "0.0";
  const size = Math.abs(value);
  if (size >= 1e16 || size < 1e-4) return value.toExponential().replace(/e([+-])(\d)$/, "e$10$2");
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

const ESCAPES: Record<string, string> = { "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t", "'": "\\'" };

function quote(text: string): string {
  const mark = text.includes("'") && !text.includes('"') ? '"' : "'";
  const escaped = text.replace(/[\\']|[^ -~]/gu, (char) => {
    if (char === "'" && mark === '"') return char;
    return ESCAPES[char] ?? (/[\p{C}\p{Z}]/u.test(char) ? escapeCodePoint(char.codePointAt(0) as number) : char);
  });
  return mark + escaped + mark;
}

function escapeCodePoint(point: number): string {
  const [letter, width] = point < 0x100 ? ["x", 2] : point < 0x10000 ? ["u", 4] : ["U", 8];
  return `\\${letter}${point.toString(16).padStart(width, "0")}`;
}
