import { cpus } from "node:os";
import { join } from "node:path";
import { commitAll, inScratchFolder, write } from "../folder.js";
import type { BenchOptions } from "../main.js";
import { type Timer, throughAction, throughApp, throughCommandLine } from "./interfaces.js";
import { DIMENSIONS, type Dimension, projectOf } from "./sizes.js";

export default async function bench({ only = "" }: BenchOptions): Promise<void> {
  console.log(
    `Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}. Seconds at the usual size → ten times that.\n`,
  );
  const dimensions = DIMENSIONS.filter(({ name }) => name.includes(only));
  const columns: Map<string, string>[] = [];
  for (const dimension of dimensions) {
    const usual = await measure(dimension, dimension.usual);
    const large = await measure(dimension, dimension.usual * 10);
    columns.push(new Map([...usual].map(([work, seconds]) => [work, `${seconds} → ${large.get(work)}`])));
  }
  const row = (...cells: string[]): void => console.log(`| ${cells.join(" | ")} |`);
  row("Work", ...dimensions.map(({ name, usual }) => `${usual.toLocaleString("en")} ${name}`));
  row("---", ...dimensions.map(() => "---"));
  for (const work of new Set(columns.flatMap((column) => [...column.keys()])))
    row(work, ...columns.map((column) => column.get(work) ?? ""));
}

function measure(dimension: Dimension, size: number): Promise<Map<string, string>> {
  return inScratchFolder(async (folder) => {
    const project = join(folder, "project");
    write(project, projectOf(dimension, size));
    commitAll(project);
    const seconds = new Map<string, string>();
    const time: Timer = async (work, act) => {
      const began = performance.now();
      const result = await act();
      seconds.set(work, ((performance.now() - began) / 1000).toPrecision(2));
      console.error(`${size} ${dimension.name}: ${work} ${seconds.get(work)} s`);
      return result;
    };
    const interfaces = [throughAction, throughApp, ...(dimension.hostedOnly ? [] : [throughCommandLine])];
    for (const through of interfaces) await through({ dimension, size, project, time });
    return seconds;
  });
}
