import { expect, test } from "@jest/globals";
import { Story } from "../playground/story.js";
import { type MemoryAgent, startMemoryStage } from "../scenarios/memory-stage.js";
import { gate, workflowFile, writes } from "../scenarios/scene.js";

const STEPS = [
  { ...writes("write-spec", "spec.md"), paths: ["spec.md"] },
  gate("spec", { covers: "spec.md" }),
  { ...writes("write-plan", "plan.md"), paths: ["plan.md"] },
  writes("build", "code.js"),
  { id: "qa", type: "prompt", prompt: "Judge.", read_only: true },
  gate("review", { covers: "diff", rework: "build" }),
];

const REVIEW = { id: "qa", type: "prompt", prompt: "Judge.", read_only: true, result: "review" };
const verdict = (given: string) =>
  `<towpath-result>${JSON.stringify({ verdict: given, summary: "Looked.", criteria: [], findings: [] })}</towpath-result>`;

/** A run at its first gate. Its agents decline every thread that they are asked about. */
async function begin(steps: object[] = STEPS) {
  const prompts: Record<string, string> = {};
  const hooks: { meanwhile?(): Promise<unknown>; ending?: string } = {};
  let time = Date.now();
  const agent: MemoryAgent = async ({ prompt, written }) => {
    const file = /^- You must write: `([^`*]+)`/m.exec(prompt)?.[1];
    const { meanwhile, ending } = hooks;
    [hooks.meanwhile, hooks.ending] = [undefined, undefined];
    prompts[file ?? "qa"] = prompt;
    time += 120_000;
    await meanwhile?.();
    time += 120_000;
    if (ending) return ending;
    if (prompt.includes("<towpath-result>")) return verdict("approved");
    if (file) written[file] = `Version ${time}\n`;
    const threads = /threads that asks.*?: ([\d, ]+)/.exec(prompt);
    const replies = (threads?.[1]?.split(", ") ?? []).map(
      (id) => `<towpath-reply thread="${id}" changed="no">The name fits the others.</towpath-reply>`,
    );
    return ["I kept the rest.", ...replies].join("\n");
  };
  const files = workflowFile("own", steps, { spec: { type: "string" } });
  const stage = startMemoryStage({ workflow: "own" }, agent, { files, now: () => time });
  const story = await (await Story.open(stage)).label();
  const pull = { ...story.params, pull_number: 2 };
  const listInline = async () => (await story.as("admin").pulls.listReviewComments(pull)).data;
  const followUp = async (body: string) => {
    const [{ id }] = (await listInline()) as [{ id: number }];
    await story.as("writer2").pulls.createReplyForReviewComment({ ...pull, comment_id: id, body });
  };
  const review = (event: string, path: string, body: string) =>
    story.review(event as "APPROVE", "writer", { comments: [{ path, line: 1, body }] });
  const listReplies = async () =>
    (await listInline()).filter(({ user }) => user.type === "Bot").map(({ body }) => body);
  return { story, prompts, hooks, review, followUp, listReplies };
}

test("a comment on the spec stays open past a step that may not change the spec, and gets a reply", async () => {
  const { story, prompts, review, listReplies } = await begin();
  await review("COMMENT", "spec.md", "Cover duplicates.");
  await story.say("/approve");
  expect(prompts["code.js"]).toMatch(/<inline-comment (?!.*dealt with).*path="spec.md"/);
  expect(await listReplies()).toEqual([expect.stringContaining("The name fits the others.")]);
  expect(await story.last()).not.toContain("did not get");
});

test("a follow-up that comes while the agent works is named at the gate, and the reply below it says so", async () => {
  const { story, prompts, hooks, review, followUp, listReplies } = await begin();
  await story.say("/approve");
  hooks.meanwhile = () => followUp("And the docs.");
  await review("REQUEST_CHANGES", "code.js", "Rename it.");
  expect(await story.last()).toMatch(/did not get 1 item[\s\S]*`writer2`, which came after/);
  expect(await listReplies()).toEqual([expect.stringContaining("does not answer [a later comment]")]);

  await story.say("/revise See the thread");
  expect(prompts["code.js"]).toMatch(/# Discussion[\s\S]*Rename it\.[\s\S]*And the docs\.[\s\S]*# Requested changes/);
  expect(await story.last()).not.toContain("did not get");
  expect((await listReplies())[1]).not.toContain("later comment");
});

test("a comment that only QA has read is named at the next gate", async () => {
  const { story, prompts } = await begin(STEPS.toSpliced(4, 0, gate("built", { covers: "code.js" })));
  await story.say("/approve");
  await story.say("And the docs.", "writer2");
  await story.say("/approve");
  expect(prompts.qa).toContain("And the docs.");
  expect(await story.last()).toMatch(/did not get 1 item[\s\S]*`writer2`, which came after/);
});

test("a comment at the last gate is named when the run ends, and the offered command takes it to the agent", async () => {
  const { story, prompts } = await begin();
  await story.say("/approve");
  await story.say("Add a changelog entry.", "writer2");
  await story.say("/approve");
  expect(await story.last()).toMatch(/has finished[\s\S]*No agent has worked on \[a comment\].* by `writer2`/);
  await story.say("/revise See above");
  expect(prompts["code.js"]).toContain("Add a changelog entry.");
  await story.say("/approve");
  expect(await story.last()).toMatch(/^(?![\s\S]*No agent)[\s\S]*has finished/);
});

test("after its questions, an agent is told which comments are really new", async () => {
  const { story, prompts, hooks } = await begin();
  await story.say("Before.");
  hooks.ending = '<towpath-questions>[{"text": "Which?", "options": ["A", "B"], "recommended": 1}]</towpath-questions>';
  await story.say("/revise Shorter");
  await story.say("@writer2 After.");
  await story.say("/answer 1a");
  expect(prompts["spec.md"]?.match(/(?<=status="new">\n).*/g)).toEqual(["@writer2 After."]);
});

test("`/fix` in a thread gets the agent's reply there", async () => {
  const { story } = await begin();
  await story.say("/approve");
  const { replies } = await story.sayInline("/fix Then rename the others, all of them.", { path: "code.js", line: 1 });
  expect(replies.at(-1)).toContain("The name fits the others.");
});

test("a reviewer is told why a request was declined, and that only its result is shown", async () => {
  const { story, prompts, review } = await begin(STEPS.toSpliced(4, 1, REVIEW));
  await story.say("/approve");
  expect(prompts.qa).not.toContain("# Answers to requests");
  await review("REQUEST_CHANGES", "code.js", "Rename it.");
  expect(prompts.qa).toMatch(/# Answers to requests[\s\S]*I kept the rest[\s\S]*<answer thread="\d+">\nThe name fits/);
  expect(prompts.qa).toContain("People see only your result.");
});

test("after several rounds, the gate shows the last summary beside the first", async () => {
  let round = 0;
  const agent: MemoryAgent = ({ prompt, written }) => {
    if (prompt.includes("Judge.")) return verdict(round < 3 ? "rejected" : "approved");
    written["code.js"] = `${++round}\n`;
    return `Round ${round}.`;
  };
  const condition = "{{ steps.qa.output.result.verdict == 'rejected' }}";
  const loop = { id: "loop", type: "do-while", condition, steps: [writes("build", "code.js"), REVIEW] };
  const files = workflowFile("own", [loop, gate("review", { covers: "diff" })], { spec: { type: "string" } });
  const story = await (await Story.open(startMemoryStage({ workflow: "own" }, agent, { files }))).label();
  expect(await story.last()).toMatch(/Round 1\.[\s\S]*last round[\s\S]*Round 3\.[\s\S]*\/approve[\s\S]*Round 2\./);
});

test("the status does not say that a step changed nothing when only its revision did", async () => {
  const { story, hooks } = await begin();
  hooks.ending = "It is right as it is.";
  await story.say("/revise Shorter");
  expect(await story.status()).toContain("Its last round changed nothing.");
});

test("an agent that hears the answer to `/ask` in a thread hears the question too", async () => {
  const { story, prompts } = await begin();
  await story.say("/approve");
  await story.sayInline("/ask Why this name?", { path: "code.js", line: 1 });
  expect(prompts.qa).toContain("# The question");
  expect(prompts.qa).not.toContain("dealt with");
  await story.say("/revise Shorter");
  expect(prompts["code.js"]).toMatch(/<comment .*status="dealt with">[\s\S]*Why this name\?[\s\S]*from="Towpath"/);
});

test("`/revise` in a thread is to be sent again with its words, since it is refused without any", async () => {
  const { story } = await begin();
  const { replies } = await story.sayInline("/revise Shorter", { path: "spec.md", line: 1 });
  expect(replies).toEqual([expect.stringContaining("Post `/revise` with the same words as an ordinary comment")]);
});

test("mere praise at the last gate is not named as left undone", async () => {
  const { story } = await begin();
  await story.say("/approve");
  await story.say("LGTM!", "writer2");
  await story.say("/approve looks good");
  expect(await story.last()).toContain("has finished");
  expect(`${await story.last()} ${await story.status()}`).not.toMatch(/No agent|did not get/);
});
