import { describe, expect, test } from "@jest/globals";
import { expectTranscript, gate, held, MODES, Story, scene, shell, started, writes } from "../scenarios/scene.js";

const draft = shell("draft", "echo '- [ ] one' > draft.md");

test("the workflow's own rules hold, a team that cannot be read decides nothing, and overrides are on the record", async () => {
  const steps = [
    draft,
    gate("first", { approvers: { role: "maintain" }, reviewers: ["outsider", "writer2"] }),
    gate("look"),
    shell("fail", "false"),
  ];
  const story = await started({ steps, config: { gates: { look: { teams: ["acme/core"] } } } });
  const { github } = story.stage;
  github.addTeam("acme", "core", ["writer"]);
  github.addUser("maintainer", "maintain");
  expect((await story.pull()).requested_reviewers?.map(({ login }) => login)).toEqual(["writer2"]);
  await story.postTogether(["/approve", "writer"], ["/approve", "maintainer"]);

  await story.postTogether("/approve", "/override Urgent.", ["/override", "admin"]);
  await story.say("/override look: Urgent.", "admin");
  expect(await story.checks()).toMatchObject({ towpath: "failure", "towpath/look": "success" });

  const head = (await story.pull()).head.sha.slice(0, 7);
  await story.postTogether(["/override Flaky.", "admin"], [`/override ${head} Flaky.`, "admin"]);
  expect((await story.checks()).towpath).toBe("success");
  await story.push({ "later.txt": "" });
  expect((await story.checks()).towpath).toBe("failure");
  expectTranscript(story, "approvers-and-overrides");
});

test("the last comment does not say that a rejected or overridden gate has passed", async () => {
  const story = await started({ steps: [draft, gate("advice", { on_reject: "skip" }), gate("last")] });
  await story.say("/reject");
  await story.say("/override last: Urgent.", "admin");
  expectTranscript(story, "rejected-and-overridden");
});

test("a late review of the spec never counts for the code, and another's dismissal withdraws nothing", async () => {
  const steps = [draft, gate("first"), shell("code", "echo > code.txt"), gate("last", { covers: "diff" })];
  const story = await started({ steps });
  const { number, head } = await story.pull();
  const pull = { ...story.params, pull_number: number };
  const stateOfLateReview = async () => {
    const { id } = await story.review("APPROVE", "admin", { commit_id: head.sha });
    return (await story.as("admin").pulls.getReview({ ...pull, review_id: id })).data.state;
  };
  await story.say("/approve");
  story.skip(2);
  expect(await stateOfLateReview()).toBe("DISMISSED");
  expect((await story.checks()).towpath).toBe("pending");

  const { id } = await story.review("APPROVE", "writer2");
  await story.as("admin").pulls.dismissReview({ ...pull, review_id: id, message: "Not mine." });
  await story.settled();
  expect(await stateOfLateReview()).toBe("DISMISSED");
  expect((await story.checks()).towpath).toBe("success");
  expectTranscript(story, "late-review");
});

