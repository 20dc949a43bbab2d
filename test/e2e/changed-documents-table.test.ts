import { describe, expect, test } from "@jest/globals";
import { globFor } from "../../src/engine/staleness/documents.js";
import { matcher } from "../../src/globs.js";
import { moveRef } from "../local-github/index.js";
import { SPEC_KIT } from "../playground/scripted/spec-kit-files.js";
import { Story } from "../playground/story.js";
import { type MemoryAgent, startMemoryStage } from "../scenarios/memory-stage.js";
import { commitOn } from "../simulation/memory-repository.js";

const FOLDER = "specs/001-search-notes-by-title";
const [SPEC, PLAN, TASKS] = ["spec", "plan", "tasks"].map((name) => `${FOLDER}/${name}.md`);
const FILES = { spec: SPEC, planner: PLAN, tasks: TASKS, builder: "src/search.js" };
const COMMANDS = { Specify: "spec", Plan: "planner", List: "tasks", Implement: "builder" };

/** Spec Kit's own file, with neither `produces` nor `covers`. */
const UPSTREAM = {
  workflow: { id: "upstream", name: "Upstream" },
  steps: [
    { id: "specify", command: "speckit.specify" },
    { id: "review-spec", type: "gate", message: "Spec?" },
    { id: "plan", command: "speckit.plan" },
    { id: "review-plan", type: "gate", message: "Plan?" },
    { id: "tasks", command: "speckit.tasks" },
    { id: "implement", command: "speckit.implement" },
  ],
};

interface Row {
  name: string;
  workflow: string;
  inputs?: object;
  /** How many gates are approved before the change. */
  approvals: number;
  /** The roles that change their file when they revise it. */
  revises?: string[];
  /** What the Builder also writes, the first time. */
  builderWrites?: Record<string, string>;
  /** A push or a comment, the agents that it sets to work, and what the roll-up then says. */
  moves: [Record<string, string> | string, string, string][];
}

const PASSED = "success";
const at = (gate: string) => `Waiting: Review the ${gate}`;
const EDIT = { [SPEC]: "Edited\n" };

const TABLE: Row[] = [
  {
    name: "an edited spec is approved again, and all that followed is revised",
    workflow: "speckit",
    approvals: 2,
    moves: [
      [EDIT, "", at("spec")],
      ["/approve", "planner tasks builder", PASSED],
      [{ [SPEC]: "Edited again\n" }, "", at("spec")],
      ["/approve", "planner tasks builder", PASSED],
    ],
  },
  {
    name: "a revised plan is approved before it is built",
    workflow: "speckit",
    approvals: 2,
    revises: ["planner", "builder"],
    moves: [
      [EDIT, "", at("spec")],
      ["/approve", "planner", at("plan")],
      ["/approve", "tasks builder", PASSED],
    ],
  },
  {
    name: "`--keep` calls no agent, and holds for that one edit",
    workflow: "speckit",
    approvals: 2,
    moves: [
      [EDIT, "", at("spec")],
      ["/approve —Keep only a typo", "", PASSED],
      [{ "README.md": "Other\n" }, "", PASSED],
      [{ [SPEC]: "Edited again\n" }, "", at("spec")],
      ["/approve", "planner tasks builder", PASSED],
    ],
  },
  {
    name: "`--keep` for the spec says nothing of an edited plan",
    workflow: "speckit",
    approvals: 2,
    moves: [
      [{ ...EDIT, [PLAN]: "Edited\n" }, "", at("spec")],
      ["/approve --keep", "", at("plan")],
      ["/approve", "tasks builder", PASSED],
    ],
  },
  {
    name: "an edit that is taken back costs nothing",
    workflow: "speckit",
    approvals: 2,
    moves: [
      [EDIT, "", at("spec")],
      [{ [SPEC]: "- [ ] spec\n" }, "", at("spec")],
      ["/approve", "", PASSED],
    ],
  },
  {
    name: "the tasks have no gate: an edit is built at once, and a tick is no edit",
    workflow: "speckit",
    approvals: 2,
    builderWrites: { [TASKS]: "- [ ] tasks\n- [ ] noted by the Builder\n" },
    moves: [
      [{ [TASKS]: "- [x] tasks\n- [x] noted by the Builder\n" }, "", PASSED],
      [{ [TASKS]: "- [ ] another\n" }, "builder", PASSED],
    ],
  },
  {
    name: "a waiting plan is revised for an edited spec",
    workflow: "speckit",
    approvals: 1,
    moves: [
      [EDIT, "", at("spec")],
      ["/approve", "planner", at("plan")],
      ["/approve", "tasks builder", PASSED],
    ],
  },
  {
    name: "the Builder's edit of the approved spec goes to its gate",
    workflow: "speckit",
    approvals: 1,
    builderWrites: EDIT,
    moves: [
      ["/approve", "tasks builder", at("spec")],
      ["/approve", "planner tasks builder", PASSED],
    ],
  },
  {
    name: "with no keys at all, the feature's Markdown files are the documents",
    workflow: "upstream",
    approvals: 2,
    moves: [
      [{ "src/search.js": "Mine\n" }, "", PASSED],
      [EDIT, "planner", "Waiting: review-plan"],
      ["/approve", "tasks builder", PASSED],
    ],
  },
  {
    name: "the build and QA wait for the edited spec's approval, and are then done once",
    workflow: "spec-plan-build",
    approvals: 3,
    moves: [
      [EDIT, "", at("spec")],
      ["/approve", "planner builder qa describe", at("code")],
      ["/approve", "", PASSED],
    ],
  },
  {
    name: "`--keep` spares QA too, but not for code that came with the edit",
    workflow: "spec-plan-build",
    approvals: 2,
    moves: [
      [EDIT, "", at("spec")],
      ["/approve --keep", "", at("code")],
      [{ [SPEC]: "Edited again\n", "src/search.js": "Mine\n" }, "", at("spec")],
      ["/approve --keep", "qa", at("code")],
    ],
  },
  {
    name: "with `auto_plan`, an edited spec is planned for at once",
    workflow: "spec-plan-build",
    inputs: { auto_plan: true },
    approvals: 2,
    moves: [[EDIT, "planner builder qa describe", at("code")]],
  },
  {
    name: "a spec that its agent was asked to change has the plan revised",
    workflow: "spec-plan-build",
    approvals: 1,
    moves: [
      ["/spec Mention accents", "spec", at("spec")],
      ["/approve", "planner", at("plan")],
    ],
  },
];

