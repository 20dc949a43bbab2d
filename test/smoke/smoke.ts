import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { assumptions } from "./assumptions.js";
import { apiFor, Bench, type Target } from "./bench.js";
import { inJob } from "./in-job.js";
import { attempt, type Result, type Scene } from "./probe.js";
import { PROBES } from "./probes/index.js";
import { assertScratch, cleanUp, setUp } from "./scratch.js";

/** True when no probe differed and nothing is left behind. */
export async function smoke(target: Target, team: string | undefined, signal: AbortSignal): Promise<boolean> {
  const { octokit, repo } = apiFor(target);
  const { clone_url, default_branch: branch } = (await octokit.repos.get(repo)).data;
  const folder = mkdtempSync(join(tmpdir(), "towpath-smoke-"));
  const bench = new Bench(target, clone_url, folder, signal);
  const results: Result[] = [];
  let left: string[] = [];
  try {
    await assertScratch(bench, branch);
    try {
      await cleanUp(bench, branch);
      for await (const result of probeAll(bench, { ...(await setUp(bench, branch)), team }, signal)) {
        results.push(result);
        console.log(`${result.outcome.padEnd(10)}  ${result.id}${result.why ? `: ${result.why.trim()}` : ""}`);
      }
    } finally {
      // Without the signal, so that it waits even after Ctrl-C.
      left = await cleanUp(new Bench(target, clone_url, folder), branch);
      for (const line of left) console.log(`Left behind: ${line}`);
    }
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
  console.log("\nNo probe can check these:");
  for (const { text, byHand } of assumptions()) if (byHand) console.log(`- ${text}\n  By hand: ${byHand}`);
  const count = (outcome: Result["outcome"]): number => results.filter((result) => result.outcome === outcome).length;
  console.log(`\n${count("holds")} hold, ${count("differs")} differ, ${count("not probed")} not probed.`);
  return count("differs") === 0 && left.length === 0;
}

async function* probeAll(bench: Bench, scene: Scene, signal: AbortSignal): AsyncGenerator<Result> {
  let batch: string[] = [];
  for (const [index, probe] of PROBES.entries()) {
    if (probe.as === "job") batch.push(probe.id);
    if (probe.as === "job" && PROBES[index + 1]?.as === "job") continue;
    const results = probe.as === "job" ? await inJob(bench, scene, batch) : [await attempt(probe, bench, scene)];
    signal.throwIfAborted();
    yield* results;
    batch = [];
  }
}
