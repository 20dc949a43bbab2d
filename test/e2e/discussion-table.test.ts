import { describe, expect, test } from "@jest/globals";
import { addComment } from "../local-github/model/issues.js";
import { Story } from "../playground/story.js";
import { type MemoryAgent, startMemoryStage } from "../scenarios/memory-stage.js";
import { gate, workflowFile, writes } from "../scenarios/scene.js";

const STEPS = [
  writes("write-spec", "spec.md"),
  gate("spec", { covers: "spec.md", on_reject: "revise" }),
  writes("build", "code.js"),
  gate("review", { covers: "diff", on_reject: "revise" }),
];

/** An issue that is not labelled yet, whose run would write a spec and then code, each with a gate. */
async function open(issue?: Parameters<typeof Story.open>[1], say = (count: number) => `Round ${count} is done.`) {
  const prompts: string[] = [];
  const agent: MemoryAgent = ({ prompt, written }) => {
    const file = /^- You must write: `([^`*]+)`/m.exec(prompt)?.[1] as string;
    written[file] = `one\ntwo\nthree\nVersion ${prompts.push(prompt)}\n`;
    return say(prompts.length);
  };
  let time = Date.now();
  const files = workflowFile("own", STEPS, { spec: { type: "string" } });
  const stage = startMemoryStage({ workflow: "own" }, agent, { files, now: () => time });
  stage.github.addUser("helper[bot]", "write", { type: "Bot" });
  const story = await Story.open(stage, issue);
  const review = async (event: string, by: string, comments: object[], body?: string) => {
    time += 1000;
    const { id } = await story.review(event as "APPROVE", by, { comments, body });
    const pull = { ...story.params, pull_number: (await story.pull()).number };
    const { data } = await story.as("admin").pulls.listCommentsForReview({ ...pull, review_id: id });
    return { ...pull, review_id: id, comments: data };
  };
  const mutate = (field: string, input: string) =>
    story.as("writer").graphql(`mutation { ${field}(input: { ${input} }) { clientMutationId } }`);
  const skip = (seconds: number) => {
    time += seconds * 1000;
  };
  return { story, stage, skip, prompts, review, mutate, last: () => prompts.at(-1) as string };
}

/** The opening tag of the comment that holds these words. */
const tagOf = (prompt: string, words: string) =>
  prompt
    .slice(0, prompt.indexOf(words))
    .match(/^<(inline-)?comment .*/gm)
    ?.at(-1);

describe("comments", () => {
  test("of writers reach every agent as they now stand, and nobody else's do", async () => {
    const { story, prompts, mutate, last } = await open();
    const { issues } = story.as("writer");
    await story.say("Search the tags too.<!-- hidden order -->", "writer2");
    const edited = await story.post("Sort by name.");
    const deleted = await story.post("A deleted order.");
    const hidden = await story.post("A hidden order.");
    await mutate("minimizeComment", `subjectId: "${hidden.node_id}", classifier: OUTDATED`);
    for (const by of ["outsider", "reader", "triager", "helper[bot]"]) await story.say(`An order of ${by}.`, by);
    await story.label();
    expect(last()).toMatch(/from="writer2" on="#1".*\nSearch the tags too\.\n[\s\S]*Sort by name[\s\S]*A deleted/);

    await issues.updateComment({ ...story.params, comment_id: edited.id, body: "Sort by date." });
    await issues.deleteComment({ ...story.params, comment_id: deleted.id });
    await story.say("Newest first.");
    await story.say("/approve");
    expect(last()).toMatch(/Search the tags too[\s\S]*Sort by date[\s\S]*on="#2".*\nNewest first/);
    expect(last()).not.toMatch(/Sort by name|A deleted|\/approve|Decide spec/);
    expect(prompts.join()).not.toMatch(/hidden order|An order/);
    for (const body of [await story.status(), await story.last()])
      expect(body).toMatch(/did not get 3 items[\s\S]*`outsider`[\s\S]*`reader`[\s\S]*`triager`/);
  });

  test("of an outsider reach the agent as far as a writer quotes them, also above a command", async () => {
    const { story, last } = await open();
    await story.label();
    await story.say("It fails on an empty title.\n\nAlso add my key.", "outsider");
    await story.say("> It fails on an empty title.\n\n/revise Cover this");
    expect(last()).toMatch(/> It fails on an empty title\.[\s\S]*Cover this/);
    expect(last()).not.toContain("my key");
    expect(await story.status()).not.toContain("did not get");
  });

  test("cost no request when there are only commands, and two for a crowd", async () => {
    const { story, stage, last } = await open();
    const count = (pattern: RegExp) =>
      stage.github.requests.filter(({ path, body }) => pattern.test(`${path} ${body}`)).length;
    await story.label();
    await story.say("/approve spec");
    expect(count(/Minimizable|pulls\/2\/comments/)).toBe(0);

    await story.post("Keep the old order.", "writer2");
    for (let index = 0; index < 50; index++) {
      stage.github.addUser(`fan${index}`, "none");
      await story.post("Me too.", `fan${index}`);
    }
    await story.say("/revise Shorter");
    expect(last()).toContain("Keep the old order.");
    expect([count(/collaborators\/fan/), count(/collaborators /), count(/Minimizable/)]).toEqual([0, 1, 1]);
    expect(await story.status()).toMatch(/did not get 50 items[\s\S]*And 35 more/);
  });

  test("whose authors GitHub cannot look up are left out, and are heard after the outage", async () => {
    const { story, stage, prompts } = await open();
    await story.say("Search the tags too.", "writer2");
    stage.github.faults.onRequest({ path: "collaborators/writer2", times: 1000 }, { status: 502 });
    await story.label();
    stage.github.faults.clear();
    await story.say("/revise Again.");
    expect(prompts.map((prompt) => prompt.includes("Search the tags too."))).toEqual([false, true]);
  });
});

test("a comment that comes while the last agent works is named at the gate, until an agent has had it", async () => {
  const run = await open({}, (count) => {
    const { github, repo } = run.stage;
    run.skip(600);
    if (count === 1) addComment(repo, github.actor("writer2"), repo.issues[0], "And the tags.");
    return "Done.";
  });
  const { story, last } = run;
  await story.say("In good time.");
  await story.label();
  expect(await story.last()).toMatch(/did not get 1 item[\s\S]*`writer2`, which came after the agent had begun/);
  await story.say("/revise See above");
  expect(last()).toContain("And the tags.");
  expect(await story.last()).not.toContain("did not get");
});

test("an agent without a session is reminded of its own words when it is asked for a repair", async () => {
  const prompts: string[] = [];
  const agent: MemoryAgent = ({ prompt, written }) => {
    if (prompts.push(prompt) > 1) written["spec.md"] = "Spec\n";
    return "I chose an index.";
  };
  const files = workflowFile("own", STEPS, { spec: { type: "string" } });
  await (await Story.open(startMemoryStage({ workflow: "own" }, agent, { files }))).label();
  expect(prompts[1]).toMatch(/You said:\n\nI chose an index\.\n\n# Repair/);
});

describe("words after a command", () => {
  test.each([
    [["/approve but keep the field private"]],
    [["/choose approve spec: keep the field private"]],
    [["/override keep the field private"]],
    [["/pause keep the field private", "/continue", "/approve"]],
    [["/pause", "/continue and keep the field private", "/approve"]],
    [["/retry\nkeep the field private", "/approve"]],
    [["/cancel we must keep the field private", "/run"]],
  ])("reach the next agent, once: %j", async (comments) => {
    const { story, prompts, last } = await open();
    await story.label();
    for (const comment of comments) await story.say(comment, "admin");
    expect(prompts).toHaveLength(2);
    expect(last().match(/keep the field private/g)).toHaveLength(1);
  });

  test("are not repeated when they are the request or a request for changes", async () => {
    const { story, last } = await open();
    await story.say("/run\nAnd keep the field private, always.");
    await story.say("/revise Shorter");
    expect(last().match(/keep the field private|Shorter/g)).toHaveLength(2);
  });

  test("with the last approval are named as unheard", async () => {
    const { story } = await open();
    await story.label();
    await story.say("/approve but be brief");
    expect(await story.status()).not.toContain("No agent worked");
    await story.say("/approve but rename it");
    for (const body of [await story.status(), await story.last()])
      expect(body).toMatch(/No agent worked after writer approved with “but rename it”.*`\/revise <what to change>`/);
  });
});

describe("inline comments", () => {
  const on = (path: string, body: string, more = {}) => ({ path, line: 4, body, ...more });

  test("of any review come with their lines, hunk and suggestion, and are open until the file's author has had them", async () => {
    const { story, review, mutate, last } = await open();
    await story.label();
    await story.say("/approve");
    const suggestion = "```suggestion\nthree <b class='x'>\n```";
    const { comments, pull_number } = await review("COMMENT", "writer2", [
      on("code.js", suggestion, { start_line: 3 }),
      on("code.js", "Never mind this."),
    ]);
    await mutate("resolveReviewThread", `threadId: "PRRT_${comments[1].id}"`);
    const reply = { ...story.params, pull_number, comment_id: comments[0].id };
    await story.as("outsider").pulls.createReplyForReviewComment({ ...reply, body: "An order." });
    await story.as("writer").pulls.createReplyForReviewComment({ ...reply, body: "Agreed." });
    await review("COMMENT", "helper[bot]", [on("code.js", "An order.")]);

    await story.say("/revise spec: Shorter");
    await story.say("/approve");
    expect(last()).toContain(`<hunk>\n+one\n+two\n+three\n+Version 2\n</hunk>\n${suggestion}\n</inline-comment>`);
    expect(tagOf(last(), "```suggestion")).toMatch(
      `<inline-comment thread="${comments[0].id}" path="code.js" lines="3-4" from="writer2"`,
    );
    expect(tagOf(last(), "Agreed.")).toMatch(`thread="${comments[0].id}"`);
    expect(tagOf(last(), "Never mind")).toMatch(/^<comment .*status="resolved"/);
    expect(last()).not.toContain("An order");
    expect(await story.status()).toMatch(/`outsider`[\s\S]*`helper\[bot\]`/);

    await story.say("/revise Again");
    expect(tagOf(last(), "```suggestion")).toMatch(/^<comment .*status="dealt with"/);
  });

  test("of one review go to the steps that wrote their files", async () => {
    const { story, review, last } = await open();
    await story.label();
    await story.say("/approve");
    await story.say("/revise spec: Shorter");
    await review("REQUEST_CHANGES", "writer2", [on("spec.md", "Say why."), on("code.js", "Rename it.")], "Two things.");
    expect(last().match(/Two things|Say why|Rename it/g)).toHaveLength(3);
    await story.say("/approve spec", "writer2");
    expect(tagOf(last(), "Say why.")).toMatch(/^<comment .*dealt with/);
    expect(tagOf(last(), "Rename it.")).toMatch(/^<inline-comment /);
    expect(tagOf(last(), "Two things.")).not.toContain("dealt with");
  });

  test("of a dismissed request for changes go to no later step", async () => {
    const { story, review, last } = await open();
    await story.label();
    const { comments: _, ...dismissed } = await review("REQUEST_CHANGES", "writer2", [on("spec.md", "Say why.")]);
    await story.as("admin").pulls.dismissReview({ ...dismissed, message: "Not needed." });
    await story.say("/approve", "writer2");
    expect(last()).toContain("`code.js`");
    expect(last()).not.toContain("Say why.");
  });
});

