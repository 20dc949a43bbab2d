import { expect, test } from "@jest/globals";
import { refusal, setUp } from "../../local-github/tests/fixture.js";

test("the timeline tells what people did, in order, without deleted comments", async () => {
  const { github, at, writer } = await setUp();
  const issue = { ...at, issue_number: (await writer.issues.create({ ...at, title: "One", type: "bug" })).data.number };
  await github.client("triager").issues.addLabels({ ...issue, labels: ["Go"] });
  const gone = await writer.issues.createComment({ ...issue, body: "gone" });
  const kept = await github.client("outsider").issues.createComment({ ...issue, body: "kept" });
  await writer.issues.deleteComment({ ...at, comment_id: gone.data.id });
  await writer.issues.removeLabel({ ...issue, name: "go" });
  await writer.issues.update({ ...issue, title: "Two", state: "closed" });
  const { data } = await writer.issues.update({ ...issue, state: "open" });

  expect(data).toMatchObject({ title: "Two", type: { name: "Bug" }, comments: 1, state_reason: "reopened" });
  expect(data.created_at).toMatch(/:\d\dZ$/);
  expect((await writer.issues.listEventsForTimeline(issue)).data).toMatchObject([
    { event: "labeled", actor: { login: "triager" }, label: { name: "Go" } },
    { event: "commented", id: kept.data.id, body: "kept", actor: { login: "outsider" } },
    { event: "unlabeled" },
    { event: "renamed", rename: { from: "One", to: "Two" } },
    { event: "closed" },
    { event: "reopened" },
  ]);
  expect((await writer.issues.listEvents(issue)).data).toHaveLength(5);
});

test("lists are paged and filtered, and an unchanged page costs no quota", async () => {
  let now = Date.UTC(2027, 0, 1);
  const { at, writer, job, openPull } = await setUp({}, { now: () => now });
  const issue = { ...at, issue_number: 1 };
  await writer.issues.create({ ...at, title: "One", labels: ["a", "b"] });
  await openPull();
  for (let n = 0; n < 105; n++) {
    now += 1000;
    await writer.issues.createComment({ ...issue, body: `n${n}` });
  }
  expect((await writer.issues.listComments({ ...issue, per_page: 500 })).data).toHaveLength(100);
  expect(await writer.paginate(writer.issues.listComments, issue)).toHaveLength(105);
  const since = new Date(now - 1000).toISOString();
  expect((await writer.issues.listCommentsForRepo({ ...at, since })).data).toMatchObject([
    { body: "n103" },
    { body: "n104" },
  ]);
  expect((await writer.issues.listForRepo(at)).data).toMatchObject([{ number: 2, pull_request: {} }, { number: 1 }]);
  expect((await writer.issues.listForRepo({ ...at, labels: "A,b" })).data).toMatchObject([{ number: 1 }]);
  expect((await writer.issues.listForRepo({ ...at, creator: "admin" })).data).toEqual([]);

  const { api } = job({ issues: "read" });
  const { headers } = await api.issues.get(issue);
  const again = { ...issue, headers: { "if-none-match": headers.etag } };
  await expect(api.issues.get(again)).rejects.toMatchObject({ status: 304 });
  expect((await api.rateLimit.get()).data.rate).toMatchObject({ limit: 1000, used: 1 });
  await writer.issues.update({ ...issue, title: "Two" });
  expect((await api.issues.get(again)).data.title).toBe("Two");
});

test("a reaction is made once, and shows in the comment's roll-up", async () => {
  const { at, writer } = await setUp();
  await writer.issues.create({ ...at, title: "One" });
  const comment = {
    ...at,
    comment_id: (await writer.issues.createComment({ ...at, issue_number: 1, body: "x" })).data.id,
  };
  const first = await writer.reactions.createForIssueComment({ ...comment, content: "eyes" });
  const second = await writer.reactions.createForIssueComment({ ...comment, content: "eyes" });
  expect([first.status, second.status, second.data.id]).toEqual([201, 200, first.data.id]);
  expect((await writer.issues.updateComment({ ...comment, body: "y" })).data.reactions).toMatchObject({
    total_count: 1,
    eyes: 1,
  });
  await writer.reactions.deleteForIssueComment({ ...comment, reaction_id: first.data.id });
  expect((await writer.reactions.listForIssueComment(comment)).data).toEqual([]);
});

test("labels are unique whatever their case, and deleting one takes it off its issues", async () => {
  const { at, writer } = await setUp();
  await writer.issues.createLabel({ ...at, name: "lane: a/b", color: "00ff00" });
  await expect(writer.issues.createLabel({ ...at, name: "LANE: a/b" })).rejects.toMatchObject(
    refusal(422, "already_exists"),
  );
  await writer.issues.create({ ...at, title: "One" });
  await writer.issues.setLabels({ ...at, issue_number: 1, labels: ["lane: a/b", "other"] });
  await writer.issues.updateLabel({ ...at, name: "lane: a/b", new_name: "lane" });
  expect((await writer.issues.getLabel({ ...at, name: "lane" })).data.color).toBe("00ff00");
  await writer.issues.deleteLabel({ ...at, name: "lane" });
  expect((await writer.issues.listLabelsOnIssue({ ...at, issue_number: 1 })).data).toMatchObject([{ name: "other" }]);
  expect((await writer.issues.listLabelsForRepo(at)).data).toHaveLength(1);
});

test("requests that GitHub would not take are refused, and unserved routes and bad GraphQL are recorded", async () => {
  const { github, at, writer } = await setUp();
  await writer.issues.create({ ...at, title: "One" });
  const comment = (body) => writer.issues.createComment({ ...at, issue_number: 1, body });
  await comment("😀".repeat(65_536));
  await expect(comment("x".repeat(65_537))).rejects.toMatchObject(refusal(422, "maximum is 65536 characters"));
  await expect(writer.repos.listReleases(at)).rejects.toMatchObject(refusal(404));
  await expect(writer.graphql("{ viewer { nickname } }")).rejects.toThrow('Cannot query field "nickname"');
  expect(github.violations.splice(0).map(({ kind }) => kind)).toEqual(["route", "request"]);
});

test("GraphQL gives every revision of a body, newest first, and minimises comments", async () => {
  const { github, repo, at, writer, admin } = await setUp();
  await writer.issues.create({ ...at, title: "One", body: "first" });
  const query = `{ repository(owner: "acme", name: "sample") { issueOrPullRequest(number: 1) { ... on Issue {
    lastEditedAt userContentEdits(first: 10) { nodes { editedAt deletedAt diff editor { login } } } } } } }`;
  const read = async () => (await writer.graphql<any>(query)).repository.issueOrPullRequest;
  expect(await read()).toEqual({ lastEditedAt: null, userContentEdits: { nodes: [] } });
  await admin.issues.update({ ...at, issue_number: 1, body: "second" });
  expect((await read()).userContentEdits.nodes).toMatchObject([
    { diff: "second", editor: { login: "admin" } },
    { diff: "first", editor: { login: "writer" } },
  ]);

  const { data } = await writer.issues.createComment({ ...at, issue_number: 1, body: "old" });
  const hide = `mutation($id: ID!) { minimizeComment(input: { subjectId: $id, classifier: OUTDATED }) { minimizedComment { isMinimized } } }`;
  await expect(github.client("reader").graphql(hide, { id: data.node_id })).rejects.toMatchObject({
    errors: [{ type: "FORBIDDEN" }],
  });
  await writer.graphql(hide, { id: data.node_id });
  expect(repo.comments.get(data.id)?.minimizedReason).toBe("outdated");
});
