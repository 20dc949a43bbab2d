import { toJSONSchema } from "zod/mini";
import { configSchema } from "./config-schema.js";

/** For editors. */
export function configJsonSchema(): object {
  return { title: "Towpath configuration", ...toJSONSchema(configSchema, { io: "input", target: "draft-7" }) };
}
