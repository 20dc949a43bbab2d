import type { InputDefinition } from "../model.js";
import type { Scope } from "../scope.js";
import { isMapping, type Value } from "../value.js";
import { evaluate } from "./evaluate.js";
import { isBlank } from "./filters.js";
import type { Expression } from "./syntax.js";

export type Inputs = ReadonlyMap<string, InputDefinition>;

/** Whether a value may become code: it holds no text from an issue, a comment or a step. */
export function isTrusted(node: Expression, scope: Scope, inputs: Inputs, value = evaluate(node, scope)): boolean {
  if (value === null || (typeof value !== "string" && typeof value !== "object")) return true;
  const trusted = (inner: Expression): boolean => isTrusted(inner, scope, inputs);
  switch (node.kind) {
    case "literal":
      return true;
    case "list":
      return node.items.every(trusted);
    case "root":
      return trustedPath(node.name, [], scope, inputs);
    case "named":
      return node.template.trusted(scope);
    case "select": {
      if (!node.keys.every(trusted)) return false;
      if (node.from.kind !== "root") return trusted(node.from);
      const keys = node.keys.map((key) => evaluate(key, scope));
      return trustedPath(node.from.name, keys, scope, inputs);
    }
    case "filter": {
      if (node.name === "default" && !isBlank(evaluate(node.input, scope))) return trusted(node.input);
      return (node.name === "default" || trusted(node.input)) && (!node.argument || trusted(node.argument));
    }
    default:
      return false;
  }
}

/** Listed, so that a root added later is untrusted until someone decides otherwise. */
const TRUSTED_ROOTS = ["config", "context", "item"];

function trustedPath(root: string, [first, ...rest]: Value[], scope: Scope, inputs: Inputs): boolean {
  if (root === "inputs") {
    const names = first === undefined ? [...scope.inputs.keys()] : [String(first)];
    return names.every((name) => !scope.untrustedInputs.has(name) || inputs.get(name)?.enum !== undefined);
  }
  if (root === "steps") {
    if (rest[0] === "status") return true;
    return rest[0] === "output" && rest[1] === "choice" && scope.steps.get(String(first))?.get("type") === "gate";
  }
  if (root === "context" && (first === undefined || first === "feature_dir")) return hasPlainFeatureDir(scope);
  return TRUSTED_ROOTS.includes(root) && !scope.untrustedRoots.has(root);
}

/** An agent can name the feature's folder, so the name is trusted only while it is an ordinary path. */
function hasPlainFeatureDir(scope: Scope): boolean {
  const context = scope.roots.get("context");
  const folder = isMapping(context) ? context.get("feature_dir") : undefined;
  return typeof folder !== "string" || /^(?!-)[\w./\-\u00a1-\uffff]*$/.test(folder);
}
