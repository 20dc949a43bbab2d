import { generateKeyPairSync } from "node:crypto";
import { expect, test } from "@jest/globals";
import { createApi } from "../../src/github/client/api.js";
import { protectRuns, requireRollUp } from "../../src/setup/install/rulesets.js";
import { raise } from "../local-github/model/events.js";
import { APP_ID } from "../playground/app-server.js";
import { gate, Story, shell, started } from "../scenarios/scene.js";

const steps = [shell("draft", "echo one > draft.md"), gate("first"), gate("last")];

function asAdmin({ stage: { github, repo } }: Story) {
  const clock = { now: () => new Date(), sleep: async () => {} };
  const urls = { apiUrl: github.url, graphqlUrl: `${github.url}/graphql` };
  return createApi({ token: () => github.tokens.admin, fullName: repo.fullName, clock, ...urls });
}

test("a writer's status passes nothing, and a journal that was edited, swapped or stripped is refused", async () => {
  const story = await started({ app: true, steps, mayFail: true });
  const { repo } = story.stage;
  await requireRollUp(asAdmin(story), APP_ID);
  const { number: pull_number, head } = await story.pull();
  await story
    .as("writer")
    .repos.createCommitStatus({ ...story.params, sha: head.sha, context: "towpath", state: "success" });
  await story.stage.github
    .client("writer")
    .graphql(
      `mutation { markPullRequestReadyForReview(input: {pullRequestId: "${(await story.pull()).node_id}"}) { clientMutationId } }`,
    );
  await expect(story.as("writer").pulls.merge({ ...story.params, pull_number })).rejects.toThrow(
    /"towpath" is failing/,
  );

  const branch = "refs/towpath/runs/1";
  const good = story.git("rev-parse", branch);
  const journal = story.git("show", `${good}:thread/0.jsonl`);
  const n = journal.split("\n").length + 1;
  const override = JSON.stringify({ n, at: new Date(), type: "overridden", by: "admin", reason: "", commit: head.sha });
  await repo.push("writer", { branch, files: { "thread/0.jsonl": `${journal}\n${override}\n` } });
  expect((await story.say("/retry")).reply).toContain("state.forged");
  expect((await story.checks()).towpath).toBe("failure");

  await repo.push("writer", { branch, from: good, force: true, files: { signature: null } });
  expect((await story.say("/retry")).reply).toContain("state.unsigned");

  const other = await Story.open(story.stage);
  await story.as("writer").git.createRef({ ...story.params, ref: `refs/towpath/runs/${other.issue}`, sha: good });
  expect((await other.say("/approve")).reply).toContain("state.forged");

  await story.as("writer").git.updateRef({ ...story.params, ref: "towpath/runs/1", sha: good, force: true });
  await story.say("/approve");
  expect(await story.checks()).toEqual({ towpath: "pending", "towpath/first": "success", "towpath/last": "pending" });
});

test("under the ruleset a journal cannot be rolled back, and a click can be neither forged nor replayed", async () => {
  const story = await started({ app: true, steps, install: { protectRuns: true } });
  await protectRuns(asAdmin(story), APP_ID);
  const ref = "heads/towpath-state/runs/1";
  const earlier = story.git("rev-parse", ref);
  await story.press("towpath/first", "Approve");
  const writer = story.as("writer");
  await expect(writer.git.updateRef({ ...story.params, ref, sha: earlier, force: true })).rejects.toThrow(
    "rule violations",
  );
  await expect(writer.git.deleteRef({ ...story.params, ref })).rejects.toThrow("rule violations");

  // No journal records these two, so only the jobs that they started show that they were heard.
  await story.push({ "more.md": "More.\n" });
  const suite = { app: { id: 5, slug: "ci" }, head_branch: (await story.pull()).head.ref };
  const { github, repo } = story.stage;
  raise(repo, github.actor("writer"), "check_suite.completed", () => ({
    check_suite: { ...suite, updated_at: github.timestamp() },
  }));
  await story.settled();
  expect(story.jobs()).toHaveLength(4);

  const { registration } = story.app;
  const comments = await story.comments();
  await story.app.restart();
  for (const delivery of [...registration.deliveries]) {
    await registration.send(delivery);
    await registration.send({ ...delivery, guid: `${delivery.guid}-again` });
  }
  await story.settled();
  expect(story.jobs()).toHaveLength(4);
  expect(await story.comments()).toEqual(comments);

  const click = comments.find(({ body }) => body?.startsWith("<!-- towpath:click/")) as { id: number; body: string };
  const asking = [...story.stage.repo.checkRuns.values()].findLast(({ name }) => name === "towpath/last")?.actions[0];
  const forged = click.body.replace(/(click\/approve\/\w+\/)\d+/, `$1${asking?.identifier.split(":")[2]}`);
  expect(forged).not.toBe(click.body);
  await writer.issues.updateComment({ ...story.params, comment_id: click.id, body: forged });
  await story.say(forged);
  await story.say("/retry");
  expect(await story.checks()).toMatchObject({ towpath: "pending", "towpath/last": "pending" });
});

test("after a change of private key, the former one keeps waiting runs readable", async () => {
  const story = await started({ app: true, steps });
  const { registration } = story.app;
  const FORMER_PRIVATE_KEY = registration.privateKey;
  registration.keys = generateKeyPairSync("rsa", { modulusLength: 2048 });
  await story.app.restart(undefined, { FORMER_PRIVATE_KEY });
  await story.say("/approve");
  await story.app.restart();
  expect((await story.say("/status")).reply).toContain("Approved by writer");
});
