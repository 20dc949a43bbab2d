import { ProblemError } from "../../problem.js";
import { parseNumber } from "../numbers.js";
import type { Template } from "../scope.js";
import { didYouMean } from "../suggest.js";
import type { Value } from "../value.js";
import { FILTERS, type FilterName } from "./filters.js";
import { COMPARISONS, type Comparison } from "./operators.js";

export type Expression =
  | { kind: "literal"; value: Value }
  | { kind: "list"; items: Expression[] }
  | { kind: "root"; name: string }
  /** `vars.<name>`, bound to its definition in the same file. */
  | { kind: "named"; name: string; template: Template }
  | { kind: "select"; from: Expression; keys: Expression[] }
  | { kind: "not"; operand: Expression }
  | { kind: "and" | "or"; left: Expression; right: Expression }
  | { kind: "compare"; operator: Comparison; left: Expression; right: Expression }
  | { kind: "filter"; name: FilterName; input: Expression; argument?: Expression };

/** A file's named expressions. */
export type Vars = ReadonlyMap<string, Template>;

/** Together these bound the depth of the tree, and so of every walk over it. */
const MAX_OPERATORS = 500;
const MAX_DEPTH = 50;

const STRING = /'[^']*'|"[^"]*"/y;
const NUMBER = /[+-]?(?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:e[+-]?\d+)?(?![\w.])/iy;
const NAME = /[A-Za-z_][\w-]*/y;
/** Wide enough for generated step ids (`loop:a:1`) and for keys such as `@types/node`. */
const KEY = /(?:[\w$@:\-\u00a1-\uffff]|\/(?=[A-Za-z]))+/y;
const COMPARISON = /[=!<>]=|[<>]|in(?![\w-])|not\s+in(?![\w-])/y;
const WORDS = { and: /and(?![\w-])/y, or: /or(?![\w-])/y, not: /not(?![\w-])/y };
const CONSTANTS = new Map<string, Value>(Object.entries({ true: true, false: false, none: null, null: null }));
const NEEDS_PARENTHESES = "A filter beside an operator needs parentheses, as in (a | default(0)) > 5.";

/** The text between `{{` and `}}`. Throws a ProblemError. */
export function parseExpression(text: string, vars?: Vars): Expression {
  return new Parser(text, vars).whole();
}

class Parser {
  private at = 0;
  private operators = 0;
  private depth = 0;
  private readonly grouped = new Set<Expression>();

  constructor(
    private readonly text: string,
    private readonly vars?: Vars,
  ) {}

  whole(): Expression {
    const expression = this.pipeline();
    return this.rest() === "" ? expression : this.unexpected("}}");
  }

  private pipeline(): Expression {
    if (++this.depth > MAX_DEPTH) this.fail(`It is nested beyond the limit of ${MAX_DEPTH} levels.`);
    let input = this.logic("or");
    const bare = ["not", "and", "or", "compare"].includes(input.kind) && !this.grouped.has(input);
    while (!this.rest().startsWith("||") && this.sign("|")) {
      if (bare) this.fail(NEEDS_PARENTHESES);
      input = this.filter(input);
      if (this.take(COMPARISON) ?? this.take(WORDS.and) ?? this.take(WORDS.or)) this.fail(NEEDS_PARENTHESES);
    }
    this.depth--;
    return input;
  }

  private filter(input: Expression): Expression {
    this.count();
    const name = this.take(NAME) ?? this.unexpected("a filter");
    if (!isKeyOf(FILTERS, name)) {
      const names = Object.keys(FILTERS);
      this.fail(`There is no filter "${name}".${didYouMean(name, names) || ` The filters are ${names.join(", ")}.`}`);
    }
    const wanted = FILTERS[name].argument;
    if (!this.sign("(")) {
      return wanted === "required"
        ? this.fail(`The filter "${name}" needs an argument.`)
        : { kind: "filter", name, input };
    }
    if (wanted === "none") this.fail(`The filter "${name}" takes no parentheses.`);
    const [argument, extra] = this.items(")");
    if (!argument || extra) this.fail(`The filter "${name}" takes one argument.`);
    return { kind: "filter", name, input, argument };
  }

  private logic(kind: "and" | "or"): Expression {
    const operand = (): Expression => (kind === "or" ? this.logic("and") : this.negation());
    let left = operand();
    while (this.take(WORDS[kind])) {
      this.count();
      left = { kind, left, right: operand() };
    }
    return left;
  }

