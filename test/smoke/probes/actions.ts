import assert from "node:assert/strict";
import { WORKFLOW } from "../names.js";
import { CannotProbe, type Probe } from "../probe.js";

/** Actions and statuses. */
export const ACTIONS: Probe[] = [
  {
    id: "commit-pulls",
    as: "person",
    async run({ api: { octokit, repo } }, { pull, head }) {
      const { data } = await octokit.repos.listPullRequestsAssociatedWithCommit({ ...repo, commit_sha: head });
      assert.deepEqual(
        data.map(({ number }) => number),
        [pull],
      );
    },
  },
  {
    id: "relay",
    as: "person",
    async run(bench, { pull, installed }) {
      const { octokit, repo } = bench.api;
      const query = { ...repo, workflow_id: WORKFLOW, event: "workflow_run", head_sha: installed };
      const woken = await bench.until("the run that the relay wakes", async () => {
        return (await octokit.actions.listWorkflowRuns(query)).data.workflow_runs.at(-1);
      });
      assert.equal(woken.display_title, `Towpath relay ${pull}`);
    },
  },
  {
    id: "actions-app",
    as: "person",
    async run(bench, { head }) {
      const { octokit, repo } = bench.api;
      const { data } = await octokit.checks.listForRef({ ...repo, ref: head });
      const app = data.check_runs.find((run) => run.app?.slug === "github-actions")?.app;
      if (!app) throw new CannotProbe("The relay left no check run.");
      assert.equal(app.id, 15368);
    },
  },
  {
    id: "node",
    as: "job",
    async run() {
      if (!process.env.RUNNER_ENVIRONMENT) throw new CannotProbe("The job is not on GitHub's own runner program.");
      assert.match(process.version, /^v24\./);
    },
  },
  {
    id: "run-alive",
    as: "job",
    async run({ api: { octokit, repo } }) {
      const own = { run_id: Number(process.env.GITHUB_RUN_ID), attempt_number: Number(process.env.GITHUB_RUN_ATTEMPT) };
      assert.notEqual((await octokit.actions.getWorkflowRunAttempt({ ...repo, ...own })).data.status, "completed");
    },
  },
  {
    id: "status-text",
    as: "job",
    async run({ api: { octokit, repo } }, { head }) {
      const description = "é".repeat(140);
      const status = { ...repo, sha: head, context: "smoke", state: "success", description } as const;
      assert.equal((await octokit.repos.createCommitStatus(status)).data.description, description);
    },
  },
];
