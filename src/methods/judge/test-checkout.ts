import { closeSync, constants, fstatSync, mkdtempSync, openSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import pLimit from "p-limit";
import { ProblemError, problemOf } from "../../problem.js";
import type { WorkTree } from "../../runtime/git/work-tree.js";
import { type Box, MAX_OUTPUT_BYTES, type Mount } from "../../runtime/process/box.js";
import { removeFolder } from "../../runtime/process/paths.js";
import { isManifest } from "./file-kinds.js";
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
  origin: WorkTree;
  box: Box;
  command: TestCommand;
  timeoutSeconds: number;
  mounts: readonly Mount[];
  setUp(tree: WorkTree): Promise<void>;
  signal: AbortSignal;
}

const INTERRUPTED = { code: "run.interrupted", message: "The tests were interrupted.", next: "Run them again." };
const TAIL_CHARACTERS = 1500;
const MAX_REPORT_BYTES = 256 * 1024 * 1024;
/** Runners write no snapshots and watch no files in CI. Python would reuse a compiled file of the same size and second. */
const ENVIRONMENT = { CI: "true", NO_COLOR: "1", PYTHONDONTWRITEBYTECODE: "1" };

/**
 * Where the judge runs tests: a folder that no agent has worked in. It holds only tracked files and what set-up
 * installed, so nothing that an agent left in its own folder counts.
 */
export class TestCheckout {
  private readonly exclusive = pLimit(1);
  private prepared?: { tree: WorkTree; manifests: string; installed: string[] };

  constructor(readonly options: TestCheckoutOptions) {}

  run(version: CodeVersion, only?: TestSelection): Promise<TestRun> {
    return this.exclusive(async () => {
      const { box, command, timeoutSeconds, mounts, signal } = this.options;
      const tree = await this.checkOut(version);
      const reports = mkdtempSync(join(dirname(tree.folder), "reports-"));
      const ran = await box.shell({
        script: `exec </dev/null\n${buildTestScript(command, only)}`,
        folder: tree.folder,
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
        await removeFolder(reports);
      }
    });
  }

  private async checkOut({ commit, tree: files }: CodeVersion): Promise<WorkTree> {
    const { origin, setUp } = this.options;
    const manifests = JSON.stringify([...(await origin.git.files(commit))].filter(([path]) => isManifest(path)));
    if (this.prepared?.manifests !== manifests) {
      if (this.prepared) await removeFolder(dirname(this.prepared.tree.folder));
      this.prepared = undefined;
      const tree = await origin.spare(commit);
      await setUp(tree);
      this.prepared = { tree, manifests, installed: await tree.untracked() };
    }
    const { tree, installed } = this.prepared;
    await tree.overlay(commit, files);
    for (const path of await tree.untracked()) {
      const isInstalled = installed.some(
        (kept) => kept.startsWith(path) || (kept.endsWith("/") && path.startsWith(kept)),
      );
      if (!isInstalled) await removeFolder(join(tree.folder, path));
    }
    return tree;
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
