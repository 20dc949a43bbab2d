import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "@jest/globals";
import { STEP_TYPES } from "../../src/methods/step-registry.js";

test("the engine runs the control steps, and every other type runs itself", () => {
  const wrong = [...STEP_TYPES.values()].filter(({ traits, run }) => (traits.control === true) === (run !== undefined));
  expect(wrong.map(({ name }) => name)).toEqual([]);
});

/** The files and packages that load with a file. Types and `import()` load nothing. */
function findStaticImports(file: string, found = new Set<string>()) {
  for (const [, name] of readFileSync(file, "utf8").matchAll(/^(?:import|export) (?!type )[^;]*?from "([^"]+)";/gm)) {
    const isOurs = name.startsWith(".");
    const target = isOurs ? join(dirname(file), name.replace(/\.js$/, ".ts")) : name;
    if (found.has(target)) continue;
    found.add(target);
    if (isOurs) findStaticImports(target, found);
  }
  return found;
}

test("loading the registry loads no heavy code", () => {
  const loaded = [...findStaticImports("src/methods/step-registry.ts")];
  expect(loaded).toContain("src/steps/in-workspace.ts");
  const heavy =
    /^(zod|picomatch|sucrase|mdast|src\/runtime\/(agents|git|sandbox)\/|src\/methods\/(specs|judge\/steps)\/)/;
  expect(loaded.filter((name) => heavy.test(name))).toEqual([]);
});
