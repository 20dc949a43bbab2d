import { Story } from "../../test/playground/story.js";
import type { Figures, Measure } from "./index.js";

/** How often the default workflow runs `setup` in each job before it calls that job's first agent. */
export const setUps: Measure = async (start) => {
  const story = await Story.open(await start({ config: { setup: "true" } }));
  const figures: Figures = {};
  for (const step of ["write-spec", "write-plan", "build"]) {
    await (step === "write-spec" ? story.label() : story.say("/approve"));
    const logs = story.jobs().map(({ log }) => log);
    const stepLog = logs
      .flatMap((log) => log.split(/^│ Step /m))
      .find((part) => new RegExp(`^\\S*${step}: `).test(part));
    if (stepLog === undefined) throw new Error(`No job ran ${step}:\n${logs.join("\n")}`);
    figures[`Before \`${step}\``] = String(stepLog.match(/^│ Set-up of /gm)?.length ?? 0);
  }
  return figures;
};
