import type { CommandStep } from "../../workflow/model.js";
import type { ProjectFiles } from "../../workflow/project-files.js";
import { identifyPassage, listPassages } from "./command-passages.js";
import known from "./known-passages.json" with { type: "json" };

/** By what they are about, the digests of passages in Spec Kit's releases. `scripts/known-passages.ts` writes them. */
export type KnownPassages = Record<"hooks" | "questions" | "edits" | "reports", readonly string[]>;

export type CommandUse = Pick<CommandStep, "instructions" | "mayAsk" | "readOnly" | "report">;

const NOTE = "(Parts of this command that do not apply here, such as hooks that the project lacks, are left out.)";

/**
 * Leaves out the passages that the project cannot use, or that the step's own instructions and keys overrule. Only a
 * passage that is word for word one of Spec Kit's goes, so whatever a person or an unknown release has written stays.
 */
export function trimCommand(
  text: string,
  step: CommandUse,
  files: ProjectFiles,
  passages: KnownPassages = known,
): string {
  const isAdapted = step.instructions !== undefined;
  const overruled = new Set([
    ...(isAdapted && !step.mayAsk ? passages.questions : []),
    ...(isAdapted && step.readOnly ? passages.edits : []),
    ...(isAdapted && step.report === "brief" ? passages.reports : []),
  ]);
  const extensions = files.read(".specify/extensions.yml") ?? "";
  const events = text.match(/(?<=hooks\.)(?:before|after)_\w+/g) ?? [];
  const unusable = new Set(events.some((event) => extensions.includes(event)) ? [] : passages.hooks);

  const lines = text.split("\n");
  const needless = listPassages(lines).filter((passage) => {
    const id = identifyPassage(passage);
    return overruled.has(id) || unusable.has(id);
  });
  if (needless.length === 0) return text;
  const kept = lines.filter((_, index) => !needless.some(({ start, end }) => start <= index && index < end));
  return `${kept.join("\n").trimEnd()}\n\n${NOTE}\n`;
}
