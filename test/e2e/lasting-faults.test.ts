import { describe, expect, test } from "@jest/globals";
import { GRAPHQL_TIMEOUT, moveRef, removeIssue, WORKFLOW_CHECK_TIMEOUT } from "../local-github/index.js";
import { expectTranscript, gate, MODES, Story, scene, started, writes } from "../scenarios/scene.js";

const steps = [writes("draft"), gate("look")];
const ALWAYS = { times: Infinity };

function setRef({ stage: { github, repo } }: Story, ref: string, exists = true) {
  moveRef(repo, github.actor("admin"), ref, exists ? repo.git.tip("refs/heads/main") : undefined);
}

test("a branch named `towpath` is reported before any agent is paid, and other clashes are avoided", async () => {
  const story = await scene({ steps });
  setRef(story, "refs/heads/towpath");
  await story.label();
  expect(story.roles()).toEqual([]);

  setRef(story, "refs/heads/towpath", false);
  setRef(story, "refs/heads/towpath/1-search-notes-by-title/x");
  const theirs = await story.push({ "theirs.txt": "" }, "writer", "towpath/1-search-notes-by-title-2");
  await story.say("/retry");
  expect((await story.pull()).head.ref).toBe("towpath/1-search-notes-by-title-3");
  expect(story.git("rev-parse", "towpath/1-search-notes-by-title-2")).toBe(theirs);
  expectTranscript(story, "branch-named-towpath");
});

test("a clash of names that comes up later pauses with the work kept, or stops the run before it begins", async () => {
  const story = await scene({ steps, mayFail: true });
  setRef(story, "refs/towpath/runs");
  await story.label();
  expect(story.roles()).toEqual([]);

  setRef(story, "refs/towpath/runs", false);
  const before = () => setRef(story, "refs/heads/towpath");
  story.stage.github.faults.onRequest({ job: true, kind: "push" }, { run: true, before });
  await story.say("/retry");
  await story.say("/retry");
  setRef(story, "refs/heads/towpath", false);
  await story.say("/retry");
  expect([story.roles().length, await story.file("draft.md")]).toEqual([1, expect.any(String)]);
  expectTranscript(story, "later-clash");
});

test("time-outs of the workflow check and of GraphQL are retried, and short pages hide no command", async () => {
  const story = await scene({ steps });
  const { faults } = story.stage.github;
  const struck = [
    faults.refusePush("refs/heads/towpath/", WORKFLOW_CHECK_TIMEOUT, { times: 2 }),
    faults.onRequest({ job: true, where: ({ body = "" }) => body.includes("Ready") }, { graphql: GRAPHQL_TIMEOUT }),
  ];
  await story.label();
  faults.longestPage = 2;
  await story.say("/approve");
  expect(struck.map(({ hits }) => hits)).toEqual([2, 1]);
  expect(await story.pull()).toMatchObject({ draft: false });
  expect(await story.said()).toEqual([expect.stringContaining("Decide look."), expect.stringContaining("finished")]);
});

test("a push that always fails pauses with the work kept, and no sweep pays for the step again", async () => {
  const story = await scene({ steps, mayFail: true });
  const isWork = ({ refs = [] }: { refs?: string[] }) => refs.some((ref) => ref.startsWith("refs/heads/"));
  const broken = story.stage.github.faults.onRequest({ kind: "push", where: isWork, ...ALWAYS }, { status: 502 });
  await story.label();
  await story.sweep();
  expect(await story.said()).toEqual([expect.stringContaining("push.failed")]);
  expect(story.hiddenRefs()).toContainEqual(expect.stringContaining("/unpushed"));

  broken.remove();
  await story.say("/retry");
  expect([story.roles().length, await story.last()]).toEqual([1, expect.stringContaining("Decide look.")]);
});

test("work that no ref will take pauses the run, and says that it is lost", async () => {
  const story = await scene({ steps, mayFail: true });
  const rule = story.stage.github.faults.refusePush(/heads|unpushed/, "a rule that nobody has seen before", ALWAYS);
  await story.label();
  await story.sweep();
  expect(story.roles()).toHaveLength(1);
  rule.remove();
  await story.say("/retry");
  expectTranscript(story, "work-lost");
});

test("an error in Towpath's own code is not reported as an outage of GitHub", async () => {
  const story = await started({ steps, config: { merge: "when-green" }, mayFail: true });
  // The request succeeds, but its answer lacks the fields that the code goes on to read.
  story.stage.github.faults.onRequest({ job: true, path: /(?<!rules)\/branches\/main$/, ...ALWAYS }, { status: 200 });
  await story.say("/approve");
  const said = (await story.said()).join("\n");
  expect(said).toContain("job.failed");
  expect(said).not.toContain("github.unavailable");
});

describe.each(MODES)("$mode", ({ app }) => {
  test("a command that always fails is set aside, and a run outlives its issue", async () => {
    const story = await started({ app, steps: [...steps, gate("last")], mayFail: true });
    const { github, repo } = story.stage;
    const pull = new Story(story.stage, (await story.pull()).number);
    github.faults.onRequest({ path: "/writer2/permission", ...ALWAYS }, { status: 404, message: "Not Found" });
    expect((await story.say("/reject", "writer2")).reply).toContain("github.refused");
    expect((await story.say("/approve")).replies).toEqual([
      expect.stringMatching(/@writer2 Your `\/reject` could not be carried out/),
      expect.stringContaining("Decide last."),
    ]);

    github.faults.clear();
    removeIssue(repo, github.actor("admin"), repo.issues[0], app ? "transferred" : "deleted");
    const jobs = story.jobs().length;
    await story.sweep();
    expect(story.jobs().slice(jobs)).toMatchObject([{ conclusion: "success" }]);
    expect((await pull.say("/cancel")).reply).toContain("Cancelled");
    await pull.say(`/override ${(await pull.pull()).head.sha} No issue any more.`, "admin");
    expect((await pull.checks()).towpath).toBe("success");
  });
});
