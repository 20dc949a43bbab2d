import { chmodSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "@jest/globals";
import { stringify } from "yaml";
import { CI_JOBS_AT_ONCE } from "../../local-github/actions/runner.js";
import { describeSkip } from "../../local-github/index.js";
import { setUp, write } from "../../local-github/tests/fixture.js";

const CI = ".github/workflows/ci.yml";
const CHECKOUT = { uses: "actions/checkout@v7" };
const job = (steps: (string | object)[], rest = {}) => ({
  "runs-on": "ubuntu-latest",
  steps: steps.map((step) => (typeof step === "string" ? { run: step } : step)),
  ...rest,
});

/** Pushes a workflow with these jobs, and waits for its run. `programs` go first on the jobs' PATH. */
async function runCi(jobs: object, { files = {}, top = {}, programs = {} } = {}) {
  const { github, repo, at, writer } = await setUp(files, { secrets: { KEY: "made-up" }, cancelGraceMs: [0, 0] });
  write(github.folder, programs);
  const paths = Object.keys(programs).map((path) => join(github.folder, path));
  for (const path of paths) chmodSync(path, 0o755);
  github.runnerEnv.PATH = [...paths.map((path) => join(path, "..")), process.env.PATH].join(delimiter);
  let mostAtOnce = 0;
  github.on("job", () => {
    mostAtOnce = Math.max(mostAtOnce, github.jobs.filter(({ status }) => status === "in_progress").length);
  });
  const ref = await repo.push("writer", { files: { [CI]: stringify({ name: "CI", on: "push", ...top, jobs }) } });
  await github.settled();
  const checks = (await writer.checks.listForRef({ ...at, ref })).data.check_runs;
  return {
    github,
    mostAtOnce,
    run: (await writer.actions.listWorkflowRunsForRepo(at)).data.workflow_runs[0]?.conclusion,
    conclusions: Object.fromEntries(checks.map(({ name, conclusion }) => [name, conclusion])),
    output: (name: string) => checks.find((check) => check.name === name)?.output,
    log: (name: string) => github.jobs.find((ran) => ran.name === name)?.log,
    skips: github.skips.map(describeSkip),
  };
}

test("of a matrix, the leg that this computer can run as written runs, and the rest say why they did not", async () => {
  const steps = [{ uses: "denoland/setup-deno@v2", with: { "deno-version": "${{ matrix.deno }}" } }, "deno"];
  const matrix = { deno: ["97.x", "98.x", "99.x"], os: ["ubuntu-latest", "windows-latest"] };
  const { github, conclusions, run, log, output, skips } = await runCi(
    { test: job(steps, { "runs-on": "${{ matrix.os }}", strategy: { matrix } }) },
    { programs: { "old/deno": "#!/bin/sh\necho deno 96.0.0", "new/deno": "#!/bin/sh\necho deno 98.1.0" } },
  );
  expect(github.jobs).toMatchObject([{ name: "test (98.x, ubuntu-latest)", conclusion: "success" }]);
  expect(log("test (98.x, ubuntu-latest)")).toContain("deno 98.1.0");
  expect(Object.values(conclusions).filter((conclusion) => conclusion === "skipped")).toHaveLength(5);
  expect(run).toBe("neutral");
  expect(output("test (97.x, windows-latest)")).toMatchObject({
    title: "Not run on the local GitHub",
    summary: "- not run, because it needs a windows-latest runner",
  });
  expect(skips).toContain(
    'CI / test (99.x, ubuntu-latest): not run, because here it would repeat "test (98.x, ubuntu-latest)"',
  );
});

test("only a job that ran as written succeeds, and a failure stays one", async () => {
  const missing = { uses: "someone/linter@v1" };
  const { conclusions, run, log, output, skips } = await runCi({
    whole: job([
      { uses: "actions/setup-node@v7", with: { "node-version": ">=20" } },
      { uses: "actions/cache@v5" },
      "true",
    ]),
    version: job([{ uses: "actions/setup-node@v7", with: { "node-version": 1 } }, "true"]),
    part: job([missing, "true"]),
    nothing: job([missing]),
    failing: job([missing, "exit 1"]),
    unprepared: job([missing, "no-such-program", "echo unreached"]),
    mistyped: job(["no-such-program"]),
    system: job(["sudo no-such-program && echo went on"]),
    service: job(["true"], { services: { db: { image: "postgres" } } }),
    remote: { uses: "someone/shared/.github/workflows/test.yml@v1" },
    "after-whole": job(["true"], { needs: "whole" }),
    "after-part": job(["true"], { needs: "part" }),
    "after-service": job(["true"], { needs: ["whole", "service"], if: "always()" }),
  });
  expect(conclusions).toEqual({
    whole: "success",
    version: "neutral",
    part: "neutral",
    nothing: "skipped",
    failing: "failure",
    unprepared: "skipped",
    mistyped: "failure",
    system: "neutral",
    service: "skipped",
    remote: "skipped",
    "after-whole": "success",
    "after-part": "neutral",
    "after-service": "skipped",
  });
  expect(run).toBe("failure");
  expect(log("version")).toMatch(/##\[warning\]Local GitHub: .* node [\d.]+ stands in for 1\n/);
  expect(log("unprepared")).not.toContain("unreached");
  expect(log("system")).toContain("\nwent on\n");
  expect(output("failing")?.summary).toContain("does not have someone/linter");
  expect(skips).toContain("CI / after-service: not run, because it needs service, which did not run as written");
});

test("legs wait for their turn, and a failure cancels the rest unless it is tolerated", async () => {
  const legs = (strategy: object, rest = {}) =>
    job(["test ${{ matrix.n }} != 1"], {
      strategy: { "max-parallel": 1, matrix: { n: [1, 2] }, ...strategy },
      ...rest,
    });
  const { conclusions, mostAtOnce, log } = await runCi({
    fast: legs({}),
    slow: legs({ "fail-fast": false }, { needs: "fast", if: "failure()" }),
    tolerant: legs({}, { needs: "slow", if: "always()", "continue-on-error": "${{ matrix.n == 1 }}" }),
    plain: job(["true"], { needs: "tolerant" }),
    last: job(["echo result=${{ needs.tolerant.result }}"], { needs: "tolerant", if: "failure()" }),
  });
  expect(conclusions).toEqual({
    "fast (1)": "failure",
    "fast (2)": "cancelled",
    "slow (1)": "failure",
    "slow (2)": "success",
    "tolerant (1)": "failure",
    "tolerant (2)": "success",
    plain: "skipped",
    last: "success",
  });
  expect(log("last")).toContain("\nresult=success\n");
  expect(mostAtOnce).toBe(1);
});

test("a large matrix does not start all at once", async () => {
  const n = Array.from({ length: CI_JOBS_AT_ONCE + 2 }, (_, index) => index);
  const { github, mostAtOnce, run } = await runCi({
    test: job(["echo ${{ matrix.n }}"], { strategy: { matrix: { n } } }),
  });
  expect([run, github.jobs.length, mostAtOnce]).toEqual(["success", n.length, CI_JOBS_AT_ONCE]);
});

test("values flow through outputs, a computed matrix, a called workflow and a composite action", async () => {
  const composite = {
    inputs: { word: {}, mark: { default: "!" } },
    outputs: { said: { value: "${{ steps.say.outputs.said }}" } },
    runs: {
      using: "composite",
      steps: [
        { id: "say", shell: "bash", run: 'echo "said=${{ inputs.word }}${{ inputs.mark }}$OUTER" >> $GITHUB_OUTPUT' },
        { shell: "sh", run: 'echo "FROM=$(basename $GITHUB_ACTION_PATH)" >> $GITHUB_ENV' },
      ],
    },
  };
  const called = {
    on: {
      workflow_call: {
        inputs: { word: { type: "string" }, loud: { type: "boolean" } },
        secrets: { passed: {} },
        outputs: { said: { value: "${{ jobs.greet.outputs.said }}" } },
      },
    },
    defaults: { run: { "working-directory": "tool" } },
    jobs: {
      greet: job(
        [
          CHECKOUT,
          { id: "use", uses: "./tool", with: { word: "${{ inputs.word }}" }, env: { OUTER: "?" } },
          { if: "inputs.loud || hashFiles('**/none')", run: "exit 1" },
          { if: "hashFiles('tool/*.yml')", run: 'echo "$FROM $(ls) [$TOP${{ secrets.KEY }}] ${{ secrets.passed }}"' },
        ],
        { outputs: { said: "${{ steps.use.outputs.said }}" } },
      ),
    },
  };
  const { conclusions, run, log, skips } = await runCi(
    {
      plan: job([{ id: "list", run: 'echo "words=[\\"$TOP\\"]" >> $GITHUB_OUTPUT' }], {
        outputs: { words: "${{ steps.list.outputs.words }}" },
      }),
      call: {
        needs: "plan",
        name: "Say ${{ matrix.word }}",
        strategy: { matrix: { word: "${{ fromJSON(needs.plan.outputs.words) }}" } },
        uses: "./.github/workflows/called.yml",
        with: { word: "${{ matrix.word }}" },
        secrets: { passed: "${{ secrets.KEY }}" },
      },
      last: job(["echo 'heard ${{ needs.call.outputs.said }}'"], { needs: "call" }),
    },
    {
      top: { env: { TOP: "hello" } },
      files: { "tool/action.yml": stringify(composite), ".github/workflows/called.yml": stringify(called) },
    },
  );
  expect(conclusions).toEqual({ plan: "success", "Say hello / greet": "success", last: "success" });
  expect(log("Say hello / greet")).toContain("\ntool action.yml [] ***\n");
  expect(log("last")).toContain("\nheard hello!?\n");
  expect([run, skips]).toEqual(["success", []]);
});

test("a script gets neither the user's variables, nor their HOME, nor their global npm folder", async () => {
  process.env.OUTER_KEY = "outer";
  const { github, log } = await runCi({ test: job(['echo "[$OUTER_KEY] $HOME $NPM_CONFIG_PREFIX"']) });
  delete process.env.OUTER_KEY;
  const own = join(github.folder, "jobs", String(github.jobs[0]?.id));
  expect(log("test")).toContain(`\n[] ${own}/home ${own}/tools/npm\n`);
});

test("an invalid file fails its run with GitHub's message, and starts no job", async () => {
  const { conclusions, run, skips } = await runCi({ test: job(["true"], { needs: "none" }), other: job(["true"]) });
  expect([run, conclusions]).toEqual(["failure", {}]);
  expect(skips).toEqual([expect.stringMatching(/invalid workflow file: .*Line: \d+.*unknown job 'none'/)]);
});
