import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { data, Evaluator, Lexer, Parser } from "@actions/expressions";
import { TokenType } from "@actions/expressions/lexer";
import { truthy } from "@actions/expressions/result";
import { selects } from "./patterns.js";

export type Contexts = Record<string, any>;
export type Outcome = "success" | "failure" | "cancelled" | "skipped";

const CONTEXTS = "github env vars secrets inputs needs steps job jobs runner matrix strategy".split(" ");
const STATUS_FUNCTIONS = ["always", "success", "failure", "cancelled"];
const PLACEHOLDER = /\$\{\{((?:'[^']*'|[^'])*?)\}\}/g;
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

function hashFiles(workspace: string, patterns: string[]): string {
  const relative = patterns.map((pattern) => pattern.replace(/^(!?)\.\//, "$1"));
  const files = readdirSync(workspace, { recursive: true, encoding: "utf8" })
    .filter((path) => selects(relative, path) && statSync(join(workspace, path), { throwIfNoEntry: false })?.isFile())
    .sort();
  const digests = files.map((path) =>
    createHash("sha256")
      .update(readFileSync(join(workspace, path)))
      .digest(),
  );
  return files.length > 0 ? createHash("sha256").update(Buffer.concat(digests)).digest("hex") : "";
}

function evaluate(expression: string, contexts: Contexts, outcome: Outcome = "success"): data.ExpressionData {
  const functions = [
    ...STATUS_FUNCTIONS.map((name) => ({
      name,
      minArgs: 0,
      maxArgs: 0,
      call: () => new data.BooleanData(name === "always" || name === outcome),
    })),
    {
      name: "hashfiles",
      minArgs: 1,
      maxArgs: 255,
      call: (...patterns: data.ExpressionData[]) => {
        const texts = patterns.map((pattern) => pattern.coerceString());
        return new data.StringData(hashFiles(contexts.github.workspace, texts));
      },
    },
  ];
  const tree = new Parser(new Lexer(expression).lex().tokens, CONTEXTS, functions).parse();
  const all = toData(Object.fromEntries(CONTEXTS.map((name) => [name, contexts[name] ?? {}]))) as data.Dictionary;
  return new Evaluator(tree, all, new Map(functions.map((definition) => [definition.name, definition]))).evaluate();
}

function listExpressions(template: unknown): string[] {
  return [...String(template ?? "").matchAll(PLACEHOLDER)].map(([, expression = ""]) => expression);
}

/** The expression, if the template is one expression and nothing else. */
function soleExpression(template: string): string | undefined {
  const [first] = listExpressions(template);
  return template.trim() === `\${{${first}}}` ? first : undefined;
}

/** Whether a template reads one of these contexts or calls one of these functions. Give the names in lower case. */
export function reads(template: unknown, names: string[]): boolean {
  return listExpressions(template).some((expression) => {
    const { tokens } = new Lexer(expression).lex();
    return tokens.some(
      ({ type, lexeme }, index) =>
        type === TokenType.IDENTIFIER &&
        tokens[index - 1]?.type !== TokenType.DOT &&
        names.includes(lexeme.toLowerCase()),
    );
  });
}

export function replaceExpressions(template: string, replace: (placeholder: string) => string): string {
  return template.replace(PLACEHOLDER, (placeholder) => replace(placeholder));
}

export function interpolate(template: unknown, contexts: Contexts): string {
  return String(template ?? "").replace(PLACEHOLDER, (_, expression) => evaluate(expression, contexts).coerceString());
}

/** Evaluates every expression in a value. A text that is one expression takes that expression's type. */
export function resolveValue(value: unknown, contexts: Contexts): any {
  if (typeof value === "string") {
    const expression = soleExpression(value);
    if (expression === undefined) return interpolate(value, contexts);
    return JSON.parse(JSON.stringify(evaluate(expression, contexts), data.replacer));
  }
  if (Array.isArray(value)) return value.map((part) => resolveValue(part, contexts));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, resolveValue(part, contexts)]));
}

/** Evaluates a mapping of texts such as `env`, which may also be one expression. */
export function interpolateAll(templates: unknown, contexts: Contexts): Record<string, string> {
  const entries = Object.entries(resolveValue(templates, contexts) ?? {});
  return Object.fromEntries(entries.map(([key, value]) => [key, toData(value).coerceString()]));
}

/** An `if:` is an expression even without the braces. */
export function conditionAsTemplate(condition: unknown): string {
  const text = String(condition ?? "").trim() || "true";
  return text.includes("${{") ? text : `\${{ ${text} }}`;
}

/** An `if:` that names no status function also needs everything before it to have succeeded. */
export function holds(condition: unknown, contexts: Contexts, outcome: Outcome): boolean {
  const template = conditionAsTemplate(condition);
  if (outcome !== "success" && !reads(template, STATUS_FUNCTIONS)) return false;
  const expression = soleExpression(template);
  // Text around an expression makes the condition a text, which is true.
  return expression === undefined || truthy(evaluate(expression, contexts, outcome));
}
