import { expect, test } from "@jest/globals";
import { convergeFiles } from "../methods/tasks/converge-project.js";
import { scene } from "../scenarios/scene.js";

const FEATURE = "specs/001-search-notes-by-title";

test("a job killed at every stop, and amid parallel tasks, repeats no finished work and no comment", async () => {
  const script = { ui: true, questionRounds: 1, mismatches: 2, gaps: [["FR-002 partial"]], hangs: ["T004"] };
  const limits = { workflows: { converge: { inputs: { analyze_attempts: 1, converge_cycles: 1 } } } };
  const story = await scene({
    files: convergeFiles(script),
    config: { workflow: "converge", ...limits },
    mayFail: true,
    pollMs: 2000,
  });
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
  await killedAt("Which of these do the requirements meet", say("/freeze"));
  await story.push({ [`${FEATURE}/spec.md`]: `${await story.file(`${FEATURE}/spec.md`)}\n\nEdited by a person.\n` });
  story.skip(600);
  await story.say("/freeze");
  await killedAt("Left: Module 2", say("/tick all"));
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
    "constitution specify clarify answers screens design plan checklist screens design plan checklist tasks analyze fix analyze fix analyze " +
      "implement implement implement implement converge implement converge",
  );
}, 900_000);
