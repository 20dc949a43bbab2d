import { cpus, loadavg } from "node:os";
import { startAppStage } from "../../test/playground/app-stage.js";
import { type Stage, type StageOptions, startStage } from "../../test/playground/stage.js";
import type { BenchOptions } from "../main.js";
import { downloads } from "./downloads.js";
import { installs } from "./installs.js";
import { setUps } from "./set-ups.js";

/** A figure for each piece of work. */
export type Figures = Record<string, string>;
export type Measure = (start: Start, project?: string) => Promise<Figures>;
type Start = (options: StageOptions) => Promise<Stage>;

const CASES: Record<string, Measure> = { downloads, "set-ups": setUps, installs };

export default async function bench({ only = "", project }: BenchOptions): Promise<void> {
  console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}, load ${loadavg()[0]?.toFixed(1)}.`);
  for (const [name, measure] of Object.entries(CASES).filter(([each]) => each.includes(only))) {
    const action = await measureOn(startStage, measure, project);
    const app = await measureOn(startAppStage, measure, project);
    console.log(`\n| ${name} | Action | App |\n|---|---|---|`);
    for (const work of Object.keys(action)) console.log(`| ${work} | ${action[work]} | ${app[work]} |`);
  }
}

async function measureOn(start: Start, measure: Measure, project?: string): Promise<Figures> {
  let stage: Stage | undefined;
  try {
    return await measure(async (options) => {
      stage = await start({ sandbox: true, ...options });
      return stage;
    }, project);
  } finally {
    await stage?.stop();
  }
}
