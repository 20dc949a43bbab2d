import { expect, test } from "@jest/globals";
import { Project } from "../cli/project.js";
import { startVendor } from "../runtime/agents/vendor-answers.js";
import { type SceneOptions, scene } from "../scenarios/scene.js";
import { signIn } from "../setup/install/hosted.js";

/** Makes the number of model requests that its prompt asks for, and leaves a line in a file for each answer. */
const AGENT = `
  const [, count, file] = /Ask (\\d+) times for (\\w+)/.exec(fs.readFileSync(0, "utf8"));
  const { OPENAI_BASE_URL: url, OPENAI_API_KEY: key, TOWPATH_MODEL: model, TOWPATH_READ_ONLY: readOnly } = process.env;
  const request = { method: "POST", headers: { authorization: "Bearer " + key }, body: JSON.stringify({ model }) };
  (async () => {
    for (let done = fs.existsSync(file) ? fs.statSync(file).size / 2 : 0; done < count; done++) {
      const answer = await fetch(url + "/responses", request);
      await answer.text();
      if (!answer.ok) process.exit(1);
      if (!readOnly) fs.appendFileSync(file, "x\\n");
    }
    console.log("Done.");
  })();`;

/** $3 from GPT-5.5. */
const ANSWER = JSON.stringify({ usage: { input_tokens: 1, output_tokens: 100_000 } });

function sceneWith(url: string, model: string, options: SceneOptions) {
  const agents = { "*": { command: [process.execPath, "-e", AGENT], api: "codex", model } };
  return scene({
    inputs: {},
    secrets: { OPENAI_API_KEY: "made-up" },
    runnerEnv: { OPENAI_BASE_URL: url },
    ...options,
    config: { agents, budget: { cost: 10 } },
  });
}

test("calls side by side share the budget, are stopped in mid-flight with their work kept, and go on when it is raised", async () => {
  // Answers come in pairs, so that both calls are under way.
  const waiting = [];
  const vendor = await startVendor((answer) => {
    if (waiting.push(answer) === 2) for (const one of waiting.splice(0)) one.end(ANSWER);
  });
  const step = { id: "work", type: "prompt", prompt: "Ask 3 times for {{ item }}" };
  const steps = [{ id: "each", type: "fan-out", items: "{{ ['a', 'b'] }}", max_concurrency: 2, step }];
  const story = await sceneWith(vendor.url, "gpt-5.5", { steps });

  await story.label();

  expect(await story.last()).toMatch(/Paused.*cap of \$10\..*`\/budget cost=20`/s);
  expect(await story.status()).toContain("tokens, about $12.00<");
  expect([vendor.bodies.length, await story.file("a"), await story.file("b")]).toEqual([4, "x\nx", "x\nx"]);
  expect((await story.say("/budget cost=20")).reply).toContain("has finished");
  expect(await story.status()).toContain("tokens, about $18.00<");
});

test("a model without a price is named and capped, in a step and in a question", async () => {
  const vendor = await startVendor((answer) => answer.end(ANSWER));
  const ask = (id: string, count: number) => ({ id, type: "prompt", prompt: `Ask ${count} times for ${id}` });
  const story = await sceneWith(vendor.url, "gpt-next", { steps: [ask("one", 1), ask("two", 9)] });

  await story.label();

  expect(await story.status()).toMatch(/one.*Towpath has no price for gpt-next/);
  expect(await story.last()).toMatch(/Paused at "two".*no price for gpt-next/s);
  expect((await story.say("/ask Ask 9 times for this")).reply).toMatch(/budget is spent.*about \$10\.00.*no price/s);
  expect(vendor.bodies).toHaveLength(4);
});

test("what a call has spent is saved while it is under way", async () => {
  const vendor = await startVendor((answer) => vendor.bodies.length === 1 && answer.end(ANSWER));
  const steps = [{ id: "work", type: "prompt", prompt: "Ask 2 times for a" }];
  const story = await sceneWith(vendor.url, "gpt-5.5", { steps, pollMs: 200 });
  const project = signIn(new Project(), story.stage.github);
  const log = async () => (await project.towpath("log", `${story.issue}`, "--repo", story.stage.repo.fullName)).stdout;

  await story.post("/run own");
  await story.until(async () => (await story.status()).includes("about $3.00"));

  await story.until(async () => (await log()).includes("work has used about $3.00 so far"));
  await story.say("/cancel");
  expect(await log()).toMatch(/work used .* tokens, about \$3\.00/);
});
