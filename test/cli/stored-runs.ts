import { execFileSync } from "node:child_process";
import * as v from "valibot";
import { DEFAULT_CONFIG } from "../../src/config/config.js";
import { FORMAT } from "../../src/engine/events.js";
import { STEP_TYPES } from "../../src/methods/step-registry.js";
import { folderProject } from "../../src/runtime/journal/folder-project.js";
import { FileJournal } from "../../src/runtime/journal/journal.js";
import { TreeFiles } from "../../src/runtime/journal/tree-files.js";
import { loadBundle } from "../../src/workflow/load.js";
import { encode } from "../../src/workflow/value.js";

export interface StoredRun {
  number: number;
  daysAgo: number;
  status?: "completed" | "running";
  format?: number;
}

/** Writes runs of the default workflow straight into a bare repository, as jobs of long ago would have left them. */
export function storeRuns(gitDir: string, runs: StoredRun[]) {
  const catalog = folderProject("workflows-catalog");
  const { source } = loadBundle({ id: DEFAULT_CONFIG.workflow }, { project: catalog, catalog }, STEP_TYPES) as any;
  const data = (text: string) => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const stream = runs.flatMap(({ number, daysAgo, status = "completed", format = FORMAT }) => {
    const at = new Date(Date.now() - daysAgo * 86_400_000);
    const files = new TreeFiles(undefined, (text) => text);
    const [thread, run] = ["thread", `runs/r${number}/journal`].map(
      (folder) => new FileJournal<any>(files, folder, () => at, v.any()),
    );
    const placement = {
      runId: `r${number}`,
      by: "writer",
      title: `Ändern ${number}`,
      branch: `towpath/${number}-change`,
      base: "main",
      ownBranch: true,
      rules: "a",
    };
    thread.append({ type: "opened", format, kind: "issue", since: at.toISOString() });
    thread.append({ type: "began", placement });
    const empty = encode(new Map());
    run.append({
      type: "started",
      format,
      runId: placement.runId,
      workflow: source,
      inputs: empty,
      typed: [],
      untrusted: [],
      roots: empty,
      config: DEFAULT_CONFIG,
    });
    if (status === "completed") run.append({ type: "stopped", status });
    const commit = (name: string) =>
      `commit refs/towpath/${name}\ncommitter T <t@example.com> ${number} +0000\n${data(name)}`;
    return [
      commit(`runs/${number}`),
      ...[...files.take().files].map(([name, bytes]) => `M 100644 inline ${name}\n${data(String(bytes))}`),
      commit(`work/${number}/r${number}/item-0`),
    ];
  });
  const input = Buffer.concat(stream.map((text) => Buffer.from(text)));
  execFileSync("git", ["--git-dir", gitDir, "fast-import", "--quiet"], { input, env: { PATH: process.env.PATH } });
}
