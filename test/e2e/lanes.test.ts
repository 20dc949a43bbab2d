import { expect, test } from "@jest/globals";
import { REQUEST, Story, stageFor } from "../scenarios/scene.js";

const LANES = [
  "Backlog",
  "Spec Ready",
  "Ready for Dev",
  "In Progress",
  "Blocked / Needs Input",
  "AI Review",
  "Human Review",
  "Closed",
];
const ACTIONS = [
  "/spec x",
  "/plan x",
  "/build",
  "/goal x",
  "/fix",
  "/qa",
  "/describe",
  "/approve",
  "/revise x",
  "/answer recommended",
  "/reset implementation",
  "/reset",
  "/cancel",
];

interface Row {
  lane: string;
  type: "feature" | "task";
  inputs?: object;
  marks?: string;
  /** What a person says after the label, to get there. */
  path?: string[];
  /** For each action that is allowed: the agents that it sets to work, and the lane where the run next rests. Any other is refused. */
  allows: Record<string, [string, string]>;
}

const DELIVERED: [string, string] = ["builder qa describe", "Human Review"];
const GOAL: [string, string] = ["builder goal builder goal qa describe", "Human Review"];
const ENDS = { "/reset": ["", "Backlog"], "/cancel": ["", "Closed"] } satisfies Row["allows"];

const TABLE: Row[] = [
  {
    lane: "Backlog",
    type: "feature",
    path: ["/reset"],
    allows: { "/spec x": ["spec", "Spec Ready"], "/approve": ["spec", "Spec Ready"], ...ENDS },
  },
  {
    lane: "Backlog",
    type: "task",
    path: ["/reset"],
    allows: {
      "/spec x": ["spec", "Spec Ready"],
      "/plan x": ["planner", "Ready for Dev"],
      "/build": DELIVERED,
      "/approve": DELIVERED,
      "/goal x": GOAL,
      ...ENDS,
    },
  },
  {
    lane: "Spec Ready",
    type: "feature",
    allows: {
      "/spec x": ["spec", "Spec Ready"],
      "/revise x": ["spec", "Spec Ready"],
      "/plan x": ["planner", "Ready for Dev"],
      "/approve": ["planner", "Ready for Dev"],
      ...ENDS,
    },
  },
  {
    lane: "Spec Ready",
    type: "task",
    inputs: { with_spec: true },
    allows: {
      "/spec x": ["spec", "Spec Ready"],
      "/revise x": ["spec", "Spec Ready"],
      "/plan x": ["planner", "Ready for Dev"],
      "/approve": ["planner", "Ready for Dev"],
      "/build": DELIVERED,
      "/goal x": GOAL,
      ...ENDS,
    },
  },
  {
    lane: "Ready for Dev",
    type: "feature",
    inputs: { auto_plan: true },
    allows: {
      "/spec x": ["spec", "Ready for Dev"],
      "/plan x": ["planner", "Ready for Dev"],
      "/revise x": ["planner", "Ready for Dev"],
      "/build": DELIVERED,
      "/approve": DELIVERED,
      "/goal x": GOAL,
      ...ENDS,
    },
  },
  {
    lane: "In Progress",
    type: "task",
    inputs: { auto_fix: false },
    marks: "[[builder: flaw]]",
    allows: {
      "/fix": DELIVERED,
      "/revise x": DELIVERED,
      "/goal x": GOAL,
      "/reset implementation": ["", "Backlog"],
      ...ENDS,
    },
  },
  {
    lane: "Blocked / Needs Input",
    type: "task",
    inputs: { auto_fix: false },
    marks: "[[builder: ask]]",
    allows: {
      "/answer recommended": DELIVERED,
      "/qa": ["qa", "In Progress"],
      "/goal x": ["builder", "Blocked / Needs Input"],
      "/revise x": ["", "Blocked / Needs Input"],
      "/reset implementation": ["", "Backlog"],
      ...ENDS,
    },
  },
  {
    lane: "AI Review",
    type: "task",
    inputs: { auto_qa: false, with_spec: true, auto_plan: true, auto_build: true },
    allows: {
      "/qa": ["qa describe", "Human Review"],
      "/approve": ["", "Human Review"],
      "/revise x": ["builder", "AI Review"],
      "/goal x": ["builder goal", "AI Review"],
      "/reset implementation": ["", "Ready for Dev"],
      ...ENDS,
    },
  },
  {
    lane: "Human Review",
    type: "task",
    allows: {
      "/approve": ["", "Human Review"],
      "/revise x": DELIVERED,
      "/qa": ["qa describe", "Human Review"],
      "/describe": ["describe", "Human Review"],
      "/goal x": ["builder goal qa describe", "Human Review"],
      "/reset implementation": ["", "Backlog"],
      ...ENDS,
    },
  },
  { lane: "Closed", type: "task", path: ["/cancel"], allows: {} },
];

const laneOf = async (story: Story) => (await story.labels()).filter((label) => LANES.includes(label)).join();

test.each(TABLE)(
  "in $lane, a $type allows its actions and refuses the others",
  async ({ lane, type, inputs, marks = "", path = [], allows }) => {
    const stage = await stageFor({ config: { workflows: { "spec-plan-build": { inputs: inputs ?? {} } } } });
    stage.github.quotas.enabled = false;
    // One issue for each allowed action and one for all the refused ones, brought to the lane side by side.
    const stories: Story[] = [];
    for (const _ of [...Object.keys(allows), "refused"]) {
      stories.push(await Story.open(stage, { body: `${REQUEST} ${marks}`, labels: [type, "towpath"] }));
    }
    await stage.github.settled();
    for (const command of path) await Promise.all(stories.map((story) => story.say(command)));
    const refusing = stories.pop() as Story;
    expect(await laneOf(refusing)).toBe(lane);

    const listed = [...(await refusing.status()).matchAll(/^- `(\/[a-z ]+?)(?: <.*>)?`/gm)].map(
      ([, command]) => command,
    );
    const offered = Object.keys(allows).map((action) => action.replace(/ x$/, ""));
    // `/cancel` goes without saying, and `/answer` and a kept `/revise` are not the lane's own.
    const implied = ["/cancel", "/answer recommended", ...(lane.startsWith("Blocked") ? ["/revise"] : [])];
    expect(listed.map((command) => command?.replace("/reject", "/revise")).sort()).toEqual(
      offered.filter((action) => !implied.includes(action)).sort(),
    );

    const before = stage.agentCalls().length;
    const refused = ACTIONS.filter((action) => !(action in allows));
    stage.github.faults.dropEvents("issue_comment", { times: refused.length - 1 });
    const posted = [];
    for (const action of refused) posted.push(await refusing.post(action));
    const taken = await Promise.all(Object.keys(allows).map((action, index) => (stories[index] as Story).post(action)));
    await stage.github.settled();

    const calls = stage.agentCalls().slice(before);
    const rolesFor = ({ issue }: Story) =>
      calls
        .filter(({ feature }) => Number(feature.slice(6, 9)) === issue)
        .map(({ role }) => role)
        .join(" ");
    const outcomes: Row["allows"] = {};
    for (const [index, action] of Object.keys(allows).entries()) {
      const story = stories[index] as Story;
      expect([action, await story.reactions(taken[index]?.id as number)]).not.toEqual([action, ["confused"]]);
      outcomes[action] = [rolesFor(story), await laneOf(story)];
    }
    expect(outcomes).toEqual(allows);
    for (const { id, body } of posted) expect([body, await refusing.reactions(id)]).toEqual([body, ["confused"]]);
    expect([rolesFor(refusing), await laneOf(refusing)]).toEqual(["", lane]);
  },
);
