import type { Workflow } from "./model.js";
import { renderValue } from "./render.js";
import { isList, isMapping, type Value } from "./value.js";

/** What `requires` says, as lines for people. None of it is enforced. */
export function requirementsOf({ requires }: Workflow): string[] {
  const version = renderValue(requires.get("speckit_version") ?? null);
  const integrations = requires.get("integrations") ?? null;
  const groups = isMapping(integrations) ? [...integrations] : [["any", integrations] as const];
  const agents = groups
    .filter(([, names]) => listed(names) !== "")
    .map(([kind, names]) => `Written for ${kind === "all" ? "all" : "any"} of these agents: ${listed(names)}.`);
  return [...(version ? [`Written for Spec Kit ${version}.`] : []), ...agents];
}

function listed(names: Value): string {
  return (isList(names) ? names : [names]).map(renderValue).join(", ");
}
