import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "@jest/globals";
import { STEP_TYPES } from "../../src/methods/step-registry.js";
import { folderProject } from "../../src/runtime/journal/folder-project.js";
import { compileBundle } from "../../src/workflow/compile.js";
import { listWorkflows, loadBundle, projectIntegration } from "../../src/workflow/load.js";
import { allSteps } from "../../src/workflow/model.js";
import { loadText, memoryFiles, problemFrom, scopeOf, where, workflowText } from "./fixtures.js";

const BASE = ".specify/workflows";
const step = (id) => `{id: ${id}, command: c}`;
const call = (id) => `{id: call, type: workflow, workflow: "${id}"}`;
const installed = (id, steps, more = "") => ({ [`${BASE}/${id}/workflow.yml`]: workflowText(steps, { id, more }) });
const byId = (id, project, catalog = {}): any => loadBundle({ id }, where(project, catalog), STEP_TYPES);
const idsOf = ({ bundle }) => [...allSteps(bundle.root.steps)].map(({ id }) => id).join(" ");

describe("by id", () => {
  const catalog = { "built/workflow.yml": workflowText([step("theirs")], { id: "built" }), "catalog.json": "{}" };

  test("the project's file goes before the catalog's", () => {
    expect(byId("built", {}, catalog).bundle.root.dir).toBe("catalog:built");
    expect(byId("built", installed("built", [step("mine")]), catalog).bundle.root.dir).toBe(`${BASE}/built`);
  });

  test.each(["biult", "../built", "runs"])("%s is not found, and the ids are listed", (id) => {
    const { problem } = byId(id, { ...installed("own", [step("a")]), ...installed("runs", [step("a")]) }, catalog);
    expect(problem).toMatchObject({ code: "workflow.not-found", next: "Name one of: built, own." });
  });

  test("a disabled workflow is listed but refused", () => {
    const project = {
      ...installed("own", [step("a")]),
      [`${BASE}/workflow-registry.json`]: '{"workflows": {"own": {"enabled": false}}}',
    };
    expect(byId("own", project).problem.code).toBe("workflow.disabled");
    expect(listWorkflows(where(project, catalog))).toMatchObject([
      { id: "built", source: "catalog", enabled: true },
      { id: "own", name: "W", enabled: false },
    ]);
  });

  test.each([
    ["{id: a, type: command, command: c}", "{id: g, type: gate, message: other, on_reject: abort}", "catalog:speckit"],
    ["{id: a, command: d}", "{id: g, type: gate, message: m}", `${BASE}/speckit`],
    ["{id: a, command: c, model: big}", "{id: g, type: gate, message: m}", `${BASE}/speckit`],
    ["{id: a, command: c}", "{id: g, type: gate, message: m, approvers: {count: 2}}", `${BASE}/speckit`],
  ])("a project's speckit with %s and %s is read from %s", (first, second, dir) => {
    const checked = workflowText(["{id: a, command: c, produces: x}", "{id: g, type: gate, message: m, covers: x}"], {
      id: "speckit",
    });
    expect(
      byId("speckit", installed("speckit", [first, second]), { "speckit/workflow.yml": checked }).bundle.root.dir,
    ).toBe(dir);
  });
});

describe("overlays", () => {
  const base = installed("w", [
    step("a"),
    `{id: b, type: switch, expression: x, cases: {x: [${step("c")}]}}`,
    "{id: d, type: slot, name: D}",
  ]);
  const overlay = (id, edits, more = "") => ({
    [`${BASE}/overlays/w/${id}.yml`]: `id: ${id}\nextends: w\nedits: [${edits.join(", ")}]\n${more}`,
  });
  const edit = (operation, anchor, id) => `{${operation}: ${anchor}, step: ${step(id)}}`;

  test("edits apply at any depth, and each step knows its source", () => {
    const loaded = byId("w", {
      ...base,
      ...overlay("o", [
        "{remove: a}",
        edit("insert_before", "c", "x"),
        `{operation: replace, anchor: d, step: ${step("y")}}`,
      ]),
    });
    expect(loaded.layers().steps.map(({ id, overlay }) => `${id}:${overlay?.id ?? ""}`)).toEqual([
      "b:",
      "x:o",
      "c:",
      "y:o",
    ]);
    expect(idsOf({ bundle: compileBundle(loaded.source, STEP_TYPES) })).toBe("b x c y");
  });

  test("the lowest priority wins and stands closest to the anchor; a tie goes to the last id", () => {
    const edits = (n) => [
      edit("insert_before", "a", `before${n}`),
      edit("insert_after", "a", `after${n}`),
      edit("replace", "d", `d${n}`),
    ];
    const project = {
      ...base,
      ...overlay("p", edits(1), "priority: 1"),
      ...overlay("q", edits(2)),
      ...overlay("r", edits(3)),
    };
    expect(idsOf(byId("w", project))).toBe("before2 before3 before1 a after1 after3 after2 b c d1");
  });

  test("a disabled overlay does nothing, even when it is broken", () => {
    expect(idsOf(byId("w", { ...base, ...overlay("o", ["{remove: a}", "{}"], "enabled: false") }))).toBe("a b c d");
  });

  test("they apply to the catalog, with prompt files from their own folder", () => {
    const project = {
      ...overlay("o", ["{replace: a, step: {id: a, type: prompt, prompt_file: p.md}}"]),
      [`${BASE}/overlays/w/p.md`]: "ours",
    };
    const { bundle } = byId("w", project, { "w/workflow.yml": workflowText([step("a")]), "w/p.md": "theirs" });
    expect(bundle.root.steps[0].prompt.source).toBe("ours");
  });

  test.each([
    [["{remove: zzz}"], 'no step "zzz"'],
    [["{remove: b}", edit("insert_after", "c", "x")], 'inside "b"'],
    [["{replace: a}"], 'needs the key "step"'],
    [["{insert_after: a, step: {id: x, type: shell}}"], 'needs the key "run"'],
  ])("%j is refused at the overlay's own line", (edits, reason) => {
    expect(byId("w", { ...base, ...overlay("o", edits) }).diagnostics).toMatchObject([
      { file: `${BASE}/overlays/w/o.yml`, line: 3, message: expect.stringContaining(reason) },
    ]);
  });
});