  private negation(): Expression {
    if (!this.take(WORDS.not)) return this.comparison();
    this.count();
    return { kind: "not", operand: this.negation() };
  }

  private comparison(): Expression {
    let left = this.selection();
    for (;;) {
      const operator = this.take(COMPARISON)?.replace(/\s+/, " ");
      if (operator === undefined || !isKeyOf(COMPARISONS, operator)) return left;
      this.count();
      left = { kind: "compare", operator, left, right: this.selection() };
    }
  }

  private selection(): Expression {
    const atom = this.atom();
    const keys: Expression[] = [];
    for (let next = this.text[this.at]; next === "." || next === "["; next = this.text[this.at]) {
      this.at++;
      if (next === ".") keys.push({ kind: "literal", value: this.take(KEY) ?? this.unexpected("a name") });
      else keys.push(this.enclosed("]"));
    }
    const named = this.findNamed(atom, keys[0]);
    const [from, rest] = named ? [named, keys.slice(1)] : [atom, keys];
    return rest.length === 0 ? from : { kind: "select", from, keys: rest };
  }

  private findNamed(from: Expression, key: Expression | undefined): Expression | undefined {
    if (from.kind !== "root" || from.name !== "vars" || key?.kind !== "literal") return undefined;
    const name = String(key.value);
    const template = this.vars?.get(name);
    return template && { kind: "named", name, template };
  }

  private atom(): Expression {
    const string = this.take(STRING);
    if (string) return { kind: "literal", value: string.slice(1, -1) };
    const digits = this.take(NUMBER);
    if (digits) return { kind: "literal", value: parseNumber(digits) ?? this.fail(`${digits} is not a number.`) };
    if (this.sign("[")) return { kind: "list", items: this.items("]") };
    if (this.sign("(")) {
      const inner = this.enclosed(")");
      this.grouped.add(inner);
      return inner;
    }
    const name = this.take(NAME) ?? this.unexpected("a value");
    if (["and", "or", "not", "in"].includes(name)) this.fail(`A value is missing before "${name}".`);
    const value = CONSTANTS.get(name.toLowerCase());
    return value === undefined ? { kind: "root", name } : { kind: "literal", value };
  }

  private enclosed(close: string): Expression {
    const inner = this.pipeline();
    return this.sign(close) ? inner : this.unexpected(close);
  }

  private items(close: string): Expression[] {
    const items: Expression[] = [];
    while (!this.sign(close)) {
      items.push(this.pipeline());
      if (!this.sign(",") && !this.rest().startsWith(close)) this.unexpected(close);
    }
    return items;
  }

  private count(): void {
    if (++this.operators > MAX_OPERATORS) this.fail(`It is over the limit of ${MAX_OPERATORS} operators and filters.`);
  }

  private rest(): string {
    return this.text.slice(this.at).trimStart();
  }

  private sign(sign: string): boolean {
    const rest = this.rest();
    if (rest.startsWith(sign)) this.at = this.text.length - rest.length + sign.length;
    return rest.startsWith(sign);
  }

  private take(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.text.length - this.rest().length;
    const match = pattern.exec(this.text)?.[0];
    if (match !== undefined) this.at = pattern.lastIndex;
    return match;
  }

  private unexpected(wanted: string): never {
    const rest = this.rest().trimEnd();
    if (/^['"]/.test(rest) && !rest.includes(rest.charAt(0), 1)) this.fail("A quote is never closed.");
    if (/^(&&|\|\||!|=)/.test(rest)) this.fail('The operators are "and", "or", "not", "in", ==, !=, <, <=, > and >=.');
    if (/^[-+*/%]/.test(rest)) this.fail("Expressions have no arithmetic; a shell step can use $(( )).");
    const found = rest === "" ? "the block ends" : `found "${rest.slice(0, 20)}"`;
    return this.fail(`Expected ${wanted}, but ${found}. For braces that are only text, write {{ '{{' }}.`);
  }

  private fail(message: string): never {
    throw new ProblemError({ code: "expression.invalid", message, next: "Correct the expression." });
  }
}

function isKeyOf<Table extends object>(table: Table, key: string): key is keyof Table & string {
  return Object.hasOwn(table, key);
}
