import { type StageOptions, startStage } from "../../test/playground/stage.js";
import { Story } from "../../test/playground/story.js";
import type { Call } from "./index.js";

/** Takes an issue from its label to the last gate on the local GitHub. `marks` steer the scripted agent. */
export async function runDefaultWorkflow(marks: string, options: StageOptions): Promise<Call[]> {
  const stage = await startStage({ ...options, config: { workflow: "spec-plan-build", ...options.config } });
  try {
    const story = await (await Story.open(stage, { body: `Let people search notes by title. ${marks}` })).label();
    await story.say("/approve");
    const { reply } = await story.say("/approve");
    if (story.roles().at(-1) !== "describe") throw new Error(`The run did not reach its last gate:\n${reply}`);
    return stage.agentCalls();
  } finally {
    await stage.stop();
  }
}
