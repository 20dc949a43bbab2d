import { data, Evaluator, Expr, Lexer, Parser } from "@actions/expressions";
import { ContextAccess, FunctionCall, Grouping, IndexAccess, Literal, Logical } from "@actions/expressions/ast";
import { truthy } from "@actions/expressions/result";

/** The contexts of an Actions expression, as far as they can be known without a run. */
export type Contexts = Record<string, Record<string, unknown> | undefined>;

const CONTEXTS = "github env vars secrets inputs needs steps job jobs runner matrix strategy".split(" ");
const PLACEHOLDER = /\$\{\{((?:'[^']*'|[^'])*?)\}\}/g;
const STATUS = { always: true, success: true, failure: false, cancelled: false, hashfiles: true };
const FUNCTIONS = Object.entries(STATUS).map(([name, value]) => ({
  ...{ name, minArgs: 0, maxArgs: 255 },
  call: () => new data.BooleanData(value),
}));

/** How a secret stands in resolved text. */
export const SECRET = /\$\{\{ secrets\.(\w+) \}\}/g;

/** A value that only a run of the workflow knows. */
export const UNRESOLVED = ["$", "{{ }}"].join("");

/** Whether a resolved text holds something, other than a secret, that only a run of the workflow knows. */
export function isUnresolved(text: string): boolean {
  return text.replace(SECRET, "").includes("${{");
}

export function listSecrets(text: string): string[] {
  return [...text.matchAll(SECRET)].map(([, name]) => name as string);
}

/** Evaluates what can be known, and leaves the rest in its braces. A text that is one expression takes its type. */
export function resolveValue(value: unknown, contexts: Contexts): unknown {
  if (Array.isArray(value)) return value.map((part) => resolveValue(part, contexts));
  if (typeof value === "object" && value !== null)
    return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, resolveValue(part, contexts)]));
  if (typeof value !== "string") return value;
  const [first] = value.matchAll(PLACEHOLDER);
  if (first?.[0] !== value.trim()) return resolveText(value, contexts);
  const result = evaluate(parse(first[1] as string), contexts);
  return result ? JSON.parse(JSON.stringify(result, data.replacer)) : value;
}

export function resolveText(text: string, contexts: Contexts): string {
  return text.replace(PLACEHOLDER, (whole, source) => evaluate(parse(source), contexts)?.coerceString() ?? whole);
}

/** Resolves a mapping such as `env` or `with`. */
export function resolveTexts(mapping: unknown, contexts: Contexts): Record<string, string> {
  const resolved = resolveValue(mapping, contexts);
  if (typeof resolved !== "object" || resolved === null) return {};
  return Object.fromEntries(Object.entries(resolved).map(([key, value]) => [key, String(value ?? "")]));
}

/** False only when an `if:` is known not to hold. One that asks an earlier job which files changed may hold. */
export function mayHold(condition: unknown, contexts: Contexts): boolean {
  const check = (tree: Expr | undefined): boolean => {
    if (tree instanceof Grouping) return check(tree.group);
    if (tree instanceof Logical) return tree.operator.lexeme === "&&" ? tree.args.every(check) : tree.args.some(check);
    const result = evaluate(tree, contexts);
    return result === undefined || truthy(result);
  };
  return check(parse(String(condition ?? true).replace(PLACEHOLDER, "($1)")));
}

function parse(source: string): Expr | undefined {
  try {
    return new Parser(new Lexer(source).lex().tokens, CONTEXTS, FUNCTIONS).parse();
  } catch {
    return undefined;
  }
}

function evaluate(tree: Expr | undefined, contexts: Contexts): data.ExpressionData | undefined {
  if (!tree) return undefined;
  const reads = listReads(tree);
  const named = reads.flatMap(([context, key]) => (context === "secrets" && key ? [key] : []));
  const secrets = {
    ...Object.fromEntries(named.map((name) => [name, `\${{ secrets.${name} }}`])),
    ...contexts.secrets,
  };
  const all: Contexts = { ...contexts, secrets };
  const isKnown = ([context, key = ""]: Read): boolean => {
    const values = all[context];
    return values !== undefined && (context !== "github" || key in values) && !isUnresolved(String(values[key]));
  };
  if (!reads.every(isKnown)) return undefined;
  try {
    const functions = new Map(FUNCTIONS.map((one) => [one.name, one]));
    return new Evaluator(tree, JSON.parse(JSON.stringify(all), data.reviver), functions).evaluate();
  } catch {
    return undefined;
  }
}

type Read = [context: string, key?: string];

function listReads(tree: Expr): Read[] {
  if (tree instanceof FunctionCall && /^hashfiles$/i.test(tree.functionName.lexeme)) return [["files"]];
  if (tree instanceof ContextAccess) return [[tree.name.lexeme.toLowerCase()]];
  if (tree instanceof IndexAccess && tree.expr instanceof ContextAccess && tree.index instanceof Literal)
    return [[tree.expr.name.lexeme.toLowerCase(), tree.index.literal.coerceString()]];
  return Object.values(tree)
    .flat()
    .flatMap((part) => (part instanceof Expr ? listReads(part) : []));
}
