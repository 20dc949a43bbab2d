import { describe, expect, test } from "@jest/globals";
import { Story } from "../playground/story.js";
import { type MemoryAgent, startMemoryStage } from "../scenarios/memory-stage.js";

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
  /** What the Builder does the first time, in place of sound work. */
  builder?: "errs" | "asks";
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
      "/spec x": ["spec planner", "Ready for Dev"],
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
    builder: "errs",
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
    builder: "asks",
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
      "/goal x": ["builder goal builder goal", "AI Review"],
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
      "/goal x": GOAL,
      "/reset implementation": ["", "Backlog"],
      ...ENDS,
    },
  },
  { lane: "Closed", type: "task", path: ["/cancel"], allows: {} },
];

const result = (value: object) => `<towpath-result>${JSON.stringify(value)}</towpath-result>`;

/** Plays each role, and adds it to `roles`. QA approves all but faulty work, and a goal is met at the second look. */
function playRoles(roles: string[], { builder }: Row): MemoryAgent {
  const count = (role: string) => roles.filter((played) => played === role).length;
  return ({ prompt, written }) => {
    const role = /^# Role: (\w+)/m.exec(prompt)?.[1].toLowerCase() as string;
    roles.push(role);
    if (role === "describe") return result({ title: "Search", body: "Adds a search." });
    if (role === "goal") return result({ met: count("goal") > 1, reason: "As it stands." });
    if (role === "qa") {
      const met = count("builder") > (builder ? 1 : 0);
      const criteria = [{ id: "1", text: "It finds notes.", met, evidence: "The test." }];
      return result({ verdict: met ? "approved" : "rejected", summary: "Read it.", criteria, findings: [] });
    }
    if (role === "builder" && builder === "asks" && !prompt.includes("\nA: "))
      return '<towpath-questions>[{"text": "Which?", "options": ["A", "B"], "recommended": 1}]</towpath-questions>';
    const named = /^- You must write: `([^`*]+)`/m.exec(prompt)?.[1];
    written[named ?? "src/search.js"] = `Version ${roles.length}\n`;
    return "Done.";
  };
}

const laneOf = async (story: Story) => (await story.labels()).filter((label) => LANES.includes(label)).join();

async function bringToLane(row: Row) {
  const roles: string[] = [];
  const config = { workflows: { "spec-plan-build": { inputs: row.inputs ?? {} } } };
  const story = await Story.open(startMemoryStage(config, playRoles(roles, row)), { labels: [row.type] });
  await story.label();
  for (const command of row.path ?? []) await story.say(command);
  expect(await laneOf(story)).toBe(row.lane);
  const before = roles.length;
  return { story, outcome: async () => [roles.slice(before).join(" "), await laneOf(story)] };
}

test("in Human Review, /fix takes a failing check that QA did not reject", async () => {
  const roles: string[] = [];
  const config = { test: "npm test", workflows: { "spec-plan-build": { inputs: { qa_rounds: 1 } } } };
  const shell = () => (roles.filter((role) => role === "builder").length > 1 ? 0 : 1);
  const agent = playRoles(roles, { lane: "Human Review", type: "task", allows: {} });
  const story = await Story.open(startMemoryStage(config, agent, { shell }), { labels: ["task"] });
  await story.label();
  expect([await laneOf(story), await story.last()]).toEqual(["Human Review", expect.stringContaining("`/fix")]);
  expect((await story.say("/fix")).reactions).toEqual(["rocket"]);
  expect(await story.checks()).toMatchObject({ "towpath/checks": "success" });
});

describe.each(TABLE)("in $lane, a $type", (row) => {
  const allowed = Object.keys(row.allows);

  for (const action of allowed) {
    test(`takes ${action}`, async () => {
      const { story, outcome } = await bringToLane(row);
      expect((await story.say(action)).reactions).not.toContain("confused");
      expect(await outcome()).toEqual(row.allows[action]);
    });
  }

  test("offers its actions, and refuses the others", async () => {
    const { story, outcome } = await bringToLane(row);
    const listed = [...(await story.status()).matchAll(/^- `(\/[a-z ]+?)(?: <.*>)?`/gm)].map(([, command]) => command);
    // `/cancel` goes without saying, and `/answer` and a kept `/revise` are not the lane's own.
    const implied = ["/cancel", "/answer recommended", ...(row.builder === "asks" ? ["/revise"] : [])];
    const offered = allowed.map((action) => action.replace(/ x$/, "")).filter((action) => !implied.includes(action));
    expect(listed.sort()).toEqual(offered.sort());

    for (const action of ACTIONS.filter((action) => !allowed.includes(action)))
      expect([action, (await story.say(action)).reactions]).toEqual([action, ["confused"]]);
    expect(await outcome()).toEqual(["", row.lane]);
  });
});
