import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { accessOf, isInTeam } from "../../../src/github/client/people.js";
import { SECOND_LOOK_MS } from "../../../src/github/publish/relay-runs.js";
import { Timeline } from "../../../src/github/thread/timeline.js";
import { ProblemError } from "../../../src/problem.js";
import type { Bench } from "../bench.js";
import { BRANCHES, MARK, refOf } from "../names.js";
import { CannotProbe, type Probe, refusalOf } from "../probe.js";

const nobody = (): string => `nobody-${randomBytes(15).toString("hex")}`;

/** The pull request that the probe `draft` has opened. */
async function jobsPull({ api: { octokit, repo } }: Bench) {
  const { data } = await octokit.pulls.list({ ...repo, head: `${repo.owner}:${BRANCHES.job}` });
  if (!data[0]) throw new CannotProbe("The job opened no pull request.");
  return { on: { ...repo, pull_number: data[0].number }, id: data[0].node_id, head: data[0].head.sha };
}

/** What a job's own token may do. The later ones work on the pull request of the earlier ones. */
export const PERMISSIONS: Probe[] = [
  {
    id: "permission",
    as: "job",
    run: async ({ api }, { person }) => assert.notEqual(await accessOf(api, person), "none"),
  },
  {
    id: "gone-account",
    as: "job",
    run: async ({ api }) => assert.equal(await accessOf(api, nobody()), "none"),
  },
  {
    id: "teams",
    as: "job",
    async run({ api }, { team, person }) {
      if (!team) throw new CannotProbe("Name a team of the repository's organisation with --team.");
      const error = await refusalOf(isInTeam(api, team, person));
      assert(error instanceof ProblemError, error);
    },
  },
  {
    id: "draft",
    as: "job",
    async run(bench, { installed, defaultBranch }) {
      await bench.push(refOf(BRANCHES.job), await bench.commit(installed, { [`${MARK}-job.txt`]: "text\n" }));
      const fields = { ...bench.api.repo, head: BRANCHES.job, base: defaultBranch, title: `${MARK}: a job's` };
      await bench.api.octokit.pulls.create({ ...fields, draft: true }).catch((error) => {
        if (error.status === 403)
          throw new CannotProbe('Turn on "Allow GitHub Actions to create and approve pull requests".');
        assert.match(error.message, /draft/i);
        return bench.api.octokit.pulls.create(fields);
      });
    },
  },
  {
    id: "waiting-relay",
    as: "job",
    async run(bench) {
      const { octokit, repo } = bench.api;
      const query = { ...repo, head_sha: (await jobsPull(bench)).head, status: "action_required" } as const;
      const list = async () => (await octokit.actions.listWorkflowRunsForRepo(query)).data.workflow_runs;
      if ((await list()).length === 0) await sleep(SECOND_LOOK_MS);
      const [run] = await list();
      assert(run, "No run was waiting for approval by the time that a job looks for one.");
      await octokit.actions.deleteWorkflowRun({ ...repo, run_id: run.id });
    },
  },
  {
    id: "bad-reviewer",
    as: "job",
    async run(bench, { person }) {
      const { on } = await jobsPull(bench);
      const { pulls } = bench.api.octokit;
      // A pull request's author is the one name that is sure to exist and to be refused.
      const reviewers = [person, "github-actions[bot]"];
      assert.equal((await refusalOf(pulls.requestReviewers({ ...on, reviewers }))).status, 422);
      assert.deepEqual((await pulls.listRequestedReviewers(on)).data.users, []);
    },
  },
  {
    id: "draft-reviewer",
    as: "job",
    async run(bench, { person }) {
      const { on } = await jobsPull(bench);
      const { data } = await bench.api.octokit.pulls.requestReviewers({ ...on, reviewers: [person] });
      if (!data.draft) throw new CannotProbe("This repository has no drafts.");
      assert.deepEqual(
        data.requested_reviewers?.map(({ login }) => login),
        [person],
      );
    },
  },
  {
    id: "ready",
    as: "job",
    async run(bench) {
      const { on, id } = await jobsPull(bench);
      const mutation = "markPullRequestReadyForReview(input: {pullRequestId: $id}) { clientMutationId }";
      await bench.api.graphql(`mutation ($id: ID!) { ${mutation} }`, { id });
      assert.equal((await bench.api.octokit.pulls.get(on)).data.draft, false);
    },
  },
];

/** A person approves the job's pull request, and a second job dismisses that. */
export const DISMISSAL: Probe[] = [
  {
    id: "review-commit",
    as: "person",
    async run(bench) {
      const { on } = await jobsPull(bench);
      const { data } = await bench.api.octokit.pulls.createReview({ ...on, event: "APPROVE" });
      const timeline = new Timeline(bench.api, on.pull_number);
      await timeline.refresh();
      const item = timeline.items.find(({ event, id }) => event === "reviewed" && id === data.id);
      assert.deepEqual([item?.state?.toLowerCase(), item?.commit_id], ["approved", data.commit_id]);
    },
  },
  {
    id: "dismiss",
    as: "job",
    async run(bench) {
      const { on } = await jobsPull(bench);
      const { pulls } = bench.api.octokit;
      const [review] = (await pulls.listReviews(on)).data;
      if (!review) throw new CannotProbe("There is no review to dismiss.");
      await pulls.dismissReview({ ...on, review_id: review.id, message: "Dismissed by a job." });
    },
  },
  {
    id: "dismissal-event",
    as: "person",
    async run(bench) {
      const { on } = await jobsPull(bench);
      const timeline = new Timeline(bench.api, on.pull_number);
      await timeline.refresh();
      const dismissal = timeline.items.find(({ event }) => event === "review_dismissed")?.dismissed_review;
      if (!dismissal) throw new CannotProbe("No review was dismissed.");
      assert(!dismissal.dismissal_commit_id, "A dismissal by hand names a commit.");
    },
  },
];
