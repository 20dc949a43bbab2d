import { symlinkSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { Project } from "../../cli/project.js";

const REQUIREMENTS = `# Cart

## Introduction
1. Not a criterion.

### Requirement 1: Add
#### Acceptance Criteria
1. WHEN an item is added
   THEN it is listed
2. The total rises

### Requirement 2
#### Acceptance Criteria
1. An item can be removed

## Open questions
1. Not one either.
`;
const kiro = (tasks, more = {}) => ({
  ".kiro/specs/cart/requirements.md": REQUIREMENTS,
  ".kiro/specs/cart/tasks.md": tasks,
  ...more,
});
const inspect = (files) => new Project(files).json("inspect");
const ids = (items) => items.map(({ id }) => id).join(" ");
const codes = (problems) => problems.map(({ code }) => code);

test("tasks are found by number, and citations by indentation", async () => {
  const spec = await inspect(
    kiro(
      `\ufeff- [ ] 1. Cart
  - [x] 1.1 (P) Add
    - [ ] 3 retries are logged
    - _Requirements: 1.1 (add), Property 2_
  - [-] 1.2 Total (P)
    - **Validates: Requirements 1.1–1.2**
  - [ ]\\* 1.3 Properties
  - _Requirements: 2_
\`\`\`
- [ ] 9. In a fence
\`\`\`
<!--
- [ ] 8. In a comment
-->
### - [ ] 2 Checkpoint - all green
- _需求：1.2、7.7_
`.replaceAll("\n", "\r\n"),
    ),
  );
  expect(ids(spec.criteria)).toBe("1.1 1.2 2.1");
  expect(spec.tasks).toMatchObject([
    { id: "1", cites: ["2.1"], children: ["1.1", "1.2", "1.3"] },
    { id: "1.1", title: "Add", done: true, parallel: true, parent: "1", cites: ["1.1"] },
    { id: "1.2", done: false, parallel: true, cites: ["1.1", "1.2"] },
    { id: "1.3", optional: true, cites: [] },
    { id: "2", checkpoint: true, cites: ["1.2"] },
  ]);
  expect(spec.runs).toEqual([["1.1", "1.2"], ["2"]]);
  expect(spec.criteria.map(({ dueAt }) => dueAt)).toEqual(["1.2", "2", "1.2"]);
  expect(spec.warnings).toMatchObject([{ message: expect.stringContaining("task 2 cites 7.7") }]);
});

test.each([
  ["### 要件１：追加\n**受け入れ条件:**\n- 1.1 甲\n- 1.2 乙", "1.1 1.2"],
  ["## 1. Alku\n1. Ei\n## Vaatimus 1\n### Ehdot\n1. Yksi\n1. Kaksi", "1.1 1.2"],
  ["## FR-1: Add\n**Acceptance Criteria**\n- One\n## NFR-1: Fast\n**Acceptance Criteria**\n1. Two", "FR-1.1 NFR-1.1"],
  ["## 1. Add\n### Acceptance Criteria\n1. One\n   1. Detail\n\n**Notes:**\n1. No\n## 2. Questions\n1. No", "1.1"],
])("criteria are read from %j", async (text, expected) => {
  expect(ids((await inspect({ "web/.kiro/specs/done/a.b/requirements.md": text })).criteria)).toBe(expected);
});

test("waves and dependencies order the tasks", async () => {
  const list = ["1.1 A", "1.2 B\n  - _Depends: 1.10_", "1.10 C", "2. Checkpoint", "3. D"].map(
    (each) => `- [ ] ${each}\n`,
  );
  const waves = '```json\n{"waves": [{"tasks": [1.1, 1.10]}, {"tasks": ["1.2"]}, {"tasks": [3]}]}\n```';
  const spec = await inspect(kiro(list.join("") + waves));
  expect(spec.order).toEqual(["1.1", "1.10", "1.2", "2", "3"]);
  expect(spec.runs).toEqual([["1.1", "1.10"], ["1.2"], ["2"], ["3"]]);
});

test("what stops a run is named", async () => {
  const tasks =
    "- [ ] 1. A\n- [ ] 1. B\n- [ ] 2. C\n  - _Depends: 3_\n- [ ] 3. D\n  - _Depends: 2_\n\u001b[32m- [ ] 4. E";
  const spec = await inspect(
    kiro(tasks, { ".kiro/specs/cart/spec.json": "{}", ".kiro/specs/cart/requirements.md": "Soon" }),
  );
  expect(codes(spec.errors)).toEqual([
    "kiro.unapproved",
    "spec.terminal-codes",
    "spec.repeated-id",
    "spec.no-criteria",
    "spec.dependency-cycle",
  ]);
});

test("a bug's statements are labelled", async () => {
  const bugfix = "## Heute\n1.1 Leer\n## Erwartet\n2.1 Titel\n\n2.2 Fehler\n## Unverändert\n3.1 Rest";
  const { stdout } = await new Project({ ".kiro/specs/title/bugfix.md": bugfix }).towpath("inspect");
  expect(stdout).toMatch(/kiro-bugfix.*2\.2 \(E2\) {2}Fehler.*3\.1 \(U1\) {2}Rest/s);
});

test("a Spec Kit feature has stories, phases, files and checklists", async () => {
  const spec = await inspect({
    "specs/001-a/spec.md":
      "### User Story 1 - Add (Priority: P1)\n**Acceptance Scenarios**:\n1. **Given** a\n## Requirements\n- **FR-001**: Add",
    "specs/001-a/tasks.md":
      "## Phase 3\n- [ ] T001 [P] [US1] A in `src/a.ts`\n- [X] **T002** [P] B\n- [ ] T003 [P] C in src/a.ts.\n- [P] marks",
    "specs/001-a/checklists/ux.md": "- [x] CHK001 Clear?\n- [ ] Short?",
  });
  expect(spec).toMatchObject({
    format: "speckit",
    statements: [{ id: "FR-001", text: "Add" }],
    runs: [["T001", "T002"], ["T003"]],
    checklists: [
      {
        items: [
          { id: "CHK001", done: true },
          { id: null, text: "Short?", done: false },
        ],
      },
    ],
  });
  expect(spec.tasks[0]).toMatchObject({ phase: "Phase 3", stories: ["US1"], cites: ["US1.1"], files: ["src/a.ts"] });
});

test.each(["Acceptance criteria", "Hyväksymisehdot"])("Towpath's own spec is read under %s", async (name) => {
  const text = `# T\n## A\nx\n## B\n1. No\n## C\n- No\n## ${name}\n1. One\n2. Two\n## E\n1. No`;
  expect(await inspect({ "specs/001-a/spec.md": text })).toMatchObject({
    format: "towpath",
    criteria: [{ id: "AC1", text: "One" }, { id: "AC2" }],
  });
});

test("with several specs it asks which", async () => {
  const project = new Project(kiro("", { "specs/002-pay/spec.md": "", "node_modules/x/specs/y/spec.md": "" }));
  expect((await project.towpath("inspect")).stderr).toContain("several specs.\n  .kiro/specs/cart\n  specs/002-pay\n");
  expect(await project.json("inspect", "--feature", "pay")).toMatchObject({ feature: "002-pay" });
});

test("steering inlines only what is inside the repository", async () => {
  const outside = new Project({ "secret.md": "HIDDEN" });
  const project = new Project(
    kiro("", {
      "docs/api.md": "one\ntwo\nthree",
      ".git/config": "HIDDEN",
      ".kiro/steering/a.md":
        "#[[file:docs/api.md:2-2]] #[[file:link/secret.md]] #[[folder:link]] #[[file:.git/config]] #[[file:]]",
      ".kiro/steering/b.md":
        "---\r\ninclusion: fileMatch\r\nfileMatchPattern: **/*.{ts,js}, *.css\r\n---\r\n#[[folder:docs]]",
      ".kiro/steering/c.md": "---\ninclusion: manual\n---\nLater",
    }),
  );
  symlinkSync(outside.root, project.path("link"));
  const spec = await project.json("inspect");
  expect(JSON.stringify(spec)).not.toContain("HIDDEN");
  expect(spec.steering).toMatchObject([
    { inclusion: "always", text: expect.stringContaining(">\ntwo\n</file>") },
    { patterns: ["**/*.{ts,js}", "*.css"], text: expect.stringContaining("three") },
    { inclusion: "manual" },
  ]);
  expect(codes(spec.warnings).filter((code) => code === "spec.unresolved-reference")).toHaveLength(4);
});