describe.each(MODES)("$mode", ({ app }) => {
  test("a gate's rules say who decides and how many; a failed look-up is neither a yes nor a no", async () => {
    const gates = { look: { users: ["writer", "writer2", "admin"], count: 2, starter: false } };
    const story = await started({ app, steps: [draft, gate("look")], config: { gates }, mayFail: true });
    story.stage.github.addUser("writer3", "write");
    await story.post("/approve", "writer");
    expect((await story.say("/approve", "writer3")).reply).toContain("gate.not-approver");
    expect((await story.said()).join()).toContain("gate.starter");
    await story.post("/approve", "writer2");
    await story.say("/approve", "writer2");

    const outage = story.stage.github.faults.onRequest(
      { path: "/permission", times: Infinity },
      { status: 403, message: "Forbidden" },
    );
    const unanswered = await story.say("/approve", "admin");
    expect(unanswered).toMatchObject({
      reactions: [],
      replies: [expect.stringContaining("neither accepted nor refused")],
    });
    expect((await story.checks()).towpath).toBe("pending");
    outage.remove();
    await story.sweep();
    expectTranscript(story, "several-approvers");
  });

  test("reviews decide gates: inline comments reach the agent, and only the reviewer's own dismissal withdraws", async () => {
    const steps = [writes("draft"), gate("first"), shell("code", "echo > code.txt"), gate("last", { covers: "diff" })];
    const story = await started({ app, steps });
    const pull = { ...story.params, pull_number: (await story.pull()).number };
    await story.review("REQUEST_CHANGES", "writer", {
      body: "Two things.",
      comments: [{ path: "draft.md", line: 1, body: "Say why." }],
    });
    expect(story.stage.agentCalls().at(-1)?.prompt).toMatch(
      /Two things\.\n\n<inline-comment .*path="draft.md" lines="1".*Say why\./s,
    );

    story.skip(2);
    const early = await story.review("APPROVE");
    expect((await story.as("admin").pulls.getReview({ ...pull, review_id: early.id })).data.state).toBe("DISMISSED");
    expect(await story.checks()).toMatchObject({ "towpath/first": "success", "towpath/last": "pending" });

    story.skip(2);
    const final = await story.review("APPROVE", "writer2");
    expect((await story.checks()).towpath).toBe("success");
    await story.as("writer2").pulls.dismissReview({ ...pull, review_id: final.id, message: "Too hasty." });
    await story.settled();
    expect(await story.checks()).toMatchObject({ towpath: "pending", "towpath/last": "pending" });
    expectTranscript(story, "reviews");
  });

  test("an early review that Towpath may not dismiss holds the roll-up until someone does", async () => {
    const steps = [draft, gate("first"), shell("code", "echo > code.txt")];
    const story = await started({ app, steps, settings: { reviewDismissers: ["admin"] } });
    const { id } = await story.review("APPROVE");
    expect((await story.checks()).towpath).toBe("pending");
    const pull_number = (await story.pull()).number;
    await story.as("admin").pulls.dismissReview({ ...story.params, pull_number, review_id: id, message: "Early." });
    await story.settled();
    expect((await story.checks()).towpath).toBe("success");
    expectTranscript(story, "early-review");
  });

  test("an approval covers what was shown: a push refuses a late one, a tick keeps it, and an edit makes it stale", async () => {
    const story = await started({ app, steps: [draft, gate("look", { covers: ["draft.md"], show_file: "draft.md" })] });
    story.stage.github.faults.dropEvents("pull_request.synchronize");
    const pushed = await story.push({ "draft.md": "- [ ] two\n" });
    await story.say("/approve");
    await story.say(`/approve ${pushed.slice(0, 7)}`);

    await story.push({ "draft.md": "- [x] two\n", "other.txt": "" });
    expect(await story.checks()).toEqual({ towpath: "success", "towpath/look": "success" });
    await story.push({ "draft.md": "- [x] three\n" });
    expect(await story.checks()).toEqual({ towpath: "pending", "towpath/look": "pending" });
    expectTranscript(story, "stale-approval");
  });

  test("a push in mid-step is kept, and the moved base is merged in before a check of the whole diff", async () => {
    const slow = held("slow");
    const check = shell("check", "test -e base.txt", { covers: "diff" });
    const story = await started({ app, steps: [draft, gate("first"), slow.step, check, gate("last")] });
    await story.post("/approve");
    await story.until(() => slow.attempts().length === 1);
    const theirs = await story.stage.repo.push("writer", {
      branch: (await story.pull()).head.ref,
      files: { "mine.txt": "mine" },
    });
    await story.stage.repo.push("admin", { files: { "base.txt": "base" } });
    slow.release();
    await story.settled();
    for (const name of ["mine", "slow", "base"]) expect(await story.file(`${name}.txt`)).toBe(name);
    expect(story.git("merge-base", theirs, (await story.pull()).head.sha)).toBe(theirs);
    expect(await story.checks()).toMatchObject({ "towpath/check": "success", "towpath/last": "pending" });
  });

  test("a conflict with the base goes to the agent once, then to a person", async () => {
    const story = await started({ app, steps: [draft, gate("first"), gate("last")] });
    await story.push({ "draft.md": "theirs\n" }, "admin", "main");
    await story.say("/approve");
    expect(await story.file("draft.md")).toBe("- [ ] one\ntheirs");

    await story.configure({ agents: { "*": { command: ["echo", "It cannot be done."] } } });
    const other = await (await Story.open(story.stage)).label();
    await story.push({ "draft.md": "newer\n" }, "admin", "main");
    await other.say("/approve");
    expect(await other.file("draft.md")).toBe("- [ ] one");
    expectTranscript(story, "conflict");
  });

  test("the roll-up passes for forks, Dependabot and merge queues, but not for a second pull request at a gated commit", async () => {
    const story = await started({ app, steps: [draft, gate("look")] });
    const { github, repo } = story.stage;
    const fork = await repo.openForkPullRequest("outsider", { files: { "fork.txt": "" } });
    github.addUser("dependabot[bot]", "write", { type: "Bot" });
    const bump = await repo.push("dependabot[bot]", { branch: "dependabot/bump", files: { "bump.txt": "" } });
    const open = (by: string, head: string) =>
      story.as(by).pulls.create({ ...story.params, head, base: "main", title: head });
    await open("dependabot[bot]", "dependabot/bump");
    const { number, head } = await story.pull();
    await story.as("writer").git.createRef({ ...story.params, ref: "refs/heads/copy", sha: head.sha });
    await open("writer", "copy");
    const orphan = await repo.push("writer", { branch: "towpath/99-made-up", files: { "orphan.txt": "" } });
    await open("writer", "towpath/99-made-up");
    await story.settled();
    const groups = [await repo.enqueueMerge(fork.number), await repo.enqueueMerge(number)];
    await story.settled();

    const rollUps = await Promise.all(
      [fork.sha, bump, head.sha, orphan, ...groups].map(async (sha) => (await story.checks(sha)).towpath),
    );
    expect(rollUps).toEqual(["success", "success", "pending", "failure", "success", "failure"]);
    expect(story.hiddenRefs()).toEqual(["runs/1"]);
    expect((await story.say("/run", "writer", fork.number)).reactions).toEqual(
      app ? ["eyes", "confused"] : ["confused"],
    );
  });

  test("a gate inside an isolated fan-out keeps each item's work across jobs", async () => {
    const inner = [shell("make", "echo {{ item }} > {{ item }}.txt"), gate("look")];
    const step = { id: "one", type: "do-while", condition: "{{ false }}", max_iterations: 1, steps: inner };
    const story = await started({
      app,
      steps: [{ id: "each", type: "fan-out", items: "{{ ['a', 'b'] }}", isolate: "worktree", step }],
    });
    expect(story.hiddenRefs()).toEqual(["runs/1", expect.stringContaining("/item-")]);
    await story.say("/approve");
    await story.say("/approve");
    expect([await story.file("a.txt"), await story.file("b.txt")]).toEqual(["a", "b"]);
    expect((await story.checks()).towpath).toBe("success");
    expect(story.hiddenRefs()).toEqual(["runs/1"]);
  });

  test("a waiting gate reminds those whom it asked once, and decides nothing", async () => {
    const story = await scene({ app, steps: [draft, gate("first"), gate("look")], config: { remind_after_days: 1 } });
    story.skip(-36 * 3600);
    await story.label();
    await story.configure({ gates: { look: { reviewers: ["writer2"] } } });
    await story.say("/approve");
    story.skip(36 * 3600);
    await story.sweep();
    await story.sweep();
    const reminders = (await story.said()).filter((body) => /\[look\].* is still waiting/.test(body));
    expect(reminders).toEqual([expect.stringContaining("@writer2 ")]);
    expect((await story.checks()).towpath).toBe("pending");
    expectTranscript(story, "reminder");
  });
});

test("an approval meant for the spec never passes the plan, and a late request for changes goes back to the spec", async () => {
  const document = (id: string) => [
    writes(`write-${id}`, `${id}.txt`),
    gate(id, { name: `Review the ${id}`, covers: `${id}.txt` }),
  ];
  const story = await started({ steps: [...document("spec"), ...document("plan")] });
  const [specComment, { head }] = [await story.last(), await story.pull()];
  await story.say("/approve");
  const mail = `/approve\n\nOn Mon, Jan 4, 2027 at 9:00 AM Bot <notifications@github.com> wrote:\n> ${specComment.split("\n")[1]}`;
  await story.postTogether(["/approve", "writer2"], mail, ["/approve `Spec`", "writer2"], "/pause");
  await story.review("APPROVE", "admin");
  await story.say("/continue");

  await story.review("REQUEST_CHANGES", "writer2", { commit_id: head.sha, body: "Add paging." });
  expect(await story.file("spec.txt")).toContain("Add paging.");
  await story.say("> Decide spec.\n\n/approve", "writer2");
  await story.say("/approve plan, thanks");
  expect((await story.checks()).towpath).toBe("success");
  expectTranscript(story, "crossing-approvals");
});
