import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { kiroSpec } from "../methods/judge/judged-project.js";
import { SEARCH, specFiles } from "../playground/scripted/evidence-plays.mjs";
import { expectOutput } from "../scenarios/expected-output.js";
import { type Entrance, walkOffers } from "../scenarios/offer-walk.js";
import { scene } from "../scenarios/scene.js";

const ONE_TASK = kiroSpec(["Remove a note"], "- [ ] 1. Remove\n  - _Requirements: 1.1_\n");

/** The judge needs real git and a real test runner, so this walk goes through the built action. */
const judging = (files: object, play?: object): Entrance => ({
  async open() {
    const story = await scene({ files, config: { workflows: { evidence: { inputs: { attempts: 1 } } } } });
    if (play) writeFileSync(join(story.stage.folder, "play.json"), JSON.stringify({ stubs: SEARCH.stubs, ...play }));
    await story.label("towpath:evidence");
    return { story, calls: () => story.stage.agentCalls(), skip: story.skip };
  },
});

const WALKS = {
  bug: judging(specFiles("blank-title")),
  untestable: judging(ONE_TASK, {
    tests: {},
    untestable: { 1.1: "It is a feeling." },
    builds: { 1: SEARCH.builds[2] },
  }),
  "set-aside": judging(ONE_TASK, {
    tests: { 1.1: SEARCH.tests["2.1"] },
    builds: { 1: [{ "src/remove.js": "export const remove = () => [];\n" }] },
  }),
};

test.each(Object.keys(WALKS))("every command that `evidence` offers does what was said: %s", async (name) => {
  const { broken, map } = await walkOffers([WALKS[name]]);
  expectOutput(name, map);
  expect(broken).toEqual([]);
});
