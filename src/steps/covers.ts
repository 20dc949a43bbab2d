import type { Covers } from "../workflow/model.js";
import type { Scope, Template } from "../workflow/scope.js";

export function globsOf(globs: readonly Template[], scope: Scope): string[] {
  return globs.map((glob) => glob.render(scope).trim());
}

export function coverageOf(covers: Covers<Template> | undefined, scope: Scope): Covers<string> | undefined {
  return covers === undefined || covers === "diff" ? covers : globsOf(covers, scope);
}
