import { parentPort, workerData } from "node:worker_threads";
import { runSchedule } from "./schedule.js";

export interface Played {
  broken: string[];
  counts: Record<string, number>;
  trace: string[];
}

const { folder, withTrace } = workerData as { folder: string; withTrace: boolean };

parentPort?.on("message", async (seed: number) => {
  const { broken, counts, trace } = await runSchedule(seed, folder);
  parentPort?.postMessage({ broken, counts, trace: withTrace || broken.length > 0 ? trace : [] } satisfies Played);
});
