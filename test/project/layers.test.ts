import { readFileSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { expect, test } from "@jest/globals";
import { sourceFiles } from "./files.js";

/** The table in docs/architecture.md, outermost first. Files directly in src/ are innermost. */
const LAYERS = [...readFileSync("docs/architecture.md", "utf8").matchAll(/^\| [\w ]+ \| (`.*?) \|/gm)].map(([, cell]) =>
  [...(cell as string).matchAll(/`([\w-]+)`/g)].map(([, folder]) => folder),
);

function layerOf(file: string) {
  const [, folder, inner] = file.split("/");
  return inner === undefined ? LAYERS.length : LAYERS.findIndex((folders) => folders.includes(folder));
}

const imports = sourceFiles().flatMap((file) =>
  [...readFileSync(file, "utf8").matchAll(/(?:from |import\()"([^"]+)"/g)].map(([, name = ""]) => ({ file, name })),
);

test("every folder belongs to a layer", () => {
  expect(LAYERS).toHaveLength(6);
  expect(sourceFiles().filter((file) => layerOf(file) < 0)).toEqual([]);
});

test("imports point inward", () => {
  const outward = imports.filter(
    ({ file, name }) => name.startsWith(".") && layerOf(normalize(join(dirname(file), name))) < layerOf(file),
  );
  expect(outward).toEqual([]);
});

test("the engine and the format do no I/O, and only services and entry points know GitHub's API", () => {
  const io = imports.filter(
    ({ file, name }) => /^src\/(engine|workflow)\//.test(file) && /^node:(fs|child_process|net|http)/.test(name),
  );
  const api = imports.filter(({ file, name }) => layerOf(file) > 1 && /^(@octokit|probot|@actions)/.test(name));
  expect([...io, ...api]).toEqual([]);
});
