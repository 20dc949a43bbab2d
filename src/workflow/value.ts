/**
 * A workflow value, with the distinctions that Spec Kit's Python keeps: `bigint` is an integer, `number` is a float
 * (so 2.0 stays "2.0"), and a mapping keeps its keys in order, numeric ones too.
 */
export type Value = null | boolean | bigint | number | string | readonly Value[] | Mapping;
export type Mapping = ReadonlyMap<string, Value>;

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** How deep lists and mappings may nest in YAML or JSON, so that no walk over a value can exhaust the stack. */
export const MAX_NESTING = 200;

export function isMapping(value: Value | undefined): value is Mapping {
  return value instanceof Map;
}

export function isList(value: Value | undefined): value is readonly Value[] {
  return Array.isArray(value);
}

export function mapping(entries: Record<string, Value>): Mapping {
  return new Map(Object.entries(entries));
}

/** A value in a message: short, and on one line. */
export function describeValue(value: Value): string {
  if (value === null) return "empty";
  if (isList(value)) return value.length === 0 ? "an empty list" : "a list";
  if (isMapping(value)) return "a mapping";
  if (typeof value === "number" && Number.isInteger(value)) return value.toFixed(1);
  if (typeof value !== "string") return String(value);
  return JSON.stringify(value.length > 60 ? `${value.slice(0, 60)}…` : value);
}

/** Keys that a JavaScript object would reorder or swallow, or that would read as one of our tags. */
const UNSAFE_KEY = /^(\d+$|\$|__proto__$)/;

/** The stored form: plain JSON wherever that loses nothing, else a `$int`, `$float` or `$map` tag. */
export function encode(value: Value): Json {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : { $int: String(value) };
  if (typeof value === "number") {
    if (Number.isFinite(value) && !Number.isInteger(value)) return value;
    return { $float: Object.is(value, -0) ? "-0" : String(value) };
  }
  if (isList(value)) return value.map(encode);
  if (!isMapping(value)) return value;
  const entries = [...value].map(([key, item]): [string, Json] => [key, encode(item)]);
  return entries.some(([key]) => UNSAFE_KEY.test(key)) ? { $map: entries } : Object.fromEntries(entries);
}

export function decode(json: Json): Value {
  if (json === null || typeof json !== "object" || Array.isArray(json)) return convert(json, decode);
  if (typeof json.$int === "string") return BigInt(json.$int);
  if (typeof json.$float === "string") return Number(json.$float);
  if (Array.isArray(json.$map)) return new Map((json.$map as [string, Json][]).map(([key, v]) => [key, decode(v)]));
  return convert(json, decode);
}

export function decodeMapping(json: Json): Mapping {
  const value = decode(json);
  return isMapping(value) ? value : new Map();
}

/** Ordinary JSON data, such as an agent's result, as a value. Whole numbers become integers. */
export function fromPlain(json: Json): Value {
  return convert(json, fromPlain);
}

/** A value as ordinary JSON data, for people and other programs. */
export function toPlain(value: Value): Json {
  if (typeof value === "bigint") return Number(value);
  if (isList(value)) return value.map(toPlain);
  return isMapping(value) ? Object.fromEntries([...value].map(([key, item]) => [key, toPlain(item)])) : value;
}

function convert(json: Json, inner: (json: Json) => Value): Value {
  if (typeof json === "number") return Number.isInteger(json) ? BigInt(json) : json;
  if (json === null || typeof json !== "object") return json;
  if (Array.isArray(json)) return json.map(inner);
  return new Map(Object.entries(json).map(([key, item]) => [key, inner(item)]));
}

/** About the memory that a value takes: its text, and 16 bytes for each value in it. */
export function sizeOf(value: Value): number {
  if (typeof value === "string") return 16 + value.length;
  const parts = isMapping(value) ? [...value.keys(), ...value.values()] : isList(value) ? value : [];
  return parts.reduce<number>((sum, part) => sum + sizeOf(part), 16);
}
