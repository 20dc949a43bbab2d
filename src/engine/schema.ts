import * as z from "zod/mini";
import type { Problem } from "../problem.js";
import type { ApproverRules } from "../workflow/model.js";
import type { Json } from "../workflow/value.js";

// Building blocks for the schemas of stored events. They use zod's small build, since every command loads them.

export type Schema<T> = z.ZodMiniType<T>;

/** A schema for every field of a type, so that the compiler asks for one when a field is added. */
export type Shape<T> = {
  [Key in keyof Required<T>]: undefined extends T[Key] ? z.ZodMiniOptional<Schema<T[Key]>> : Schema<T[Key]>;
};

/** Fields that the shape does not name are let through, so that a later release can add optional ones. */
export function object<T>(shape: Shape<T>): Schema<T> {
  return z.object(shape as z.core.$ZodShape) as unknown as Schema<T>;
}

/** One of several kinds of object, told apart by the field `tag`. `common` are fields that all of them have. */
export function variants<T extends Record<Tag, string>, Tag extends string>(
  tag: Tag,
  kinds: { [Kind in T[Tag]]: Shape<Omit<T & Record<Tag, Kind>, Tag>> },
  common: z.core.$ZodShape = {},
): Schema<T> & z.core.$ZodTypeDiscriminable {
  const options = Object.entries<z.core.$ZodShape>(kinds).map(([kind, shape]) =>
    z.object({ ...common, ...shape, [tag]: z.literal(kind) }),
  );
  return z.discriminatedUnion(tag, options as [z.ZodMiniObject]) as never;
}

export const text = z.string();
export const number = z.number();
export const texts = z.array(text);
export const optionalText = z.optional(text);
export const optionalNumber = z.optional(number);
export const optionalFlag = z.optional(z.boolean());
export const optionalTexts = z.optional(texts);
export const json = z.custom<Json>((value) => value !== undefined);

export const problem = object<Problem>({
  code: text,
  message: text,
  next: text,
  detail: optionalText,
  action: z.optional(object({ command: text, before: text, after: text })),
  raiseTo: optionalText,
  saysHowToResume: optionalFlag,
});

export const approverRules = object<ApproverRules>({
  role: z.optional(z.enum(["write", "maintain", "admin"])),
  users: optionalTexts,
  teams: optionalTexts,
  count: optionalNumber,
  starter: optionalFlag,
  reviewers: optionalTexts,
});
