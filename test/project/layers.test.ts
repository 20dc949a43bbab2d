import { readFileSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { expect, test } from "@jest/globals";
import { sourceFiles } from "./files.js";

/** The table in docs/architecture.md, top first. Files directly in src/, and data from outside it, are at the bottom. */
const LAYERS = [...readFileSync("docs/architecture.md", "utf8").matchAll(/^\| (`\w+\/`.*?) \|/gm)].map(([, cell]) =>
  [...(cell as string).matchAll(/`(\w+)\/`/g)].map(([, folder]) => folder),
);

function layerOf(file: string) {
  const [top, folder, inner] = file.split("/");
  return top !== "src" || inner === undefined ? LAYERS.length : LAYERS.findIndex((folders) => folders.includes(folder));
}

const imports = sourceFiles().flatMap((file) =>
  [...readFileSync(file, "utf8").matchAll(/(?:from |import\()"([^"]+)"/g)].map(([, name = ""]) => ({ file, name })),
);

test("every folder belongs to a layer", () => {
  expect(LAYERS).toHaveLength(9);
  expect(sourceFiles().filter((file) => layerOf(file) < 0)).toEqual([]);
});

test("imports point down", () => {
  const upward = imports.filter(
    ({ file, name }) => name.startsWith(".") && layerOf(normalize(join(dirname(file), name))) < layerOf(file),
  );
  expect(upward).toEqual([]);
});

test("the engine and the format do no I/O, and nothing below github/ knows GitHub's API", () => {
  const io = imports.filter(
    ({ file, name }) => /^src\/(engine|workflow)\//.test(file) && /^node:(fs|child_process|net|http)/.test(name),
  );
  const api = imports.filter(
    ({ file, name }) => layerOf(file) > layerOf("src/github/x") && /^(@octokit|probot|@actions)/.test(name),
  );
  expect([...io, ...api]).toEqual([]);
});
