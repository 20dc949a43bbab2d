import { expect, test } from "@jest/globals";
import { JudgedProject, NOTES } from "../methods/judge/judged-project.js";
import { nodeTest, SEARCH } from "../playground/scripted/evidence-plays.mjs";
import { SPEC_KIT } from "../playground/scripted/spec-kit-files.js";
import { expectTranscript, scene } from "../scenarios/scene.js";

test("speckit: an edited spec is kept once, then has the work revised, and later requests reach their steps", async () => {
  const story = await scene({ files: SPEC_KIT, config: { workflow: "speckit" } });
  const spec = "specs/001-search-notes-by-title/spec.md";
  const edit = async (line: string) => story.push({ [spec]: `${await story.file(spec)}\n${line}\n` });
  await story.label();
  await story.say("/approve");
  await story.say("/approve");

  await edit("A typo is gone.");
  await story.say("/approve --keep");
  expect([story.roles().length, (await story.checks()).towpath]).toEqual([4, "success"]);
  expect(await story.status()).toContain("writer, who said that the later work still holds");

  const edited = await edit("4. Accents do not matter.");
  await story.say("/approve");
  expect(story.roles().slice(4)).toEqual(["planner", "tasks", "builder"]);
  for (const { prompt } of story.stage.agentCalls().slice(4)) expect(prompt).toContain("+4. Accents do not matter.");
  expect([(await story.checks(edited)).towpath, (await story.checks()).towpath]).toEqual(["pending", "success"]);
  expectTranscript(story, "speckit");

  const { data: files } = await story.stage.github
    .client("writer")
    .pulls.listFiles({ ...story.stage.repo.params, pull_number: (await story.pull()).number });
  const path = files.find(({ filename }) => filename.startsWith("src/"))?.filename;
  await story.review("REQUEST_CHANGES", "writer2", { comments: [{ path, line: 1, body: "Use a map." }] });
  expect(story.roles().slice(7)).toEqual(["builder"]);
  expect(story.stage.agentCalls()[7].prompt).toContain("Use a map.");
  expect((await story.said()).join()).toContain('@writer2 Your request went to "Implement the tasks"');

  await story.say("/revise spec: Ignore accents.");
  await story.say("/approve");
  expect(story.stage.agentCalls().at(-1)?.prompt).toMatch(/# Changed documents.*<changes>.*\+.*Ignore accents/s);
}, 600_000);

test("a plan that is edited after `/qa` skipped the Builder is still built, and a refusal's command keeps `--keep`", async () => {
  const story = await scene({
    config: { workflows: { "spec-plan-build": { inputs: { auto_plan: true, auto_qa: false } } } },
    marks: "[[qa: exit 1 unless ready.txt]]",
  });
  const plan = "specs/001-search-notes-by-title/plan.md";
  await story.label();
  await story.say("/approve");
  await story.say("/qa");
  const calls = story.roles().length;

  await story.push({ [plan]: "Use a map.\n", "ready.txt": "" });
  await story.say("/retry");
  expect((await story.said()).join()).toContain('Approving has it revised: "Build the change"');
  await story.say("/approve plan");
  expect(story.roles()[calls]).toBe("builder");
  expect(story.stage.agentCalls()[calls].prompt).toContain("+Use a map.");

  const seen = (await story.pull()).head.sha;
  await story.push({ [plan]: "Use a Map.\n" });
  const { reply } = await story.say(`/approve ${seen} --keep`);
  const advice = /send `(.*?)`/.exec(reply)?.[1] as string;
  expect(advice).toMatch(/^\/approve plan \w{7} --keep$/);
  const before = story.roles().length;
  await story.say(advice);
  await story.say("/qa");
  expect(story.roles().slice(before)).not.toContain("builder");
  expect(await story.checks()).toMatchObject({ "towpath/plan": "success", "towpath/qa": "success" });
}, 600_000);

test("with evidence=true, spec-plan-build has its criteria judged, and again after a change to them or to a test", async () => {
  const finds = (count) => `assert.equal(search(Array(${count}).fill({ title: "a" }), "")?.length, ${count});`;
  const tests = {
    AC1: SEARCH.tests["1.1"],
    AC2: SEARCH.tests["1.2"],
    AC3: nodeTest("finds all", ["search", "search"], finds(2), finds(3)),
  };
  const project = new JudgedProject(NOTES, { tests, stubs: SEARCH.stubs, builds: { all: SEARCH.builds["1.2"] } });
  const { run_id } = await project.json("run", "spec-plan-build", "-i", "spec=Search", "-i", "evidence=true");
  await project.json("approve", run_id);
  const built = await project.towpath("approve", run_id);
  expect(built.stdout).toMatch(/3 of 3 criteria green.*ready to merge/s);
  const roles = () => project.calls().map(({ role }) => role);
  expect(roles()).toEqual(["spec", "planner", "tester", "builder", "qa"]);
  expect(await project.json("verify")).toMatchObject({ holds: true });

  const spec = "specs/001-search/spec.md";
  project.git("checkout", "--quiet", "--force", project.git("branch", "--list", "towpath/*").trim());
  project.write({ [spec]: project.read(spec).replace("every note", "all of the notes") });
  project.git("commit", "--quiet", "--all", "--message=Reword");
  expect((await project.json("approve", run_id)).gate.step_id).toBe("spec");
  const revised = await project.towpath("approve", run_id);
  expect(roles().slice(5)).toEqual(["planner", "tester", "builder", "builder", "qa"]);
  expect(revised.stdout).toMatch(/3 of 3 criteria green.*ready to merge/s);

  const cheated = await project.towpath("revise", run_id, `[[builder: write ${tests.AC1.file} // Gone.]]`);
  expect(cheated.stdout).toContain("The tests do not show that all of the work is done.");
}, 600_000);
