import { Findings, sourceFile } from "./diagnostics.js";
import type { StepFormats } from "./format/step-format.js";
import { type ProjectFiles, pathInside, WORKFLOWS_FOLDER } from "./project-files.js";
import { didYouMean } from "./suggest.js";
import { isMapping } from "./value.js";
import { readYamlMapping } from "./yaml.js";

const STEPS_FOLDER = `${WORKFLOWS_FOLDER}/steps`;

const ENTRY_FILES = ["index.ts", "index.mts", "index.js", "index.mjs"];

/** `fault` ends a sentence that begins with the type's name. */
export type StepPackage = { folder: string; typeKey: string } & ({ entry: string } | { fault: string });

export function listStepPackages(project: ProjectFiles, builtIn: StepFormats): StepPackage[] {
  return project
    .list(STEPS_FOLDER)
    .flatMap((name) => readStepPackage(project, `${STEPS_FOLDER}/${name}`, builtIn) ?? []);
}

/** Undefined when the folder has no `step.yml`. */
export function readStepPackage(files: ProjectFiles, folder: string, builtIn: StepFormats): StepPackage | undefined {
  const path = `${folder}/step.yml`;
  const text = files.read(path);
  if (text === undefined) return undefined;
  const findings = new Findings();
  const about = readYamlMapping(sourceFile(path, text), 'the key "step"', findings)?.get("step");
  const [typeKey, main] = isMapping(about) ? [about.get("type_key"), about.get("main")] : [];
  if (typeof typeKey !== "string" || typeKey === "") {
    const reason = findings.errors[0]?.message ?? 'It needs "step.type_key".';
    return { folder, typeKey: folder.replace(/.*\//, ""), fault: `but ${path} cannot be used. ${reason}` };
  }
  const refuse = (fault: string): StepPackage => ({ folder, typeKey, fault });
  if (builtIn.has(typeKey)) return refuse("a built-in type, which a package cannot replace.");
  if (main !== undefined) {
    const inner = typeof main === "string" ? pathInside(main) : undefined;
    const entry = `${folder}/${inner}`;
    const exists = inner && files.list(entry.replace(/\/[^/]*$/, "")).includes(entry.replace(/.*\//, ""));
    return exists ? { folder, typeKey, entry } : refuse(`but "step.main" in ${path} names no file inside that folder.`);
  }
  const names = files.list(folder);
  const found = ENTRY_FILES.find((name) => names.includes(name));
  if (found) return { folder, typeKey, entry: `${folder}/${found}` };
  const add = `Add ${ENTRY_FILES.join(" or ")} to ${folder}`;
  if (!names.includes("__init__.py")) return refuse(`whose package has no entry file. ${add}.`);
  return refuse(
    `a step written in Python. Towpath runs JavaScript and TypeScript steps only. ${add}, or run the Python code from a shell step.`,
  );
}

export function findStepType(
  packages: readonly StepPackage[],
  type: string,
  builtIn: StepFormats,
): { entry: string } | { fault: string } {
  const [found, rival] = packages.filter(({ typeKey }) => typeKey === type);
  if (found && rival) return { fault: `which both ${found.folder} and ${rival.folder} define. Remove one of them.` };
  const known = [...builtIn.keys(), ...packages.map(({ typeKey }) => typeKey)];
  const hint = didYouMean(type, known) || ` The types are ${known.join(", ")}; others are packages in ${STEPS_FOLDER}.`;
  return found ?? { fault: `which is not a step type.${hint}` };
}
