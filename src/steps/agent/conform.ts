import type { Json } from "../../workflow/value.js";
import { findSchemaFaults, type ResultSchema } from "./schema.js";

/**
 * Spells a value as its schema does, where that leaves no doubt: `1` for `"1"` and the reverse, `"true"`, another case
 * of an enum's word, and `null` for a property that may be left out. A value that fits is never changed.
 */
export function conformToSchema(value: Json, schema: ResultSchema): Json {
  return findSchemaFaults(value, schema, "").length === 0 ? value : conform(value, schema);
}

function conform(value: Json, schema: Json | undefined): Json {
  if (!isObject(schema)) return value;
  if (Array.isArray(value)) return value.map((item) => conform(item, schema.items));
  if (!isObject(value)) return conformScalar(value, schema);
  const properties = isObject(schema.properties) ? schema.properties : {};
  const required = [schema.required].flat();
  const entries = Object.entries(value).filter(
    ([key, member]) => member !== null || required.includes(key) || allowsNull(properties[key]),
  );
  return Object.fromEntries(entries.map(([key, member]) => [key, conform(member, properties[key])]));
}

function conformScalar(value: Json, schema: ResultSchema): Json {
  const text = String(value).trim().toLowerCase();
  if (typeof value !== "string") return schema.type === "string" && Number.isSafeInteger(value) ? text : value;
  if (Array.isArray(schema.enum)) {
    const [word, other] = schema.enum.filter((one) => typeof one === "string" && unspaced(one) === unspaced(text));
    return word !== undefined && other === undefined ? word : value;
  }
  if (schema.type === "boolean" && /^(true|false)$/.test(text)) return text === "true";
  return (schema.type === "integer" || schema.type === "number") && /^-?\d{1,15}$/.test(text) ? Number(text) : value;
}

function unspaced(word: string): string {
  return word.toLowerCase().replace(/[ _]/g, "-");
}

function allowsNull(schema: Json | undefined): boolean {
  return !isObject(schema) || [schema.enum ?? schema.type ?? null].flat().some((one) => one === null || one === "null");
}

function isObject(value: Json | undefined): value is ResultSchema {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
