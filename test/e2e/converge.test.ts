import { expect, test } from "@jest/globals";
import { CONVERGE_AGENT, convergeFiles, type Script } from "../methods/tasks/converge-project.js";
import { scene } from "../scenarios/scene.js";

const FEATURE = "specs/001-search-notes-by-title";

const convergeScene = (script: Script, config = {}, mayFail = false) =>
  scene({ files: convergeFiles(script), script: CONVERGE_AGENT, config: { workflow: "converge", ...config }, mayFail });

test("a feature without screens takes four comments, and its verdict holds only for the code that it judged", async () => {
  const story = await convergeScene({ questionRounds: 1 });
  await story.label();
  expect((await story.said()).join("\n")).toMatch(/\[`specs\/[^`]*spec.md`\]\(\.\.\/blob\/[0-9a-f]{40}\/specs\//);
  await story.say("/answer recommended");
  expect((await story.say("/approve")).reply).toMatch(
    /\n- `\/tick <numbers>` to tick .*\n- `\/waive <numbers>: <reason>` to go on .*\n- `\/approve` once you have/,
  );
  const asked = [...story.stage.repo.comments.values()].filter(({ body }) => body.startsWith("<!-- towpath:ask-"));
  expect(asked.map(({ minimizedReason }) => minimizedReason)).toEqual(["outdated", "outdated", undefined]);
  await story.say("/tick all");
  expect(await story.file(`${FEATURE}/checklists/search.md`)).not.toContain("[ ]");
  const { reply, replies } = await story.say("/parallel");
  expect(replies.filter((body) => /Built T00[34]/.test(body))).toEqual([
    expect.stringMatching(/side by side\n\nBuilt T003.*search-box.js.*Built T004/s),
  ]);
  expect(reply).toContain(`on the branch \`${(await story.pull()).head.ref}\``);
  expect((await story.checks()).towpath).toBe("success");
  expect(story.roles()).not.toContain("design");

  const calls = story.roles().length;
  await story.push({ "src/search.js": "export const search = () => [];\n" });
  expect(story.roles().slice(calls, calls + 2)).toEqual(["converge", "implement"]);
  expect((await story.checks()).towpath).not.toBe("success");
}, 600_000);

test("a job killed at every stop, and amid parallel tasks, repeats no finished work and no comment", async () => {
  const script = { ui: true, questionRounds: 1, mismatches: 2, gaps: [["FR-002 partial"]], hangs: ["T004"] };
  const limits = { workflows: { converge: { inputs: { analyze_attempts: 1, converge_cycles: 1 } } } };
  const story = await convergeScene(script, limits, true);
  const { faults } = story.stage.github;
  let kills = 0;
  const killedAt = async (words: string, act: () => Promise<unknown>) => {
    const posting = ({ body = "" }) => body.includes(words) && !body.includes("towpath:status-");
    faults.onRequest({ job: true, method: "POST", where: posting }, { kill: kills++ % 2 ? "before" : "after" });
    await act();
    expect(story.jobs().at(-1)?.conclusion).toBe("failure");
    await story.sweep();
    expect((await story.said()).filter((comment) => comment.includes(words))).toHaveLength(1);
  };
  const say = (comment: string) => () => story.say(comment);

  await killedAt("2 questions", () => story.label());
  await killedAt("Is the spec clear?", say("/answer recommended"));
  await killedAt("Freeze the design when", say("/approve"));
  await killedAt("still open in the list", say("/freeze"));
  await story.push({ [`${FEATURE}/spec.md`]: `${await story.file(`${FEATURE}/spec.md`)}\n\nEdited by a person.\n` });
  story.skip(600);
  await killedAt("Freeze the design again", say("/tick all"));
  await killedAt("Left: Module 2", say("/freeze"));
  await killedAt("Spec, plan and tasks agree", say("/retry"));
  await killedAt("Tried: T003, T004", async () => {
    await story.post("/parallel");
    await story.until(async () => (await story.status()).includes("1 of 2 items"));
    story.jobs().at(-1)?.kill();
    await story.settled();
    await story.sweep();
  });
  await killedAt("Converge has finished", say("/retry"));

  expect((await story.checks()).towpath).toBe("success");
  expect(story.roles().join(" ")).toBe(
    "constitution specify clarify answers screens design plan checklist tasks screens design analyze fix analyze fix analyze " +
      "implement implement implement implement converge implement converge",
  );
}, 900_000);
