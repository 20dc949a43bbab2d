import { posix } from "node:path";
import { type Problem, problemOf } from "../../problem.js";
import { MAX_FRONT_MATTER, readFrontMatter } from "../../steps/front-matter.js";
import type { Steering } from "./model.js";
import { inlineReferences } from "./references.js";
import { listMarkdownFiles, type SpecFiles } from "./spec-files.js";

const INCLUSIONS = ["always", "fileMatch", "auto", "manual"] as const;

/** The steering of the repository's root and of a sub-project. */
export function readSteering(files: SpecFiles, project: string, warn: (warning: Problem) => void): Steering[] {
  return [...new Set([".", project])].flatMap((base) =>
    listMarkdownFiles(files, posix.join(base, ".kiro/steering")).flatMap((file) => {
      try {
        const steering = parseSteering(file, files.read(file) ?? "", warn);
        if (steering.inclusion === "manual") return steering;
        return { ...steering, text: inlineReferences(files, { project: base, file, text: steering.text }, warn) };
      } catch (error) {
        warn(problemOf(error));
        return [];
      }
    }),
  );
}

function parseSteering(file: string, source: string, warn: (warning: Problem) => void): Steering {
  const { keys, body } = readFrontMatter(source);
  const mode = String(keys?.inclusion ?? "always");
  const inclusion = keys && INCLUSIONS.find((each) => each.toLowerCase() === mode.toLowerCase());
  const patterns = [keys?.fileMatchPattern ?? []].flat().flatMap((each) => splitGlobs(String(each)));
  const isUsable = inclusion && (inclusion !== "fileMatch" || patterns.length > 0);
  if (!isUsable) {
    const why = inclusion
      ? "has no fileMatchPattern"
      : keys
        ? `has the unknown inclusion "${mode}"`
        : `has front matter that is not YAML of at most ${MAX_FRONT_MATTER >> 10} KiB`;
    const next = "Set inclusion to always, auto, manual, or fileMatch with a fileMatchPattern.";
    warn({ code: "spec.bad-steering", message: `${file} ${why}, so it is left out.`, next });
  }
  return {
    file,
    inclusion: isUsable ? inclusion : "manual",
    patterns: inclusion === "fileMatch" ? patterns : [],
    description: String(keys?.description ?? keys?.name ?? posix.basename(file, ".md")).trim(),
    text: body,
  };
}

function splitGlobs(list: string): string[] {
  const globs = [""];
  let depth = 0;
  for (const character of list) {
    depth += Number(character === "{") - Number(character === "}");
    if (character === "," && depth === 0) globs.push("");
    else globs[globs.length - 1] += character;
  }
  return globs.map((glob) => glob.trim()).filter(Boolean);
}
