import { expect, test } from "@jest/globals";
import { NO_USAGE } from "../../src/engine/state.js";
import { Story } from "../playground/story.js";
import { type MemoryAgent, startMemoryStage } from "../scenarios/memory-stage.js";
import { gate, workflowFile, writes } from "../scenarios/scene.js";

const usage = { ...NO_USAGE, calls: 1, cost: 1.5 };
const rowsOf = (status: string) => status.match(/(?<=^- )[^`].*/gm)?.map((row) => row.replace(/ · Approved.*/, ""));

const work = (id: string, more?: object) => writes(id, `${id}.md`, { prompt: `Work on ${id}`, ...more });

async function run(steps: object[]) {
  let calls = 0;
  const agent: MemoryAgent = ({ prompt, written }) => {
    written[`${/Work on (\w+)/.exec(prompt)?.[1]}.md`] = `${++calls}\n`;
    return "Done.";
  };
  const files = workflowFile("own", steps);
  return (await Story.open(startMemoryStage({ workflow: "own" }, agent, { files, usage }))).label();
}

test("the rows' costs add up to the total, over rounds, revisions and work that the run went back over", async () => {
  const loop = { id: "loop", type: "do-while", condition: "{{ loop.round < 3 }}", steps: [work("build")] };
  const extra = work("extra", { only_if: "{{ not last.extra }}" });
  const story = await run([work("spec"), gate("first"), loop, extra, gate("last", { rework: "spec" })]);
  await story.say("/approve");
  await story.say("/revise Shorter.");
  const status = await story.status();
  expect(rowsOf(status)).toEqual([
    "✅ spec · about $3.00",
    "✋ first",
    "▫️ build · about $4.50",
    "▫️ last",
    "Earlier work that is not listed · about $1.50",
  ]);
  expect(status).toContain("$9.00</sub>");
});

test("steps that only keep the books, or only follow a failure, are not listed", async () => {
  const checks = { id: "checks", type: "shell", run: "true", continue_on_error: true };
  const story = await run([
    { id: "hello", type: "announce", message: "Hello." },
    { id: "nothing", type: "ask", questions: [] },
    gate("first"),
    checks,
    gate("failed", { only_if: "{{ steps.checks.status == 'failed' }}" }),
    gate("passed", { only_if: "{{ steps.checks.status == 'completed' }}" }),
    work("never", { only_if: false }),
  ]);
  expect(rowsOf(await story.status())).toEqual(["✋ first", "▫️ checks", "▫️ passed"]);
});

test("the default workflow lists the steps that its settings allow, and waiting questions block it", async () => {
  const agent = () => '<towpath-questions>[{"text": "Which?"}]</towpath-questions>';
  const config = { workflows: { "spec-plan-build": { inputs: { auto_build: true } } } };
  const story = await (await Story.open(startMemoryStage(config, agent))).label();
  expect(await story.status()).toContain("waiting for answers");
  expect(await story.labels()).toContain("Blocked / Needs Input");
  expect(rowsOf(await story.status())).toEqual([
    "✋ Write the spec",
    "▫️ Review the spec",
    "▫️ Write the plan",
    "▫️ Build the change",
    "▫️ QA review",
    "▫️ Write the title and description",
    "▫️ Review the code",
  ]);
});
