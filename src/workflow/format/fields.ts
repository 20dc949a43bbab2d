import { didYouMean, nearMiss, unquoteHint } from "../suggest.js";
import { describeValue, isList, isMapping, type Json, type Mapping, type Value } from "../value.js";
import type { Site } from "./reading.js";

export type Schema = { [key: string]: Json };

/** One kind of value: how it is read, and the same rule as JSON Schema for editors. */
export interface Field<T> {
  /** Completes "must be …". */
  expects: string;
  schema(): Schema;
  /** Whether the value has this field's outward shape. */
  fits(value: Value): boolean;
  /** Given a value that fits. Undefined when something inside it was reported. */
  read(value: Value, site: Site): T | undefined;
  hint?(value: Value): string;
}

export function readField<T>(field: Field<T>, value: Value, site: Site): T | undefined {
  if (field.fits(value)) return field.read(value, site);
  const isNumeric = ["number", "integer"].includes(field.schema().type as string);
  const hint = isNumeric ? unquoteHint(value) : (field.hint?.(value) ?? "");
  return site.error(`must be ${field.expects}, not ${describeValue(value)}.${hint}`);
}

export function plain<T extends Value>(expects: string, schema: Schema, fits: (value: Value) => boolean): Field<T> {
  return { expects, schema: () => schema, fits, read: (value) => value as T };
}

export function convert<A, B>(field: Field<A>, change: (value: A, site: Site) => B | undefined): Field<B> {
  return {
    ...field,
    read: (value, site) => {
      const read = field.read(value, site);
      return read === undefined ? undefined : change(read, site);
    },
  };
}

export function quoteHint(value: Value): string {
  return value === null || typeof value === "string" || isList(value)
    ? ""
    : " If it is meant as text, put it in quotes.";
}

export const anything = plain<Value>("a value", {}, () => true);
export const anyMapping = plain<Mapping>("a mapping", { type: "object" }, isMapping);
export const flag = plain<boolean>("true or false, without quotes", { type: "boolean" }, (v) => typeof v === "boolean");
export const text: Field<string> = {
  ...plain("text", { type: "string" }, (value) => typeof value === "string"),
  hint: quoteHint,
};

export function matching(pattern: RegExp, expects: string): Field<string> {
  const fits = (value: Value): boolean => typeof value === "string" && pattern.test(value);
  return { ...plain(expects, { type: "string", pattern: pattern.source }, fits), hint: quoteHint };
}

export const filled = matching(/\S/, "text");

export const count = convert(
  plain<bigint>("a whole number of at least 1", { type: "integer", minimum: 1 }, (v) => typeof v === "bigint" && v > 0),
  Number,
);

export function oneOf<const T extends string>(...options: T[]): Field<T> {
  const fits = (value: Value): boolean => options.includes(value as T);
  const expects = options.map((option) => `"${option}"`).join(" or ");
  return {
    ...plain(expects, { enum: options }, fits),
    hint: (v) => (typeof v === "string" ? didYouMean(v, options) : ""),
  };
}

export function either<A, B>(first: Field<A>, second: Field<B>): Field<A | B> {
  return {
    expects: `${first.expects} or ${second.expects}`,
    schema: () => ({ anyOf: [first.schema(), second.schema()] }),
    fits: (value) => first.fits(value) || second.fits(value),
    read: (value, site) => (first.fits(value) ? first : second).read(value, site),
    hint: first.hint,
  };
}

/** For a key that files written for Spec Kit may use in their own way, and on which no check or permission rests. */
export function tolerant<T>(field: Field<T>): Field<T> {
  return {
    ...field,
    fits: () => true,
    read: (value, site) => {
      if (field.fits(value)) return field.read(value, site);
      site.warn(`is ignored, because it is not ${field.expects}.`);
      return undefined;
    },
  };
}

/** Items that were reported are left out. */
export function listOf<T>(item: Field<T>, expects: string, minItems = 0): Field<T[]> {
  return {
    expects,
    schema: () => ({ type: "array", items: item.schema(), ...(minItems > 0 && { minItems }) }),
    fits: (value) => isList(value) && value.length >= minItems,
    read: (value, site) => {
      const list = value as readonly Value[];
      return list.map((each, i) => readField(item, each, site.inside(list, i))).filter((each) => each !== undefined);
    },
  };
}

