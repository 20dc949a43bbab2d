import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { JUDGE_AGENT, nodeTest } from "../../test/playground/judge-plays.mjs";
import type { BenchOptions } from "../main.js";

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));
const CLI = here("../../dist/cli/towpath.cjs");
const SPEC = ".kiro/specs/bench";
const INSPECT_ROUNDS = 11;

type Row = [measured: string, target: string];

const CASES: Record<string, (folder: string) => Row> = {
  "inspect, 2,000 tasks": inspect,
  "judge, 10 tasks": (folder) => suiteRuns(folder, 1),
  "judge, 10 tasks, 5 at a time": (folder) => suiteRuns(folder, 5),
};

export default async function bench({ only = "" }: BenchOptions): Promise<void> {
  console.log(
    `Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}.\n\n| Work | Measured | Target |\n|---|---|---|`,
  );
  for (const [name, measure] of Object.entries(CASES).filter(([each]) => each.includes(only))) {
    const folder = mkdtempSync(join(tmpdir(), "towpath-bench-"));
    try {
      console.log(`| ${[name, ...measure(folder)].join(" | ")} |`);
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  }
}

const upTo = (count: number): number[] => Array.from({ length: count }, (_, index) => index + 1);

/** Five criteria to a requirement, and one task to a criterion. */
function specOf(requirements: number): Record<string, string> {
  const each = (line: (r: number, c: number) => string, head: (r: number) => string): string =>
    upTo(requirements)
      .map(
        (r) =>
          head(r) +
          upTo(5)
            .map((c) => line(r, c))
            .join(""),
      )
      .join("\n");
  return {
    [`${SPEC}/requirements.md`]: each(
      (r, c) => `${c}. WHEN f${r}_${c} is given a number THEN the system SHALL double it\n`,
      (r) => `### Requirement ${r}: Part ${r}\n\n#### Acceptance Criteria\n\n`,
    ),
    [`${SPEC}/tasks.md`]: each(
      (r, c) => `- [ ] ${r}.${c} (P) Write f${r}_${c}\n  - _Requirements: ${r}.${c}_\n`,
      (r) => `## ${r}. Part ${r}\n\n`,
    ),
  };
}

function write(folder: string, files: Record<string, string>): void {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
}

function call(cwd: string, program: string, ...args: string[]): string {
  return execFileSync(program, args, {
    cwd,
    env: { PATH: process.env.PATH },
    encoding: "utf8",
    stdio: "pipe",
    maxBuffer: 2 ** 28,
  });
}

function inspect(folder: string): Row {
  write(folder, specOf(400));
  const times = upTo(INSPECT_ROUNDS).map(() => {
    const began = performance.now();
    const output = call(folder, process.execPath, CLI, "inspect", "--json");
    const seconds = (performance.now() - began) / 1000;
    if (JSON.parse(output).tasks.length !== 2000) throw new Error("inspect did not find every task");
    return seconds;
  });
  return [`${times.sort((a, b) => a - b)[INSPECT_ROUNDS >> 1]?.toFixed(3)} s (median)`, "under 0.5 s"];
}

/** The test command logs each of its runs, and the project's own test logs those that include it. */
function suiteRuns(folder: string, parallel: number): Row {
  const root = join(folder, "project");
  const log = join(folder, "runs");
  const play = { tests: {}, stubs: {}, builds: {} };
  for (const id of upTo(2).flatMap((r) => upTo(5).map((c) => `${r}.${c}`))) {
    const name = `f${id.replace(".", "_")}`;
    play.tests[id] = nodeTest(name, [name, name], `assert.equal(${name}(1), 2);`, `assert.equal(${name}(2), 4);`);
    play.stubs[`src/${name}.js`] = `export function ${name}() {}`;
    play.builds[id] = { [`src/${name}.js`]: `export const ${name} = (n) => n * 2;` };
  }
  const agents = { scripted: { command: [process.execPath, JUDGE_AGENT, join(folder, "calls")] } };
  cpSync(here("../../test/playground/sample"), root, { recursive: true });
  write(folder, { "play.json": JSON.stringify(play) });
  write(root, {
    ...specOf(2),
    ".github/towpath.yml": JSON.stringify({ agent: "scripted", agents, test: `echo any >> '${log}'; node --test` }),
    "test/count.test.js": `import { appendFileSync } from "node:fs";\nappendFileSync(${JSON.stringify(log)}, "full\\n");`,
  });
  for (const args of [["init"], ["add", "."], ["commit", "--message=Start"]])
    call(root, "git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com", ...args);
  call(root, process.execPath, CLI, "run", "evidence", "-i", `parallel=${parallel}`);
  const { tasks } = JSON.parse(call(root, process.execPath, CLI, "report", "--json"));
  if (tasks.filter(({ label }) => label === "verified").length !== 10) throw new Error("not every task was verified");
  const count = (word: string): number =>
    readFileSync(log, "utf8")
      .split("\n")
      .filter((line) => line === word).length;
  const short = (count("any") - count("full")) / 10;
  return [
    `${count("full") / 10} full suite runs a task, and ${short} of the criteria's tests alone`,
    "at most 2 full runs",
  ];
}
