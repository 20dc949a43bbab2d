import { cpSync } from "node:fs";
import { join } from "node:path";
import { RUNS_FOLDER } from "../../src/cli/local-runs/run.js";
import { storeRuns } from "../../test/cli/stored-runs.js";
import { addComment } from "../../test/local-github/model/issues.js";
import type { Stage } from "../../test/playground/stage.js";
import { specOf, upTo } from "../spec.js";

/** One way in which a project can be large. */
export interface Dimension {
  name: string;
  usual: number;
  files?(size: number): Record<string, string>;
  /** Steps that come before the measured ones. */
  steps?(size: number): object[];
  /** These two act once a first run waits at its gate. */
  growFolder?(root: string, runId: string, size: number): void;
  growGitHub?(stage: Stage, size: number): void;
  /** For what only GitHub has. */
  hostedOnly?: true;
  /** Further commands to time in the folder. */
  commands?: string[][];
}

export const DIMENSIONS: Dimension[] = [
  {
    name: "files",
    usual: 10_000,
    files: (size) =>
      Object.fromEntries(upTo(size).map((n) => [`src/${n % 50}/${n % 1000}/${n}.js`, `export const n = ${n};\n`])),
    commands: [["init"]],
  },
  {
    name: "comments",
    usual: 100,
    hostedOnly: true,
    growGitHub({ repo, github }, size) {
      for (const pull of repo.pulls)
        for (const _ of upTo(size)) addComment(repo, github.actor("reader"), pull, "A remark.");
    },
  },
  {
    name: "stored runs",
    usual: 1000,
    growFolder(root, runId, size) {
      const runs = join(root, RUNS_FOLDER);
      for (const n of upTo(size)) cpSync(join(runs, runId), join(runs, `old-${n}`), { recursive: true });
    },
    growGitHub: ({ repo }, size) =>
      storeRuns(
        repo.gitDir,
        upTo(size).map((n) => ({ number: n + 100, daysAgo: 200 })),
      ),
    commands: [["status"]],
  },
  {
    name: "tasks in a spec",
    usual: 200,
    files: (size) => specOf(size / 5),
    steps: () => [
      { id: "read", type: "judge-spec" },
      { id: "next", type: "judge-next" },
    ],
    commands: [["inspect"], ["report"]],
  },
  {
    name: "finished steps",
    usual: 1000,
    steps: (size) => upTo(size).map((n) => ({ id: `past-${n}`, type: "slot", name: "Past" })),
    commands: [["validate", "own"], ["graph", "own"], ["list"]],
  },
];

export const AGENTS = { "*": { command: ["sh", "-c", "echo $$ > work.txt"] } };

/** A project whose workflow has gates with one agent step between each two. */
export function projectOf({ files, steps }: Dimension, size: number): Record<string, string> {
  const rounds = upTo(3).flatMap((round) => [
    { id: `work-${round}`, type: "prompt", prompt: "Work.", produces: ["work.txt"] },
    { id: `gate-${round}`, type: "gate", message: "Decide." },
  ]);
  const workflow = { workflow: { id: "own", name: "Own" }, steps: [...(steps?.(size) ?? []), ...rounds] };
  return {
    ...files?.(size),
    ".specify/workflows/own/workflow.yml": JSON.stringify(workflow),
    ".github/towpath.yml": JSON.stringify({ workflow: "own", agent: "claude", agents: AGENTS, test: "node --test" }),
  };
}
