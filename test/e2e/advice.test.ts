import { expect, test } from "@jest/globals";
import { moveRef } from "../local-github/index.js";
import { CATALOG_IDS } from "../playground/scripted/catalog-files.js";
import { Story } from "../playground/story.js";
import { CODE, openCatalogStory, type Twists } from "../scenarios/catalog-stage.js";
import { expectOutput } from "../scenarios/expected-output.js";
import { type Entrance, walkOffers } from "../scenarios/offer-walk.js";
import { commitOn } from "../simulation/memory-repository.js";

const always = ["/pause", "/cancel"];

const byLabel = (workflow: string, twists: Twists = {}, path: string[] = []): Entrance => ({
  async open() {
    const play = await openCatalogStory(twists);
    await play.story.label(`towpath:${workflow}`);
    return play;
  },
  path,
  always,
  misfit: true,
});

const onOwnPull = (command: string, twists: Twists): Entrance => ({
  async open() {
    const play = await openCatalogStory(twists);
    const { stage, params } = play.story;
    const main = stage.repo.branchTip("main") as string;
    const commit = commitOn(stage.repo, [main], stage.repo.git.writeTree(main, { [CODE]: "Mine\n" }), "Search");
    moveRef(stage.repo, stage.github.actor("writer"), "refs/heads/mine", commit);
    const { data } = await play.story
      .as("writer")
      .pulls.create({ ...params, head: "mine", base: "main", title: "Search" });
    const story = new Story(stage, data.number);
    await story.say(command);
    return { ...play, story };
  },
  // A fix leaves the pull request when it ends, and no run is left to take other commands.
  ...(command === "/qa" && { always, misfit: true }),
});

const withInputs = (inputs: object) => ({ workflows: { "spec-plan-build": { inputs } } });
const task = (twists: Twists) => byLabel("spec-plan-build", { labels: ["task"], ...twists });
const TWO_CALLS = { budget: { calls: 2 } };

const WALKS: Record<string, Entrance[]> = {
  "spec-plan-build": [
    byLabel("spec-plan-build"),
    task({}),
    task({ asks: "builder" }),
    byLabel("spec-plan-build", { idles: "spec" }),
    task({ config: TWO_CALLS }),
    task({ rejections: 1, config: withInputs({ auto_fix: false }) }),
    task({ failingChecks: 2, config: withInputs({ qa_rounds: 1 }) }),
    task({ config: withInputs({ auto_qa: false }) }),
  ],
  speckit: [
    byLabel("speckit"),
    byLabel("speckit", { findsNothing: "spec" }),
    byLabel("speckit", { asks: "spec" }),
    byLabel("speckit", { idles: "spec" }),
    byLabel("speckit", { failingChecks: 2 }, ["/approve", "/approve"]),
  ],
  converge: [
    byLabel("converge", { hasScreen: true }),
    byLabel("converge", { asks: "clarify" }),
    byLabel("converge", { mismatches: 2, config: { workflows: { converge: { inputs: { analyze_attempts: 1 } } } } }, [
      "/approve",
      "/tick all",
    ]),
    byLabel("converge", { idles: "specify" }),
    byLabel("converge", { config: { budget: { calls: 1 } } }),
  ],
  qa: [{}, { rejections: 1 }, { failingChecks: 2 }].map((twists) => onOwnPull("/qa", twists)),
  fix: [{}, { asks: "builder" }, { failingChecks: 4 }].map((twists) => onOwnPull("/fix Mind wish-0.", twists)),
};

test("each workflow of the catalog is walked", () => {
  expect([...Object.keys(WALKS), "evidence"].sort()).toEqual(CATALOG_IDS.toSorted());
});

test.each(Object.keys(WALKS))("every command that `%s` offers does what was said", async (workflow) => {
  const { broken, map } = await walkOffers(WALKS[workflow]);
  expectOutput(workflow, map);
  expect(broken).toEqual([]);
});
