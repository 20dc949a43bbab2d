import { DOCUMENT_KEYS } from "./document.js";
import { keysSchema, type Schema } from "./fields.js";
import {
  COMMON_KEYS,
  DEFAULT_STEP_TYPE,
  requiredUnlessShared,
  type StepFormat,
  type StepFormats,
} from "./step-format.js";

/** For editors. It knows each value's shape; rules across values are left to `towpath validate`. */
export function workflowSchema(stepTypes: StepFormats): Schema {
  const byType = [...stepTypes].map(
    ([type, format]): Schema => ({
      if: {
        properties: { type: { const: type } },
        // A step that uses a shared one may get its type from there.
        ...(type === DEFAULT_STEP_TYPE ? { dependencies: { use: ["type"] } } : { required: ["type"] }),
      },
      // biome-ignore lint/suspicious/noThenProperty: a JSON Schema keyword
      then: requiredUnlessShared(stepSchema(format)),
    }),
  );
  const type: Schema = {
    anyOf: [{ enum: [...stepTypes.keys()] }, { type: "string", description: "A custom step type." }],
  };
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "Towpath workflow",
    ...keysSchema(DOCUMENT_KEYS, "ignored"),
    definitions: {
      step: {
        ...requiredUnlessShared(keysSchema(COMMON_KEYS, "ignored")),
        allOf: [{ properties: { type } }, ...byType],
      },
    },
  };
}

function stepSchema({ keys, fileKey }: StepFormat): Schema {
  const schema = keysSchema(keys, "ignored");
  if (!fileKey || !keys[fileKey]?.required) return schema;
  // The file has become the key's text by the time the keys are read, so either of the two will do.
  return {
    ...schema,
    required: Object.keys(keys).filter((key) => keys[key]?.required && key !== fileKey),
    anyOf: [{ required: [fileKey] }, { required: [`${fileKey}_file`] }],
  };
}
