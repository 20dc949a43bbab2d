import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { cpus } from "node:os";
import { fileURLToPath } from "node:url";
import type { BenchOptions } from "../main.js";

const PLAYGROUND = fileURLToPath(new URL("../../test/playground", import.meta.url));

/** A demo fails unless its roll-up turns green. */
export default function bench({ only = "" }: BenchOptions): void {
  console.log(
    `Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}. Each demo, once, through the action.\n`,
  );
  console.log("| Demo | Jobs | Seconds |\n|---|---|---|");
  for (const name of readdirSync(`${PLAYGROUND}/demos`).map((file) => file.replace(/\.ts$/, ""))) {
    if (!name.includes(only)) continue;
    const began = performance.now();
    const told = execFileSync(process.execPath, ["--import", "tsx", `${PLAYGROUND}/demo.ts`, name], {
      encoding: "utf8",
    });
    console.log(
      `| ${name} | ${/each of (\d+) jobs/.exec(told)?.[1]} | ${((performance.now() - began) / 1000).toFixed(1)} |`,
    );
  }
}
