import { Validator } from "@cfworker/json-schema";
import type { Json } from "../../workflow/value.js";

export type ResultSchema = { [key: string]: Json };

export const TEXT = { type: "string", minLength: 1 };

/** How an agent's block of this name fails its schema, as sentences. */
export function findSchemaFaults(value: Json, schema: ResultSchema, block: string): string[] {
  const { errors } = new Validator(structuredClone(schema), "2020-12", false).validate(value);
  const leaves = errors.filter(({ keyword }) => keyword !== "properties" && keyword !== "items");
  return leaves.slice(0, 10).map((e) => `In its ${block} block, at ${e.instanceLocation}: ${e.error}`);
}
