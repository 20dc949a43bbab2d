import assert from "node:assert/strict";
import { marker } from "../../../src/github/thread/markers.js";
import type { Bench } from "../bench.js";
import { WORKFLOW } from "../names.js";
import { CannotProbe, type Probe } from "../probe.js";

async function checksOfRelay(bench: Bench, head_sha: string, title: string): Promise<string[]> {
  const { octokit, repo } = bench.api;
  const run = await bench.until(`the relay's run "${title}"`, async () => {
    const { data } = await octokit.actions.listWorkflowRunsForRepo({ ...repo, head_sha, status: "completed" });
    return data.workflow_runs.find(({ event, display_title }) => event === "pull_request" && display_title === title);
  });
  const { data } = await octokit.actions.listJobsForWorkflowRun({ ...repo, run_id: run.id });
  return data.jobs.map(({ name, conclusion }) => `${name}: ${conclusion}`);
}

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
    id: "skipped-check",
    as: "person",
    async run(bench, { head }) {
      assert.deepEqual(await checksOfRelay(bench, head, "Nothing for Towpath"), ["towpath: skipped"]);
    },
  },
  {
    id: "relay",
    as: "person",
    async run(bench, { pull, head, installed }) {
      const { octokit, repo } = bench.api;
      const title = `Towpath relay ${pull}`;
      await octokit.pulls.update({ ...repo, pull_number: pull, body: marker("run") });
      assert.deepEqual(await checksOfRelay(bench, head, title), ["towpath / Relay: skipped"]);
      const query = { ...repo, workflow_id: WORKFLOW, event: "workflow_run", head_sha: installed };
      await bench.until("the run that the relay wakes", async () => {
        const { data } = await octokit.actions.listWorkflowRuns(query);
        return data.workflow_runs.find(({ display_title }) => display_title === title);
      });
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