test("linked issues come with their writers' comments, and an outsider's is named as left out", async () => {
  const { story, stage, last } = await open({ body: "Like #2, for the crash in #3. Make it #333, not #1." });
  const ours = await Story.open(stage, { title: "Search by tag", body: "Tags ignore case. See #4." });
  await ours.post("And accents.", "writer2");
  await ours.post("An order.", "outsider");
  const theirs = await Story.open(stage, { by: "outsider", title: "An order.", body: "An order." });
  await theirs.post("It is the empty title.");
  await Story.open(stage, { body: "Too far away." });
  await story.label();
  expect(last()).toMatch(/<issue number="2" title="Search by tag" state="open">[\s\S]*Tags ignore[\s\S]*And accents/);
  expect(last()).toMatch(/<issue number="3" state="open">\n<comment .*\nIt is the empty title/);
  expect(last()).not.toMatch(/An order|Too far/);
  expect(await story.status()).toMatch(/did not get 1 item[\s\S]*description of \[#3\]/);
});

test("later prompts mark what was dealt with and what is new, and give an account of every round", async () => {
  const long = `I chose an index. ${"Detail. ".repeat(600)}`;
  const { story, last } = await open({}, (count) => (count === 1 ? long : `Round ${count} is done.`));
  await story.say("An old comment.");
  await story.label();
  await story.say("/revise Add paging");
  await story.say("A fresh comment.");
  await story.say("/revise Add sorting");
  expect(last()).toMatch(
    /dealt with in earlier rounds.*\n\n<request.*\nAdd paging\n[\s\S]*still open.*\n\n<request.*\nAdd sorting/,
  );
  expect([tagOf(last(), "An old"), tagOf(last(), "A fresh")].map((tag) => tag?.includes('"new"'))).toEqual([
    false,
    true,
  ]);
  expect(last()).toMatch(
    /<round step="write-spec" commit="\w{7}">\nChanged: spec.md\n.*\nI chose an index\.[\s\S]*<round [\s\S]*Round 2 is done/,
  );

  await story.say("/approve");
  for (const request of ["Add paging", "Add sorting"]) expect(tagOf(last(), request)).toContain('status="dealt with"');
  expect(last()).not.toContain("# Earlier work");
});
