import assert from "node:assert/strict";
import { defused } from "../../../src/github/render/inert.js";
import { Timeline } from "../../../src/github/thread/timeline.js";
import { nextSecond } from "../bench.js";
import { MARK } from "../names.js";
import { CannotProbe, type Probe } from "../probe.js";

const EDITS = `query ($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) { issue(number: $number) { userContentEdits(first: 100) { nodes { diff } } } }
}`;

/** What Towpath reads of people's doings, and the text that it writes. */
export const READING: Probe[] = [
  {
    id: "timeline",
    as: "person",
    async run(bench, { pull }) {
      const { octokit, repo } = bench.api;
      const timeline = new Timeline(bench.api, pull);
      const acts = {
        labeled: () => octokit.issues.addLabels({ ...repo, issue_number: pull, labels: [MARK] }),
        reviewed: () => octokit.pulls.createReview({ ...repo, pull_number: pull, event: "COMMENT", body: "A review." }),
        commented: () => bench.comment(pull, "A comment."),
      };
      for (const [event, act] of Object.entries(acts)) {
        await nextSecond();
        await act();
        await timeline.refresh();
        assert.equal(timeline.items.at(-1)?.event, event);
      }
    },
  },
  {
    id: "etag",
    as: "job",
    async run(bench, { issue }) {
      const { octokit, repo } = bench.api;
      const read = (etag?: string) =>
        octokit.issues
          .listEventsForTimeline({ ...repo, issue_number: issue, headers: etag ? { "if-none-match": etag } : {} })
          .catch((error) => (error.status === 304 ? error.response : Promise.reject(error)));
      const first = await read();
      const again = await read(first.headers.etag);
      assert.equal(again.status, 304, "An unchanged timeline was sent again.");
      await bench.comment(issue, "Something new.");
      assert.equal((await read(first.headers.etag)).status, 200, "A changed timeline kept its ETag.");
      const [before, after] = [first, again].map(({ headers }) => headers["x-ratelimit-used"]);
      if (before === undefined) throw new CannotProbe("The ETag holds, but this server reports no quota.");
      assert.equal(after, before, "A 304 cost quota.");
    },
  },
  {
    id: "comment-times",
    as: "person",
    async run(bench, { issue }) {
      const { octokit, repo } = bench.api;
      const { id } = await bench.comment(issue, "To be edited.");
      const isEdited = async () => {
        const timeline = new Timeline(bench.api, issue);
        await timeline.refresh();
        const item = timeline.items.find((listed) => listed.event === "commented" && listed.id === id);
        return item && item.updated_at !== item.created_at;
      };
      await nextSecond();
      await octokit.reactions.createForIssueComment({ ...repo, comment_id: id, content: "eyes" });
      assert.equal(await isEdited(), false, "A reaction made the comment look edited.");
      await octokit.issues.updateComment({ ...repo, comment_id: id, body: "Edited." });
      assert.equal(await isEdited(), true, "An edit did not move `updated_at`.");
    },
  },
  {
    id: "comment-ids",
    as: "person",
    async run(bench, { issue, pull }) {
      const ids = [];
      for (const on of [issue, pull, issue]) ids.push((await bench.comment(on, "In order.")).id);
      assert.deepEqual(
        ids,
        ids.toSorted((a, b) => a - b),
      );
    },
  },
  {
    id: "clock",
    as: "job",
    async run({ api: { octokit, repo } }) {
      const { headers } = await octokit.repos.get(repo);
      const apart = Math.abs(Date.parse(headers.date ?? "") - Date.now());
      assert(apart < 60_000, `The clocks are ${apart} ms apart.`);
    },
  },
  {
    id: "edit-history",
    as: "person",
    async run({ api: { octokit, repo, graphql } }, { issue }) {
      const { data } = await octokit.issues.get({ ...repo, issue_number: issue });
      for (const body of ["Second.", "Third."]) await octokit.issues.update({ ...repo, issue_number: issue, body });
      const { repository } = await graphql<any>(EDITS, { ...repo, number: issue });
      const texts = repository.issue.userContentEdits.nodes.map(({ diff }: { diff: string }) => diff);
      assert.deepEqual(texts, ["Third.", "Second.", data.body]);
    },
  },
  {
    id: "review-lines",
    as: "person",
    async run({ api: { octokit, repo } }, { pull }) {
      const on = { ...repo, pull_number: pull };
      const comments = [{ path: `${MARK}.txt`, line: 2, body: "On the second line." }];
      const review = await octokit.pulls.createReview({ ...on, event: "COMMENT", body: "Inline.", comments });
      const { data } = await octokit.pulls.listReviewComments({ ...on, per_page: 100 });
      const comment = data.find((one) => one.pull_request_review_id === review.data.id);
      assert.equal(comment?.line, 2);
      assert.match(comment?.diff_hunk ?? "", /^@@ -0,0 \+1,3 @@\n\+one\n\+two$/);
    },
  },
  {
    id: "issue-times",
    as: "person",
    async run(bench, { issue }) {
      const { octokit, repo } = bench.api;
      const on = { ...repo, issue_number: issue };
      const acts = {
        label: () => octokit.issues.addLabels({ ...on, labels: [MARK] }),
        comment: () => bench.comment(issue, "Moves the time."),
      };
      for (const [name, act] of Object.entries(acts)) {
        const before = (await octokit.issues.get(on)).data.updated_at;
        await nextSecond();
        await act();
        assert.notEqual((await octokit.issues.get(on)).data.updated_at, before, `A ${name} left the time as it was.`);
      }
    },
  },
  {
    id: "body-size",
    as: "person",
    async run(bench, { issue, pull }) {
      const body = "word ".repeat(13_107).padEnd(65_536, ".");
      assert((await bench.comment(issue, body)).body === body, "The comment was cut.");
      const { data } = await bench.api.octokit.pulls.update({ ...bench.api.repo, pull_number: pull, body });
      assert(data.body === body, "The pull request's text was cut.");
    },
  },
  {
    id: "word-joiner",
    as: "person",
    async run({ api: { octokit, repo } }, { issue, person }) {
      const html = async (body: string) =>
        (await octokit.issues.createComment({ ...repo, issue_number: issue, body, mediaType: { format: "full" } })).data
          .body_html ?? "";
      if (!(await html(`@${person}`)).includes("user-mention")) throw new CannotProbe("This server marks no mentions.");
      assert.doesNotMatch(await html(defused(`@${person}`)), /user-mention/);
    },
  },
];
