import type * as z from "zod";
import type { VisitContext } from "../../engine/performer.js";
import { ProblemError } from "../../problem.js";
import { fromPlain, type Json, type Mapping, toPlain, type Value } from "../../workflow/value.js";

export function toOutput(fields: { [name: string]: Json }): Mapping {
  return fromPlain(fields) as Mapping;
}

/** A key's value, which an expression may have filled with anything. `wanted` completes "must be …". */
export function parseKeyValue<T>(
  shape: z.ZodType<T>,
  value: Value,
  key: string,
  wanted: string,
  { visit }: VisitContext,
): T {
  const parsed = shape.safeParse(toPlain(value));
  if (parsed.success) return parsed.data;
  throw new ProblemError({
    code: "step.bad-value",
    message: `The \`${key}\` of step "${visit.stepId}" must be ${wanted}.`,
    next: "Correct the key, or the step or input that fills it.",
    detail: parsed.error.issues[0]?.path.join(".") || undefined,
  });
}
