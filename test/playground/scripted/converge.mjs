// The scripted agent's answers in the `converge` workflow. `script.json` in the project steers them;
// test/methods/tasks/converge-project.ts lists its keys.
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const read = (path) => (existsSync(path) ? readFileSync(path, "utf8") : "");
const script = JSON.parse(read("script.json") || "{}");
const [SPEC, DESIGN, PLAN, TASKS] = ["spec", "design", "plan", "tasks"].map(
  (name) => `${process.env.SPECIFY_FEATURE_DIRECTORY}/${name}.md`,
);

function write(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

const count = (path, pattern) => read(path).split(pattern).length - 1;
const result = (said, value) => `${said}\n<towpath-result>\n${JSON.stringify(value)}\n</towpath-result>`;
const taskId = (number) => `T${String(number).padStart(3, "0")}`;

const SEARCH = (match) => `export function search(notes, text) {\n  return notes.filter((note) => ${match});\n}\n`;
const CODE = {
  "src/search.js": SEARCH("note.title.includes(text)"),
  "src/search-box.js": 'export const searchBox = () => \'<input type="search" aria-label="Search notes">\';\n',
  "src/no-match.js": 'export const noMatch = () => "No note matches.";\n',
  "test/search.test.js": `import assert from "node:assert/strict";\nimport test from "node:test";\nimport { search } from "../src/search.js";\n\ntest("finds a note by its title", () => assert.equal(search([{ title: "Buy rope" }], "rope").length, 1));\n`,
};

function recordAnswers({ between }) {
  const pairs = [...between("answers")[0].matchAll(/^Q: (.*)\nA: (.*)$/gm)].map(([, q, a]) => `- Q: ${q} → A: ${a}\n`);
  appendFileSync(SPEC, `\n## Clarifications\n\n${pairs.join("")}`);
  return "The answers are in the spec.";
}

function applyRequest(path, request) {
  if (request.includes("[[decline]]")) return "It says that already.";
  appendFileSync(path, `\nAsked for: ${request}\n`);
  return "Made the change.";
}

function taskList() {
  if (script.phases) {
    const task = (index) => `- [ ] ${taskId(index + 1)} Write \`src/part-${index + 1}.js\``;
    return script.phases.map((name, index) => `## Phase ${index + 1}: ${name}\n\n${task(index)}\n`).join("\n");
  }
  if (script.independent) {
    const line = (_, index) => `- [ ] ${taskId(index + 1)} [P] [US1] Write \`src/part-${index + 1}.js\`\n`;
    return `## Phase 1: User Story 1\n\n${Array.from({ length: script.independent }, line).join("")}`;
  }
  return `## Phase 1: Setup

- [ ] T001 [P] Add the search in \`src/search.js\`
- [ ] T002 [P] Test it in \`test/search.test.js\`

## Phase 2: User Story 1

- [ ] T003 [P] [US1] Add the box in \`src/search-box.js\`
- [ ] T004 [P] [US1] Add the message in \`src/no-match.js\`
`;
}

const ROLES = {
  constitution() {
    write(
      ".specify/memory/constitution.md",
      "<!-- Replaced [PROJECT_NAME] -->\n# Constitution\n\nTest every change.\n",
    );
    return "One principle: test every change.";
  },
  specify() {
    const shown = script.ui
      ? "- **FR-003**: The list screen MUST show a search box, and say when no note matches.\n"
      : "";
    write(
      SPEC,
      `# Search notes by title\n\n### User Story 1 - Find a note (Priority: P1)\n\n**Acceptance Scenarios**:\n\n1. **Given** notes, **When** I search, **Then** I see those that match.\n\n## Requirements\n\n- **FR-001**: Search MUST return the notes whose title holds the text.\n- **FR-002**: Search MUST ignore case.\n${shown}`,
    );
    return script.report ?? "The spec has one user story.";
  },
  clarify() {
    const round = count(SPEC, "## Clarifications");
    const questions = [
      { text: "What does an empty search return?", options: ["Nothing", "Every note"], recommended: 2 },
      { text: "In what order are matches given?", options: ["As stored", "By title"], recommended: 1 },
    ];
    const open = round < (script.questionRounds ?? 0);
    return result(open ? "Two points are open." : "Nothing is open.", { questions: open ? questions : [] });
  },
  answers: recordAnswers,
  settle: recordAnswers,
  amend: ({ request }) => applyRequest(SPEC, request),
  recheck: ({ request }) => applyRequest(`${dirname(SPEC)}/checklists/search.md`, request),
  change: ({ request }) => applyRequest(PLAN, request),
  screens() {
    const requirements = [...read(SPEC).matchAll(/(FR-\d+).*screen/g)].map((match) => match[1]);
    return result(requirements.length > 0 ? `${requirements} is visible to users.` : "No screens.", { requirements });
  },
  design({ request }) {
    if (request) return applyRequest(DESIGN, request);
    if (existsSync(DESIGN)) appendFileSync(DESIGN, "\nChecked against the changed spec.\n");
    else write(DESIGN, '# Design\n\n## Brief\n\nA search box above the list.\n\n## Text\n\n"No note matches."\n');
    return "The design has one screen.";
  },
  plan() {
    write(PLAN, "# Plan\n\n`src/search.js` exports `search(notes, text)`.\n");
    return "The plan adds one function and two views.";
  },
  checklist() {
    const items = ["Is an empty search specified?", "Is the order of matches specified?", "Are accents covered?"];
    const lines = items.map((item, index) => `- [ ] CHK00${index + 1} ${item}\n`);
    write(`${dirname(SPEC)}/checklists/search.md`, `# Search checklist\n\n${lines.join("")}`);
    return "Three items, about search.";
  },
  tasks() {
    write(TASKS, `# Tasks\n\n${taskList()}`);
    return "The tasks are listed.";
  },
  analyze() {
    const { mismatches: total = 0, mismatchIn: file = "plan.md" } = script;
    const fixed = count(`${dirname(SPEC)}/${file}`, "Fixed:");
    const mismatch = { file, problem: `Module ${fixed + 1} has two names.`, fix: "Use the name in the tasks." };
    const question = { text: "Are archived notes searched?", options: ["Yes", "No"], recommended: 2 };
    const mismatches = fixed < total ? [mismatch] : [];
    const questions = script.ambiguity && !read(SPEC).includes("archived") ? [question] : [];
    return result(mismatches[0]?.problem ?? questions[0]?.text ?? "The files agree.", { mismatches, questions });
  },
  fix({ between }) {
    const [{ file, problem }] = JSON.parse(between("mismatches")[0]);
    appendFileSync(`${dirname(SPEC)}/${file}`, `\nFixed: ${problem}\n`);
    return "Gave the module one name.";
  },
  async implement({ assigned, ids }) {
    if (!script.idle) {
      for (const { path } of assigned) {
        await sleep((script.secondsPerTask ?? 0) * 1000);
        const fixed = SEARCH("note.title.toLowerCase().includes(text.toLowerCase())");
        write(path, path === "src/search.js" && existsSync(path) ? fixed : (CODE[path] ?? "export {};\n"));
      }
    }
    if (script.clash) appendFileSync("index.txt", `${ids}\n`);
    if (script.ticksItself) write(TASKS, read(TASKS).replaceAll("[ ]", "[x]"));
    const tasks = ids.map((id) => ({ id, outcome: "built", note: "Written." }));
    return result(`Built ${ids.join(", ")}.`, { tasks });
  },
  converge({ between, earlier }) {
    const checked = between("requirements")[0].split(", ");
    const lapse = script.lapses?.[earlier.filter((call) => call.role === "converge").length];
    if (lapse === "crash") process.exit(1);
    if (lapse === "stops-early") return result("✅ Converged", { checked: [], findings: [] });
    const cycle = count(TASKS, ": Convergence");
    const failing = /^failed\n(?!These fail on the base too\.)/.test(between("tests")[0]) && lapse !== "ignores-tests";
    const gaps = failing ? ["tests partial"] : (script.gaps?.[cycle] ?? []);
    if (lapse === "rewrites") write(TASKS, read(TASKS).replace("# Tasks", "# Work"));
    const findings = gaps
      .map((gap) => gap.split(" "))
      .map(([source, type]) => ({ source, type, summary: `The code does not match ${source} in cycle ${cycle + 1}.` }));
    const last = count(TASKS, /^- \[.\] T/m);
    const lines = findings.map(({ source, type }, index) => {
      const path = source === "FR-002" && cycle === 0 ? "src/search.js" : `src/gap-${last + index + 1}.js`;
      return `- [ ] ${taskId(last + index + 1)} Close the gap in \`${path}\` per ${source} (${type})\n`;
    });
    if (lines.length > 0)
      appendFileSync(TASKS, `\n## Phase ${count(TASKS, "## Phase") + 1}: Convergence\n\n${lines.join("")}`);
    return result(lines.length > 0 ? "The code has not converged." : "No gap was found.", { checked, findings });
  },
};

export async function answer({ role, between, log }) {
  const tasks = [...(between("tasks")[0] ?? "").matchAll(/^- (T\d+) .*`(.+)`/gm)];
  const assigned = tasks.map(([, id, path]) => ({ id, path }));
  const ids = assigned.map(({ id }) => id);
  const earlier = await log.calls();
  await log.add({ ids, folder: process.cwd() });

  // The first call for a step or task named in `hangs` waits to be killed.
  const isFirst = (name) => !earlier.some((call) => call.role === name || call.ids?.includes(name));
  if (script.hangs?.some((name) => [role, ...ids].includes(name) && isFirst(name))) await sleep(120_000);
  return ROLES[role]({ between, assigned, ids, earlier, request: between("request").at(-1) });
}
