import { expect, test } from "@jest/globals";
import { refusal, requiredCheck, ruleset, setUp } from "../../local-github/tests/fixture.js";

test("a pull request is refused for GitHub's reasons", async () => {
  const { repo, at, writer, job, openPull } = await setUp();
  const { branch } = await openPull();
  const open = (head, api = writer, draft = false) =>
    api.pulls.create({ ...at, head, base: "main", title: "t", draft });
  await expect(open(branch)).rejects.toMatchObject(refusal(422, `A pull request already exists for acme:${branch}`));
  await expect(open("missing")).rejects.toMatchObject(refusal(422, '"field":"head"'));
  await writer.git.createRef({ ...at, ref: "refs/heads/same", sha: repo.branchTip("main") as string });
  await expect(open("same")).rejects.toMatchObject(refusal(422, "No commits between main and same"));
  await repo.push("writer", { branch: "same", files: { b: "b" } });
  Object.assign(repo.settings, { drafts: false, actionsCanCreatePullRequests: false });
  await expect(open("same", writer, true)).rejects.toMatchObject(refusal(422, "Draft pull requests are not supported"));
  await expect(open("same", job({ "pull-requests": "write" }).api)).rejects.toMatchObject(
    refusal(403, "not permitted to create"),
  );
});

test("a merge waits for the draft, the required check and the expected head, then closes the issue", async () => {
  const { repo, at, writer, admin, openPull } = await setUp();
  await admin.repos.createRepoRuleset({ ...at, ...ruleset(["~DEFAULT_BRANCH"], requiredCheck("gate")) });
  await writer.issues.create({ ...at, title: "One" });
  const { pull, issue, sha, data, branch } = await openPull(undefined, { draft: true, body: "Closes #1" });
  await expect(writer.pulls.merge(pull)).rejects.toMatchObject(refusal(405, "still a draft"));
  const ready =
    "mutation($id: ID!) { markPullRequestReadyForReview(input: { pullRequestId: $id }) { pullRequest { isDraft } } }";
  await writer.graphql(ready, { id: data.node_id });
  await expect(writer.pulls.merge(pull)).rejects.toMatchObject(refusal(405, '"gate" is expected'));
  await writer.repos.createCommitStatus({ ...at, sha, context: "gate", state: "pending" });
  expect((await writer.pulls.get(pull)).data).toMatchObject({ mergeable: true, mergeable_state: "blocked" });
  await writer.repos.createCommitStatus({ ...at, sha, context: "GATE", state: "success" });
  expect((await writer.repos.getCombinedStatusForRef({ ...at, ref: branch })).data).toMatchObject({
    state: "success",
    total_count: 1,
  });
  expect((await writer.repos.listCommitStatusesForRef({ ...at, ref: sha })).data).toMatchObject([
    { state: "success" },
    { state: "pending" },
  ]);
  await expect(writer.pulls.merge({ ...pull, sha: "1".repeat(40) })).rejects.toMatchObject(refusal(409));

  const before = repo.branchTip("main");
  const merged = await writer.pulls.merge({ ...pull, sha, merge_method: "squash" });
  expect(repo.git.commit(repo.branchTip("main") as string)).toMatchObject({ sha: merged.data.sha, parents: [before] });
  expect((await writer.issues.listEventsForTimeline({ ...at, issue_number: 1 })).data).toMatchObject([
    { event: "cross-referenced", source: { issue: { number: 2 } } },
    { event: "closed", state_reason: "completed" },
  ]);
  const events = (await writer.issues.listEventsForTimeline(issue)).data.map(({ event }) => event);
  expect(events).toEqual(["committed", "ready_for_review", "merged", "closed"]);
  expect((await writer.repos.getBranchRules({ ...at, branch: "main" })).data).toMatchObject([
    { type: "required_status_checks" },
  ]);
  expect((await writer.repos.getRepoRulesets(at)).data).toHaveLength(1);
});

test("auto-merge merges once the required check passes", async () => {
  const { repo, at, writer, admin, openPull } = await setUp();
  const { pull, sha, data } = await openPull();
  const enable = () =>
    writer.graphql(
      "mutation($id: ID!) { enablePullRequestAutoMerge(input: { pullRequestId: $id }) { clientMutationId } }",
      { id: data.node_id },
    );
  await expect(enable()).rejects.toThrow("not allowed for this repository");
  repo.settings.allowAutoMerge = true;
  await expect(enable()).rejects.toThrow("in clean status");
  await admin.repos.createRepoRuleset({ ...at, ...ruleset(["~ALL"], requiredCheck("gate")) });
  await enable();
  expect((await writer.pulls.get(pull)).data).toMatchObject({ merged: false, auto_merge: { merge_method: "merge" } });
  await writer.repos.createCommitStatus({ ...at, sha, context: "gate", state: "success" });
  expect((await writer.pulls.get(pull)).data.merged).toBe(true);
});

