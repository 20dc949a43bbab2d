import { cpus } from "node:os";
import { fileURLToPath } from "node:url";
import { split } from "shlex";
import type { BenchOptions } from "../main.js";
import { CASES, type Case } from "./cases.js";
import { measure, type Sample } from "./measure.js";

const TOWPATH = [process.execPath, fileURLToPath(new URL("../../dist/cli/towpath.cjs", import.meta.url))];
/** A shorter process may end before its memory is first read. */
const LONG_SECONDS = 0.5;

export default async function bench({ peer, only = "" }: BenchOptions): Promise<void> {
  console.log(
    `Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}. Medians of whole processes, run in turn.\n`,
  );
  console.log("| Work | Towpath | Peer | Speed-up | Target | Peak memory | Bytes written per byte of output |");
  console.log("|---|---|---|---|---|---|---|");
  for (const each of CASES.filter(({ name }) => name.includes(only))) {
    const commands = peer && (each.target || each.compared) ? [TOWPATH, split(peer)] : [TOWPATH];
    const [ours, theirs] = (await inTurn(commands, each)) as [Sample, Sample?];
    const both = (show: (sample: Sample) => string): string => show(ours) + (theirs ? ` (peer ${show(theirs)})` : "");
    const { outputBytes } = each;
    const cells = [
      each.name,
      `${ours.seconds.toFixed(3)} s`,
      theirs ? `${theirs.seconds.toFixed(3)} s` : "",
      theirs ? `${(theirs.seconds / ours.seconds).toFixed(1)}×` : "",
      each.target ? `${each.target}×` : "",
      ours.seconds > LONG_SECONDS ? both(({ peakBytes }) => `${Math.round(peakBytes / 1e6)} MB`) : "",
      outputBytes ? both(({ writtenBytes }) => (writtenBytes / outputBytes).toFixed(1)) : "",
    ];
    console.log(`| ${cells.join(" | ")} |`);
  }
}

/** Each command's median sample. Taking turns spreads a change in the machine's load over all of them. */
async function inTurn(commands: string[][], each: Case): Promise<Sample[]> {
  const samples = commands.map((): Sample[] => []);
  for (let round = 0; round < each.rounds; round++) {
    for (const [index, command] of commands.entries()) samples[index]?.push(await measure(command, each));
  }
  return samples.map((own) => own.sort((a, b) => a.seconds - b.seconds)[Math.floor(own.length / 2)] as Sample);
}
