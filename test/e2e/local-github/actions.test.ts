import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "@jest/globals";
import { stringify } from "yaml";
import { refusal, setUp } from "../../local-github/tests/fixture.js";

function workflow(name: string, on: unknown, job: object, extra = {}) {
  return {
    [`.github/workflows/${name}.yml`]: stringify({
      name,
      on,
      ...extra,
      jobs: { only: { "runs-on": "ubuntu-latest", ...job } },
    }),
  };
}

/** A workflow that runs `source` as a node action, with `api(method, path, body)` in scope. */
function action(on: unknown, source: string, job = {}) {
  const prelude = `const { env } = process;
    const api = (method, path, body) => fetch(env.GITHUB_API_URL + "/repos/" + env.GITHUB_REPOSITORY + path,
      { method, body: JSON.stringify(body), headers: { authorization: "Bearer " + env.INPUT_TOKEN } });`;
  const steps = [
    { uses: "actions/checkout@v7", with: { "sparse-checkout": "tool", "persist-credentials": false } },
    { uses: "./tool", env: { KEY: "${{ secrets.KEY }}" } },
  ];
  const inputs = { token: { default: "${{ github.token }}" } };
  return {
    ...workflow("work", on, { permissions: { contents: "read", issues: "write" }, steps, ...job }),
    "tool/action.yml": stringify({ inputs, runs: { using: "node24", main: "index.mjs" } }),
    "tool/index.mjs": `${prelude}\n${source}`,
  };
}

const echo = (text: string) => ({ steps: [{ run: `echo "${text}"` }] });

async function until(condition: () => unknown) {
  while (!condition()) await sleep(10);
}