describe("calls", () => {
  const chain = (length) =>
    Object.assign(
      {},
      ...Array.from({ length: length + 1 }, (_, i) => installed(`w${i}`, [i < length ? call(`w${i + 1}`) : step("a")])),
    );

  test("callees are bundled, sixteen deep and no more", () => {
    expect(compileBundle(byId("w0", chain(16)).source, STEP_TYPES).callees.size).toBe(16);
    expect(byId("w0", chain(17)).problem.detail).toContain("limit of 16");
  });

  test("a cycle is named", () => {
    expect(byId("a", { ...installed("a", [call("b")]), ...installed("b", [call("a")]) }).problem.detail).toContain(
      "a → b → a",
    );
  });

  test("an unknown callee and a missing input are errors", () => {
    expect(byId("a", installed("a", [call("b")])).problem.detail).toContain('no workflow "b"');
    const project = {
      ...installed("a", [call("b")]),
      ...installed("b", [step("x")], "inputs: {spec: {required: true}}"),
    };
    expect(byId("a", project).problem.detail).toContain('requires the input "spec"');
  });

  test("an id from an expression bundles every valid workflow", () => {
    const project = {
      ...installed("a", [call("{{ inputs.x }}")]),
      ...installed("good", [step("x")]),
      ...installed("bad", ["{}"]),
    };
    expect([...byId("a", project).bundle.callees.keys()]).toEqual(["good"]);
  });
});

describe("custom steps", () => {
  const load = (files, manifest = "step: {type_key: notify}") => {
    const project = Object.fromEntries(
      [["step.yml", manifest], ...files.map((name) => [name, ""])].map(([name, text]) => [
        `${BASE}/steps/pkg/${name}`,
        text,
      ]),
    );
    return loadText(workflowText(["{id: a, type: notify, to: ['{{ 1 }}']}"]), { project });
  };

  test("a package gives its entry file, and the step's keys are evaluated deeply", () => {
    const [custom]: any = compileBundle(load(["index.mjs"]).source, STEP_TYPES).root.steps;
    expect([custom.entry, custom.config.evaluate(scopeOf()).get("to")]).toEqual([`${BASE}/steps/pkg/index.mjs`, [1n]]);
    expect(load(["src/a.ts"], "step: {type_key: notify, main: src/a.ts}").source.customSteps).toEqual({
      notify: `${BASE}/steps/pkg/src/a.ts`,
    });
  });

  test("a Python package, and an entry outside the package, are explained", () => {
    expect(load(["__init__.py"]).problem.detail).toContain("written in Python");
    expect(load(["index.js"], "step: {type_key: notify, main: ../x.js}").problem.detail).toContain('"step.main"');
  });
});

test("the project's agent comes from Spec Kit's own record", () => {
  const read = (text) => projectIntegration(memoryFiles({ ".specify/integration.json": text }));
  expect(
    ['{"integration": "a", "default_integration": "b"}', '{"integration": "a"}', "{", undefined].map(read),
  ).toEqual(["b", "a", undefined, undefined]);
});

describe("a project in a folder", () => {
  const top = mkdtempSync(join(tmpdir(), "towpath-folder-"));
  const root = join(top, "project");
  mkdirSync(root);
  afterAll(() => rmSync(top, { recursive: true }));
  const files = folderProject(root);
  const read = (bytes) => {
    writeFileSync(join(root, "f"), bytes);
    return files.read("f");
  };

  test("text is the same whichever way an editor marked it", () => {
    const wide = Buffer.from("\uFEFFé", "utf16le");
    expect(["é", "\uFEFFé", wide, Buffer.from(wide).swap16()].map(read)).toEqual(["é", "é", "é", "é"]);
    expect([files.read("absent"), files.read("f/x"), files.list("f")]).toEqual([undefined, undefined, []]);
  });

  test("other encodings, outsize files and links out of the folder are refused", () => {
    expect(problemFrom(() => read(Buffer.from("é", "latin1"))).next).toContain("UTF-8");
    expect(problemFrom(() => read(Buffer.alloc(5 << 20))).message).toContain("4 MiB");
    writeFileSync(join(top, "private"), "x");
    symlinkSync(join(top, "private"), join(root, "link"));
    expect(problemFrom(() => files.read("link")).message).toContain("leads out");
  });
});
