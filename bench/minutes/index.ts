import { type Stage, startStage } from "../../test/playground/stage.js";
import { Story } from "../../test/playground/story.js";
import type { BenchOptions } from "../main.js";

/** A person's pull request gets three pushes and a review, and is closed. `afterOpening` comes before them. */
async function playPull(stage: Stage, afterOpening?: string): Promise<void> {
  const story = await Story.onPull(stage, "feature", { "feature.md": "One.\n" });
  if (afterOpening) await story.say(afterOpening);
  for (const text of ["Two.\n", "Three.\n"]) await story.push({ "feature.md": text });
  await story.review("APPROVE", "writer2");
  await story.setState("closed");
}

const CASES: Record<string, (stage: Stage) => Promise<unknown>> = {
  "A pull request without a run": playPull,
  "The same, with `/qa`": (stage) => playPull(stage, "/qa"),
  "An issue without a run: a label, a comment, a close": async (stage) => {
    const story = await (await Story.open(stage)).label("bug");
    await story.say("The same here, in src/notes.js");
    await story.setState("closed");
  },
  "A default run: a label, three approvals, a merge": async (stage) => {
    const story = await (await Story.open(stage)).label();
    for (const _ of ["spec", "plan", "review"]) await story.say("/approve");
    const { number } = await story.pull();
    await story.as("writer").pulls.merge({ ...story.params, pull_number: number });
    await story.settled();
  },
};

export default async function bench({ only = "" }: BenchOptions): Promise<void> {
  console.log("Jobs that got a runner, in a private repository without the App.\n");
  console.log("| What happens | Billed jobs | Agent calls | Characters of prompts |\n|---|---|---|---|");
  for (const [name, play] of Object.entries(CASES).filter(([name]) => name.includes(only))) {
    const stage = await startStage({ settings: { private: true } });
    try {
      await play(stage);
      const prompts = stage.agentCalls().map(({ prompt }) => prompt);
      console.log(`| ${name} | ${stage.github.jobs.length} | ${prompts.length} | ${prompts.join("").length} |`);
    } finally {
      await stage.stop();
    }
  }
}
