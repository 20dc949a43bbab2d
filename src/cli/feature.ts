import { join } from "node:path";
import { readIfPresent } from "../runtime/journal/folder-files.js";
import { makeSlug } from "../slug.js";
import type { Workflow } from "../workflow/model.js";
import type { ProjectFiles } from "../workflow/project-files.js";
import type { Mapping } from "../workflow/value.js";
import type { CliContext } from "./context.js";

const SLUG_WORDS = 5;
const SLUG_LENGTH = 48;

export function isBuiltIn({ dir }: Workflow): boolean {
  return dir.startsWith("catalog:");
}

/** The feature that Spec Kit's scripts would work on now. */
export function activeFeature({ root, env }: CliContext): string | undefined {
  if (env.SPECIFY_FEATURE_DIRECTORY) return env.SPECIFY_FEATURE_DIRECTORY;
  try {
    const folder: unknown = JSON.parse(readIfPresent(join(root, ".specify/feature.json")) ?? "{}").feature_directory;
    return typeof folder === "string" ? folder : undefined;
  } catch {
    // Spec Kit's scripts also take an unreadable pointer as none.
    return undefined;
  }
}

/** `specs/<next number>-<first words of the workflow's text input>`. */
export async function newFeature(project: ProjectFiles, workflow: Workflow, inputs: Mapping): Promise<string> {
  const numbers = project.list("specs").map((name) => Number(/^(?!\d{8}-\d{6})(\d{3,})-/.exec(name)?.[1] ?? 0));
  const texts = [...workflow.inputs].filter(
    ([name, input]) => input.type === "string" && !input.enum && inputs.get(name),
  );
  const [name] = texts.find(([, input]) => input.required) ?? texts.find(([, input]) => !input.default) ?? [""];
  const text = String(inputs.get(name) ?? "").toLowerCase();
  const words = text.match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu) ?? [text.trim() ? await makeSlug(text) : workflow.id];
  const slug = [...words.slice(0, SLUG_WORDS).join("-")].slice(0, SLUG_LENGTH).join("").replace(/-$/, "");
  return `specs/${String(Math.max(0, ...numbers) + 1).padStart(3, "0")}-${slug}`;
}