test("a pull request follows its branch and its base", async () => {
  const { repo, at, writer, openPull } = await setUp({ "old.txt": "moved\n" });
  const { pull, issue, branch, sha } = await openPull({
    "README.md": "one\n2\nthree\n",
    "old.txt": null,
    "new é.txt": "moved\n",
  });
  expect((await writer.pulls.listFiles(pull)).data).toMatchObject([
    {
      filename: "README.md",
      status: "modified",
      additions: 1,
      deletions: 1,
      patch: "@@ -1,3 +1,3 @@\n one\n-two\n+2\n three",
    },
    { filename: "new é.txt", previous_filename: "old.txt", status: "renamed" },
  ]);
  await repo.push("admin", { files: { "other.txt": "x" } });
  await writer.pulls.updateBranch({ ...pull, expected_head_sha: sha });
  const head = repo.branchTip(branch);
  expect((await writer.pulls.listCommits(pull)).data).toMatchObject([
    { sha, author: { login: "writer" } },
    { sha: head },
  ]);
  expect(repo.git.tip("refs/pull/1/head")).toBe(head);
  expect((await writer.repos.listPullRequestsAssociatedWithCommit({ ...at, commit_sha: sha })).data).toMatchObject([
    { number: 1 },
  ]);
  expect((await writer.pulls.list({ ...at, head: "acme:other" })).data).toEqual([]);
  expect((await writer.pulls.list({ ...at, head: `acme:${branch}` })).data).toHaveLength(1);

  await repo.push("admin", { files: { "README.md": "one\nzwei\nthree\n" } });
  expect((await writer.pulls.get(pull)).data).toMatchObject({ mergeable: false, mergeable_state: "dirty" });
  await expect(writer.pulls.updateBranch(pull)).rejects.toMatchObject(refusal(422, "merge conflict"));

  await writer.git.deleteRef({ ...at, ref: `heads/${branch}` });
  expect((await writer.issues.listEventsForTimeline(issue)).data.slice(-2)).toMatchObject([
    { event: "closed" },
    { event: "head_ref_deleted" },
  ]);
  await expect(writer.pulls.update({ ...pull, state: "open" })).rejects.toMatchObject(refusal(422, "has been deleted"));
});

test("reviews follow GitHub's rules, and a dismissal shows in the timeline", async () => {
  const { github, repo, writer, admin, openPull } = await setUp();
  const { pull, issue, branch, sha } = await openPull({ "README.md": "one\n2\nthree\n" });
  const other = github.client("writer2");
  const request = (...reviewers) => writer.pulls.requestReviewers({ ...pull, reviewers });
  await expect(request("writer2", "writer")).rejects.toMatchObject(refusal(422, "pull request author"));
  await expect(request("writer2", "outsider")).rejects.toMatchObject(
    refusal(422, "only be requested from collaborators"),
  );
  await request("writer2");
  await expect(writer.pulls.createReview({ ...pull, event: "APPROVE" })).rejects.toMatchObject(
    refusal(422, "your own pull request"),
  );

  const object = (line) =>
    other.pulls.createReview({
      ...pull,
      event: "REQUEST_CHANGES",
      comments: [{ path: "README.md", line, body: "no" }],
    });
  await expect(object(9)).rejects.toMatchObject(refusal(422, "Line could not be resolved"));
  const review = { ...pull, review_id: (await object(2)).data.id };
  expect((await writer.pulls.listRequestedReviewers(pull)).data.users).toEqual([]);
  expect((await writer.pulls.listReviewComments(pull)).data).toMatchObject([{ line: 2, position: 3, commit_id: sha }]);
  expect((await writer.pulls.listCommentsForReview(review)).data[0]).not.toHaveProperty("line");

  Object.assign(repo.settings, { reviewDismissers: ["admin"], dismissStaleReviews: true });
  await expect(writer.pulls.dismissReview({ ...review, message: "m" })).rejects.toMatchObject(refusal(403));
  await admin.pulls.dismissReview({ ...review, message: "m" });
  await admin.pulls.createReview({ ...pull, event: "APPROVE" });
  const pushed = await repo.push("writer", { branch, files: { b: "b" } });
  expect((await writer.pulls.listReviews(pull)).data).toMatchObject([{ state: "DISMISSED" }, { state: "DISMISSED" }]);
  expect((await writer.issues.listEventsForTimeline(issue)).data).toMatchObject([
    { event: "committed", sha },
    { event: "review_requested", requested_reviewer: { login: "writer2" } },
    { event: "reviewed", state: "dismissed", commit_id: sha },
    { event: "review_dismissed", actor: { login: "admin" }, dismissed_review: { state: "changes_requested" } },
    { event: "reviewed", state: "dismissed" },
    { event: "committed", sha: pushed },
    { event: "review_dismissed", dismissed_review: { state: "approved", dismissal_commit_id: pushed } },
  ]);
});

