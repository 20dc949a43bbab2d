import { closeSync, constants, fstatSync, mkdtempSync, openSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import pLimit from "p-limit";
import { ProblemError, problemOf } from "../../problem.js";
import { removeEntry } from "../../runtime/folders/entries.js";
import { type Box, MAX_OUTPUT_BYTES, type Mount } from "../../runtime/process/box.js";
import type { FreshClone, FreshClones } from "../../steps/fresh-clones.js";
import { describeSetUpFailure } from "../../steps/set-up.js";
import { readReport } from "./reports/read-report.js";
import type { TestCase } from "./reports/test-case.js";
import { buildTestScript, REPORTS, type TestCommand, type TestSelection } from "./test-command.js";

/** Files to test: a tree, and the commit whose dependencies and history go with it. */
export interface CodeVersion {
  commit: string;
  tree: string;
}

export interface TestRun {
  /** Undefined when no report could be read. */
  cases?: TestCase[];
  exitCode: number;
  /** The end of what was printed, or why there is no report. */
  tail: string;
}

export interface TestCheckoutOptions {
  clones: FreshClones;
  box: Box;
  command: TestCommand;
  timeoutSeconds: number;
  mounts: readonly Mount[];
  signal: AbortSignal;
}

const INTERRUPTED = { code: "run.interrupted", message: "The tests were interrupted.", next: "Run them again." };
const TAIL_CHARACTERS = 1500;
const MAX_REPORT_BYTES = 256 * 1024 * 1024;
/** Runners write no snapshots and watch no files in CI. Python would reuse a compiled file of the same size and second. */
const ENVIRONMENT = { CI: "true", NO_COLOR: "1", PYTHONDONTWRITEBYTECODE: "1" };

/** Runs the judge's tests, each time in a fresh clone: nothing counts that an agent or an earlier run has left. */
export class TestCheckout {
  private readonly exclusive = pLimit(1);

  constructor(readonly options: TestCheckoutOptions) {}

  run(version: CodeVersion, only?: TestSelection): Promise<TestRun> {
    const { clones, signal } = this.options;
    return this.exclusive(() => clones.use(version, signal, (clone) => this.runIn(clone, only)));
  }

  private async runIn({ tree, userFolders, failure }: FreshClone, only?: TestSelection): Promise<TestRun> {
    if (failure?.needsPerson) throw new ProblemError(failure.problem);
    if (failure) return { exitCode: failure.ran.exitCode || 1, tail: describeSetUpFailure(failure) };
    const { box, command, timeoutSeconds, mounts, signal } = this.options;
    const reports = mkdtempSync(join(dirname(tree.folder), "reports-"));
    const ran = await box.shell({
      script: `exec </dev/null\n${buildTestScript(command, only)}`,
      folder: tree.folder,
      userFolders,
      env: { ...ENVIRONMENT, [REPORTS]: reports, TOWPATH_TESTS: only?.files.join(" ") ?? "" },
      mounts: [...tree.mounts, ...mounts, { path: reports, writable: true }],
      timeoutSeconds,
      maxOutputBytes: MAX_OUTPUT_BYTES,
      signal,
    });
    if (signal.aborted) throw new ProblemError(INTERRUPTED);
    const isPrinted = command.runner === "go" && !command.expanded.includes(REPORTS);
    const printed = [isPrinted ? "" : ran.stdout, ran.stderr].map((text) => text.slice(-TAIL_CHARACTERS).trim());
    const blocked = ran.blockedHosts.map((host) => `The sandbox blocked ${host}.`);
    const result = { exitCode: ran.exitCode, tail: [...printed, ...blocked].filter(Boolean).join("\n") };
    try {
      if (ran.ended === "timeout")
        return { ...result, tail: `The tests did not end within ${timeoutSeconds} seconds.` };
      const texts = isPrinted ? [ran.stdout] : readReportFiles(reports);
      if (ran.ended || texts.length === 0) return result;
      return { ...result, cases: texts.flatMap((text) => readReport(command.runner, text, tree.folder)) };
    } catch (error) {
      return { ...result, tail: `${problemOf(error).message}\n${result.tail}` };
    } finally {
      await removeEntry(reports);
    }
  }
}

/** The tested code could write here, so only plain files are read, and never through a link. */
function readReportFiles(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile())
    .flatMap(({ name }) => {
      const file = openSync(join(folder, name), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
      try {
        const stats = fstatSync(file);
        return stats.isFile() && stats.size <= MAX_REPORT_BYTES ? readFileSync(file, "utf8") : [];
      } finally {
        closeSync(file);
      }
    });
}
