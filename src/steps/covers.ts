import { checkGlob } from "../glob-limits.js";
import type { Covers } from "../workflow/model.js";
import { renderValue } from "../workflow/render.js";
import type { Scope, Template } from "../workflow/scope.js";

/** An expression that gives a list stands for each of its items. */
export function globsOf(globs: readonly Template[], scope: Scope): string[] {
  const texts = globs.flatMap((glob) => glob.evaluate(scope)).map((glob) => renderValue(glob).trim());
  // A glob in `covers` is stored, and is first matched long after the step that could be tried again.
  for (const text of texts) checkGlob(text);
  return texts;
}

export function coverageOf(covers: Covers<Template> | undefined, scope: Scope): Covers<string> | undefined {
  return covers === undefined || covers === "diff" ? covers : globsOf(covers, scope);
}
