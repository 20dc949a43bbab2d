import { readFileSync } from "node:fs";
import { FeatureFlags } from "@actions/expressions/features";
import { convertOn } from "@actions/workflow-parser/model/converter/events";
import { convertJobs } from "@actions/workflow-parser/model/converter/jobs";
import { JSONObjectReader } from "@actions/workflow-parser/templates/json-object-reader";
import { TemplateSchema } from "@actions/workflow-parser/templates/schema/template-schema";
import { TemplateContext, TemplateValidationErrors } from "@actions/workflow-parser/templates/template-context";
import { readTemplate } from "@actions/workflow-parser/templates/template-reader";
import { NoOperationTraceWriter } from "@actions/workflow-parser/templates/trace-writer";
import { YamlObjectReader } from "@actions/workflow-parser/workflows/yaml-object-reader";

const SCHEMA = new URL("../../../node_modules/@actions/workflow-parser/dist/workflow-v1.0.min.json", import.meta.url);
let schema: TemplateSchema | undefined;

/** The package's own loader imports JSON in a way that Node refuses, and its schema lacks GitHub's `cache-mode`. */
function loadSchema(): TemplateSchema {
  const json = JSON.parse(readFileSync(SCHEMA, "utf8"));
  for (const holder of ["workflow-root", "job-factory", "workflow-job"]) {
    json.definitions[holder].mapping.properties["cache-mode"] = "non-empty-string";
  }
  return TemplateSchema.load(new JSONObjectReader(undefined, JSON.stringify(json)));
}

/** What GitHub's own parser finds wrong with a workflow file. Each message has the line and column. */
export function findWorkflowErrors(path: string, text: string): string[] {
  schema ??= loadSchema();
  const context = new TemplateContext(new TemplateValidationErrors(), schema, new NoOperationTraceWriter());
  context.state.featureFlags = new FeatureFlags({ all: true });
  const messages = (): string[] => context.errors.getErrors().map(({ message }) => message);
  const file = context.getFileId(path);
  const reader = new YamlObjectReader(file, text);
  for (const { message, range } of reader.errors) context.error(file, message, range);
  if (messages().length > 0) return messages();
  const root = readTemplate(context, "workflow-root", reader, file);
  if (!root || messages().length > 0) return messages();

  try {
    const parts = root.assertMapping("root");
    const [on, jobs] = [parts.find("on"), parts.find("jobs")];
    if (on) convertOn(context, on);
    else context.error(root, "No event triggers defined in `on`");
    if (jobs) convertJobs(context, jobs);
  } catch (error) {
    context.error(root, error);
  }
  return messages();
}
