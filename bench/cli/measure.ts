import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { Case } from "./cases.js";

export interface Sample {
  seconds: number;
  /** These two need Linux's /proc, and are NaN elsewhere. */
  peakBytes: number;
  writtenBytes: number;
}

const MEMORY_POLL_MS = 50;

/** Times one whole process in a fresh folder, and checks that it did the work. */
export async function measure(command: readonly string[], { workflow, verb }: Case): Promise<Sample> {
  const folder = mkdtempSync(join(tmpdir(), "towpath-bench-"));
  try {
    writeFileSync(join(folder, "workflow.yml"), workflow);
    let result = await time([...command, "run", "workflow.yml", "--json"], folder);
    if (verb !== "run") {
      const inputs = verb === "resume" ? ["-i", "verdict=approve"] : [];
      result = await time([...command, verb, result.outcome.run_id, "--json", ...inputs], folder);
    }
    const expected = verb === "status" ? "paused" : "completed";
    if (result.outcome.status !== expected) throw new Error(`${command.join(" ")}: ${JSON.stringify(result.outcome)}`);
    return result;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

async function time([program = "", ...args]: string[], folder: string): Promise<Sample & { outcome: any }> {
  // Linux adds the counts of a child and its descendants to the parent's when it is reaped.
  const written = (): number => procNumber("self/io", "wchar");
  const before = written();
  const began = performance.now();
  const child = spawn(program, args, {
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: folder },
    stdio: ["ignore", "pipe", "inherit"],
  });
  let peakBytes = Number.NaN;
  const poll = setInterval(() => {
    peakBytes = procNumber(`${child.pid}/status`, "VmHWM") * 1024 || peakBytes;
  }, MEMORY_POLL_MS);
  const [stdout] = await Promise.all([text(child.stdout), once(child, "close")]).finally(() => clearInterval(poll));
  const seconds = (performance.now() - began) / 1000;
  return { seconds, peakBytes, writtenBytes: written() - before, outcome: JSON.parse(stdout) };
}

function procNumber(file: string, field: string): number {
  try {
    return Number(new RegExp(`^${field}:\\s*(\\d+)`, "m").exec(readFileSync(`/proc/${file}`, "utf8"))?.[1]);
  } catch {
    return Number.NaN;
  }
}
