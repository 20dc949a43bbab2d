import { type Api, ifMissing } from "../../src/github/client/api.js";
import { actionsFiles } from "./actions-files.js";
import type { Bench } from "./bench.js";
import { BRANCHES, FILES, HIDDEN, MARK, refOf, WORKFLOW } from "./names.js";
import type { Scene } from "./probe.js";

function openThreads({ octokit, repo }: Api) {
  return octokit.paginate(octokit.issues.listForRepo, { ...repo, state: "open", per_page: 100 });
}

const isOurs = ({ title }: { title: string }): boolean => title.startsWith(`${MARK}: `);

/** The smoke test commits to the default branch, so it keeps away from a repository that is in use. */
export async function assertScratch(bench: Bench, defaultBranch: string): Promise<void> {
  const tip = await bench.git.fetch(refOf(defaultBranch));
  if (!tip) throw new Error("The repository is empty. Give it a first commit, such as a README.");
  const { names } = await bench.git.snapshot(tip);
  const workflows = [...names].filter((name) => name.startsWith(".github/workflows/") && !name.includes(MARK));
  if (workflows.length > 0 || !(await openThreads(bench.api)).every(isOurs)) {
    throw new Error("The repository has workflows, open issues or pull requests. Use a new scratch repository.");
  }
}

export async function setUp(bench: Bench, defaultBranch: string): Promise<Scene> {
  const { octokit, repo } = bench.api;
  const person = (await octokit.users.getAuthenticated()).data.login;
  const before = (await bench.git.fetch(refOf(defaultBranch))) as string;
  const installed = await bench.commit(before, await actionsFiles());
  await bench.push(refOf(defaultBranch), installed, before);
  await bench.until("GitHub to list the workflow", () =>
    octokit.actions.getWorkflow({ ...repo, workflow_id: WORKFLOW }).catch(ifMissing),
  );
  const text = { [`${MARK}.txt`]: "one\ntwo\nthree\n" };
  await bench.push(refOf(BRANCHES.behind), await bench.commit(before, text));
  const head = await bench.commit(installed, text);
  await bench.push(refOf(BRANCHES.person), head);
  const issue = await octokit.issues.create({ ...repo, title: `${MARK}: an issue`, body: "First." });
  const fields = { head: BRANCHES.person, base: defaultBranch, title: `${MARK}: a person's` };
  const pull = await octokit.pulls.create({ ...repo, ...fields });
  return { person, defaultBranch, before, installed, head, issue: issue.data.number, pull: pull.data.number };
}

/** Removes whatever any run has made. Returns what it could not remove, and why. */
export async function cleanUp(bench: Bench, defaultBranch: string): Promise<string[]> {
  const { octokit, repo } = bench.api;
  const chores: Record<string, () => Promise<unknown>> = {
    async "running jobs"() {
      const query = { ...repo, workflow_id: WORKFLOW, event: "workflow_dispatch" };
      await bench.until("the jobs to end", async () => {
        const runs = (await octokit.actions.listWorkflowRuns(query).catch(ifMissing))?.data.workflow_runs ?? [];
        const running = runs.find(({ status }) => status !== "completed");
        if (!running) return true;
        // 409 means that it has ended meanwhile.
        await octokit.actions
          .cancelWorkflowRun({ ...repo, run_id: running.id })
          .catch((error) => error.status === 409 || Promise.reject(error));
        return undefined;
      });
    },
    async "workflow files"() {
      const tip = (await bench.git.fetch(refOf(defaultBranch))) as string;
      if ((await bench.git.read(tip, FILES.workflow)) === undefined) return;
      const removed = Object.fromEntries(Object.values(FILES).map((path) => [path, undefined]));
      await bench.push(refOf(defaultBranch), await bench.commit(tip, removed), tip);
    },
    async "issues and pull requests"() {
      for (const { number } of (await openThreads(bench.api)).filter(isOurs))
        await octokit.issues.update({ ...repo, issue_number: number, state: "closed" });
    },
    async refs() {
      for (const ref of [...Object.values(BRANCHES).map(refOf), ...Object.values(HIDDEN)]) {
        const tip = await bench.git.fetch(ref);
        if (tip) await bench.push(ref, undefined, tip);
      }
    },
    label: () => octokit.issues.deleteLabel({ ...repo, name: MARK }).catch(ifMissing),
  };
  const left: string[] = [];
  for (const [what, chore] of Object.entries(chores))
    await chore().catch((error) => left.push(`${what}: ${error.message}`));
  return left;
}
