import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { runSchedule } from "./schedule.js";

const { values } = parseArgs({
  options: {
    schedules: { type: "string", default: "300" },
    seed: { type: "string", default: "1" },
    trace: { type: "boolean", default: false },
  },
});
const [first, schedules] = [Number(values.seed), Number(values.schedules)];
if (!Number.isInteger(first) || !(schedules >= 1))
  throw new Error("Usage: simulate [--schedules N] [--seed S] [--trace]");

const folder = mkdtempSync(join(tmpdir(), "towpath-simulation-"));
const totals: Record<string, number> = {};
let failures = 0;
// The first schedule in a process waits for modules to load, which would change its order.
await runSchedule(0, folder);
for (let seed = first; seed < first + schedules; seed++) {
  const { broken, counts, trace } = await runSchedule(seed, folder);
  for (const [what, count] of Object.entries(counts)) totals[what] = (totals[what] ?? 0) + count;
  if (values.trace) console.log(trace.join("\n"));
  if (broken.length > 0) console.log(`Seed ${seed}: ${broken[0]}`);
  if (broken.length > 0) failures += 1;
  if ((seed - first + 1) % 500 === 0) console.log(`${seed - first + 1} schedules so far, ${failures} broken`);
}
rmSync(folder, { recursive: true });
console.log(
  Object.entries(totals)
    .map(([what, count]) => `${what} ${count}`)
    .sort()
    .join(", "),
);
console.log(`${schedules} schedules, ${failures} broken`);
if (failures > 0) console.log("See one with: npm run simulate -- --schedules 1 --seed S --trace");
process.exitCode = failures > 0 ? 1 : 0;
