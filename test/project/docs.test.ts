import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "@jest/globals";
import { parse, stringify } from "yaml";
import { parseConfig } from "../../src/config/read-config.js";
import { STEP_TYPES } from "../../src/methods/step-registry.js";
import { folderProject } from "../../src/runtime/journal/folder-project.js";
import { loadBundle } from "../../src/workflow/load.js";
import { Project, shell, workflow } from "../cli/project.js";
import { filesUnder, sourceFiles } from "./files.js";

const read = (path: string) => readFileSync(path, "utf8");
const PAGES = [
  "README.md",
  "CONTRIBUTING.md",
  ...filesUnder("docs", ".md"),
  ...filesUnder("workflows-catalog", "README.md"),
];
const prose = (page: string) => read(page).replace(/^```[\s\S]*?^```/gm, "");

test("every link between pages leads to a file and a heading", () => {
  const anchorsOf = (page: string) =>
    [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, title = ""]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = PAGES.flatMap((page) =>
    [...prose(page).matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]*))?\)/g)].flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return existsSync(target) && (!anchor || anchorsOf(target).includes(anchor)) ? [] : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});

test("every reason code is explained", () => {
  const CODE = /(?:\bcode: (?:[^"\n]* \? )?|\b(?:refuse|refusal|problem)\(\s*)"([a-z-]+\.[a-z-]+)"/g;
  const codes = new Set(sourceFiles().flatMap((file) => [...read(file).matchAll(CODE)].map(([, code]) => code)));
  const manual = ["troubleshooting", "spec-formats", "judge"].map((page) => read(`docs/${page}.md`)).join();
  expect(codes.size).toBeGreaterThan(100);
  expect([...codes].filter((code) => !manual.includes(`\`${code}\``))).toEqual([]);
});

const EXAMPLES = PAGES.flatMap((page) =>
  [...read(page).matchAll(/^```yaml\n([\s\S]*?)^```/gm)].map(([, text = ""], index) => ({ page, index, text })),
);

const [manifest = "", entry = "", use = ""] = [
  ...read("docs/custom-steps.md").matchAll(/^```(?:yaml|ts)\n([\s\S]*?)^```/gm),
].map(([, text]) => text);
const CUSTOM_STEP = {
  ".specify/workflows/steps/word-count/step.yml": manifest,
  ".specify/workflows/steps/word-count/index.ts": entry,
};

test("the manual's custom step counts words", async () => {
  const steps = [...parse(use), shell("show", "echo {{ steps.size.output.words }} >> trace.txt")];
  const project = new Project({
    ...CUSTOM_STEP,
    "w.yml": workflow(steps),
    ".specify/feature.json": '{"feature_directory": "a"}',
    "a/spec.md": "one two three",
  });
  await project.json("run", "w.yml");
  expect(project.trace()).toEqual(["3"]);
});

/** An example is a workflow, some steps, an overlay, a step package's manifest, part of an Actions file, or configuration. */
function faultsIn(text: string) {
  const data = parse(text);
  const catalog = folderProject("dist/action/catalog");
  const holding = (files: Record<string, string>) => ({
    read: (path: string) => files[path],
    list: (folder: string) => [
      ...new Set(
        Object.keys(files).flatMap((path) =>
          path.startsWith(`${folder}/`) ? path.slice(folder.length + 1).split("/", 1) : [],
        ),
      ),
    ],
  });
  const anyPrompt = { read: () => "A prompt.", list: () => [] };
  const steps = Array.isArray(data) ? data : data.steps;
  if (data.step?.type_key || data.on || data.jobs || data.env || steps?.[0]?.uses) return undefined;
  if (data.extends) {
    const project = holding({ [`.specify/workflows/overlays/${data.extends}/example.yml`]: text });
    return loadBundle({ id: data.extends }, { project, catalog }, STEP_TYPES);
  }
  if (!steps) return parseConfig(text);
  const whole = data.workflow
    ? text
    : stringify({ workflow: { id: "example", name: "Example" }, ...(Array.isArray(data) ? {} : data), steps });
  return loadBundle(
    { text: whole, file: "example.yml", dir: ".", files: anyPrompt },
    { project: holding(CUSTOM_STEP), catalog },
    STEP_TYPES,
  );
}

test.each(EXAMPLES)("YAML example $index of $page is valid", ({ text }) => {
  expect((faultsIn(text) as { problem?: object } | undefined)?.problem).toBeUndefined();
});
