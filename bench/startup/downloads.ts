import { makeHeavyProject, measureDownloads } from "../../test/playground/heavy-project.js";
import { Story } from "../../test/playground/story.js";
import { inScratchFolder } from "../folder.js";
import type { Figures, Measure } from "./index.js";

const WEIGHT = {
  old: [...Array(30).fill(900_000), ...Array(3).fill(3_000_000)],
  tip: [...Array(3).fill(900_000), 3_000_000],
};

export const downloads: Measure = (start, given) =>
  inScratchFolder(async (folder) => {
    const project = given ?? makeHeavyProject(folder, WEIGHT);
    const stage = await start({ project, config: { setup: [], test: "git log -p >/dev/null" } });
    const story = await Story.open(stage);
    const work = {
      "The label: the spec": () => story.label(),
      "`/approve`: the plan": () => story.say("/approve"),
      "`/help`": () => story.say("/help"),
      "An outsider's `/approve`": () => story.say("/approve", "outsider"),
      "The sweep": () => story.sweep(),
      "`/approve`: the build, and checks that run `git log -p`": () => story.say("/approve"),
    };
    const figures: Figures = {};
    for (const [name, act] of Object.entries(work)) {
      const { bytes, fetches } = await measureDownloads(stage, act);
      figures[name] = `${(bytes / 1e6).toFixed(2)} MB, ${fetches} fetches`;
    }
    const status = await story.status();
    if (!status.includes("✅ Run the project's checks")) throw new Error(`The checks did not pass:\n${status}`);
    return figures;
  });
