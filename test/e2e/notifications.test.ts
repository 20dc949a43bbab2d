import { expect, test } from "@jest/globals";
import { stringify } from "yaml";
import { convergeFiles } from "../methods/tasks/converge-project.js";
import { CATALOG_FILES, CATALOG_IDS } from "../playground/scripted/catalog-files.js";
import { WALKTHROUGHS } from "../playground/scripted/walkthroughs.js";
import { isStatusComment } from "../playground/story.js";
import { startMemoryStage } from "../scenarios/memory-stage.js";
import { gate, Story, scene, stageFor, started, writes } from "../scenarios/scene.js";

const isQaRound = (body: string) => /^### \S+ QA review: /m.test(body);

test.each(CATALOG_IDS.filter((id) => id !== "fix"))(
  "`%s` comments once for each decision, once for each QA round and once at its end",
  async (id) => {
    const { issue, label, replies } = WALKTHROUGHS[id];
    const story = await scene({ files: CATALOG_FILES, issue });
    await story.label(label);
    for (const reply of replies) await story.say(reply);

    const said = await story.said();
    expect(said.at(-1)).toContain("has finished");
    expect(said.filter(isQaRound)).toHaveLength(story.roles().filter((role) => role === "qa").length);
    expect(said.filter((body) => !isQaRound(body))).toHaveLength(replies.length + 1);
    const statuses = (await story.comments()).filter(({ body }) => isStatusComment(body));
    expect(statuses).toHaveLength(1 + (await story.pulls()).length);
  },
);

test("`fix`, which starts only on a pull request, comments once", async () => {
  const story = await Story.onPull(await stageFor(), "mine", { "src/search.js": "export const search = () => [];\n" });
  expect((await story.say("/fix Ignore case.")).replies).toEqual([expect.stringContaining("The change is pushed")]);
});

test("converge's checklist gate lists its items, refuses what it cannot use, and shows a waiver's reason", async () => {
  const story = await started({ files: convergeFiles(), config: { workflow: "converge" } });
  expect((await story.say("/approve")).reply).toMatch(/\*\*3\*\* \(CHK003\) Are accents covered.*can reply/s);
  for (const [command, fault] of [
    ["/tick 7", "There is no item 7."],
    ["/waive all: later", "waived by name"],
  ] as const)
    expect(await story.say(command)).toMatchObject({
      reactions: ["confused"],
      replies: [expect.stringContaining(fault)],
    });
  await story.say("/tick 1-2");
  expect((await story.say("/waive 3: Accents can wait")).reply).toMatch(
    /Start implementing.*Waived:.*Accents can wait/s,
  );
  expect((await story.say("/approve")).reply).toContain("has finished");
});

/** Each agent step writes its file, and says what `words` has for it. */
async function run(steps: object[], words: Record<string, string> = {}) {
  const files = { ".specify/workflows/own/workflow.yml": stringify({ workflow: { id: "own", name: "own" }, steps }) };
  const agent = ({ prompt, written }) => {
    const id = /Work on (\w+)/.exec(prompt)?.[1] as string;
    written[`${id}.md`] = `${prompt.length}\n`;
    return words[id] ?? `Did ${id}.`;
  };
  return (await Story.open(startMemoryStage({ workflow: "own" }, agent, { files }))).label();
}

const reports = (id: string, report: true | "brief") => writes(id, `${id}.md`, { prompt: `Work on ${id}`, report });
const announces = (id: string) => ({ id, type: "announce", message: `Heard ${id}.` });
const count = (texts: string[], words: string) => texts.join().split(words).length - 1;

test("what steps say goes out once, below the next gate or the end, and brief reports are folded", async () => {
  const story = await run([reports("a", "brief"), announces("b"), gate("one"), reports("c", true), announces("d")]);
  expect(await story.said()).toEqual([expect.stringMatching(/Decide one.*Heard b\..*<details>.*Did a\./s)]);
  const { replies } = await story.say("/approve");
  expect(replies).toEqual([expect.stringMatching(/has finished[^<]*(<sub>.*<\/sub>)?[^<]*Did c\.[^<]*Heard d\./s)]);
  const all = [...(await story.said()), await story.status()];
  expect(["Did a.", "Heard b.", "Did c.", "Heard d."].map((words) => count(all, words))).toEqual([1, 1, 1, 1]);
});

test("until a comment is due, the status comment shows what steps have said", async () => {
  const checks = { id: "checks", type: "shell", run: "{{ config.test }}", commit: false, covers: "diff" };
  const steps = [reports("a", "brief"), checks];
  const files = { ".specify/workflows/own/workflow.yml": stringify({ workflow: { id: "own", name: "own" }, steps }) };
  const agent = ({ written }) => {
    written["a.md"] = "a\n";
    return "Did a.";
  };
  const story = await Story.open(startMemoryStage({ workflow: "own", checks: "ci" }, agent, { files }));
  await story.label();
  expect(await story.status()).toContain("Did a.");
  expect(count(await story.said(), "Did a.")).toBe(0);
  expect((await story.say("/cancel")).reply).toContain("Did a.");
  expect(await story.status()).not.toContain("Did a.");
});

test("reports that do not fit in one comment are stored and linked", async () => {
  const words = { a: `First. ${"word ".repeat(8000)}`, b: `Second. ${"word ".repeat(8000)}` };
  const story = await run([reports("a", true), reports("b", true), gate("one")], words);
  const [body = "", ...others] = await story.said();
  expect([others, body.includes("First."), body.includes("Second.")]).toEqual([[], false, true]);
  const [, ref, path] = /1 update did not fit here.*\/blob\/(\w+)\/(\S+)\)/.exec(body) as string[];
  const { data } = await story.as("reader").repos.getContent({ ...story.params, ref, path: path as string });
  expect(Buffer.from((data as { content: string }).content, "base64").toString()).toMatch(/First\..*Second\./s);
});
