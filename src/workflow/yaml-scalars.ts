import { MAX_DIGITS } from "./numbers.js";
import type { Value } from "./value.js";

const WORDS = new Map<string, Value>([
  ["", null],
  ["~", null],
]);
for (const [word, value] of Object.entries({
  null: null,
  yes: true,
  true: true,
  on: true,
  no: false,
  false: false,
  off: false,
})) {
  for (const spelling of [word, word.toUpperCase(), word.charAt(0).toUpperCase() + word.slice(1)])
    WORDS.set(spelling, value);
}

const INTEGER = /^[-+]?(?:0b_*[01][01_]*|0[0-7_]*|[1-9][\d_]*(?::[0-5]?\d)*|0x_*[\da-fA-F][\da-fA-F_]*)$/;
const FLOAT =
  /^(?:(?:[-+]?\d[\d_]*\.|\.\d)[\d_]*(?:[eE][-+]\d+)?|[-+]?\d[\d_]*(?::[0-5]?\d)+\.[\d_]*|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;

/** An unquoted scalar as PyYAML reads it, which is not quite the YAML 1.1 of the `yaml` package. A date stays text. */
export function plainScalar(text: string): Value {
  const word = WORDS.get(text);
  if (word !== undefined) return word;
  if (text.length > MAX_DIGITS || !/^[-+.\d]/.test(text)) return text;
  if (INTEGER.test(text)) return integer(text);
  return FLOAT.test(text) ? float(text) : text;
}

/** A scalar with a standard tag such as `!!str`; undefined when the tag is another, or the text does not fit it. */
export function taggedScalar(tag: string, text: string): Value | undefined {
  const plain = plainScalar(text);
  switch (tag) {
    case "str":
    case "timestamp":
      return text;
    case "null":
      return null;
    case "bool":
      return typeof plain === "boolean" ? plain : undefined;
    case "int":
      return typeof plain === "bigint" ? plain : undefined;
    case "float":
      return typeof plain === "number" || !Number.isNaN(float(text)) ? float(text) : undefined;
    default:
      return undefined;
  }
}

function unsigned(text: string): string {
  return text.replace(/^[-+]|_/g, "");
}

function integer(text: string): bigint {
  const digits = unsigned(text).replace(/^0(?=\d)/, "0o");
  const size = digits.split(":").reduce((sum, part) => sum * 60n + BigInt(part), 0n);
  return text.startsWith("-") ? -size : size;
}

function float(text: string): number {
  const digits = unsigned(text).replace(/^\.inf$/i, "Infinity");
  const size = digits.split(":").reduce((sum, part) => sum * 60 + Number(part), 0);
  return text.startsWith("-") ? -size : size;
}
