import { problemOf } from "../../problem.js";
import { type Findings, origins, positionOf, sourceFile } from "../diagnostics.js";
import { pathInside } from "../project-files.js";
import type { Value } from "../value.js";

/** Turns a step's `prompt_file` into its `prompt`, so that the stored document needs no other file. */
export function readPromptFile(step: Map<string, Value>, findings: Findings): undefined {
  const name = step.get("prompt_file");
  if (typeof name !== "string") return;
  const at = positionOf(step, "prompt_file");
  const about = `Step "${step.get("id")}": "prompt_file"`;
  step.delete("prompt_file");
  if (step.has("prompt")) {
    findings.warn(at, `${about} is ignored, because the step has a "prompt".`);
    return;
  }
  step.set("prompt", "");
  const path = pathInside(name);
  if (path === undefined)
    return findings.error(at, `${about} must be a relative path that stays inside this file's folder.`);
  try {
    const text = at.file.folder?.read(path);
    if (text === undefined) return findings.error(at, `${about} names "${path}", which is not in this file's folder.`);
    const file = sourceFile(
      at.file.name.replace(/[^/]*$/, () => path),
      text,
    );
    if (file.text.trim() === "") return findings.error(at, `${about} names "${path}", which is empty.`);
    step.set("prompt", file.text);
    const origin = origins.get(step);
    if (origin) origin.elsewhere = { prompt: { file, offset: 0 } };
  } catch (error) {
    findings.error(at, `${about} cannot be read. ${problemOf(error).message}`);
  }
}
