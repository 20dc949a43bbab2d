import { expect, test } from "@jest/globals";
import type { RequestFault, RequestMatch } from "../local-github/core/faults.js";
import { Story } from "../playground/story.js";
import { type MemoryAgent, startMemoryStage } from "./memory-stage.js";
import { gate, shell, workflowFile } from "./scene.js";

const BUILD = { id: "build", type: "prompt", prompt: "Build." };
const REVIEW = gate("review", { covers: "diff" });

/** The agent writes two files at first. `revise` plays it from then on. */
async function begin(revise: MemoryAgent, steps: object[] = [BUILD, REVIEW], options: object = {}) {
  let calls = 0;
  const agent: MemoryAgent = (call) => {
    if (calls++ > 0) return revise(call);
    Object.assign(call.written, { "a.js": "one\n", "b.js": "one\n" });
    return "Built.";
  };
  const stage = startMemoryStage({ workflow: "own" }, agent, { files: workflowFile("own", steps), ...options });
  return (await Story.open(stage)).label();
}

const replyToAll = (prompt: string, attributes: string, text = "Because.") =>
  [...prompt.matchAll(/<inline-comment thread="(\d+)"/g)]
    .map(([, id]) => `<towpath-reply thread="${id}" ${attributes}>${text}</towpath-reply>`)
    .join("\n");

const requestChanges = (story: Story, ...paths: string[]) =>
  story.review("REQUEST_CHANGES", "admin", { comments: paths.map((path) => ({ path, line: 1, body: "Change it." })) });

const ownReviews = ({ stage }: Story) =>
  stage.repo.pulls[0]?.pull.reviews.filter(({ user }) => user.type === "Bot") ?? [];
const replies = (story: Story) => ownReviews(story).flatMap(({ comments }) => comments.map(({ body }) => body));

test.each([
  ['changed="yes"', "a.js", /\*\*Changed\*\* in \[`\w{7}`\].*\n\n> Because/],
  ['changed="yes"', "b.js", /This file was not changed.*changed `b.js`/],
  ['changed="yes"', "", /Not changed.*The agent says that it was/],
  ['changed="no"', "a.js", /\*\*Not changed.\*\*\n\n> Because/],
  ["", "a.js", /This file was changed in .*\n\n> Because/],
  [undefined, "", /gave no answer to this comment. This file was not changed/],
])("a reply with %j, when %j has changed", async (attributes, file, expected) => {
  const story = await begin(({ prompt, written }) => {
    if (file) written[file] = "two\n";
    return attributes === undefined ? "Done." : replyToAll(prompt, attributes);
  });
  await requestChanges(story, "a.js");
  await story.say("/revise Once more.");
  expect(replies(story)).toEqual([expect.stringMatching(expected)]);
});

