import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { Worker } from "node:worker_threads";
import { bundleWorker } from "./bundle.js";
import type { Played } from "./worker.js";

const { values } = parseArgs({
  options: {
    schedules: { type: "string", default: "300" },
    seed: { type: "string", default: "1" },
    workers: { type: "string", default: String(availableParallelism()) },
    trace: { type: "boolean", default: false },
  },
});
const [first, schedules, workers] = [Number(values.seed), Number(values.schedules), Number(values.workers)];
if (![first, schedules, workers].every(Number.isInteger) || schedules < 1 || workers < 1)
  throw new Error("Usage: simulate [--schedules N] [--seed S] [--workers W] [--trace]");

const folder = mkdtempSync(join(tmpdir(), "towpath-simulation-"));
const workerFile = await bundleWorker(folder);
const totals: Record<string, number> = {};
const failed: number[] = [];
let next = first;
let done = 0;

function startWorker() {
  return new Worker(workerFile, {
    workerData: { folder: mkdtempSync(join(folder, "worker-")), withTrace: values.trace },
    execArgv: [],
    resourceLimits: { maxYoungGenerationSizeMb: 192 },
  });
}

function report(seed: number, { broken, counts, trace }: Played) {
  for (const [what, count] of Object.entries(counts)) totals[what] = (totals[what] ?? 0) + count;
  if (values.trace) console.log(trace.join("\n"));
  if (broken.length > 0) {
    // Two requests of one job that are retried together can change places, so a replay may not take the same course.
    const file = join(mkdtempSync(join(tmpdir(), "towpath-broken-")), `seed-${seed}.txt`);
    writeFileSync(file, trace.join("\n"));
    console.log(`Seed ${seed}: ${broken[0]}\nIts history is in ${file}`);
    failed.push(seed);
  }
  if (++done % 500 === 0) console.log(`${done} schedules so far, ${failed.length} broken`);
}

async function playSeeds() {
  let worker = startWorker();
  while (next < first + schedules) {
    const seed = next++;
    worker.postMessage(seed);
    try {
      const [played] = await once(worker, "message");
      report(seed, played);
    } catch (error) {
      report(seed, { broken: [`an error was not caught: ${(error as Error).stack}`], counts: {}, trace: [] });
      worker = startWorker();
    }
  }
  await worker.terminate();
}

await Promise.all(Array.from({ length: Math.min(workers, schedules) }, playSeeds));
rmSync(folder, { recursive: true });
console.log(
  Object.entries(totals)
    .map(([what, count]) => `${what} ${count}`)
    .sort()
    .join(", "),
);
console.log(`${schedules} schedules, ${failed.length} broken`);
if (failed.length > 0) {
  console.log(`Broken seeds: ${failed.sort((a, b) => a - b).join(" ")}`);
  console.log("See one with: npm run simulate -- --schedules 1 --seed S --trace");
  process.exitCode = 1;
}
