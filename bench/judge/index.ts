import { readFileSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { nodeTest } from "../../test/playground/scripted/evidence-plays.mjs";
import { SCRIPTED_AGENT } from "../../test/playground/scripted/files.js";
import { inScratchFolder, sampleProject, towpath, write } from "../folder.js";
import type { BenchOptions } from "../main.js";
import { specOf, upTo } from "../spec.js";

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
    console.log(`| ${[name, ...(await inScratchFolder(measure))].join(" | ")} |`);
  }
}

function inspect(folder: string): Row {
  write(folder, specOf(400));
  const times = upTo(INSPECT_ROUNDS).map(() => {
    const began = performance.now();
    const output = towpath(folder, "inspect", "--json");
    const seconds = (performance.now() - began) / 1000;
    if (JSON.parse(output).tasks.length !== 2000) throw new Error("inspect did not find every task");
    return seconds;
  });
  return [`${times.sort((a, b) => a - b)[INSPECT_ROUNDS >> 1]?.toFixed(3)} s (median)`, "under 0.5 s"];
}

/** The test command logs each of its runs, and the project's own test logs those that include it. */
function suiteRuns(folder: string, parallel: number): Row {
  const log = join(folder, "runs");
  const play = { tests: {}, stubs: {}, builds: {} };
  for (const id of upTo(2).flatMap((r) => upTo(5).map((c) => `${r}.${c}`))) {
    const name = `f${id.replace(".", "_")}`;
    play.tests[id] = nodeTest(name, [name, name], `assert.equal(${name}(1), 2);`, `assert.equal(${name}(2), 4);`);
    play.stubs[`src/${name}.js`] = `export function ${name}() {}`;
    play.builds[id] = { [`src/${name}.js`]: `export const ${name} = (n) => n * 2;` };
  }
  write(folder, { "play.json": JSON.stringify(play) });
  const counter = `import { appendFileSync } from "node:fs";\nappendFileSync(${JSON.stringify(log)}, "full\\n");`;
  const files = { ...specOf(2), "test/count.test.js": counter };
  const root = sampleProject(folder, SCRIPTED_AGENT, files, `echo any >> '${log}'; node --test`);
  towpath(root, "run", "evidence", "-i", `parallel=${parallel}`);
  const { tasks } = JSON.parse(towpath(root, "report", "--json"));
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
