import { problemOf } from "../../problem.js";
import { type Findings, origins, positionOf, sourceFile } from "../diagnostics.js";
import { pathInside } from "../project-files.js";
import type { Value } from "../value.js";

/** Turns a step's `<key>_file` into its `<key>`, so that the stored document needs no other file. */
export function readPromptFile(step: Map<string, Value>, key: string, findings: Findings): undefined {
  const fileKey = `${key}_file`;
  const name = step.get(fileKey);
  if (typeof name !== "string") return;
  const at = positionOf(step, fileKey);
  const about = `Step "${step.get("id")}": "${fileKey}"`;
  step.delete(fileKey);
  if (step.has(key)) {
    findings.warn(at, `${about} is ignored, because the step has ${key === "prompt" ? "a " : ""}"${key}".`);
    return;
  }
  step.set(key, "");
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
    step.set(key, file.text);
    const origin = origins.get(step);
    if (origin) origin.elsewhere = { [key]: { file, offset: 0 } };
  } catch (error) {
    findings.error(at, `${about} cannot be read. ${problemOf(error).message}`);
  }
}
