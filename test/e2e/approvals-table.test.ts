import { describe, expect, test } from "@jest/globals";
import { moveRef, renameBranch } from "../local-github/index.js";
import { Story } from "../playground/story.js";
import { type MemoryAgent, startMemoryStage } from "../scenarios/memory-stage.js";
import { gate, workflowFile, writes } from "../scenarios/scene.js";
import { commitOn } from "../simulation/memory-repository.js";

const ASKS = '<towpath-questions>[{"text": "TEXT?", "options": ["A", "B"], "recommended": 1}]</towpath-questions>';

const STEPS = [
  writes("write-spec", "spec.md"),
  gate("spec", { name: "Review the spec", covers: "spec.md", on_reject: "revise" }),
  writes("write-plan", "plan.md"),
  gate("plan", { name: "Review the plan", covers: "plan.md", on_reject: "revise" }),
  writes("build", "code.js"),
  gate("review", { name: "Review the code", covers: "diff" }),
];

interface Options {
  config?: object;
  steps?: object[];
  /** Runs in place of the step that writes this file, and may answer for it. */
  instead?: (file: string, prompt: string) => string | undefined;
}

/** A run that waits at its first gate. Without `steps: []`, it is a spec, a plan and code, each with a gate. */
async function start({ config, steps = STEPS, instead }: Options = {}) {
  const calls: { file: string; prompt: string }[] = [];
  const agent: MemoryAgent = ({ prompt, written }) => {
    const file = /^- You must write: `([^`*]+)`/m.exec(prompt)?.[1] ?? "code.js";
    calls.push({ file, prompt });
    const answer = instead?.(file, prompt);
    if (answer === undefined) written[file] = `Version ${calls.length}\n`;
    return answer ?? "Done.";
  };
  let time = Date.now();
  const skip = (seconds: number) => {
    time += seconds * 1000;
  };
  const files = steps.length > 0 ? workflowFile("own", steps, { spec: { type: "string" } }) : {};
  const stage = startMemoryStage({ ...(steps.length > 0 && { workflow: "own" }), ...config }, agent, {
    files,
    now: () => time,
  });
  const story = await (await Story.open(stage, { labels: ["feature"] })).label();
  const head = async () => (await story.pull()).head.sha;
  const waiting = async () =>
    /^### \S+ (.*)/m.exec((await story.said()).findLast((body) => body.includes("towpath:ask-")) ?? "")?.[1];
  const review = async (event: "APPROVE" | "REQUEST_CHANGES", more: object = {}) => {
    const before = (await story.comments()).at(-1)?.id;
    skip(1);
    await story.review(event, "writer2", more);
    return (await story.said(before)).join("\n\n");
  };
  return { story, stage, calls, skip, head, waiting, review };
}

/** The writer has just approved the spec, and the plan's comment is new. */
async function atPlan(options?: Options) {
  const run = await start(options);
  const [specComment, specCommit] = [await run.story.last(), await run.head()];
  await run.story.say("/approve");
  return { ...run, specComment, specCommit };
}

const offeredIn = (reply: string) => /send `(\/[^`]+)`/.exec(reply)?.[1].replace(/<.*>/, "Paging.") as string;
const quoted = (body: string) => body.replace(/^/gm, "> ");
const byMail = (command: string, body: string) =>
  `${command}\r\n\r\nOn Mon, Jan 4, 2027 at 9:00 AM Bot <notifications@github.com> wrote:\r\n${quoted(body)}`;

/** A finished run, and a way to give its pull request a base that has part of the work. No job starts for that. */
async function finish() {
  const run = await start({ steps: [STEPS[0], ...STEPS.slice(-2)] });
  const { story, stage } = run;
  await story.say("/approve");
  run.skip(3600);
  const { number, head } = await story.pull();
  const [specCommit] = stage.repo.git.commit(head.sha)?.parents ?? [];
  moveRef(stage.repo, stage.github.actor("admin"), "refs/heads/release", specCommit);
  const retarget = () =>
    story.as("writer").pulls.update({ ...stage.repo.params, pull_number: number, base: "release" });
  const readCheck = (name: string) => stage.repo.statuses.get(head.sha)?.find(({ context }) => context === name)?.state;
  return { ...run, retarget, readCheck, pull: new Story(stage, number) };
}

test("an earlier run's pull request stays green until its base changes", async () => {
  const { story, pull, retarget, readCheck } = await finish();
  expect((await story.say("/run", "writer", story.issue)).reactions).toEqual(["rocket"]);
  await pull.say("/status", "writer", pull.issue);
  expect(readCheck("towpath")).toBe("success");
  await retarget();
  await pull.say("/status", "writer", pull.issue);
  expect(["towpath", "towpath/review"].map(readCheck)).toEqual(["failure", "failure"]);
});

test("a new run does not hide that the finished one's base has just changed", async () => {
  const { story, retarget, readCheck } = await finish();
  await retarget();
  expect((await story.say("/run", "writer", story.issue)).reactions).toEqual(["confused"]);
  expect(readCheck("towpath")).toBe("pending");
});

test.each([
  [20, false],
  [60, true],
])("a review %i s after a new base has changed a finished run's diff counts: %s", async (seconds, counts) => {
  const { story, skip, review, retarget } = await finish();
  await retarget();
  await story.say("/status");
  expect(await story.last()).toContain("The base has changed");
  skip(seconds);
  const reply = await review("APPROVE");
  expect(reply.includes("has finished")).toBe(counts);
  if (!counts) expect((await story.say(offeredIn(reply))).reply).toContain("has finished");
});

describe("a command that crosses with the next gate's comment", () => {
  test.each([
    ["/approve", "writer2", "/approve plan", "Review the code"],
    ["/approve --keep", "writer2", "/approve plan --keep", "Review the code"],
    ["/choose approve", "writer2", "/choose approve plan", "Review the code"],
    ["/override Urgent.", "admin", "/override plan: Paging.", "Review the code"],
    ["/reject Paging.", "writer2", "/reject plan: Paging.", "Review the plan"],
    ["/revise Paging.", "writer2", "/revise plan: Paging.", "Review the plan"],
  ])("%s is asked for the gate, and the offered command works", async (command, by, offered, next) => {
    const { story, calls, waiting } = await atPlan();
    const { reply } = await story.say(command, by);
    expect([reply.includes("gate.unnamed"), offeredIn(reply), calls.length]).toEqual([true, offered, 2]);
    await story.say(offered, by);
    expect([await waiting(), calls.length]).toEqual([next, 3]);
  });

  test("whoever decided the last gate is not delayed, nor is anyone after a minute or with the new commit", async () => {
    const { story, skip, head } = await atPlan();
    expect((await story.say(`/approve ${await head()}`, "writer2")).reactions).toEqual(["+1"]);
    skip(59);
    expect((await story.say("/approve", "writer")).reactions).toEqual(["confused"]);
    skip(1);
    expect((await story.say("/approve", "writer")).reactions).toEqual(["+1"]);
  });

  test("nobody is delayed when the next gate comes more than ten minutes later", async () => {
    const run = await start({ instead: (file) => void (file === "plan.md" && run.skip(601)) });
    await run.story.say("/approve");
    expect((await run.story.say("/approve", "writer2")).reactions).toEqual(["+1"]);
  });

  test("a name that is not the waiting gate's decides nothing", async () => {
    const { story, waiting } = await atPlan();
    expect((await story.say("/approve Spec")).reply).toContain("`spec` is no longer waiting");
    expect((await story.say("/approve code")).reply).toContain("`review` has not been reached yet");
    expect(await waiting()).toBe("Review the plan");
  });

  test("a second round of one gate is told from the first by its commit", async () => {
    const { story, head, waiting } = await start();
    await story.say("/revise Shorter.");
    const { reply } = await story.say("/approve spec", "writer2");
    expect(offeredIn(reply)).toBe(`/approve spec ${(await head()).slice(0, 7)}`);
    await story.say(offeredIn(reply), "writer2");
    expect(await waiting()).toBe("Review the plan");
  });

  test("under `count: 2` both voters go on at once, and a third person's late vote is not counted", async () => {
    const { story, waiting } = await atPlan({ config: { gates: { "*": { count: 2 } } } });
    await story.say("/approve", "writer2");
    expect((await story.say("/approve", "admin")).reply).toContain("gate.unnamed");
    expect((await story.say("/approve", "writer")).reply).toContain("1 of 2");
    await story.say("/approve", "writer2");
    expect(await waiting()).toBe("Review the code");
  });

  test("at two gates on one commit, a review is asked too, but an option that only the new gate has is not", async () => {
    const steps = [STEPS[0], gate("first"), gate("second", { options: ["approve", "fast", "reject"] })];
    const { story, review } = await atPlan({ steps });
    expect(offeredIn(await review("APPROVE"))).toBe("/approve second");
    expect((await story.say("/fast", "writer2")).reactions).toEqual(["+1"]);
  });

  test("an action that passes both gates is asked for the gate", async () => {
    const config = { workflows: { "spec-plan-build": { inputs: { with_spec: true } } } };
    const { story, calls } = await atPlan({ steps: [], config });
    const { reply } = await story.say("/build", "writer2");
    expect([offeredIn(reply), calls.length]).toEqual(["/build plan", 2]);
    expect((await story.say("/build plan", "writer2")).reactions).toEqual(["rocket"]);
  });

  test("an answer to the last questions is not taken for the next ones, until its sender has been told", async () => {
    let asked = 0;
    const { story, calls } = await start({
      instead: () => (++asked < 3 ? ASKS.replace("TEXT", `Q${asked}`) : undefined),
    });
    const first = await story.last();
    await story.say("/answer 1a");
    expect((await story.say(byMail("/answer 1b", first))).reply).toContain("quotes earlier questions");
    expect((await story.say("/answer 1b", "writer2")).reply).toContain("answer.early");
    expect(calls).toHaveLength(2);
    expect((await story.say("/answer 1b", "writer2")).reactions).toEqual(["rocket"]);
  });
});

test("a reply that quotes another gate is asked for the gate at any time, whoever sends it", async () => {
  const { story, skip, specComment, waiting } = await atPlan();
  const planComment = await story.last();
  skip(86_400);
  for (const body of [
    byMail("/approve", specComment),
    `${quoted(specComment)}\n\n/approve`,
    byMail("/revise No.", specComment),
  ])
    expect((await story.say(body)).reply).toContain("This quotes the gate `spec`");
  await story.say(`${quoted(planComment)}\n\n/approve`);
  expect(await waiting()).toBe("Review the code");
  expect((await story.say(byMail("/approve", await story.last()), "writer2")).reactions).toEqual(["+1"]);
});

test.each([
  ["another gate", true],
  ["the same gate", false],
])("a reply that quotes %s of an earlier run decides nothing", async (_, isAtPlan) => {
  const { story, skip, waiting } = await (isAtPlan ? atPlan() : start());
  const earlier = await story.last();
  await story.say("/cancel");
  await story.say("/run");
  skip(86_400);
  const { reply } = await story.say(byMail("/approve", earlier));
  expect(reply).toContain("This quotes a comment of an earlier run");
  expect((await story.say(byMail("/approve spec", earlier))).reply).toContain("gate.unnamed");
  expect(await waiting()).toBe("Review the spec");
  await story.say(byMail(offeredIn(reply), earlier));
  expect(await waiting()).toBe("Review the plan");
});

describe("a request for changes", () => {
  const onSpec = { path: "spec.md", line: 1, body: "Add paging." };

  test("by `/revise <gate>:` goes back to that gate's step", async () => {
    const { story, calls, waiting } = await atPlan();
    expect((await story.say("/revise spec: Add paging.", "writer2")).reply).toContain(
      'Your request went to "write-spec"',
    );
    expect([calls.at(-1), await waiting()]).toEqual([
      { file: "spec.md", prompt: expect.stringContaining("Add paging.") },
      "Review the spec",
    ]);
  });

  test("on the spec's commit goes to the spec's step, under the spec's rules", async () => {
    const { story, calls, review, specCommit } = await atPlan({ config: { gates: { plan: { users: ["admin"] } } } });
    expect(await review("REQUEST_CHANGES", { body: "Add paging.", commit_id: specCommit })).toContain(
      'Your request went to "write-spec"',
    );
    expect(calls.at(-1)).toEqual({ file: "spec.md", prompt: expect.stringContaining("Add paging.") });
    expect(await story.checks()).toMatchObject({ "towpath/spec": "pending" });
  });

  test("with comments on the spec and on the plan reaches both steps", async () => {
    const { story, calls, review } = await atPlan();
    await review("REQUEST_CHANGES", { comments: [onSpec, { path: "plan.md", line: 1, body: "Use an index." }] });
    await story.say("/approve spec");
    expect(calls.slice(2)).toEqual([
      { file: "spec.md", prompt: expect.stringContaining("Add paging.") },
      { file: "plan.md", prompt: expect.stringContaining("Use an index.") },
    ]);
  });

  test("of the code stays with the builder, even with a comment on the spec", async () => {
    const { story, calls, review } = await atPlan();
    await story.say("/approve");
    await review("REQUEST_CHANGES", { comments: [onSpec] });
    expect(calls.slice(3).map(({ file }) => file)).toEqual(["code.js"]);
  });

  test("during a pause is kept, and goes to the spec's step once the run carries on", async () => {
    const { story, calls, review, specCommit } = await atPlan();
    await story.say("/pause");
    expect(offeredIn(await review("REQUEST_CHANGES", { body: "Add paging.", commit_id: specCommit }))).toBe(
      "/continue",
    );
    expect(calls).toHaveLength(2);
    await story.say("/continue");
    expect(calls.slice(2)).toEqual([{ file: "spec.md", prompt: expect.stringContaining("Add paging.") }]);
  });

  test("during a pause goes to the spec's step, also when the spec's gate is to be asked again", async () => {
    const { story, calls, review, head } = await atPlan();
    const { repo, github } = story.stage;
    const tree = repo.git.writeTree(await head(), { "spec.md": "Edited\n" });
    const ref = `refs/heads/${(await story.pull()).head.ref}`;
    moveRef(repo, github.actor("writer"), ref, commitOn(repo, [await head()], tree, "Edit the spec"));
    await story.say("/status");
    await story.say("/pause");
    await review("REQUEST_CHANGES", { body: "Add paging." });
    await story.say("/continue");
    expect(calls.slice(2)).toEqual([{ file: "spec.md", prompt: expect.stringContaining("Add paging.") }]);
  });

  test.each([
    ["has questions", ASKS],
    ["has failed", "I wrote nothing."],
  ])("while the planner %s goes to the spec's step at once", async (_, answer) => {
    const { calls, review, waiting } = await atPlan({ instead: (file) => (file === "plan.md" ? answer : undefined) });
    expect(await review("REQUEST_CHANGES", { body: "Add paging." })).toContain('Your request went to "write-spec"');
    expect([calls.at(-1)?.file, await waiting()]).toEqual(["spec.md", "Review the spec"]);
  });

  test("as the planner is about to work is kept for the spec's step, and an approval then is told to wait", async () => {
    const { story, calls, skip } = await start();
    const { faults } = story.stage.github;
    faults.holdEvents();
    await story.post("/approve");
    skip(1);
    await story.review("APPROVE", "admin");
    await story.review("REQUEST_CHANGES", "writer2", { body: "Add paging." });
    faults.release((events) => events.slice(-1));
    await story.settled();
    expect((await story.said()).join()).toMatch(
      /@admin .*not counted.*It is working[\s\S]*@writer2 Your request is saved for "write-spec"/,
    );
    expect(calls.map(({ file }) => file)).toEqual(["spec.md", "spec.md"]);
  });

  test("of a finished run says where it went", async () => {
    const { story, review } = await atPlan();
    await story.say("/approve");
    await story.say("/approve");
    expect(await review("REQUEST_CHANGES", { body: "Rename it." })).toContain('Your request went to "build"');
  });
});

describe("an approval", () => {
  test("leads to the next gate though the default branch is renamed while its step works", async () => {
    const rename = () => renameBranch(run.story.stage.repo, run.story.stage.github.actor("admin"), "main", "trunk");
    const run = await start({ instead: (file) => void (file === "plan.md" && rename()) });
    await run.story.say("/approve");
    expect(await run.waiting()).toBe("Review the plan");
  });

  test("by review during a pause is refused with commands that work, and its words reach the next agent", async () => {
    const { story, calls, review } = await atPlan();
    await story.say("/pause");
    const reply = await review("APPROVE", { body: "Reuse the cache." });
    expect(reply).toContain("was not counted");
    for (const [, command] of reply.matchAll(/`(\/[^`]+)`/g)) await story.say(command, "writer2");
    expect(calls.slice(2)).toEqual([{ file: "code.js", prompt: expect.stringContaining("Reuse the cache.") }]);
  });

  test.each([
    [ASKS, "`/answer`"],
    ["I wrote nothing.", "`/retry`"],
  ])("by review with no gate waiting says what the run needs", async (answer, command) => {
    const { review } = await atPlan({ instead: (file) => (file === "plan.md" ? answer : undefined) });
    expect(await review("APPROVE")).toMatch(new RegExp(`was not counted.*${command}`));
  });

  test("gives its remark and its inline comments to the next agent", async () => {
    const { story, calls, review } = await start();
    await review("APPROVE", { comments: [{ path: "spec.md", line: 1, body: "Mind the limit." }] });
    await story.say("/approve plan, but reuse the cache");
    expect(calls[1]?.prompt).toMatch(/path="spec.md" lines="1".*Mind the limit\./s);
    expect(calls[2]?.prompt).toContain("but reuse the cache");
  });
});
