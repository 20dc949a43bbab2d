import { data, Evaluator, Lexer, Parser } from "@actions/expressions";
import { truthy } from "@actions/expressions/result";

export type Contexts = Record<string, unknown>;
export type Outcome = "success" | "failure" | "cancelled" | "skipped";

const CONTEXTS = [
  "github",
  "env",
  "vars",
  "secrets",
  "inputs",
  "needs",
  "steps",
  "job",
  "runner",
  "matrix",
  "strategy",
];
const STATUS_FUNCTIONS = ["always", "success", "failure", "cancelled"];
const converted = new WeakMap<object, data.ExpressionData>();

/** An object is converted once, so a context that changes must be a new object. */
function toData(value: unknown): data.ExpressionData {
  if (value === null || value === undefined) return new data.Null();
  if (typeof value === "boolean") return new data.BooleanData(value);
  if (typeof value === "number") return new data.NumberData(value);
  if (typeof value !== "object") return new data.StringData(String(value));
  const result =
    converted.get(value) ??
    (Array.isArray(value)
      ? new data.Array(...value.map(toData))
      : new data.Dictionary(...Object.entries(value).map(([key, part]) => ({ key, value: toData(part) }))));
  converted.set(value, result);
  return result;
}

function evaluate(expression: string, contexts: Contexts, outcome: Outcome = "success"): data.ExpressionData {
  const functions = STATUS_FUNCTIONS.map((name) => ({
    name,
    minArgs: 0,
    maxArgs: 0,
    call: () => new data.BooleanData(name === "always" || name === outcome),
  }));
  const tree = new Parser(new Lexer(expression).lex().tokens, CONTEXTS, functions).parse();
  const all = toData(Object.fromEntries(CONTEXTS.map((name) => [name, contexts[name] ?? {}]))) as data.Dictionary;
  return new Evaluator(tree, all, new Map(functions.map((definition) => [definition.name, definition]))).evaluate();
}

export function interpolate(template: unknown, contexts: Contexts): string {
  const placeholder = /\$\{\{((?:'[^']*'|[^'])*?)\}\}/g;
  return String(template ?? "").replace(placeholder, (_, expression) => evaluate(expression, contexts).coerceString());
}

export function interpolateAll(
  templates: Record<string, unknown> | undefined,
  contexts: Contexts,
): Record<string, string> {
  return Object.fromEntries(Object.entries(templates ?? {}).map(([key, value]) => [key, interpolate(value, contexts)]));
}

/** An `if:` that names no status function also needs everything before it to have succeeded. */
export function holds(condition: string | boolean | undefined, contexts: Contexts, outcome: Outcome): boolean {
  const expression = String(condition ?? true)
    .trim()
    .replace(/^\$\{\{([\s\S]*)\}\}$/, "$1");
  const explicit = new RegExp(`\\b(${STATUS_FUNCTIONS.join("|")})\\(`).test(expression);
  return (explicit || outcome === "success") && truthy(evaluate(expression, contexts, outcome));
}
