import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { parse as parseToml } from "smol-toml";

type Table = Record<string, unknown>;

const RUNNER_KEYS = ["jest", "vitest", "mocha", "ava", "babel", "overrides", "resolutions", "pnpm", "config"];
const RUNNER_PACKAGE = /^(?:@?jest|@?vitest|vite$|expect$|chai$|ts-jest|babel-jest|tsx$|node$|npm$)/;
const HOOK = /^(?:(?:pre|post)?(?:install|prepare)$|pre(?!view|tt)|post)/;

const table = (value: unknown): Table => Object(value);
const packagesIn = (manifest: Table): Table => ({
  ...table(manifest.dependencies),
  ...table(manifest.devDependencies),
});
const only = (from: Table, keeps: (key: string) => boolean): Table =>
  Object.fromEntries(Object.entries(from).filter(([key]) => keeps(key)));

/** By file name: the part of a manifest that decides how tests run. Other dependencies and new scripts may change. */
const RUNNER_PARTS: Record<string, (text: string, before: string) => unknown> = {
  "package.json": (text, before) => {
    const manifest = table(JSON.parse(text || "{}"));
    const earlier = table(table(JSON.parse(before || "{}")).scripts);
    return [
      only(manifest, (key) => RUNNER_KEYS.includes(key)),
      only(packagesIn(manifest), (name) => RUNNER_PACKAGE.test(name)),
      only(table(manifest.scripts), (name) => name in earlier || (before !== "" && HOOK.test(name))),
    ];
  },
  "pyproject.toml": (text) => {
    const { tool, project } = parseToml(text);
    return JSON.stringify([table(tool).pytest, table(table(project)["entry-points"]).pytest11]);
  },
  "go.mod": (text) => text.split("\n").filter((line) => /=>|^toolchain\b/.test(line)),
};

export function hasRunnerPart(path: string): boolean {
  return Object.hasOwn(RUNNER_PARTS, posix.basename(path));
}

export function changesRunner(path: string, before: string, after: string): boolean {
  const partOf = RUNNER_PARTS[posix.basename(path)];
  try {
    return !isDeepStrictEqual(partOf?.(before, before), partOf?.(after, before));
  } catch {
    // What cannot be read cannot be shown to be harmless.
    return true;
  }
}
