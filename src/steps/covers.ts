import type { Covers } from "../workflow/model.js";
import { renderValue } from "../workflow/render.js";
import type { Scope, Template } from "../workflow/scope.js";

/** An expression that gives a list stands for each of its items. */
export function globsOf(globs: readonly Template[], scope: Scope): string[] {
  return globs.flatMap((glob) => glob.evaluate(scope)).map((glob) => renderValue(glob).trim());
}

export function coverageOf(covers: Covers<Template> | undefined, scope: Scope): Covers<string> | undefined {
  return covers === undefined || covers === "diff" ? covers : globsOf(covers, scope);
}
