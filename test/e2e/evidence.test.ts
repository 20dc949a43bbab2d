import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { kiroSpec } from "../methods/judge/judged-project.js";
import { SEARCH, specFiles } from "../playground/scripted/evidence-plays.mjs";
import { expectTranscript, scene } from "../scenarios/scene.js";

const TEST = SEARCH.tests["2.1"];
const OWN = kiroSpec(
  ["Remove a note", "It feels quick"],
  "- [ ] 1. Remove\n  - _Requirements: 1.1_\n- [ ] 2. Polish\n  - _Requirements: 1.2_\n",
);

async function judged(play: object, options: object) {
  const story = await scene({ sandbox: true, ...options });
  writeFileSync(join(story.stage.folder, "play.json"), JSON.stringify({ stubs: SEARCH.stubs, ...play }));
  return story;
}

test("`evidence` takes a feature from red tests to a green roll-up", async () => {
  const story = await scene({ files: specFiles("search"), issue: { body: "Build the spec in .kiro/specs/search." } });
  await story.label("towpath:evidence");
  await story.say("/again Filter the list by id, whatever it holds.");
  expectTranscript(story, "evidence");
  expect(await story.checks()).toMatchObject({ towpath: "success", "towpath/evidence": "success" });

  const calls = story.roles().length;
  await story.push({ ".kiro/specs/search/design.md": "# Design\n\nKeep an index of the words.\n" });
  expect(await story.checks()).toMatchObject({ towpath: "failure", "towpath/evidence": "failure" });
  expect((await story.said()).at(-1)).toContain("The design has changed since the code was built.");
  await story.say("/judge");
  expect(story.roles().slice(calls)).toEqual(["builder"]);
  expect(story.stage.agentCalls().at(-1).prompt).toMatch(/Keep an index of the words.*Bring what is built in line/s);
  expect(await story.checks()).toMatchObject({ towpath: "success", "towpath/evidence": "success" });
});

test("on a pull request: a waiver, a hand-over, evidence in the status comment, and a check that goes stale and says why", async () => {
  const count = (text) => `git cat-file --batch-all-objects --batch | grep -ac '${text}'`;
  const snoop = { $: `echo "$(${count("remove(.{ id: 1")}) $(${count("id: 7")})" > found.txt` };
  const story = await judged(
    { tests: { 1.1: TEST }, untestable: { 1.2: "It is a feeling." }, builds: { 1: [snoop, ...SEARCH.builds[2]] } },
    {
      app: true,
      files: { ...OWN, ...specFiles("search") },
      config: { workflows: { evidence: { inputs: { attempts: 1 } } } },
    },
  );
  await story.say("/run evidence feature=own");
  expect((await story.say("/waive 1.9 I tried it.")).reactions).toEqual(["confused"]);
  await story.say("/waive 1.2 I tried it.");
  expect((await story.say("/waive 1.2 It is settled already.")).reactions).toEqual(["confused"]);
  expect(await story.checks()).toMatchObject({ towpath: "pending" });
  expect(await story.file("found.txt")).toBeUndefined();
  const ref = story.git("for-each-ref", "--format=%(refname)", "refs/towpath/work/*/*/*set-aside*");
  expect(story.git("show", `${ref}:found.txt`)).toMatch(/^[1-9]\d* 0$/);
  expect(story.git("grep", "-l", "id: 7", "refs/towpath/runs/1")).not.toBe("");

  await story.say("/revise Use filter.");
  expect(story.stage.agentCalls()[2].prompt).toContain("Use filter.");
  expect(await story.checks()).toMatchObject({ towpath: "success", "towpath/evidence": "success" });
  const annotations = async () => {
    const check = (await story.checkRuns()).find(({ name }) => name === "towpath/evidence");
    const query = { ...story.params, check_run_id: check?.id ?? 0 };
    return (await story.as("reader").checks.listAnnotations(query)).data.map(({ message }) => message);
  };
  await story.push({ [TEST.file]: TEST.source.replace(/assert\.deep.*/, "") });
  expect(await story.checks()).toMatchObject({ towpath: "failure", "towpath/evidence": "failure" });
  expect(await annotations()).toEqual(["Task 1 is out of date.", "Criterion 1.1 is out of date."]);
  expect((await story.say("/judge")).reactions).toEqual(["eyes", "rocket"]);
  expect(await story.checks()).toMatchObject({ towpath: "success", "towpath/evidence": "success" });
  expect(await annotations()).toEqual([]);

  await story.push({ "src/remove.js": "export const remove = (notes) => notes;\n" });
  expect(await annotations()).toContainEqual(expect.stringMatching(/^The test of criterion 1.1 .* failed:\n.*equal/s));
  expectTranscript(story, "waiver-and-hand-over");
});

test("a bug without a bugfix spec is told to write one, whatever other specs there are", async () => {
  const story = await judged({}, { files: OWN, issue: { labels: ["bug"] } });
  await story.label("towpath:evidence");
  expect(story.roles()).toEqual([]);
  expectTranscript(story, "bug-without-spec");
});
