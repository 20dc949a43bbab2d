import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import type { BenchOptions } from "../main.js";
import { runConverge } from "./converge-run.js";
import { runDefaultWorkflow } from "./default-run.js";

export interface Call {
  role: string;
  prompt: string;
}

interface Case {
  name: string;
  target: string;
  run(): Promise<Call[]>;
}

const NOISY_TESTS = `seq -f "ok %g - a test with a name of the usual length" 8000 && node --test`;
const noisy = { config: { test: NOISY_TESTS } };

const CASES: Case[] = [
  {
    name: "Default run, 8,000 lines of tests, one rejection",
    target: "40,000",
    run: () => runDefaultWorkflow("[[builder: flaw]]", noisy),
  },
  {
    name: "Default run, 8,000 lines of tests, one failing test",
    target: "40,000",
    run: () => runDefaultWorkflow("[[builder: break unless src/search.js]]", noisy),
  },
];

/** `test` stands in for the project's own command, and then nothing is set up. */
function listProjectCases(project: string, test: string | undefined): Case[] {
  const stage = { project: resolve(project), config: test === undefined ? {} : { test, setup: [] } };
  const run = (marks: string) => () => runDefaultWorkflow(`[[builder: flaw]] ${marks}`, stage);
  const target = "QA: 20,000 besides the diff";
  const converge = {
    name: "`converge`, six small tasks",
    target: "10 calls, 110,000",
    run: () => runConverge(stage.project),
  };
  return [
    // Spec Kit's commands are not Towpath's to ship, so this case needs a project that has them.
    ...(existsSync(join(project, ".specify")) ? [converge] : []),
    { name: `${basename(stage.project)}, without sessions`, target, run: run("") },
    { name: `${basename(stage.project)}, with sessions`, target, run: run("[[all: remember]]") },
  ];
}

export default async function bench({ only = "", project, test }: BenchOptions): Promise<void> {
  console.log("Characters of the prompts that a scripted agent is sent. A diff's share is in brackets.\n");
  console.log("| Work | Calls | Characters | Target | Each call |\n|---|---|---|---|---|");
  const cases = project === undefined ? CASES : listProjectCases(project, test);
  for (const { name, target, run } of cases.filter(({ name }) => name.includes(only))) {
    const calls = await run();
    const total = calls.reduce((sum, { prompt }) => sum + prompt.length, 0);
    console.log(`| ${name} | ${calls.length} | ${count(total)} | ${target} | ${calls.map(describeCall).join("; ")} |`);
  }
}

function describeCall({ role, prompt }: Call): string {
  const diff = /^<diff>\n[\s\S]*\n<\/diff>$/m.exec(prompt)?.[0];
  return `${role} ${count(prompt.length)}${diff ? ` (${count(diff.length)})` : ""}`;
}

function count(characters: number): string {
  return characters.toLocaleString("en");
}
