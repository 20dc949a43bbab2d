import { expect, test } from "@jest/globals";
import { Story } from "../playground/story.js";
import { startMemoryStage } from "../scenarios/memory-stage.js";
import { gate, started, workflowFile } from "../scenarios/scene.js";

const result = { type: "object", required: ["size"], properties: { size: { type: "integer" } } };
const steps = [
  { id: "measure", type: "prompt", prompt: "Measure it.", result },
  gate("look", { message: "Size {{ steps.measure.output.result.size }}." }),
];

test("a result in a fence, with text for a number and a trailing comma, takes one call", async () => {
  const command = ["printf", 'Done.\\n```json\\n{"size": "3",}\\n```\\n'];
  const story = await started({ config: { agents: { "*": { command } } }, steps });
  expect(await story.last()).toContain("Size 3.");
  expect(await story.status()).toContain("1 agent call");
});

test("an agent without a session is shown its faulty result, and a retry hears of the fault", async () => {
  const prompts: string[] = [];
  const agent = ({ prompt }) => `<towpath-result>{"size": ${prompts.push(prompt) > 2 ? 3 : '"big"'}}</towpath-result>`;
  const stage = startMemoryStage({ workflow: "own" }, agent, { files: workflowFile("own", steps) });
  const story = await (await Story.open(stage)).label();
  expect(prompts[1]).toMatch(/Measure it\..*"big".*# Repair.*#\/size/s);
  await story.say("/retry");
  expect(prompts[2]).toMatch(/# The last attempt was refused.*#\/size/s);
  expect(await story.last()).toContain("Size 3.");
});
