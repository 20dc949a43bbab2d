import { DOCUMENT_KEYS } from "./document.js";
import { keysSchema, type Schema } from "./fields.js";
import { COMMON_KEYS } from "./step-type.js";
import { STEP_TYPES } from "./step-types.js";

/** For editors. It knows each value's shape; rules across values are left to `towpath validate`. */
export function workflowSchema(): Schema {
  const byType = [...STEP_TYPES].map(([type, { keys }]) => {
    const schema = keysSchema(keys, "ignored");
    // A prompt file has become the prompt by the time the keys are read.
    const prompt = type === "prompt" && {
      required: ["id"],
      anyOf: [{ required: ["prompt"] }, { required: ["prompt_file"] }],
    };
    return {
      if: { properties: { type: { const: type } }, required: type === "command" ? [] : ["type"] },
      // biome-ignore lint/suspicious/noThenProperty: a JSON Schema keyword
      then: { ...schema, ...prompt },
    };
  });
  const type: Schema = {
    anyOf: [{ enum: [...STEP_TYPES.keys()] }, { type: "string", description: "A custom step type." }],
  };
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "Towpath workflow",
    ...keysSchema(DOCUMENT_KEYS, "ignored"),
    definitions: { step: { ...keysSchema(COMMON_KEYS, "ignored"), allOf: [{ properties: { type } }, ...byType] } },
  };
}