function play(calls: { role: string; prompt: string }[], { revises = [], builderWrites }: Row): MemoryAgent {
  const result = (value: object) => `<towpath-result>${JSON.stringify(value)}</towpath-result>`;
  return ({ prompt, written }) => {
    const named = /^# Role: (\w+)/m.exec(prompt)?.[1].toLowerCase();
    const role = named ?? COMMANDS[/(\w+) it\./.exec(prompt)?.[1] ?? ""];
    const isFirst = !calls.some((call) => call.role === role);
    calls.push({ role, prompt });
    if (role === "describe") return result({ title: "Search", body: "Adds a search." });
    if (role === "qa") {
      const criteria = [{ id: "1", text: "It finds notes.", met: true, evidence: "The test." }];
      return result({ verdict: "approved", summary: "Read it.", criteria, findings: [] });
    }
    if (isFirst) Object.assign(written, { [FILES[role]]: `- [ ] ${role}\n` }, role === "builder" && builderWrites);
    else if (revises.includes(role) || prompt.includes("# Requested changes")) written[FILES[role]] = "Revised\n";
    return "Done.";
  };
}

async function begin(row: Row) {
  const calls: { role: string; prompt: string }[] = [];
  const config = { workflow: row.workflow, test: "true", workflows: { [row.workflow]: { inputs: row.inputs ?? {} } } };
  const stage = startMemoryStage(config, play(calls, row));
  const { repo } = stage;
  const commit = (branch: string, files: Record<string, string>) => {
    const parent = repo.branchTip(branch) as string;
    const made = commitOn(repo, [parent], repo.git.writeTree(parent, files), "By hand");
    moveRef(repo, stage.github.actor("writer"), `refs/heads/${branch}`, made);
  };
  commit("main", { ...SPEC_KIT, ".specify/workflows/upstream/workflow.yml": JSON.stringify(UPSTREAM) });
  const story = await (await Story.open(stage)).label();
  for (let approved = 0; approved < row.approvals; approved++) await story.say("/approve");

  const move = async (what: Record<string, string> | string) => {
    if (typeof what !== "string") commit((await story.pull()).head.ref, what);
    // A push starts no job on this stage. Naming the commit spares the wait after a new version.
    const sha = (await story.pull()).head.sha;
    await story.say(typeof what === "string" ? what.replace("/approve", `/approve ${sha}`) : "/status");
  };
  const rollUps = async () =>
    repo.statuses.get((await story.pull()).head.sha)?.filter(({ context }) => context === "towpath") ?? [];
  return { story, calls, move, rollUps };
}