/** A container without an init process keeps its dead as zombies. */
function alive(pid: number) {
  try {
    return (
      process.kill(pid, 0) && (process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8")))
    );
  } catch {
    return false;
  }
}

test("an event runs a local action in a clean place, and the action's own comment starts nothing", async () => {
  const source = `const fs = await import("node:fs");
    const { comment } = JSON.parse(fs.readFileSync(env.GITHUB_EVENT_PATH));
    const seen = { said: comment.body, files: fs.readdirSync("."), leak: env.OUTER_KEY, extra: env.EXTRA, key: env.KEY, ref: env.GITHUB_WORKFLOW_REF };
    await api("POST", "/issues/1/comments", { body: "/" + JSON.stringify(seen) });`;
  const files = {
    ...action({ issue_comment: { types: ["created"] } }, source, { if: "startsWith(github.event.comment.body, '/')" }),
    "src/a": "a",
  };
  const { github, repo, at, writer } = await setUp(files, { secrets: { KEY: "made-up" }, runnerEnv: { EXTRA: "yes" } });
  process.env.OUTER_KEY = "outer";
  await writer.issues.create({ ...at, title: "One" });
  for (const body of ["chatter", "/go"]) await writer.issues.createComment({ ...at, issue_number: 1, body });
  await github.settled();
  delete process.env.OUTER_KEY;

  expect(github.jobs).toMatchObject([{ workflow: "work", event: "issue_comment", conclusion: "success" }]);
  expect(JSON.parse([...repo.comments.values()][2]?.body.slice(1) as string)).toEqual({
    said: "/go",
    files: [".git", "README.md", "tool"],
    extra: "yes",
    key: "made-up",
    ref: "acme/sample/.github/workflows/work.yml@refs/heads/main",
  });
  expect((await writer.actions.listWorkflowRunsForRepo(at)).data.workflow_runs).toMatchObject([
    { conclusion: "success" },
    { conclusion: "skipped" },
  ]);
  expect(github.requests.filter(({ job }) => job)).toMatchObject([
    { job: github.jobs[0]?.id, method: "POST", status: 201 },
  ]);
});

test("a log hides secrets and masks, and commands are recorded except while stopped", async () => {
  const lines = [
    "${{ secrets.KEY }}",
    "::add-mask::hush",
    "a hush b",
    "::stop-commands::t0",
    "::error::quoted",
    "::t0::",
    "::warning file=a%2Cb::x%0Ay",
  ];
  const steps = [
    {
      id: "first",
      run: `${lines.map((line) => `echo '${line}'`).join("\n")}\necho n=7 >> $GITHUB_OUTPUT; echo hush >> $GITHUB_STEP_SUMMARY; exit 3`,
    },
    { run: "echo unreached" },
    { if: "failure()", run: "echo got ${{ steps.first.outputs.n }}" },
  ];
  const { github, repo, at, writer } = await setUp(workflow("ci", "push", { steps }), { secrets: { KEY: "made-up" } });
  const ref = await repo.push("writer", { files: { a: "a" } });
  await github.settled();
  const [job] = github.jobs as any;
  expect(job.log).toContain("***\na *** b\n::error::quoted\n");
  expect(job.log).not.toMatch(/made-up|hush|unreached/);
  expect(job.summary).toBe("***\n");
  expect(job.commands.map(({ name }) => name)).toEqual(["add-mask", "stop-commands", "warning"]);
  expect(job.commands[2]).toMatchObject({ properties: { file: "a,b" }, message: "x\ny" });
  expect((await writer.checks.listForRef({ ...at, ref })).data.check_runs).toMatchObject([
    { id: job.id, conclusion: "failure" },
  ]);
  expect((await writer.actions.listJobsForWorkflowRun({ ...at, run_id: job.runId })).data.jobs).toMatchObject([
    { id: job.id },
  ]);
  expect((await writer.actions.downloadJobLogsForWorkflowRun({ ...at, job_id: job.id })).data).toMatch(/Z got 7\n/);
});

test("a pull request runs its own workflow files, without secrets from a fork, and wakes the default branch", async () => {
  const relay = (text) =>
    workflow("relay", "pull_request", echo(text), { "run-name": "Relay ${{ github.event.number }}" });
  const report =
    "${{ github.event.workflow_run.display_title }} [${{ join(github.event.workflow_run.pull_requests.*.number) }}] ${{ secrets.KEY }}";
  const files = {
    ...relay("base"),
    ...workflow("main", { workflow_run: { workflows: ["relay"], types: ["completed"] } }, echo(report)),
  };
  const { github, repo, openPull } = await setUp(files, { secrets: { KEY: "made-up" } });
  await openPull(relay("own <${{ secrets.KEY }}>"));
  await github.settled();
  await repo.openForkPullRequest("outsider", { files: relay("fork <${{ secrets.KEY }}>") });
  await github.settled();
  expect(github.jobs.map(({ log }) => log.split("\n").at(-2))).toEqual([
    "own <***>",
    "Relay 1 [1] ***",
    "fork <>",
    "Relay 2 [] ***",
  ]);
});

test("the bot's pull request waits for a click, and a conflicting one runs nothing", async () => {
  const files = {
    ...workflow("ci", "pull_request", echo("ci")),
    ...workflow("after", { workflow_run: { workflows: ["ci"] } }, echo("after")),
  };
  const { github, repo, at, writer, job } = await setUp(files);
  await repo.push("writer", { branch: "work", files: { "README.md": "ours" } });
  await job({ "pull-requests": "write" }).api.pulls.create({ ...at, head: "work", base: "main", title: "t" });
  await github.settled();
  const waiting = (await writer.actions.listWorkflowRunsForRepo({ ...at, status: "action_required" })).data
    .workflow_runs;
  expect([waiting.length, github.jobs.length]).toEqual([1, 0]);
  await writer.actions.approveWorkflowRun({ ...at, run_id: waiting[0]?.id as number });
  await github.settled();
  await repo.push("admin", { files: { "README.md": "theirs" } });
  await repo.push("writer", { branch: "work", files: { a: "a" } });
  await github.settled();
  expect(github.jobs.map((ran) => ran.workflow)).toEqual(["ci", "after"]);
});

test("filters, schedules, merge groups and dispatches start only the workflows that ask for them", async () => {
  const { github, repo, at, writer, job, openPull } = await setUp({
    ...workflow("docs", { push: { branches: ["main"], paths: ["docs/**", "!docs/old/**"] } }, echo("docs")),
    ...workflow("night", { schedule: [{ cron: "1 2 * * *" }] }, echo("night")),
    ...workflow("queue", "merge_group", echo("$GITHUB_SHA")),
    ...workflow("manual", { workflow_dispatch: { inputs: { n: { default: "1" } } } }, echo("n=${{ inputs.n }}")),
  });
  for (const path of ["src/a", "docs/old/a", "docs/a"]) await repo.push("writer", { files: { [path]: "a" } });
  await openPull({ "docs/b": "b" });
  await repo.fireSchedule();
  const group = await repo.enqueueMerge(1);
  const { api } = job({ actions: "write" });
  const dispatch = (extra) =>
    api.actions.createWorkflowDispatch({ ...at, workflow_id: "manual.yml", ref: "main", ...extra });
  await expect(dispatch({ inputs: { m: "1" } })).rejects.toMatchObject(refusal(422, "Unexpected inputs"));
  expect((await dispatch({})).status).toBe(204);
  const run_id = ((await dispatch({ inputs: { n: "2" }, return_run_details: true })).data as any).workflow_run_id;
  await github.settled();
  expect(github.jobs.map(({ log }) => log.split("\n").at(-2))).toEqual(["docs", "night", group, "n=1", "n=2"]);

  await writer.actions.reRunWorkflow({ ...at, run_id });
  await github.settled();
  expect(github.jobs.slice(-2)).toMatchObject([
    { runId: run_id, attempt: 1 },
    { runId: run_id, attempt: 2 },
  ]);
  expect((await writer.actions.getWorkflowRunAttempt({ ...at, run_id, attempt_number: 1 })).data.run_attempt).toBe(1);
});

test("jobs run side by side; cancelling escalates to a kill, and a kill takes the whole tree", async () => {
  const source = `for (const name of ["SIGINT", "SIGTERM"]) process.on(name, () => console.log(name));
    const stay = "setTimeout(() => {}, 60000)";
    const child = (await import("node:child_process")).spawn(process.execPath, ["-e", stay], { detached: process.platform === "linux", stdio: "ignore" });
    console.log("child " + child.pid);`;
  const { github, at, writer } = await setUp(action("issues", source), { cancelGraceMs: [300, 500] });
  for (const title of ["One", "Two"]) await writer.issues.create({ ...at, title });
  const children = () => github.jobs.flatMap(({ log }) => /child (\d+)/.exec(log)?.[1] ?? []).map(Number);
  await until(() => children().length === 2);
  const [cancelled, killed] = github.jobs as any;
  expect((await writer.actions.getWorkflowRun({ ...at, run_id: killed.runId })).data.status).toBe("in_progress");
  await writer.actions.cancelWorkflowRun({ ...at, run_id: cancelled.runId });
  killed.kill();
  await github.settled();
  expect([cancelled.conclusion, killed.conclusion]).toEqual(["cancelled", "failure"]);
  expect(cancelled.log).toMatch(/SIGINT\nSIGTERM\n.*SIGKILL/);
  await until(() => !children().some(alive));
});

test.each([
  ["before", ["1"]],
  ["after", ["1", "2"]],
] as const)("a job can be killed %s its second request takes effect", async (kill, expected) => {
  const source = `for (const body of ["1", "2", "3"]) await api("POST", "/issues/1/comments", { body }).catch(() => {});`;
  const { github, repo, at, writer } = await setUp(action("issues", source));
  github.faults.onRequest({ job: true, nth: 2 }, { kill });
  await writer.issues.create({ ...at, title: "One" });
  await github.settled();
  expect([...repo.comments.values()].map(({ body }) => body)).toEqual(expected);
  expect(github.jobs[0]?.conclusion).toBe("failure");
});

test("a job can be killed as its push lands", async () => {
  const steps = [
    { uses: "actions/checkout@v7" },
    { run: "git push origin HEAD:refs/heads/one; git push origin HEAD:refs/heads/two" },
  ];
  const { github, repo, at, writer } = await setUp(
    workflow("work", "issues", { permissions: { contents: "write" }, steps }),
  );
  github.faults.onRequest({ kind: "push", job: true }, { kill: "after" });
  await writer.issues.create({ ...at, title: "One" });
  await github.settled();
  expect(repo.git.refs("refs/heads/").map(([ref]) => ref)).toEqual(["refs/heads/main", "refs/heads/one"]);
});