export function oneOrMore<T>(item: Field<T>): Field<T[]> {
  return either(
    convert(item, (one) => [one]),
    listOf(item, "a list"),
  );
}

export function mapOf<T>(item: Field<T>): Field<Map<string, T>> {
  return {
    ...anyMapping,
    schema: () => ({ type: "object", additionalProperties: item.schema() }),
    read: (value, site) => {
      const read = new Map<string, T>();
      for (const [name, each] of value as Mapping) {
        const entry = readField(item, each, site.inside(value as Mapping, name));
        if (entry !== undefined) read.set(name, entry);
      }
      return read;
    },
  };
}

export interface Key<T, Required extends boolean = boolean> {
  field: Field<T>;
  about: string;
  required: Required;
  /** Whether an empty value counts as leaving the key out. Spec Kit allows that for some keys only. */
  blank?: boolean;
}

export function required<T>(field: Field<T>, about: string): Key<T, true> {
  return { field, about, required: true };
}

export function optional<T>(field: Field<T>, about: string): Key<T, false> {
  return { field, about, required: false };
}

export function blankable<T>(field: Field<T>, about: string): Key<T, false> {
  return { field, about, required: false, blank: true };
}

export type Keys = Record<string, Key<unknown>>;

export type Values<K extends Keys> = {
  [Name in keyof K]: K[Name] extends Key<infer T, infer Required> ? (Required extends true ? T : T | undefined) : never;
};

/** What becomes of keys that are not in the table. Spec Kit ignores them, so only Towpath's own mappings refuse them. */
export type Others = "ignored" | "refused" | "kept";

/** Reads every key, so that all faults are reported. Undefined when a required one cannot be had. */
export function readKeys<K extends Keys>(keys: K, source: Mapping, site: Site, others: Others): Values<K> | undefined {
  const values: Record<string, unknown> = {};
  let whole = true;
  for (const name in keys) {
    const { field, about, required, blank } = keys[name] as Key<unknown>;
    const value = source.get(name);
    if (value === undefined && required) site.error(`needs the key "${name}". ${about}`, site.position("key"));
    else if (value !== undefined && !(value === null && blank))
      values[name] = readField(field, value, site.inside(source, name));
    if (required && values[name] === undefined) whole = false;
  }
  if (site.reading.review && others !== "kept") reviewOthers(keys, source, site, others);
  return whole ? (values as Values<K>) : undefined;
}

function reviewOthers(keys: Keys, source: Mapping, site: Site, others: Others): void {
  for (const name of source.keys()) {
    if (Object.hasOwn(keys, name)) continue;
    const known = Object.keys(keys);
    const meant = nearMiss(
      name,
      known.filter((each) => !source.has(each)),
    );
    const at = site.inside(source, name);
    const hint = meant ? `Did you mean "${meant}"?` : `The keys are ${known.join(", ")}.`;
    if (others === "refused") at.error(`is not a known key. ${hint}`, at.position("key"));
    else if (meant) at.warn(`is not a known key, and is ignored. ${hint}`, at.position("key"));
  }
}

export function keysSchema(keys: Keys, others: Others): Schema {
  const entries = Object.entries(keys);
  const property = ({ field, about, blank }: Key<unknown>): Schema => ({
    description: about,
    ...(blank ? { anyOf: [field.schema(), { type: "null" }] } : field.schema()),
  });
  return {
    type: "object",
    properties: Object.fromEntries(entries.map(([name, key]) => [name, property(key)])),
    required: entries.filter(([, key]) => key.required).map(([name]) => name),
    ...(others === "refused" && { additionalProperties: false }),
  };
}

export function record<K extends Keys>(keys: K, others: Others): Field<Values<K>> {
  return {
    ...anyMapping,
    schema: () => keysSchema(keys, others),
    read: (value, site) => readKeys(keys, value as Mapping, site, others),
  };
}
