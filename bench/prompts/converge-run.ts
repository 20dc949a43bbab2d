import type { Script } from "../../test/methods/tasks/converge-project.js";
import { startStage } from "../../test/playground/stage.js";
import { Story } from "../../test/playground/story.js";
import type { Call } from "./index.js";

/** The phases of Spec Kit's template for tasks. */
const SCRIPT: Script = { phases: ["Setup", "Foundational", "User Story 1", "User Story 2", "User Story 3", "Polish"] };

/** Takes an issue through `converge` on the local GitHub, in a project where `specify init` has been run. */
export async function runConverge(project: string): Promise<Call[]> {
  const files = { "script.json": JSON.stringify(SCRIPT) };
  const stage = await startStage({ project, files, config: { workflow: "converge", setup: [], test: "true" } });
  try {
    const story = await (await Story.open(stage)).label();
    for (const command of ["/approve", "/tick all", "/approve"]) await story.say(command);
    if ((await story.checks()).towpath !== "success") throw new Error(`The run did not pass:\n${await story.last()}`);
    return stage.agentCalls();
  } finally {
    await stage.stop();
  }
}
