import { writeFileSync } from "node:fs";
import { configJsonSchema } from "../src/config/json-schema.js";
import { STEP_TYPES } from "../src/methods/step-registry.js";
import { workflowSchema } from "../src/workflow/format/json-schema.js";

for (const [name, schema] of Object.entries({ workflow: workflowSchema(STEP_TYPES), config: configJsonSchema() })) {
  writeFileSync(`schemas/${name}.json`, `${JSON.stringify(schema, null, 2)}\n`);
}
