import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { startAppStage } from "../../test/playground/app-stage.js";
import { type Stage, startStage } from "../../test/playground/stage.js";
import { Story } from "../../test/playground/story.js";
import { CLI, towpath } from "../folder.js";
import { AGENTS, type Dimension } from "./sizes.js";

/** Does a piece of work, and notes how long it took. */
export type Timer = <T>(work: string, act: () => T | Promise<T>) => Promise<T>;

export interface Trial {
  dimension: Dimension;
  size: number;
  /** A git repository. */
  project: string;
  time: Timer;
}

export async function throughCommandLine({ dimension, size, project, time }: Trial): Promise<void> {
  const waitsAt = (gate: string, ...args: string[]): string => {
    const outcome = JSON.parse(towpath(project, ...args, "--json"));
    if (outcome.current_step_id !== gate) throw new Error(`Not at ${gate}: ${JSON.stringify(outcome)}`);
    return outcome.run_id;
  };
  const id = await time("`run`", () => waitsAt("gate-1", "run", "own"));
  dimension.growFolder?.(project, id, size);
  await time("`approve`", () => waitsAt("gate-2", "approve", id));
  await time("`status <run>`", () => waitsAt("gate-2", "status", id));
  await time("`log <run>`", () => towpath(project, "log", id));
  for (const args of dimension.commands ?? []) await time(`\`${args[0]}\``, () => towpath(project, ...args));
}

export async function throughAction(trial: Trial): Promise<void> {
  const { time } = trial;
  await play("Action", startStage, trial, async (story) => {
    await time("Action: the sweep", () => story.sweep());
    const { github, repo } = story.stage;
    const env = {
      PATH: process.env.PATH,
      GITHUB_API_URL: github.url,
      GITHUB_SERVER_URL: github.url,
      GH_TOKEN: github.tokens.admin,
    };
    // Not a blocking call, since the local GitHub is in this process.
    const remote = (...args: string[]): Promise<unknown> =>
      promisify(execFile)(process.execPath, [CLI, ...args, "--repo", repo.fullName], { env, maxBuffer: 2 ** 28 });
    await time("`status --repo`", () => remote("status"));
    await time("`log --repo`", () => remote("log", "1"));
    if (trial.dimension.growFolder) await time("`prune --dry-run`", () => remote("prune", "--dry-run"));
  });
}

export function throughApp(trial: Trial): Promise<void> {
  return play("App", startAppStage, trial);
}

async function play(
  mode: string,
  start: typeof startStage,
  { dimension, size, project, time }: Trial,
  more?: (story: Story) => Promise<void>,
): Promise<void> {
  const stage: Stage = await start({ project, config: { agents: AGENTS } });
  try {
    const story = await Story.open(stage);
    await time(`${mode}: the label`, () => story.label());
    dimension.growGitHub?.(stage, size);
    story.git("pack-refs", "--all");
    await story.settled();
    const pull = (await story.pull()).number;
    for (const command of ["/approve", "/status"]) {
      const { id } = await time(`${mode}: \`${command}\``, async () => {
        const comment = await story.post(command, "writer", pull);
        await story.settled();
        return comment;
      });
      const replies = (await story.said(id)).join("\n");
      if (!/gate.2/i.test(replies)) throw new Error(`${command} was answered with: ${replies}`);
    }
    await more?.(story);
  } finally {
    await stage.stop();
  }
}
