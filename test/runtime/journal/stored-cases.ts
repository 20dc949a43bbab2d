import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { convergeFiles } from "../../methods/tasks/converge-project.js";
import { BLANK_TITLE, specFiles } from "../../playground/scripted/evidence-plays.mjs";
import { SCRIPTED_AGENT } from "../../playground/scripted/files.js";

const sample = (...paths: string[]) =>
  Object.fromEntries(paths.map((path) => [path, readFileSync(join("test/playground/sample", path), "utf8")]));

/** The agent is named by a variable, so that no stored configuration holds a path of the machine that made it. */
export const BASE_FILES = {
  ...sample("package.json", "src/notes.js", "test/notes.test.js"),
  ".github/towpath.yml": JSON.stringify({
    agent: "scripted",
    agents: { scripted: { command: ["sh", "-c", 'exec node "$AGENT" "$HOME/calls.jsonl"'] } },
    test: "node --test",
  }),
};

/** For each catalog workflow: the project in which its stored run paused, and the commands that take it to its end. */
export const CASES = [
  { id: "spec-plan-build", files: {}, rest: [["approve"], ["approve"]] },
  {
    id: "speckit",
    files: { ...convergeFiles(), ".claude/skills/speckit-implement/SKILL.md": "# Implement\n" },
    rest: [["approve"], ["approve"]],
  },
  { id: "qa", files: {}, rest: [["approve"]] },
  {
    id: "converge",
    files: convergeFiles(),
    rest: [["approve"], ["choose", "tick", "all"], ["choose", "sequential"]],
  },
  {
    id: "evidence",
    play: BLANK_TITLE,
    files: { ...specFiles("blank-title"), ...specFiles("search") },
    rest: [["answer", "1a"], ["approve"]],
  },
];

/** Runs git on a bare repository so that the same input gives the same commit every time. */
export function fixedGit(gitDir: string, args: string[], more: object = {}) {
  const identity = { NAME: "admin", EMAIL: "admin@example.com", DATE: "2027-01-01T00:00:00Z" };
  const named = ["AUTHOR", "COMMITTER"].flatMap((role) =>
    Object.entries(identity).map(([key, value]) => [`GIT_${role}_${key}`, value]),
  );
  const env = { PATH: process.env.PATH, GIT_DIR: gitDir, ...Object.fromEntries(named), ...more };
  return execFileSync("git", args, { env, input: "", encoding: "utf8" }).trim();
}

/** The commit that the stored thread names as the source of its rules. */
export function rulesCommit(gitDir: string) {
  return fixedGit(gitDir, ["commit-tree", fixedGit(gitDir, ["mktree"]), "-m", "Rules"]);
}

export const THREAD_SCENE = {
  files: { "agent.mjs": readFileSync(SCRIPTED_AGENT, "utf8") },
  config: { agents: { "*": { command: ["node", "agent.mjs"] } } },
};
