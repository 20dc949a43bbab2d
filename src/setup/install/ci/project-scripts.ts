import { posix } from "node:path";
import { parse as parseJson } from "jsonc-parser";
import type { Tree } from "../detect/tree.js";
import { readTasks } from "./task-files.js";

/** A call of the project's own scripts or tasks. */
export interface ScriptCall {
  names: string[];
  /** Their text, as far as it was found. */
  body: string;
  folder: string;
}

const FOLDER_OPTION = / (?:--prefix|--dir|--cwd|--directory|-C)[ =](\S+)/;
const OPTION = / (?:--filter|-F|--workspace|-w|workspace|-j|-f|--python|-p) [^\s-]\S*| -\S*| \w+=\S*/g;

/** Takes a line from `unwrap`. Undefined when it calls none of the project's scripts. */
export function findScriptCall(tree: Tree, from: string, line: string): ScriptCall | undefined {
  const folder = posix.join(from, FOLDER_OPTION.exec(line)?.[1] ?? ".");
  const read = (...names: string[]): string => names.map((name) => tree.text(posix.join(folder, name))).join("\n");
  const [path = "", ...rest] = line
    .replace(FOLDER_OPTION, "")
    .replace(/ -- .*/, "")
    .replace(OPTION, "")
    .split(" ");
  const program = posix.basename(path);
  const words = rest.filter((word) => !/^(run|run-script|workspaces|foreach|recursive|run-many|task)$/.test(word));
  if (/^(npm|pnpm|yarn|bun|nr|composer|run-[sp]|npm-run-all2?)$/.test(program) || /^node --run /.test(line)) {
    const scripts = Object(parseJson(read(program === "composer" ? "composer.json" : "package.json"))?.scripts);
    const names = program.includes("run-") ? words : words.slice(0, 1).map((name) => (name === "t" ? "test" : name));
    const bodies = names.flatMap((name) => [`pre${name}`, name, `post${name}`]).flatMap((name) => scripts[name] ?? []);
    // `yarn jest` runs the program when there is no script of that name.
    const own = bodies.length > 0 ? bodies.join("\n") : words.join(" ");
    return { names, folder, body: own.replace(/^@php /gm, "").replace(/^@/gm, "composer ") };
  }
  if (program === "concurrently") {
    const calls = [...line.matchAll(/ (npm|pnpm|yarn|bun)(?::| run | )([\w:-]+)/g)];
    return { names: [], folder, body: calls.map(([, tool, name]) => `${tool} run ${name}`).join("\n") };
  }
  if (program === "make" || program === "just") {
    const file = program === "make" ? read("GNUmakefile", "Makefile", "makefile") : read("justfile", "Justfile");
    const names = words.length > 0 ? words : [/^(\w[\w-]*) *:(?!=)/m.exec(file)?.[1] ?? "build"];
    return { names, folder, body: readRecipes(file, names) };
  }
  if (program === "tox" || program === "nox") {
    const chosen = / (?:-[esf]|--sessions?)[ =]?(\S+)/.exec(line)?.[1] ?? "test";
    // An environment that is named by a version, or by a variable, is one of those for the tests.
    return { names: chosen.split(",").map((name) => (/^["']?[\d$]/.test(name) ? "test" : name)), folder, body: "" };
  }
  if (
    /^(turbo|nx|lerna|rake|rails|task|mage|melos|hatch|poe|invoke|inv|mise|deno|gradlew?|mvnw?|gulp|grunt)$/.test(
      program,
    )
  )
    return { names: words, folder, body: readTasks(tree.enter(folder), program, words) };
  const script = read(path);
  if (!script || !(path.includes("/") || path.endsWith(".sh") || script.startsWith("#!"))) return undefined;
  const isShell = path.endsWith(".sh") || /^#!.*sh\b/.test(script);
  return {
    names: [[/^(\.\/)?tests?\/run/.test(path) ? "test" : posix.parse(program).name, ...words.slice(0, 1)].join(" ")],
    folder,
    body: isShell ? script : "",
  };
}

/** The recipes of targets and of all that they depend on, in a Makefile or a justfile. */
function readRecipes(file: string, names: string[]): string {
  const text = file.replaceAll("\r\n", "\n").replace(/\\\n\s*/g, " ");
  const assigned = [...text.matchAll(/^(\w+) *[:?]?= *(.*)$/gm)].map(([, name, value]) => [name, value] as const);
  const variables = new Map([...assigned, ["MAKE", "make"]]);
  const rules = [...text.matchAll(/^(\w(?:[^:="\n]|="[^"\n]*")*):(?!=)([^#\n]*).*((?:\n[ \t].*)*)/gm)];
  const wanted = new Set(names);
  const recipes: string[] = [];
  for (const name of wanted) {
    for (const [, targets = "", needs = "", recipe = ""] of rules) {
      if (!targets.split(/\s+/).includes(name)) continue;
      for (const need of needs.split(/\s+/).filter(Boolean)) wanted.add(need);
      recipes.push(recipe.replace(/^\s+[@+-]*/gm, "\n").replace(/\{\{.*?\}\}/g, ""));
    }
  }
  return recipes.join("\n").replace(/\$[({](\w+)[)}]/g, (_, name) => variables.get(name) ?? "");
}
