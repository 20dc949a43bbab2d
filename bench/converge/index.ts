import { cpus } from "node:os";
import { join } from "node:path";
import { convergeFiles } from "../../test/methods/tasks/converge-project.js";
import { SCRIPTED_AGENT } from "../../test/playground/scripted/files.js";
import { inScratchFolder, towpath, write } from "../folder.js";

const TASKS = 20;
/** A real task takes minutes. Much shorter than this, and the benchmark measures the making of worktrees. */
const SECONDS_PER_TASK = 20;

export default async function bench(): Promise<void> {
  console.log(
    `Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}. One run of each, from the choice of mode`,
  );
  console.log(`to the converged end, with a scripted agent that takes ${SECONDS_PER_TASK} s for each task.\n`);
  const sequential = await inScratchFolder((home) => secondsIn("sequential", home));
  const parallel = await inScratchFolder((home) => secondsIn("parallel", home));
  console.log("| Work | Sequential | Parallel | Speed-up | Target |\n|---|---|---|---|---|");
  const speedUp = (sequential / parallel).toFixed(1);
  console.log(
    `| ${TASKS} independent tasks | ${sequential.toFixed(1)} s | ${parallel.toFixed(1)} s | ${speedUp}× | 4× |`,
  );
}

function secondsIn(mode: string, home: string): number {
  const cwd = join(home, "project");
  const agents = { scripted: { command: [process.execPath, SCRIPTED_AGENT, join(home, "calls.jsonl")] } };
  write(cwd, {
    ...convergeFiles({ independent: TASKS, secondsPerTask: SECONDS_PER_TASK }),
    ".github/towpath.yml": JSON.stringify({ agent: "scripted", agents }),
  });
  const outcomeOf = (...args: string[]): { run_id: string; status: string } =>
    JSON.parse(towpath(cwd, ...args, "--json"));
  const id = outcomeOf("run", "converge", "-i", "spec=Search").run_id;
  outcomeOf("approve", id);
  outcomeOf("choose", id, "tick", "all");
  const began = performance.now();
  const outcome = outcomeOf("choose", id, mode);
  if (outcome.status !== "completed") throw new Error(JSON.stringify(outcome));
  return (performance.now() - began) / 1000;
}
