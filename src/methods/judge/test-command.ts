import { posix } from "node:path";
import { CONFIG_PATH } from "../../config/config.js";
import { ProblemError } from "../../problem.js";
import type { SpecFiles } from "../specs/spec-files.js";
import type { RunnerName } from "./reports/read-report.js";

/** The project's test command, and what is known of it. */
export interface TestCommand {
  line: string;
  runner: RunnerName;
  /** The line together with the package scripts that it leads to. */
  expanded: string;
}

export interface TestSelection {
  names: readonly string[];
  files: readonly string[];
}

export const REPORTS = "TOWPATH_REPORTS";

const SIGNS: [RunnerName, RegExp][] = [
  ["vitest", /\bvitest\b/],
  ["jest", /\bjest\b|\b(?:react-scripts|craco) test\b/],
  ["node", /\b(?:node|tsx)\b[^&|;\n]*\s--test(?![\w-])/],
  ["pytest", /\bpy\.?test\b/],
  ["go", /\bgo test\b/],
];
const SCRIPT_CALL = /\b(?:npm|pnpm|yarn|bun)\b([^&|;\n]*)/g;

export function resolveTestCommand(
  line: string | undefined,
  runner: string,
  files: SpecFiles,
  project: string,
): TestCommand {
  if (!line?.trim()) {
    throw new ProblemError({
      code: "judge.no-test-command",
      message: "The judge runs the project's tests itself, and no test command is configured.",
      next: `Set \`test\` in ${CONFIG_PATH}, for example to \`npm test\`. CI cannot stand in for it here.`,
    });
  }
  const expanded = expandScripts(line, files, project);
  const found = expanded.includes(REPORTS) ? "junit" : SIGNS.find(([, sign]) => sign.test(expanded))?.[0];
  const chosen = runner === "auto" ? found : (runner as RunnerName);
  if (chosen) return { line: line.trim(), runner: chosen, expanded };
  throw new ProblemError({
    code: "judge.unknown-runner",
    message: `The test command \`${line}\` does not show which test runner it starts.`,
    next: `Set the input \`runner\` to jest, vitest, node, pytest or go. For any other, have the command write JUnit XML files into the folder $${REPORTS}.`,
  });
}

function expandScripts(line: string, files: SpecFiles, project: string): string {
  const named = /(?:\bcd|--prefix|--dir|--cwd|-C)[ =]([\w./-]+)/.exec(line)?.[1];
  const scripts = [named, ".", project].map((folder) => folder && readScripts(files, folder)).find(Boolean) || {};
  const texts = new Set([line]);
  for (const text of texts) {
    for (const [, words = ""] of text.matchAll(SCRIPT_CALL)) {
      for (const word of words.split(/\s+/).map((each) => (each === "t" ? "test" : each))) {
        for (const name of [`pre${word}`, word, `post${word}`])
          if (Object.hasOwn(scripts, name)) texts.add(String(scripts[name]));
      }
    }
  }
  return [...texts].join("\n");
}

function readScripts(files: SpecFiles, folder: string): Record<string, unknown> | undefined {
  const text = files.read(posix.join(folder, "package.json"));
  try {
    return text === undefined ? undefined : Object(JSON.parse(text).scripts);
  } catch {
    // The package manager reports that better than we could, once the command runs.
    return undefined;
  }
}

/** The command as a script that leaves a report. With `only`, no other tests need to run. */
export function buildTestScript({ line, runner, expanded }: TestCommand, only?: TestSelection): string {
  if (expanded.includes(REPORTS)) return line;
  const report = `$${REPORTS}/report`;
  // npm alone needs to be told that the arguments are the script's.
  const dashes = /\bnpm (?!exec\b)(?:(?! -- )[^&|;\n])*$/.test(line) && !line.endsWith(" --") ? " --" : "";
  const count = (flag: RegExp): number => expanded.match(flag)?.length ?? 0;
  switch (runner) {
    case "jest": {
      // Jest also runs every file in `__tests__`, whatever its name. These arguments are patterns, so a dot is safe.
      const files = only?.files.map((file) => ` /${posix.basename(file).replace(/[^\w-]/g, ".")}`).join("") ?? "";
      return `${line}${dashes} --json --outputFile="${report}" --passWithNoTests --bail=0${files}`;
    }
    case "vitest":
      return `${line}${dashes} --reporter=default --reporter=junit --outputFile.junit="${report}" ${count(/--passWithNoTests/) ? "" : "--passWithNoTests"}`;
    case "node": {
      // Node pairs reporters with destinations in order, and refuses to start if the counts differ.
      const own = count(/--test-reporter[ =]/g) ? "" : " --test-reporter=spec";
      const rest = count(/--test-reporter-destination/g) ? "" : `${own} --test-reporter-destination=stdout`;
      return `export NODE_OPTIONS="$NODE_OPTIONS --test-reporter=junit --test-reporter-destination=\\"${report}\\"${rest}"\n${line}`;
    }
    case "pytest":
      return `export PYTEST_ADDOPTS="$PYTEST_ADDOPTS '--junitxml=${report}' -o junit_family=xunit1 --continue-on-collection-errors --maxfail=0"\n${line}${/pytest[^&|;\n]*$/.test(line) ? " --maxfail=0" : ""}`;
    case "go": {
      const run = only
        ? ` -run=^(${only.names.map((name) => name.replace(/[^\p{L}\p{N}_]/gu, ".")).join("|")})\\$`
        : "";
      return `export GOFLAGS="$GOFLAGS -json -count=1${run}"\n${line}`;
    }
    case "junit":
      return line;
  }
}