describe.each(TABLE)("in $workflow", (row) => {
  test(row.name, async () => {
    const { calls, move, rollUps } = await begin(row);
    for (const [what, roles, standing] of row.moves) {
      const before = calls.length;
      await move(what);
      const [latest, ...earlier] = await rollUps();
      const called = calls.slice(before).map(({ role }) => role);
      const said = latest.state === "success" ? PASSED : latest.description;
      expect([what, called.join(" "), said]).toEqual([what, roles, standing]);
      if (standing !== PASSED) expect(earlier.map(({ state }) => state)).not.toContain("success");
    }
  });
});

test("each agent is told what changed since its own work", async () => {
  const { calls, move } = await begin(TABLE[1]);
  for (const [what] of TABLE[1].moves) await move(what);
  const told = calls.map(({ prompt }) => prompt.match(/^- specs\/.*/gm) ?? []);
  const [spec, plan] = [`- ${SPEC}`, `- ${PLAN}`];
  expect(told).toEqual([[], [], [], [], [spec], [spec, plan], [spec, plan]]);
  expect(calls.at(-1)?.prompt).toMatch(/<changes>.*\+Edited.*\+Revised.*<\/changes>/s);
});

describe("a request for changes", () => {
  const onLine = (path: string) => ({ comments: [{ path, line: 1, body: "Use a map." }] });
  /** Later steps have the request in the discussion, as one that was dealt with. */
  const withoutDealtWith = (prompt: string) => prompt.replace(/<comment .*"dealt with">[\s\S]*?<\/comment>/g, "");
  const heard = (calls: { role: string; prompt: string }[], words = "Use a map.") =>
    calls.map(({ role, prompt }) => (withoutDealtWith(prompt).includes(words) ? `${role}!` : role)).join(" ");
  const built = async (workflow: string) => {
    const run = await begin({ name: "", workflow, approvals: 2, moves: [] });
    return { ...run, since: run.calls.length };
  };

  test.each([
    ["speckit", onLine(FILES.builder), "builder!"],
    ["speckit", { body: "Use a map." }, "builder!"],
    ["speckit", onLine(TASKS), "tasks! builder"],
    ["speckit", onLine(SPEC), "spec!"],
    ["upstream", onLine(FILES.builder), "builder!"],
    ["upstream", onLine(PLAN), "planner!"],
    ["upstream", "/revise Use a map.", "builder!"],
  ])("of a finished %s run, %j, reaches the step that wrote it", async (workflow, request, roles) => {
    const { story, calls, since } = await built(workflow);
    if (typeof request === "string") await story.say(request);
    else await story.review("REQUEST_CHANGES", "writer2", request);
    expect(heard(calls.slice(since))).toBe(roles);
    expect((await story.said()).join()).toContain("Your request went to");
  });

  test("to the spec after the build has the later agents told what changed", async () => {
    const { story, calls, since, move } = await built("spec-plan-build");
    await story.say("/revise spec: Use a map.");
    await move("/approve");
    await move("/approve");
    expect(heard(calls.slice(since), "+Revised")).toBe("spec planner! builder! qa! describe!");
  });

  test.each([
    [["/revise Shorter.", "/revise Use a map."], "builder! qa! describe"],
    [["/pause", "/revise Shorter.", "/revise Use a map.", "/continue"], "builder! qa! describe"],
    [["/revise Shorter.", "/revise spec: Use a map."], "spec!"],
  ])("waits behind no other step: %j", async (comments, roles) => {
    const { story, calls, since, move } = await built("spec-plan-build");
    const { faults } = story.stage.github;
    faults.holdEvents();
    for (const [index, body] of comments.entries()) await story.post(body, index % 2 ? "writer2" : "writer");
    faults.release((events) => events.slice(-1));
    await story.settled();
    expect(heard(calls.slice(since))).toBe(roles);
    expect(heard(calls, "# Changed documents")).not.toContain("!");
    if (roles === "spec!") for (const _gate of ["spec", "plan"]) await move("/approve");
    expect(heard(calls.slice(since), "Shorter.").match(/builder!?/g)).toEqual(["builder!"]);
  });
});

test.each(["specs/[a] (b)/c*.md", "!x/{a,b}+@|?.md", "a\\b.md"])("the document %s is matched by its name", (file) => {
  expect([file, "specs/a (b)/cd.md", "x/a.md"].filter(matcher([globFor(file)]))).toEqual([file]);
});
