import { ProblemError } from "../../problem.js";
import { canonicalJson, parseJson } from "../json.js";
import { renderElement } from "../render.js";
import { describeValue, isList, isMapping, type Value } from "../value.js";
import { COMPARISONS, compareText } from "./operators.js";

export interface Filter {
  argument: "none" | "optional" | "required";
  /** `text` insists that a value is text. */
  apply(value: Value, argument: Value, text: (value: Value, role?: string) => string): Value;
}

export function isBlank(value: Value): boolean {
  return value === null || value === "";
}

export const FILTERS = {
  default: { argument: "optional", apply: (value, fallback) => (isBlank(value) ? fallback : value) },
  join: {
    argument: "required",
    apply: (value, separator, text) =>
      (isList(value) ? value : [value]).map(renderElement).join(text(separator, "its separator")),
  },
  map: {
    argument: "required",
    apply: (value, path, text) => {
      const keys = text(path, "its path").split(".");
      const pick = (from: Value, key: string): Value => (isMapping(from) ? (from.get(key) ?? null) : null);
      return isList(value) ? value.map((item) => (isMapping(item) ? keys.reduce<Value>(pick, item) : item)) : [];
    },
  },
  contains: {
    argument: "required",
    apply: (value, item, text) =>
      typeof value === "string"
        ? value.includes(text(item, "its argument"))
        : isList(value) && COMPARISONS.in(item, value),
  },
  split: {
    argument: "required",
    apply: (value, separator, text) => {
      if (separator === "") throw misuse("split", "a separator that is not empty");
      return text(value).split(text(separator, "its separator"));
    },
  },
  length: {
    argument: "none",
    apply: (value) => {
      if (isList(value)) return BigInt(value.length);
      if (typeof value !== "string") throw misuse("length", `text or a list, not ${describeValue(value)}`);
      return BigInt(value.replace(/[\ud800-\udbff][\udc00-\udfff]/g, "_").length);
    },
  },
  tail: {
    argument: "required",
    apply: (value, count, text) => {
      if (typeof count !== "bigint" || count < 1n) throw misuse("tail", "a whole number of at least 1");
      return text(value ?? "")
        .slice(-Number(count))
        .replace(/^[\udc00-\udfff]/, "");
    },
  },
  upper: { argument: "none", apply: (value, _, text) => text(value).toUpperCase() },
  lower: { argument: "none", apply: (value, _, text) => text(value).toLowerCase() },
  from_json: { argument: "none", apply: (value, _, text) => parseJson(text(value)) },
  to_json: { argument: "none", apply: (value) => canonicalJson(value, compareText) },
} satisfies Record<string, Filter>;

export type FilterName = keyof typeof FILTERS;

export function applyFilter(name: FilterName, value: Value, argument: Value): Value {
  const filter: Filter = FILTERS[name];
  return filter.apply(value, argument, (given, role = "its value") => {
    if (typeof given === "string") return given;
    throw misuse(name, `text as ${role}, not ${describeValue(given)}`);
  });
}

function misuse(name: string, needs: string): ProblemError {
  return new ProblemError({
    code: "expression.failed",
    message: `The filter "${name}" needs ${needs}.`,
    next: "Correct the value, or put `default(…)` before the filter if it may be missing.",
  });
}
