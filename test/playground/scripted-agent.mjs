// A stand-in for a coding agent, for the demo, the playground and tests. It has no model: it reads its role from the
// prompt and writes canned files. A request or a review can steer it with marks of the form [[role: action argument]]:
//   ask            ask two questions first            idle         exit 0 and write nothing
//   sleep SECONDS  take that long                     exit CODE    fail (75 is an outage)
//   write PATH …   also write that file               say TEXT     add the text to its last message
//   flaw           (builder) leave a fault for QA to find, until QA has reported it
//   break          (builder) leave a failing test     reject       (qa) always reject
//   nothing TEXT   say that there is nothing to do    decline TEXT change nothing, and say why
//   remarks N      (qa) add that many long minor findings
// [[all: remember]] makes it keep a session.
// The roles are spec, planner, builder, qa, describe, goal, tasks, merge and other. A mark ending in `unless PATH` applies only while
// that file is missing.
// Its answers for `converge` and `evidence` are in scripted/, and take no marks. They are loaded only when needed, so
// that this file works alone in a sandbox that shows no other.
import { appendFileSync, existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const prompt = await text(process.stdin);
const feature = process.env.SPECIFY_FEATURE_DIRECTORY ?? "specs/001-feature";
const between = (tag) =>
  [...prompt.matchAll(new RegExp(`<${tag}[^>]*>\\n([\\s\\S]*?)\\n</${tag}>`, "g"))].map((m) => m[1]);
const requests = [...prompt.matchAll(/<request from="[^"]*">\n([\s\S]*?)\n<\/request>/g)].map((match) => match[1]);
const answers = [...prompt.matchAll(/^Q: (.*)\nA: (.*)$/gm)].map(([, question, answer]) => `${question} ${answer}`);
const mustWrite = [...(/^- You must write: (.*)$/m.exec(prompt)?.[1] ?? "").matchAll(/`([^`]+)`/g)].map((m) => m[1]);
const namedRole = /^# Role: (\w+)/m.exec(prompt)?.[1].toLowerCase();
const role = roleOf();
const marks = [...prompt.matchAll(/\[\[(\w+): (\w+) ?(.*?)(?: ?unless (\S+))?\]\]/g)]
  .filter(([, who, , , unless]) => who === role && !(unless && existsSync(unless)))
  .map(([, , action, argument]) => ({ action, argument }));
const marked = (action) => marks.find((mark) => mark.action === action);

// Its session is the list of roles that it has played in it.
const sessionFile = `${process.env.TOWPATH_SESSION_DIR}/roles`;
const session = existsSync(sessionFile) ? readFileSync(sessionFile, "utf8").trim() : "";
if (process.env.TOWPATH_SESSION_DIR && prompt.includes("[[all: remember]]")) appendFileSync(sessionFile, `${role} `);

// The first argument names the log of calls: a file, or from inside the sandbox its address on loopback.
const logPlace = process.argv[2];
const isServed = logPlace?.startsWith("http:");
const log = {
  async readBeside(name) {
    if (isServed) return (await fetch(new URL(name, logPlace))).text();
    const path = logPlace && join(dirname(logPlace), name);
    return path && existsSync(path) ? readFileSync(path, "utf8") : "";
  },
  async calls() {
    const lines = await log.readBeside(basename(logPlace ?? ""));
    return lines
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  },
  async add(more = {}) {
    const body = `${JSON.stringify({ role, prompt, feature, session, pid: process.pid, ...more })}\n`;
    if (isServed) await fetch(logPlace, { method: "POST", body });
    else if (logPlace) appendFileSync(logPlace, body);
  },
};

function roleOf() {
  const byFile = { "spec.md": "spec", "plan.md": "planner", "tasks.md": "tasks" }[mustWrite[0]?.split("/").at(-1)];
  const implementing = /execute the implementation plan|^# Implement/im.test(prompt) ? "builder" : undefined;
  return namedRole ?? byFile ?? implementing ?? "other";
}

function write(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

const list = (title, items) => (items.length > 0 ? `\n## ${title}\n\n${items.map((i) => `- ${i}\n`).join("")}` : "");
const result = (value) => `\n<towpath-result>\n${JSON.stringify(value)}\n</towpath-result>`;
const CRITERIA = [
  "`search(notes, text)` returns the notes whose title contains the text.",
  "Upper and lower case do not matter.",
  "An empty text returns every note.",
];

function spec() {
  const request = between("request")[0] ?? /```text\n([\s\S]*?)\n```/.exec(prompt)?.[1] ?? "";
  const criteria = CRITERIA.map((criterion, index) => `${index + 1}. ${criterion}\n`).join("");
  const body = `# Search notes by title\n\n## Problem\n\n${request}\n\n## Scope\n\nOne function that filters notes.\n\n## Non-goals\n\nRanking and fuzzy matches.\n\n## Acceptance criteria\n\n${criteria}`;
  write(`${feature}/spec.md`, body + list("Decisions", answers) + list("Requested changes", requests));
  return "The spec has three criteria.";
}

function planner() {
  const flow = '```mermaid\nflowchart LR\n  A["notes, text"] --> B["search"] --> C["matching notes"]\n```';
  const body = `# Plan\n\n## Flow\n\n${flow}\n\n## Modules and contracts\n\n\`src/search.js\` exports \`search(notes, text)\`.\n\n## Coverage\n\n| Criterion | Test |\n| --- | --- |\n| 1, 2, 3 | \`test/search.test.js\` |\n`;
  write(`${feature}/plan.md`, body + list("Requested changes", requests));
  return "The plan adds one module.";
}

function tasks() {
  write(`${feature}/tasks.md`, `# Tasks\n\n- [ ] T001 Add \`src/search.js\`\n${list("Requested changes", requests)}`);
  return "There is one task.";
}

function builder() {
  const rejected = /rejected/.test(between("last-qa-review")[0] ?? "");
  const flawed = marked("flaw") && !rejected && requests.length === 0;
  const match = flawed ? "note.title.includes(text)" : "note.title.toLowerCase().includes(text.toLowerCase())";
  const notes = [...requests, ...answers]
    .map(
      (note) =>
        `// ${note
          .replace(/\n<\/\S*comment>$/, "")
          .trim()
          .split("\n")
          .at(-1)}\n`,
    )
    .join("");
  const source = `${notes}export function search(notes, text) {\n  return notes.filter((note) => ${match});\n}\n`;
  const before = existsSync("src/search.js") ? readFileSync("src/search.js", "utf8") : "";
  write("src/search.js", before.startsWith(source) ? `${before}// Looked at again.\n` : source);
  const cases = [
    ["finds a note by its title", "rope", marked("break") ? 2 : 1],
    ...(flawed ? [] : [["ignores case", "ROPE", 1]]),
    ["returns every note for an empty text", "", 2],
  ].map(([name, query, count]) => `test("${name}", () => assert.equal(search(notes, "${query}").length, ${count}));\n`);
  write(
    "test/search.test.js",
    `import assert from "node:assert/strict";\nimport test from "node:test";\nimport { search } from "../src/search.js";\n\nconst notes = [{ title: "Buy rope" }, { title: "Paint the boat" }];\n\n${cases.join("")}`,
  );
  return "Added `search` and its tests.";
}

function qa() {
  const source = existsSync("src/search.js") ? readFileSync("src/search.js", "utf8") : "";
  const sound = source.includes("toLowerCase") && !marked("reject");
  const line = source.split("\n").findIndex((code) => code.includes("filter")) + 1;
  const minor = (_, index) => ({ severity: "minor", title: `Remark ${index}`, detail: "Long. ".repeat(400) });
  const many = Array.from({ length: Number(marked("remarks")?.argument ?? 0) }, minor);
  const finding = { severity: "major", title: "Search is case-sensitive", detail: "`ROPE` does not find `Buy rope`." };
  return result({
    verdict: sound ? "approved" : "rejected",
    summary: sound ? "The change meets the spec." : "One criterion is not met.",
    criteria: CRITERIA.map((criterion, index) => ({
      id: String(index + 1),
      text: criterion,
      met: sound || index !== 1,
      evidence: sound || index !== 1 ? "Shown by `test/search.test.js`." : "No code or test handles case.",
    })),
    earlier_findings: sound ? [{ number: 1, outcome: "fixed", note: "The test `ignores case` shows it." }] : [],
    findings: sound ? many : [{ ...finding, file: "src/search.js", line: Math.max(line, 1) }],
  });
}

function describe() {
  return result({ title: "Add a search by title", body: "Adds `search(notes, text)`, which ignores case." });
}

/** A goal is met once the builder has been round twice. */
function goal() {
  const met = readFileSync("src/search.js", "utf8").includes("Looked at again");
  return result({ met, reason: met ? "It is done." : "Look at it again." });
}

/** Settles each marked conflict by keeping both sides, and declines the others. */
function merge() {
  const resolutions = between("conflicts")[0]
    .split("\n")
    .map((line) => {
      const { path } = JSON.parse(line);
      const text = existsSync(path) && statSync(path).isFile() ? readFileSync(path, "utf8") : "";
      if (!/^<{7} /m.test(text)) return { path, take: "declined", reason: "Both sides cannot hold." };
      write(path, text.replace(/^(<{7}|={7}|>{7}).*\n/gm, ""));
      return { path, take: "combined", reason: "Both sides are kept." };
    });
  return result({ resolutions });
}

/** The simplest value that fits a JSON Schema. */
function example(schema) {
  if (schema.enum || "const" in schema) return schema.enum?.[0] ?? schema.const;
  const fields = () => Object.fromEntries(Object.entries(schema.properties ?? {}).map(([k, v]) => [k, example(v)]));
  const items = () => Array.from({ length: schema.minItems ?? 0 }, () => example(schema.items ?? {}));
  const number = schema.minimum ?? 1;
  return { string: "done", number, integer: number, boolean: true, array: items() }[schema.type] ?? fields();
}

function other() {
  const note = requests.map((request) => `${request}\n`).join("");
  for (const path of mustWrite) write(path.replace(/\*+/g, "scripted"), `Written by the scripted agent.\n${note}`);
  if (mustWrite.length === 0 && !process.env.TOWPATH_READ_ONLY && !marked("write")) {
    mkdirSync(feature, { recursive: true });
    appendFileSync(`${feature}/notes.md`, `- A step ran.\n${note}`);
  }
  return "Done.";
}

function commitSubject() {
  const subject = { spec: "Specify a search by title", planner: "Plan the search", builder: "Add a search by title" }[
    role
  ];
  if (!subject || !prompt.includes("<towpath-commit>")) return "";
  return `\n<towpath-commit>${requests.length > 0 ? "Follow the review of the search" : subject}</towpath-commit>`;
}

function replies(changed, words) {
  const threads = /review threads that ask.*?: ([\d, ]+)/.exec(prompt)?.[1].split(", ") ?? [];
  return threads.map((id) => `\n<towpath-reply thread="${id}" changed="${changed}">${words}</towpath-reply>`).join("");
}

async function act() {
  await log.add();
  if (marked("sleep")) await sleep(Number(marked("sleep").argument) * 1000);
  if (marked("exit")) process.exit(Number(marked("exit").argument));
  if (marked("idle")) return "All done.";
  if (marked("nothing") && requests.length === 0)
    return `<towpath-nothing-to-do>${marked("nothing").argument}</towpath-nothing-to-do>`;
  if (marked("decline")) return `${marked("decline").argument}${replies("no", marked("decline").argument)}`;
  if (marked("ask") && !answers.some((answer) => answer.startsWith("Should search"))) {
    const questions = [
      { text: "Should search ignore case?", options: ["Yes", "No"], recommended: 1 },
      { text: "What should an empty text return?", options: ["Nothing", "Every note"], recommended: 2 },
    ];
    return `Two things are open.\n<towpath-questions>${JSON.stringify(questions)}</towpath-questions>`;
  }
  const said = ({ spec, planner, tasks, builder, qa, describe, goal, merge }[role] ?? other)();
  for (const { argument } of marks.filter(({ action }) => action === "write")) {
    const [path, ...words] = argument.split(" ");
    write(path, `${words.join(" ") || "Written by the scripted agent."}\n`);
  }
  const schema = /It must fit this JSON Schema:\n\n(.*)/.exec(prompt)?.[1];
  const required = schema && !said.includes("<towpath-result>") ? result(example(JSON.parse(schema))) : "";
  return `${marked("say")?.argument.replaceAll("\\n", "\n") ?? ""}\n${said}${commitSubject()}${replies("yes", "Done as asked.")}${required}`;
}

const CONVERGE_ROLES =
  /^(constitution|specify|clarify|answers|settle|amend|recheck|change|screens|design|plan|checklist|tasks|analyze|fix|implement|converge)$/;

async function answer() {
  const specFolder = /the spec in `([^`]+)`/.exec(prompt)?.[1];
  const call = { prompt, role, between, log, specFolder };
  if (specFolder && ["tester", "builder"].includes(role)) return (await import("./scripted/evidence.mjs")).answer(call);
  if (CONVERGE_ROLES.test(namedRole)) return (await import("./scripted/converge.mjs")).answer(call);
  return act();
}

console.log((await answer()).trim());
