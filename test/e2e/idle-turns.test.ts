import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { withAgent } from "../cli/with-agent.js";
import { openCatalogStory, type Twists } from "../scenarios/catalog-stage.js";

/** The default workflow at its last gate. `say` gives the roles that a command set to work. */
async function atReview(twists: Twists) {
  const { story, calls, skip } = await openCatalogStory({ keepsCode: true, ...twists });
  const say = async (command: string) => {
    const before = calls().length;
    skip(3600);
    await story.say(command);
    const roles = calls().map(({ role }) => role);
    // A failing check is tried more than once.
    return roles.slice(before).filter((role, index, all) => role !== "checks" || all[index - 1] !== role);
  };
  await story.label("towpath:spec-plan-build");
  await say("/approve");
  return { story, say, calls, first: await say("/approve") };
}

test("a revision that changes nothing pays only for the Builder, and one that changes a file for all", async () => {
  const { story, say } = await atReview({});
  expect(await say("/revise Is the order stable?")).toEqual(["builder"]);
  expect(await story.last()).toMatch(/### ✋ Review the code.*changed nothing/s);
  expect(await story.status()).toContain("its last result stands");
  expect(await story.checks()).toMatchObject({
    towpath: "pending",
    "towpath/qa": "success",
    "towpath/checks": "success",
  });
  expect(await say("/revise Are you sure?")).toEqual(["builder"]);
  expect(await say("/qa")).toEqual(["checks", "qa", "describe"]);
  expect(await say("/describe")).toEqual(["describe"]);
  expect(await say("/revise Add wish-1.")).toEqual(["builder", "checks", "qa", "describe"]);
});

test("a rejection that the Builder only disputes stands, until a person has a say", async () => {
  const { story, say, calls, first } = await atReview({ rejections: 2 });
  expect(first).toEqual(["builder", "checks", "qa", "builder", "describe"]);
  expect(await story.checks()).toMatchObject({ "towpath/qa": "failure" });
  expect(await say("/fix")).toEqual(["builder"]);
  expect(await say("/qa")).toEqual(["checks", "qa", "describe"]);
  expect(calls().findLast(({ role }) => role === "qa")?.prompt).toContain("# Why nothing changed");
  expect(await say("/revise That finding is as I want it.")).toEqual(["builder", "qa"]);
  expect(await story.checks()).toMatchObject({ "towpath/qa": "success" });
});

test("a failing check that the Builder leaves alone ends the loop, and runs again on `/retry`", async () => {
  const twists = { failingChecks: 2 };
  const { story, say, first } = await atReview(twists);
  expect(first).toEqual(["builder", "checks", "qa", "builder", "describe"]);
  expect(await story.checks()).toMatchObject({ "towpath/checks": "failure" });
  expect(await say("/retry")).toContain("checks");
  expect(await story.checks()).toMatchObject({ "towpath/checks": "success" });
});

test("a check that fails again on `/retry` is said to, once", async () => {
  const { story } = await atReview({ failingChecks: 99 });
  const { replies } = await story.say("/retry");
  expect(
    replies.filter((body) => /### ✋ Review the code.*`\/retry` to run the failed check/s.test(body)),
  ).toHaveLength(1);
  expect((await story.say("/status")).replies).toHaveLength(1);
});

test("in a person's folder, an idle turn runs the checks again only after an edit", async () => {
  const project = withAgent({}, { test: 'echo run >> "$HOME/runs"' });
  const { run_id: id } = await project.json("run", "spec-plan-build", "-i", "spec=Search", "-i", "type=bug");
  const runsAfter = async (...command: string[]) => {
    writeFileSync(join(project.env.HOME as string, "runs"), "");
    await project.towpath(...command);
    return readFileSync(join(project.env.HOME as string, "runs"), "utf8").length > 0;
  };
  const decline = ["revise", id, "Rename it. [[builder: decline It is public.]]"];
  expect(await runsAfter(...decline)).toBe(false);
  project.write({ "notes.txt": "Edited.\n" });
  expect(await runsAfter(...decline)).toBe(true);
  expect(await runsAfter(...decline)).toBe(false);
});
