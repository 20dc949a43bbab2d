import assert from "node:assert/strict";
import { oversizedFiles, WORKFLOW_REFUSED } from "../../../src/github/job/refused-work.js";
import type { PushResult } from "../../../src/runtime/git/repository.js";
import { BRANCHES, FILES, HIDDEN, MARK, refOf, WORKFLOW } from "../names.js";
import type { Probe } from "../probe.js";

const reasonOf = (result: PushResult): string => ("reason" in result ? result.reason : `(${result.kind})`);

/** Hidden refs, and the pushes that GitHub refuses. */
export const GIT: Probe[] = [
  {
    id: "hidden-refs",
    as: "job",
    async run(bench) {
      const { octokit, repo } = bench.api;
      const commit = await bench.commit(undefined, { "state.txt": "hidden" });
      await bench.push(HIDDEN.job, commit);
      const branches = await octokit.paginate(octokit.repos.listBranches, { ...repo, per_page: 100 });
      assert(!branches.some((branch) => branch.commit.sha === commit), "The ref is listed as a branch.");
      await bench.push(HIDDEN.job, undefined, commit);
    },
  },
  {
    id: "atomic",
    as: "job",
    async run(bench, { installed, pull }) {
      const commit = await bench.commit(installed, { "state.txt": "atomic" });
      // GitHub takes no push to a pull request's own refs.
      const refs = [HIDDEN.job, `refs/pull/${pull}/${MARK}`];
      assert.equal((await bench.git.push(refs.map((ref) => ({ ref, to: commit })))).kind, "refused");
      assert.equal(await bench.git.fetch(HIDDEN.job), undefined, "Half of a refused push was kept.");
      assert(await bench.emptyClone().has(installed), "A commit could not be fetched by its id.");
    },
  },
  {
    id: "workflow-files",
    as: "job",
    async run(bench, { installed }) {
      const edit = await bench.commit(installed, { [FILES.relay]: "# Changed by a job.\n" });
      assert.match(reasonOf(await bench.git.push([{ ref: HIDDEN.job, to: edit }])), WORKFLOW_REFUSED);
      const ref = refOf(BRANCHES.behind);
      const tip = (await bench.git.fetch(ref)) as string;
      const { tree } = await bench.git.merge(tip, installed);
      await bench.push(ref, await bench.git.commit(tree, [tip, installed], "Merge the base"), tip);
    },
  },
  {
    id: "older-branch",
    as: "job",
    async run(bench, { before }) {
      const to = await bench.commit(before, { "state.txt": "older" });
      const result = await bench.git.push([{ ref: refOf(BRANCHES.older), to }]);
      if (result.kind !== "pushed") assert.match(reasonOf(result), WORKFLOW_REFUSED);
    },
  },
];

/** These need a person's token, whose pushes do start workflows. */
export const PUSHES: Probe[] = [
  {
    id: "quiet-refs",
    as: "person",
    async run(bench, { installed }) {
      const { octokit, repo } = bench.api;
      const push = async (ref: string, parent?: string) => {
        const commit = await bench.commit(parent, { "state.txt": `${ref} ${installed}` });
        await bench.push(ref, commit);
        return commit;
      };
      const runAt = async (head_sha: string) =>
        (await octokit.actions.listWorkflowRuns({ ...repo, workflow_id: WORKFLOW, head_sha })).data.workflow_runs[0];
      const quiet = [await push(HIDDEN.person, installed), await push(refOf(BRANCHES.orphan))];
      const control = await push(refOf(BRANCHES.control), installed);
      await bench.until("the workflow of an ordinary push", () => runAt(control));
      for (const commit of quiet) assert(!(await runAt(commit)), `The push of ${commit} started a workflow.`);
    },
  },
  {
    id: "git-data",
    as: "person",
    async run(bench) {
      const { data } = await bench.api.octokit.git.getRef({
        ...bench.api.repo,
        ref: HIDDEN.person.slice("refs/".length),
      });
      assert.equal(data.object.sha, await bench.git.fetch(HIDDEN.person));
    },
  },
  {
    id: "file-size",
    as: "person",
    async run(bench) {
      // Zeros, so that little is sent.
      const to = await bench.commit(undefined, { "folder/large.bin": Buffer.alloc(101 * 2 ** 20) });
      const reason = reasonOf(await bench.git.push([{ ref: HIDDEN.large, to }]));
      assert.deepEqual(oversizedFiles(reason), ["folder/large.bin"], reason);
    },
  },
];
