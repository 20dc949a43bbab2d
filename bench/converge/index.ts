import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { CONVERGE_AGENT, convergeFiles } from "../../test/converge/converge-project.js";

const CLI = fileURLToPath(new URL("../../dist/cli/towpath.cjs", import.meta.url));
const TASKS = 20;
/** A real task takes minutes. Much shorter than this, and the benchmark measures the making of worktrees. */
const SECONDS_PER_TASK = 20;

export default function bench(): void {
  console.log(
    `Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}. One run of each, from the choice of mode`,
  );
  console.log(`to the converged end, with a scripted agent that takes ${SECONDS_PER_TASK} s for each task.\n`);
  const [sequential, parallel] = [secondsIn("sequential"), secondsIn("parallel")];
  console.log("| Work | Sequential | Parallel | Speed-up | Target |\n|---|---|---|---|---|");
  const speedUp = (sequential / parallel).toFixed(1);
  console.log(
    `| ${TASKS} independent tasks | ${sequential.toFixed(1)} s | ${parallel.toFixed(1)} s | ${speedUp}× | 4× |`,
  );
}

function secondsIn(mode: string): number {
  const home = mkdtempSync(join(tmpdir(), "towpath-bench-"));
  const cwd = join(home, "project");
  const agents = { scripted: { command: [process.execPath, CONVERGE_AGENT, join(home, "calls.jsonl")] } };
  const files = {
    ...convergeFiles({ independent: TASKS, secondsPerTask: SECONDS_PER_TASK }),
    ".github/towpath.yml": JSON.stringify({ agent: "scripted", agents }),
  };
  const env = { PATH: process.env.PATH, HOME: home };
  const towpath = (...args: string[]): { run_id: string; status: string } =>
    JSON.parse(execFileSync(process.execPath, [CLI, ...args, "--json"], { cwd, env, encoding: "utf8", stdio: "pipe" }));
  try {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(cwd, path)), { recursive: true });
      writeFileSync(join(cwd, path), text);
    }
    const id = towpath("run", "converge", "-i", "spec=Search").run_id;
    towpath("approve", id);
    towpath("choose", id, "tick", "all");
    const began = performance.now();
    const outcome = towpath("choose", id, mode);
    if (outcome.status !== "completed") throw new Error(JSON.stringify(outcome));
    return (performance.now() - began) / 1000;
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}
