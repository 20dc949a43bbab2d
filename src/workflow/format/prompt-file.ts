import { posix } from "node:path";
import { problemOf } from "../../problem.js";
import { type Findings, origins, positionOf, type SourceFile, sourceFile } from "../diagnostics.js";
import { filesUnder, pathInside } from "../project-files.js";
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
  const file = openBeside(at.file, name);
  if (typeof file === "string") return findings.error(at, `${about} ${file}`);
  step.set(key, file.text);
  const origin = origins.get(step);
  if (origin) origin.elsewhere = { ...origin.elsewhere, [key]: { file, offset: 0 } };
}

/** A file in another file's folder. Text says why it cannot be had, and completes a sentence about the key that names it. */
export function openBeside({ name: from, folder }: SourceFile, name: string): SourceFile | string {
  const path = pathInside(name);
  if (path === undefined) return "must be a relative path that stays inside this file's folder.";
  try {
    const text = folder?.read(path);
    if (!folder || text === undefined) return `names "${path}", which is not in this file's folder.`;
    const beside = path.includes("/") ? filesUnder(folder, posix.dirname(path)) : folder;
    const file = sourceFile(
      from.replace(/[^/]*$/, () => path),
      text,
      beside,
    );
    return file.text.trim() === "" ? `names "${path}", which is empty.` : file;
  } catch (error) {
    return `cannot be read. ${problemOf(error).message}`;
  }
}
