import { describe, expect, test } from "@jest/globals";
import { withAgent } from "../cli/with-agent.js";
import { begin } from "../methods/tasks/local-run.js";
import { expectTranscript, MODES, type Story, started } from "../scenarios/scene.js";

const BUG = { issue: { type: "Bug" } };
const at = (path: string, body: string) => ({ path, line: 1, body });
const subjects = async (story: Story) =>
  story.git("log", "--reverse", "--format=%s", `main..${(await story.pull()).head.sha}`).split("\n");

describe.each(MODES)("$mode", ({ app }) => {
  test("a review is answered at the gate and in each thread, and its author is asked again", async () => {
    const story = await started({ ...BUG, app, marks: "[[builder: flaw]]" });
    const report = (await story.comments()).findLast(({ body }) => body?.includes("QA review: Approved"));
    expect(report?.body).toContain("Fixed: **Search is case-sensitive**");
    expect(await story.last()).toContain("> Added `search` and its tests.");
    expect(await story.last()).toMatch(new RegExp(`/pull/2/files\\).*#issuecomment-${report?.id}\\)`));

    const comments = [at("src/search.js", "Say what it does."), at("test/search.test.js", "Test an accent.")];
    await story.review("REQUEST_CHANGES", "admin", { body: "Two things.", comments });
    expect((await story.pull()).requested_reviewers?.map(({ login }) => login)).toEqual(["admin"]);
    expect((await subjects(story)).slice(0, 3)).toEqual([
      "Add a search by title",
      "Add a search by title",
      "Follow the review of the search",
    ]);

    const refusal = "[[builder: decline A regular expression would be slower.]]";
    await story.review("REQUEST_CHANGES", "admin", { comments: [at("src/search.js", `Use a pattern. ${refusal}`)] });
    expect(await story.last()).toMatch(/changed nothing\*\* in answer to admin.*\n\n> A regular expression would be/);
    expect(story.roles().slice(-2)).toEqual(["describe", "builder"]);
    const reviews = story.stage.repo.pulls[0]?.pull.reviews.filter(({ user }) => user.type === "Bot") ?? [];
    expect(reviews.map((review) => review.comments.map(({ body }) => /\*\*(.*?)\*\*/.exec(body)?.[1]))).toEqual([
      ["Changed", "This file was not changed."],
      ["Not changed."],
    ]);
    expectTranscript(story, "review-answered");
  });
});

test("an agent that finds nothing to build stops the run for a person, and `/revise` carries on", async () => {
  const story = await started({ marks: "[[builder: nothing `search` is there already.]]" });
  await story.say("/approve");
  await story.say("/approve");
  expect(story.roles()).toEqual(["spec", "planner", "builder"]);
  expect(await story.last()).toMatch(/found nothing to do\n\n> `search` is there already/);
  expect((await story.checks()).towpath).toBe("pending");
  await story.say("/revise It does not ignore case.");
  expect(await story.last()).toContain("Review the code");
  expectTranscript(story, "nothing-to-build");
});

test("with nothing to build and no pull request, `/cancel` ends the run", async () => {
  const story = await started({ ...BUG, marks: "[[builder: nothing It cannot be reproduced.]]" });
  expect(await story.last()).toContain("`/cancel`");
  expect((await story.say("/cancel")).reply).toContain("The run has ended");
  expect([story.roles(), await story.pulls()]).toEqual([["builder"], []]);
});

test("the command line shows the summary, a revision that changed nothing, and nothing to do", async () => {
  const project = withAgent({}, { test: "test ! -f broken" });
  const spec = "spec=Search [[builder: nothing It is there already.]] [[builder: flaw]]";
  const first = await project.towpath("run", "spec-plan-build", "-i", spec, "-i", "type=bug");
  const id = /Run ID: (\w+)/.exec(first.stdout)?.[1];
  expect(first.stdout).toMatch(
    /found nothing to do.*\n +It is there already\.[\s\S]*towpath revise \w+ .*\n +towpath cancel/,
  );
  expect((await project.towpath("revise", id, "It is not.")).stdout).toContain("Added `search` and its tests.");
  project.write({ broken: "" });
  const { stdout } = await project.towpath("revise", id, "Rename it. [[builder: decline The name is public.]]");
  expect(stdout).toMatch(/Its last round changed nothing\.\n +The name is public\./);
  expect(stdout).toContain("Review: checks failed; no other objection");
});

test("in `converge`, a first request for changes may leave the spec as it is", async () => {
  const run = await begin({ questionRounds: 0 });
  const { stdout } = await run.towpath("revise", run.state.run_id, "Say that case is ignored. [[decline]]");
  expect(stdout).toMatch(/It changed nothing\.\n +It says that already\.[\s\S]*Gate \S*clarified/);
});
