import { expect, test } from "@jest/globals";
import { playMainStory } from "./main-story.js";
import { expectTranscript } from "./scene.js";

test("a labelled issue goes through spec, plan, build and QA to a green roll-up, one job for each decision", async () => {
  const story = await playMainStory({ app: false });
  expectTranscript(story, "spec-plan-build");
  expect(story.jobs()).toHaveLength(6);
});
