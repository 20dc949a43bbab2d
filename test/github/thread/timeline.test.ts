import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { createApi } from "../../../src/github/client/api.js";
import { Timeline } from "../../../src/github/thread/timeline.js";
import { Hub, MemoryGit, removeIssue } from "../../local-github/index.js";
import { addComment, addIssue, deleteComment } from "../../local-github/model/issues.js";

function setUp(comments: number, longestPage = 100) {
  const hub = new Hub({ openApi: false, quotas: false });
  hub.faults.longestPage = longestPage;
  const repo = hub.addRepository({ owner: "acme", name: "notes", git: new MemoryGit() });
  const writer = hub.actor("writer");
  const issue = addIssue(repo, writer, "Title", "");
  const add = () => addComment(repo, writer, issue, "Text.");
  for (let count = 0; count < comments; count++) add();
  const clock = { now: () => new Date(), sleep: async () => {} };
  const urls = { apiUrl: hub.url, graphqlUrl: `${hub.url}/graphql` };
  const api = createApi({ token: () => hub.tokens.writer, fullName: repo.fullName, clock, fetch: hub.fetch, ...urls });
  const timeline = new Timeline(api, issue.number);
  return {
    hub,
    timeline,
    add,
    remove(index: number) {
      const comment = issue.comments[index % issue.comments.length];
      if (comment) deleteComment(repo, writer, comment);
    },
    removeIssue: (how: Parameters<typeof removeIssue>[3]) => removeIssue(repo, writer, issue, how),
    expectAllRead: () => expect(timeline.items.map(({ id }) => id)).toEqual(issue.comments.map(({ id }) => id)),
  };
}

test("a timeline shows every comment, however short its pages and whatever was deleted since it was read", async () => {
  const round = fc.record({ added: fc.nat(4), removed: fc.array(fc.nat(), { maxLength: 3 }) });
  const property = fc.asyncProperty(fc.integer({ min: 1, max: 4 }), fc.array(round), async (longestPage, rounds) => {
    const thread = setUp(0, longestPage);
    for (const { added, removed } of rounds) {
      for (let count = 0; count < added; count++) thread.add();
      for (const index of removed) thread.remove(index);
      await thread.timeline.refresh();
      thread.expectAllRead();
    }
  });
  await fc.assert(property, { seed: 16, numRuns: 25 });
});

test("a deletion between two pages of one reading hides nothing", async () => {
  const thread = setUp(7, 3);
  thread.hub.faults.onRequest({ path: "/timeline", nth: 2 }, { run: true, before: () => thread.remove(0) });
  await thread.timeline.refresh();
  thread.expectAllRead();
});

test("reading an unchanged timeline again soon costs no quota", async () => {
  const { hub, timeline } = setUp(150);
  await timeline.refresh();
  await timeline.refresh();
  hub.requests.length = 0;
  await timeline.refresh();
  expect(hub.requests.map(({ status }) => status)).toEqual([304, 304]);
});

test.each(["deleted", "transferred", "converted"] as const)("an issue that is %s is gone", async (how) => {
  const { timeline, removeIssue } = setUp(1);
  removeIssue(how);
  await timeline.refresh();
  expect(timeline.isGone).toBe(true);
});

test("one stray 404 does not make an issue gone", async () => {
  const { hub, timeline } = setUp(1);
  hub.faults.onRequest({ path: "/timeline" }, { status: 404, message: "Not Found" });
  await expect(timeline.refresh()).rejects.toThrow("Not Found");
  expect(timeline.isGone).toBe(false);
});
