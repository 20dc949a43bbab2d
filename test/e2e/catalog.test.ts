import { expect, test } from "@jest/globals";
import { convergeFiles } from "../methods/tasks/converge-project.js";
import { specFiles } from "../playground/scripted/evidence-plays.mjs";
import { SPEC_KIT } from "../playground/scripted/spec-kit-files.js";
import { expectTranscript, REQUEST, Story, scene, stageFor } from "../scenarios/scene.js";

test("the Spec Kit cycle says how to install Spec Kit, then runs its installed commands in the issue's feature folder", async () => {
  const story = await scene();
  await story.label("towpath:speckit");

  await story.push(SPEC_KIT, "admin", "main");
  await story.say("/retry");
  const [specify] = story.stage.agentCalls();
  expect(specify?.prompt).toContain(`Specify it.\n\n\`\`\`text\nSearch notes by title\n\n${REQUEST}\n\`\`\``);
  expect(specify?.prompt).not.toContain("name: speckit-specify");
  expect(await story.checks()).toEqual({ towpath: "pending", "towpath/review-spec": "pending" });

  await story.say("/approve");
  await story.say("/approve");
  expect(story.roles()).toEqual(["spec", "planner", "tasks", "builder"]);
  expect(await story.file("specs/001-search-notes-by-title/tasks.md")).toContain("T001");
  expect((await story.checks()).towpath).toBe("success");
  expectTranscript(story, "speckit");
});

test("`converge`: a feature without screens takes four comments, and its verdict holds only for the code that it judged", async () => {
  const story = await scene({ files: convergeFiles({ questionRounds: 1 }), config: { workflow: "converge" } });
  await story.label();
  await story.say("/answer recommended");
  await story.say("/approve");
  await story.say("/tick all");
  expect(await story.file("specs/001-search-notes-by-title/checklists/search.md")).not.toContain("[ ]");
  await story.say("/sequential");
  expect((await story.checks()).towpath).toBe("success");
  expect(story.roles()).not.toContain("design");

  const calls = story.roles().length;
  await story.push({ "src/search.js": "export const search = () => [];\n" });
  expect(story.roles().slice(calls, calls + 2)).toEqual(["converge", "implement"]);
  expect((await story.checks()).towpath).not.toBe("success");
  expectTranscript(story, "converge");
});

test("the label `towpath:qa`, or `/qa`, reviews a pull request that has no run, and changes nothing", async () => {
  const story = await Story.onPull(await stageFor(), "mine", {
    "src/search.js": "export const search = (notes) => notes.filter(Boolean);\n",
  });
  const { sha } = (await story.pull()).head;
  const jobs = story.jobs().length;
  await story.label("docs");
  expect(story.jobs()).toHaveLength(jobs);
  await story.label("towpath:qa");
  expect([(await story.pull()).head.sha, (await story.checks()).towpath]).toEqual([sha, "pending"]);
  await story.push({ "src/search.js": "export const search = (notes, text) => text.toLowerCase();\n" });
  await story.say("/qa");
  expect((await story.checks()).towpath).toBe("success");
  expectTranscript(story, "qa");
});

test("`evidence` takes a bug from red tests to a green roll-up", async () => {
  const story = await scene({
    files: specFiles("blank-title"),
    issue: { body: "Build the spec in .kiro/specs/blank-title." },
  });
  await story.label("towpath:evidence");
  await story.say("/approve");
  expectTranscript(story, "evidence-bugfix");
  expect(await story.checks()).toMatchObject({ towpath: "success", "towpath/evidence": "success" });
});
