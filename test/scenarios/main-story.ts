import { expect } from "@jest/globals";
import { REQUEST, started } from "./scene.js";

const SPEC = "specs/001-search-notes-by-title/spec.md";

/** Takes a labelled issue through the default workflow, with the copy of the action that `towpath init` installs. */
export async function playMainStory({ app }: { app: boolean }) {
  const config = { gates: { spec: { reviewers: ["writer2"] } } };
  const story = await started({ app, config, installedAction: true });
  expect(await story.file(SPEC)).toContain(REQUEST);
  expect(story.hiddenRefs()).toEqual(["runs/1"]);
  await story.say("/approve", "reader");
  expect(story.roles()).toEqual(["spec"]);
  await story.say("/reject Accents must not matter.");
  expect(await story.file(SPEC)).toContain("Accents must not matter.");
  await story.say("/approve");
  await story.say("/approve plan", "writer2", story.issue);
  expect((await story.checks()).towpath).toBe("pending");
  await story.say("/approve review");

  expect(new Set(Object.values(await story.checks()))).toEqual(new Set(["success"]));
  expect(await story.file("src/search.js")).toContain("toLowerCase");
  expect(story.roles()).toEqual(["spec", "spec", "planner", "builder", "qa", "describe"]);
  return story;
}
