import * as v from "valibot";
import type { Problem } from "../problem.js";
import type { ApproverRules } from "../workflow/model.js";
import type { Json } from "../workflow/value.js";

// Building blocks for the schemas of stored events. Every command loads them, and zod, which the rest of the source
// uses, would add about 5 ms to each.

export type Schema<T> = v.GenericSchema<unknown, T>;

/** A schema for every field of a type, so that the compiler asks for one when a field is added. */
export type Shape<T> = {
  [Key in keyof Required<T>]: undefined extends T[Key] ? v.OptionalSchema<Schema<T[Key]>, undefined> : Schema<T[Key]>;
};

/** Fields that the shape does not name are let through, so that a later release can add optional ones. */
export function object<T>(shape: Shape<T>): Schema<T> {
  return v.object(shape as v.ObjectEntries) as unknown as Schema<T>;
}

/** One of several kinds of object, told apart by the field `tag`. `common` are fields that all of them have. */
export function variants<T extends Record<Tag, string>, Tag extends string>(
  tag: Tag,
  kinds: { [Kind in T[Tag]]: Shape<Omit<T & Record<Tag, Kind>, Tag>> },
  common: v.ObjectEntries = {},
): Schema<T> {
  const options = Object.entries<v.ObjectEntries>(kinds).map(([kind, shape]) =>
    v.object({ ...common, ...shape, [tag]: v.literal(kind) }),
  );
  return v.variant(tag, options as never) as never;
}

export const text = v.string();
export const number = v.pipe(v.number(), v.finite());
export const texts = v.array(text);
export const optionalText = v.optional(text);
export const optionalNumber = v.optional(number);
export const optionalFlag = v.optional(v.boolean());
export const optionalTexts = v.optional(texts);
export const json = v.custom<Json>((value) => value !== undefined);

export const problem = object<Problem>({
  code: text,
  message: text,
  next: text,
  detail: optionalText,
  action: v.optional(object({ command: text, before: text, after: text })),
  raiseTo: optionalText,
  saysHowToResume: optionalFlag,
});

export const approverRules = object<ApproverRules>({
  role: v.optional(v.picklist(["write", "maintain", "admin"])),
  users: optionalTexts,
  teams: optionalTexts,
  count: optionalNumber,
  starter: optionalFlag,
  reviewers: optionalTexts,
});