test("a change that a later step undoes is not claimed, and the agent's words stay text", async () => {
  let rounds = 0;
  const story = await begin(
    ({ prompt, written }) => {
      written["a.js"] = prompt.includes("Undo.") ? "one\n" : `round ${rounds++}\n`;
      return prompt.includes("Undo.") ? "" : `Ask @admin.\n${replyToAll(prompt, 'changed="yes"', "Fixes #1, @admin")}`;
    },
    [BUILD, { id: "undo", type: "prompt", prompt: "Undo." }, { ...REVIEW, rework: "build" }],
  );
  await requestChanges(story, "a.js");
  expect(replies(story)).toEqual([expect.stringContaining("The agent says that it was")]);
  expect([...replies(story), await story.last()].join()).not.toMatch(/@admin|Fixes #1/);
});

const REPLY = { method: "POST", path: "/replies" };
const SUBMIT = { method: "POST", path: "/events" };
const BEGIN = { method: "POST", path: /\/reviews$/ };
const ADD = { path: "/graphql", where: ({ body = "" }) => body.includes("ThreadReply") };

test.each<[string, string[], RequestMatch, RequestFault]>([
  ["a single reply", ["a.js"], REPLY, { status: 502, after: true }],
  ["beginning the review", ["a.js", "b.js"], BEGIN, { status: 502, after: true }],
  ["adding the replies", ["a.js", "b.js"], ADD, { status: 502, after: true }],
  ["submitting the review", ["a.js", "b.js"], SUBMIT, { status: 502, after: true }],
])("each reply is posted once when the answer to %s is lost", async (_, paths, match, fault) => {
  const story = await begin(({ prompt }) => replyToAll(prompt, 'changed="no"'));
  const rule = story.stage.github.faults.onRequest({ job: true, ...match }, fault);
  await requestChanges(story, ...paths);
  expect([rule.hits, replies(story).length, ownReviews(story).map(({ state }) => state)]).toEqual([
    1,
    paths.length,
    ["COMMENTED"],
  ]);
});

test.each<[string[], RequestMatch]>([
  [["a.js"], REPLY],
  [["a.js", "b.js"], SUBMIT],
])("replies on %j that GitHub refuses become one comment", async (paths, match) => {
  const story = await begin(({ prompt }) => replyToAll(prompt, 'changed="no"'));
  story.stage.github.faults.onRequest({ job: true, ...match }, { status: 422 });
  await requestChanges(story, ...paths);
  const comments = (await story.said()).filter((body) => body.includes("#discussion_r"));
  expect([comments.map((body) => body.match(/> Because/g)?.length), ownReviews(story)]).toEqual([[paths.length], []]);
});

test("a review that an earlier try left pending is begun again", async () => {
  const story = await begin(({ prompt }) => replyToAll(prompt, 'changed="no"'));
  story.stage.github.faults.onRequest({ job: true, ...SUBMIT }, { status: 502 });
  const rule = story.stage.github.faults.onRequest({ job: true, method: "DELETE", path: "/reviews/" }, { status: 422 });
  await requestChanges(story, "a.js", "b.js");
  expect([rule.hits, replies(story).length, ownReviews(story).map(({ state }) => state)]).toEqual([
    1,
    2,
    ["COMMENTED"],
  ]);
});

test("the threads of a plain review are answered after `/revise`, also one that the agent passes over", async () => {
  const story = await begin(({ prompt }) => replyToAll(prompt, 'changed="no"').split("\n")[0] ?? "");
  const comments = ["a.js", "b.js"].map((path) => ({ path, line: 1, body: "Why?" }));
  await story.as("admin").pulls.createReview({ ...story.params, pull_number: 2, event: "COMMENT", comments });
  await story.say("/revise See my comments.", "admin");
  expect(replies(story)).toEqual([expect.stringContaining("> Because."), expect.stringContaining("gave no answer")]);
});

test("a comment on a file that the first step may not change is answered by the step that may", async () => {
  const story = await begin(
    ({ prompt, written }) => {
      if (!prompt.includes("Finish.")) return replyToAll(prompt, 'changed="no"', "Not mine.");
      written["c.js"] = prompt.includes("Change it.") ? "two\n" : "one\n";
      return replyToAll(prompt, 'changed="yes"');
    },
    [
      { ...BUILD, paths: ["a.js", "b.js"] },
      { ...BUILD, id: "finish", prompt: "Finish." },
      { ...REVIEW, rework: "build" },
    ],
  );
  await requestChanges(story, "c.js");
  expect(replies(story)).toEqual([expect.stringMatching(/\*\*Changed\*\*.*\n\n> Because/)]);
});

test("the reply to a comment that was deleted meanwhile goes in the review's text", async () => {
  const story: Story = await begin(({ prompt }) => {
    story.stage.repo.pulls[0]?.pull.reviews[0]?.comments.pop();
    return replyToAll(prompt, 'changed="no"');
  });
  await requestChanges(story, "a.js", "b.js");
  expect(ownReviews(story).map(({ body }) => body)).toEqual([
    expect.stringMatching(/1 comment[\s\S]*deleted[\s\S]*Because/),
  ]);
});

test("without a gate, the run's end has the summary, and a revision that changes nothing is answered", async () => {
  const story = await begin(({ prompt }) => `It is right.\n${replyToAll(prompt, 'changed="no"')}`, [BUILD]);
  expect(await story.last()).toMatch(/has finished[\s\S]*> Built\./);
  await requestChanges(story, "a.js");
  expect(await story.last()).toMatch(/has finished[\s\S]*changed nothing[\s\S]*> It is right\./);
  expect(await story.last()).not.toContain("Built.");
  expect([replies(story).length, (await story.pull()).requested_reviewers?.length]).toEqual([1, 1]);
});

test("a step that works only on requests may change nothing, and its brief report leads the gate", async () => {
  const change = { ...BUILD, id: "change", only_if: false, produces: "a.js", report: "brief" };
  const story = await begin(() => "It is right.", [BUILD, change, { ...REVIEW, rework: "change" }]);
  const { reply } = await story.say("/revise Change it.");
  expect(reply.match(/changed nothing\*\* in answer to writer|It is right|\/approve/g)).toEqual([
    "changed nothing** in answer to writer",
    "It is right",
    "/approve",
  ]);
});

test("a gate's own `revise` option gets replies too", async () => {
  const build = { ...BUILD, prompt: "Build.\n{{ steps.review.output.text }}" };
  const review = { ...REVIEW, options: ["approve", "revise", "reject"] };
  const condition = "{{ steps.review.output.choice == 'revise' }}";
  const story = await begin(
    ({ prompt }) => `No.\n${replyToAll(prompt, 'changed="no"')}`,
    [{ id: "loop", type: "do-while", condition, steps: [build, review] }],
  );
  await requestChanges(story, "a.js");
  expect(await story.last()).toContain("answer to admin");
  expect([replies(story).length, (await story.pull()).requested_reviewers?.length]).toEqual([1, 1]);
});

test("the summary outlives a repair, and a claim of nothing to do counts only if nothing was written", async () => {
  const story = await begin(
    ({ prompt, written }) => {
      if (!prompt.includes("# Repair")) return "I wrote the docs.\n<towpath-commit>Describe it</towpath-commit>";
      written["docs.md"] = "Docs\n";
      return "<towpath-nothing-to-do>It is there now.</towpath-nothing-to-do>";
    },
    [BUILD, { ...BUILD, id: "docs", produces: "docs.md" }, REVIEW],
  );
  expect(await story.last()).toMatch(/> I wrote the docs\.\n> ?\n> It is there now\.[\s\S]*\/approve/);
});

test.each([{ report: false }, { capture: true }])("a step with %j shows no summary", async (keys) => {
  const story = await begin(() => "", [{ ...BUILD, ...keys }, REVIEW]);
  expect(await story.last()).toMatch(/^(?![\s\S]*Built\.)[\s\S]*\/approve/);
});

test("a report is not headed Approved over a failed check, and doubts a fix that changed no file", async () => {
  const finding = { severity: "major", title: "Slow", detail: "" };
  const qa = { id: "qa", type: "prompt", prompt: "Judge.", read_only: true, result: "review", report: true };
  const story = await begin(
    ({ prompt }) => {
      if (!prompt.includes("Judge.")) return "No.";
      const isLater = prompt.includes("# Earlier findings");
      const found = isLater
        ? { findings: [], earlier_findings: [{ number: 1, outcome: "fixed" }] }
        : { findings: [finding] };
      return `<towpath-result>${JSON.stringify({ verdict: "approved", summary: "Fine.", criteria: [], ...found })}</towpath-result>`;
    },
    [BUILD, shell("checks", "test", { commit: false, covers: "diff", continue_on_error: true }), qa, REVIEW],
    { shell: () => 1 },
  );
  const {
    replies: [report],
  } = await story.say("/revise Make it fast.");
  expect(report).toMatch(/### ❌ qa: Checks failed[\s\S]*Called fixed, but no file has changed: \*\*Slow/);
});
