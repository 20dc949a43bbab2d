import { execFileSync } from "node:child_process";
import { cpus } from "node:os";
import { fileURLToPath } from "node:url";
import { inScratchFolder } from "../folder.js";
import type { BenchOptions } from "../main.js";
import { LOCAL_RUNS, secondsOf } from "./local-runs.js";

const DEMO = fileURLToPath(new URL("../../test/playground/demo.ts", import.meta.url));

export default async function bench({ only = "" }: BenchOptions): Promise<void> {
  console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}. Each run once, from start to end.\n`);
  console.log("| Demo | Command line | Action | App |\n|---|---|---|---|");
  for (const [name, run] of Object.entries(LOCAL_RUNS).filter(([each]) => each.includes(only))) {
    const seconds = await inScratchFolder((folder) => secondsOf(run, folder));
    const local = `${run.decisions.length + 1} commands, ${seconds.toFixed(1)} s`;
    console.log(`| ${name} | ${local} | ${timeDemo(name)} | ${timeDemo(name, "--app")} |`);
  }
}

/** A demo fails unless its roll-up turns green. */
function timeDemo(...args: string[]): string {
  const began = performance.now();
  const told = execFileSync(process.execPath, ["--import", "tsx", DEMO, ...args], { encoding: "utf8" });
  return `${/each of (\d+) jobs/.exec(told)?.[1]} jobs, ${((performance.now() - began) / 1000).toFixed(0)} s`;
}