test("required reviews count only people with write access", async () => {
  const { github, at, writer, admin, openPull } = await setUp();
  const off = [
    "dismiss_stale_reviews_on_push",
    "require_code_owner_review",
    "require_last_push_approval",
    "required_review_thread_resolution",
  ];
  const parameters = { required_approving_review_count: 1, ...Object.fromEntries(off.map((key) => [key, false])) };
  await admin.repos.createRepoRuleset({ ...at, ...ruleset(["refs/heads/main"], { type: "pull_request", parameters }) });
  const { pull } = await openPull();
  await github.client("reader").pulls.createReview({ ...pull, event: "APPROVE" });
  await expect(writer.pulls.merge(pull)).rejects.toMatchObject(refusal(405, "At least 1 approving review"));
  await admin.pulls.createReview({ ...pull, event: "APPROVE" });
  expect((await writer.pulls.merge(pull)).data.merged).toBe(true);
});

test("a pull request follows its base when that is changed, renamed, or merged and deleted", async () => {
  const { github, repo, at, writer, admin, openPull } = await setUp();
  const formerBases: string[] = [];
  github.on("event", ({ action, payload }) => action === "edited" && formerBases.push(payload.changes.base.ref.from));
  const [lower, upper] = [await openPull(), await openPull({ "b.txt": "b\n" })];
  await writer.pulls.update({ ...upper.pull, base: lower.branch });
  const rename = { ...at, branch: "main", new_name: "trunk" };
  await expect(writer.repos.renameBranch(rename)).rejects.toMatchObject({ status: 403 });
  await admin.repos.renameBranch(rename);
  expect(repo.branchTip("main")).toBeUndefined();
  expect((await writer.repos.getBranch({ ...at, branch: "main" })).data.name).toBe("trunk");
  await writer.pulls.merge(lower.pull);
  await writer.git.deleteRef({ ...at, ref: `heads/${lower.branch}` });
  expect((await writer.pulls.get(upper.pull)).data).toMatchObject({ state: "open", base: { ref: "trunk" } });
  await writer.repos.renameBranch({ ...at, branch: upper.branch, new_name: "other" });
  expect(formerBases).toEqual(["main", "main", lower.branch]);
  expect((await writer.issues.listEventsForTimeline(upper.issue)).data.map(({ event }) => event)).toEqual([
    "committed",
    "base_ref_changed",
    "base_ref_deleted",
    "automatic_base_change_succeeded",
    "closed",
    "head_ref_deleted",
  ]);
});

test("a reply goes to a thread's first comment, and not past its author's pending review", async () => {
  const { admin, job, openPull } = await setUp();
  const { pull } = await openPull();
  await admin.pulls.createReview({ ...pull, event: "COMMENT", comments: [{ path: "a.txt", line: 1, body: "Why?" }] });
  const [{ id }] = (await admin.pulls.listReviewComments(pull)).data;
  const { api } = job({ "pull-requests": "write" });
  const reply = (comment_id: number) => api.pulls.createReplyForReviewComment({ ...pull, comment_id, body: "So." });
  const { data } = await reply(id);
  expect(data).toMatchObject({ in_reply_to_id: id, path: "a.txt", line: 1 });
  await expect(reply(data.id)).rejects.toMatchObject(refusal(404));
  const { data: pending } = await api.pulls.createReview(pull);
  await expect(reply(id)).rejects.toMatchObject(refusal(422, "one pending review"));
  await api.pulls.deletePendingReview({ ...pull, review_id: pending.id });
  await reply(id);
  expect((await admin.pulls.listReviews(pull)).data.map(({ state }) => state)).toEqual(Array(3).fill("COMMENTED"));
});
