import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { Project } from "../../cli/project.js";
import { SCRIPTED_AGENT } from "../../playground/scripted/files.js";

const sample = (path) => readFileSync(join("test/playground/sample", path), "utf8");

export const NOTES = Object.fromEntries(
  ["package.json", "src/notes.js", "test/notes.test.js"].map((path) => [path, sample(path)]),
);

/** A Kiro spec named `own` with one requirement. */
export function kiroSpec(criteria: string[], tasks: string) {
  const list = criteria.map((text, index) => `${index + 1}. ${text}\n`).join("");
  return {
    ".kiro/specs/own/requirements.md": `### Requirement 1: Own\n\n#### Acceptance Criteria\n\n${list}`,
    ".kiro/specs/own/tasks.md": tasks,
  };
}

export const ONE_TASK = kiroSpec(["A note can be removed by its id"], "- [ ] 1. Remove\n  - _Requirements: 1.1_\n");

/** A committed project whose agents follow a play. */
export class JudgedProject extends Project {
  private readonly log = join(this.env.HOME, "calls.jsonl");
  id = "";

  constructor(files: object, play: object, { inputs = {}, ...config }: Record<string, any> = {}) {
    super();
    const agents = { scripted: { command: [process.execPath, SCRIPTED_AGENT, this.log] } };
    const settings = { agent: "scripted", agents, test: "node --test", workflows: { evidence: { inputs } }, ...config };
    this.write({
      ".github/towpath.yml": stringify(settings),
      ".gitignore": "node_modules\n/build\n.specify\n",
      ...files,
    });
    this.commitAll();
    writeFileSync(this.log, "");
    this.play(play);
  }

  play(play: object) {
    writeFileSync(join(this.env.HOME, "play.json"), JSON.stringify(play));
  }

  calls(role?: string) {
    const all = readFileSync(this.log, "utf8")
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
    return all.filter((call) => !role || call.role === role);
  }

  /** What each call of an agent was told about the call before it. */
  findings = (role) => this.calls(role).map(({ prompt }) => /<findings>([\s\S]*)<\/findings>/.exec(prompt)?.[1].trim());

  async judge(...inputs: string[]) {
    const outcome = await this.json("run", "evidence", ...inputs.flatMap((input) => ["-i", input]));
    this.id = outcome.run_id;
    return outcome;
  }

  choose = (...words) => this.json("choose", this.id, ...words);

  async labels() {
    return Object.fromEntries((await this.json("report")).tasks.map(({ id, label }) => [id, label]));
  }

  commit(files: Record<string, string>) {
    this.write(files);
    this.git("add", "--all");
    this.git("commit", "--quiet", "--message=Change");
  }
}
