import { existsSync, readdirSync } from "node:fs";
import { parseArgs } from "node:util";

export interface BenchOptions {
  /** The words of a command to compare with, as one shell-quoted string. */
  peer?: string;
  /** Run only the cases whose name holds this text. */
  only?: string;
  /** For `prompts` and `startup`: the folder of a project to use in place of the sample, and its test command. */
  project?: string;
  test?: string;
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    peer: { type: "string" },
    only: { type: "string" },
    project: { type: "string" },
    test: { type: "string" },
  },
});
const entryOf = (suite: string): URL => new URL(`./${suite}/index.ts`, import.meta.url);
const suites = readdirSync(new URL(".", import.meta.url)).filter((name) => existsSync(entryOf(name)));
const unknown = positionals.find((name) => !suites.includes(name));
if (unknown !== undefined) {
  console.error(
    `There is no suite "${unknown}". Usage: npm run bench -- [${suites.join("|")}] [--peer '<command>'] [--only <case>] [--project <folder> [--test '<command>']]`,
  );
  process.exit(2);
}

// A suite's default export takes the options and prints its table. A peer is another command line, so it means `cli`.
for (const suite of positionals.length > 0 ? positionals : values.peer ? ["cli"] : suites) {
  console.log(`\n## ${suite}\n`);
  await (await import(entryOf(suite).href)).default(values satisfies BenchOptions);
}
