import type { Scope } from "../scope.js";
import { isList, isMapping, type Value } from "../value.js";
import { applyFilter } from "./filters.js";
import { COMPARISONS, truthy } from "./operators.js";
import type { Expression } from "./syntax.js";

export const ROOTS = ["inputs", "vars", "steps", "item", "fan_in", "context", "config", "issue", "last", "loop"];

export function evaluate(node: Expression, scope: Scope): Value {
  switch (node.kind) {
    case "literal":
      return node.value;
    case "list":
      return node.items.map((item) => evaluate(item, scope));
    case "root":
      return root(node.name, scope);
    case "named":
      return node.template.evaluate(scope);
    case "select": {
      const keys = node.keys.map((key) => evaluate(key, scope));
      if (node.from.kind !== "root" || node.from.name !== "steps")
        return keys.reduce(select, evaluate(node.from, scope));
      const id = keys.shift();
      return keys.reduce(select, (typeof id === "string" && scope.steps.get(id)) || null);
    }
    case "not":
      return !truthy(evaluate(node.operand, scope));
    case "and":
      return truthy(evaluate(node.left, scope)) && truthy(evaluate(node.right, scope));
    case "or":
      return truthy(evaluate(node.left, scope)) || truthy(evaluate(node.right, scope));
    case "compare":
      return COMPARISONS[node.operator](evaluate(node.left, scope), evaluate(node.right, scope));
    case "filter":
      return applyFilter(node.name, evaluate(node.input, scope), node.argument ? evaluate(node.argument, scope) : "");
  }
}

function root(name: string, scope: Scope): Value {
  if (name === "inputs") return scope.inputs;
  if (name === "steps") return new Map([...scope.steps.ids()].map((id) => [id, scope.steps.get(id) ?? null]));
  return scope.roots.get(name) ?? (name === "fan_in" ? new Map() : null);
}

function select(from: Value, key: Value): Value {
  if (isMapping(from) && typeof key === "string") return from.get(key) ?? null;
  return isList(from) && typeof key === "bigint" ? (from.at(Number(key)) ?? null) : null;
}

export interface Reference {
  root: string;
  /** The first key, when it is written out. */
  name?: string;
}

/** What an expression reads. */
export function referencesOf(node: Expression): Reference[] {
  switch (node.kind) {
    case "literal":
      return [];
    case "root":
      return [{ root: node.name }];
    case "named":
      return [{ root: "vars", name: node.name }];
    case "select": {
      const [key] = node.keys;
      const name = key?.kind === "literal" && typeof key.value === "string" ? key.value : undefined;
      const own = node.from.kind === "root" ? [{ root: node.from.name, name }] : referencesOf(node.from);
      return [...own, ...node.keys.flatMap(referencesOf)];
    }
    case "list":
      return node.items.flatMap(referencesOf);
    case "not":
      return referencesOf(node.operand);
    case "filter":
      return [...referencesOf(node.input), ...(node.argument ? referencesOf(node.argument) : [])];
    default:
      return [...referencesOf(node.left), ...referencesOf(node.right)];
  }
}
