import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { cpus, loadavg } from "node:os";
import { join } from "node:path";
import { parseAnswers } from "../../src/engine/answers.js";
import { parseArguments } from "../../src/github/commands/syntax/arguments.js";
import { findMarkdownProblem } from "../../src/github/commands/syntax/markdown-limits.js";
import { parseComment } from "../../src/github/commands/syntax/parse-comment.js";
import { visibleText } from "../../src/github/commands/syntax/visible-text.js";
import { inert } from "../../src/github/render/inert.js";
import { addComment } from "../../test/local-github/model/issues.js";
import { startStage } from "../../test/playground/stage.js";
import { Story } from "../../test/playground/story.js";
import type { BenchOptions } from "../main.js";
import { countDecisions } from "./requests.js";

const CASES = [
  { name: "A new repository", runs: 0, comments: 0 },
  { name: "10,000 stored runs", runs: 10_000, comments: 0 },
  { name: "1,000 comments", runs: 0, comments: 1000 },
];
const ROUNDS = 3;
const AGENT = "echo $$ > work.txt";

interface Program {
  line: string;
  /** Milliseconds since the action's process began. */
  start: number;
  end: number;
  cpu: number;
}

export default async function bench({ only = "" }: BenchOptions): Promise<void> {
  console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}, load ${loadavg()[0]?.toFixed(1)}.`);
  console.log(`From \`/approve\` to the next gate, with one agent step between. Medians of ${ROUNDS} decisions.\n`);
  console.log(
    "| Repository | Jobs | API requests | Pushes | Git commands | Before the agent: git commands | Action's CPU, ms | Time less fetches, ms |",
  );
  console.log("|---|---|---|---|---|---|---|---|");
  for (const each of CASES.filter(({ name }) => name.includes(only)))
    console.log(`| ${each.name} | ${(await measure(each)).join(" | ")} |`);
  if ("Each decision".includes(only)) await countDecisions();
  if ("Long comments".includes(only)) longComments();
}

async function measure({ runs, comments }: (typeof CASES)[number]): Promise<number[]> {
  const rounds = Array.from({ length: ROUNDS + 2 }, (_, round) => [
    { id: `work-${round}`, type: "prompt", prompt: "Work.", produces: ["work.txt"] },
    { id: `gate-${round}`, type: "gate", message: "Decide." },
  ]);
  const stage = await startStage({
    files: {
      ".specify/workflows/own/workflow.yml": JSON.stringify({
        workflow: { id: "own", name: "Own" },
        steps: rounds.flat(),
      }),
    },
    config: { workflow: "own", agents: { "*": { command: ["sh", "-c", AGENT] } } },
  });
  try {
    const { github, repo } = stage;
    const story = await (await Story.open(stage)).label();
    const stored = story.git("rev-parse", "refs/towpath/runs/1");
    const input = Array.from(
      { length: runs },
      (_, index) => `create refs/towpath/runs/${index + 100} ${stored}\n`,
    ).join("");
    execFileSync("git", ["--git-dir", repo.gitDir, "update-ref", "--stdin"], { input });
    story.git("pack-refs", "--all");
    for (const pull of repo.pulls)
      for (let count = 0; count < comments; count++) addComment(repo, github.actor("reader"), pull, "A remark.");
    await story.settled();

    const PROBE_FILE = join(stage.folder, "programs.json");
    Object.assign(github.runnerEnv, { PROBE_FILE, NODE_OPTIONS: `--import=${new URL("probe.mjs", import.meta.url)}` });
    const samples: number[][] = [];
    for (let round = 0; round < ROUNDS; round++) {
      const before = { jobs: story.jobs().length, requests: github.requests.length, pushes: repo.pushes };
      await story.say("/approve");
      const requests = github.requests.slice(before.requests).filter(({ kind, job }) => kind === "api" && job);
      const programs: Program[] = JSON.parse(readFileSync(PROBE_FILE, "utf8"));
      const agent = programs.find(({ line }) => line.includes(AGENT));
      if (!agent) throw new Error(`No agent was started:\n${story.jobs().at(-1)?.log}`);
      const git = programs.filter(({ line }) => line.startsWith("git "));
      const early = git.filter(({ start }) => start < agent.start);
      // The checkout downloads the files' contents, as the fetches leave them out.
      const fetching = covered(
        early.filter(({ line }) => /^git (fetch|read-tree)/.test(line)),
        agent.start,
      );
      const counts = [
        story.jobs().length - before.jobs,
        requests.length,
        repo.pushes - before.pushes,
        git.length,
        early.length,
      ];
      samples.push([...counts, agent.cpu, agent.start - fetching].map(Math.round));
    }
    const median = (column: number): number =>
      samples.map((sample) => sample[column] ?? 0).sort((a, b) => a - b)[ROUNDS >> 1] ?? 0;
    return samples[0]?.map((_, column) => median(column)) ?? [];
  } finally {
    await stage.stop();
  }
}

/** The time before `until` in which at least one of the programs ran. */
function covered(programs: Program[], until: number): number {
  let [total, reached] = [0, 0];
  for (const { start, end } of programs) {
    const stop = Math.min(end, until);
    total += Math.max(0, stop - Math.max(start, reached));
    reached = Math.max(reached, stop);
  }
  return total;
}

const UNITS = [" ", "\n", ".", "1 ", "[", "[a](", "*_", ">", "- ", "<a ", "`a``", "a=", "[a]: b\n", " on at from <"];

/** The worst of several texts that repeat one piece, up to GitHub's limit for a comment or Towpath's for that piece. */
function longComments(): void {
  const readers: Record<string, (text: string) => unknown> = {
    parseComment: (text) => parseComment(`/revise\n-- x\nwrote:\n${text}`, false),
    parseArguments,
    parseAnswers: (text) => parseAnswers(`1: ${text}x`, [{ text: "Which?", options: ["One"] }]),
    visibleText,
    inert,
  };
  console.log("\n| Reader | Worst text | Characters | CPU, ms | For a quarter of it |\n|---|---|---|---|---|");
  const texts = UNITS.map((unit) => {
    let count = Math.floor(65_000 / unit.length);
    while (findMarkdownProblem(unit.repeat(count))) count = Math.floor(count * 0.99);
    return { unit, count };
  });
  for (const [name, read] of Object.entries(readers)) {
    const time = (text: string): number => {
      const before = process.cpuUsage();
      read(text);
      return Math.round(process.cpuUsage(before).user / 1000);
    };
    const times = texts.map(({ unit, count }) => ({ unit, count, whole: time(unit.repeat(count)) }));
    const { unit, count, whole } = times.reduce((a, b) => (b.whole > a.whole ? b : a));
    const cells = [`\`\` ${JSON.stringify(unit)} \`\``, count * unit.length, whole, time(unit.repeat(count / 4))];
    console.log(`| ${name} | ${cells.join(" | ")} |`);
  }
}
