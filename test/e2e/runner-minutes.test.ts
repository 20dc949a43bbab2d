import { expect, test } from "@jest/globals";
import { mergeBlockers } from "../local-github/model/mergeability.js";
import { gate, held, Story, stageFor, started, writes } from "../scenarios/scene.js";

const FILES = { "feature.md": "One.\n" };

/** A person's pull request into a branch that requires the roll-up. */
async function openProtectedPull(options: Parameters<typeof stageFor>[0] = {}) {
  const stage = await stageFor(options);
  const { github, repo } = stage;
  await github.client("admin").repos.createRepoRuleset({
    ...repo.params,
    name: "Towpath",
    enforcement: "active",
    conditions: { ref_name: { include: ["~DEFAULT_BRANCH"], exclude: [] } },
    rules: [
      {
        type: "required_status_checks",
        parameters: { strict_required_status_checks_policy: false, required_status_checks: [{ context: "towpath" }] },
      },
    ],
  });
  const story = await Story.onPull(stage, "feature", FILES);
  const pull = { ...repo.params, pull_number: story.issue, issue_number: story.issue };
  const canMerge = () => mergeBlockers(repo, repo.pulls[0] as never).length === 0;
  return { story, github, repo, pull, canMerge };
}

test("a pull request without a run can be merged after each event, and bills no job", async () => {
  const { story, github, repo, pull, canMerge } = await openProtectedPull();
  const writer = story.as("writer");
  await repo.push("writer", { branch: "release", files: { "release.md": "" } });
  const events = [
    () => story.push({ "feature.md": "Two.\n" }),
    () => story.label("bug"),
    () => story.say("Looks fine, see src/a.ts"),
    () => story.sayInline("Why?", { path: "feature.md", line: 1 }, "writer2"),
    () => story.review("APPROVE", "writer2"),
    () => writer.pulls.update({ ...pull, title: "Better", body: "Longer." }),
    () => story.retarget("release").then(() => story.retarget("main")),
  ];
  for (const event of events) {
    await event();
    await story.settled();
    expect(canMerge()).toBe(true);
  }
  await writer.pulls.merge(pull);
  await (await Story.open(story.stage, { labels: ["bug"] })).setState("closed");
  expect(github.jobs).toEqual([]);
});

test("from the moment that its run is acknowledged, a person's pull request cannot be merged until it is approved", async () => {
  const slow = held("slow");
  const steps = [slow.step, gate("look", { covers: "diff" })];
  const { story, github, repo, pull, canMerge } = await openProtectedPull({ steps });
  const writer = story.as("writer");
  const push = (text: string) => repo.push("writer", { branch: "feature", files: { "feature.md": text } });

  // This push is passed by the relay, and comes after the job has read the branch.
  github.faults.onRequest({ method: "POST", path: /\/labels$/, job: true }, { run: true, before: () => push("Early") });
  const { id } = await story.post("/run");
  await story.until(async () => (await story.reactions(id)).includes("rocket"));
  const lapses: unknown[] = canMerge() ? ["at the start"] : [];
  const watch = () => void (canMerge() && lapses.push(github.requests.at(-1)?.path));
  github.on("change", watch).on("event", watch);
  await push("While it works");
  slow.release();
  await story.settled();

  // Each mark is taken away just before a push, so that no job can have put it back.
  for (const unmark of [
    () => writer.issues.removeAllLabels(pull),
    () => writer.pulls.update({ ...pull, body: "Rewritten." }),
  ]) {
    github.faults.holdEvents("workflow_run");
    await unmark();
    await story.push({ "feature.md": `After ${github.requests.length}` });
    watch();
    github.faults.release((events) => events.slice(-1));
    await story.settled();
    expect([await story.labels(), (await story.pull()).body]).toEqual([
      ["towpath-run"],
      expect.stringMatching(/\.\n\n<!-- towpath:run -->$/),
    ]);
  }
  expect(lapses).toEqual([]);
  await story.say(`/approve ${(await story.pull()).head.sha}`);
  expect(canMerge()).toBe(true);
  expect(new Set(github.jobs.map(({ workflow }) => workflow))).toEqual(new Set(["Towpath"]));
});

test("the marks go when a review is withdrawn or a `/fix` is done, and pushes are free again", async () => {
  const { story, github, canMerge } = await openProtectedPull();
  const { body } = await story.pull();
  for (const commands of [["/fix Add a note. [[builder: write note.md]]"], ["/qa", "/cancel"]]) {
    for (const command of commands) await story.say(command);
    const { length } = github.jobs;
    await story.push({ "feature.md": `After ${length}` });
    expect([await story.labels(), (await story.pull()).body]).toEqual([[], body]);
    expect([github.jobs.length, canMerge()]).toEqual([length, true]);
  }
});

test("Towpath's push leaves only the project's own CI waiting for approval", async () => {
  const ci = "on: pull_request\njobs: { test: { runs-on: ubuntu-latest, steps: [{ run: 'true' }] } }\n";
  const story = await started({ steps: [writes("draft"), gate("look")], files: { ".github/workflows/ci.yml": ci } });
  const query = { ...story.params, status: "action_required" } as const;
  const { data } = await story.as("writer").actions.listWorkflowRunsForRepo(query);
  expect(data.workflow_runs.map(({ path }) => path)).toEqual([".github/workflows/ci.yml"]);
});

test("`/status` and the sweep start no toolchain or service, and leave a step that is due to a job that has them", async () => {
  const ci = `on: { push: { branches: [main] } }
jobs:
  test:
    runs-on: ubuntu-latest
    services: { db: { image: "postgres:17", ports: ["5432:5432"] } }
    steps: [{ uses: actions/setup-node@v4 }, { run: npm test }]
`;
  const story = await started({ steps: [gate("look"), writes("draft")], files: { ".github/workflows/ci.yml": ci } });
  story.stage.github.faults.dropEvents("issue_comment");
  await story.say("/approve");
  await story.say("/status");
  await story.sweep();
  expect(story.jobs().map(({ event, log }) => [event, log.includes("setup-node"), log.includes("services")])).toEqual([
    ["issues", true, true],
    ["issue_comment", false, false],
    ["workflow_dispatch", true, true],
    ["schedule", false, false],
  ]);
  expect(await story.file("draft.md")).toEqual(expect.any(String));
});
