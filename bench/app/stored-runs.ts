import { createPrivateKey, randomBytes } from "node:crypto";
import { secretOf, signingKey } from "../../src/app/github-app.js";
import { sign } from "../../src/github/thread/signing.js";
import type { MemoryGit, Registration, Repository } from "../../test/local-github/index.js";
import { addComment } from "../../test/local-github/model/issues.js";
import { openPull } from "../../test/local-github/model/pulls.js";
import type { Issue } from "../../test/local-github/model/types.js";
import { startAppStage } from "../../test/playground/app-stage.js";
import { Story } from "../../test/playground/story.js";

const HIDDEN = "refs/towpath/runs/1";

/** What the built action leaves behind when it has taken an issue to the plan's gate of `spec-plan-build`. */
export async function playRun() {
  const stage = await startAppStage({ config: { workflows: { "spec-plan-build": { inputs: { auto_plan: true } } } } });
  try {
    const story = await (await Story.open(stage)).label();
    const paths = story.git("ls-tree", "-r", "--name-only", HIDDEN).split("\n");
    const { number, head } = await story.pull();
    return {
      files: paths.map((path) => [path, `${story.git("show", `${HIDDEN}:${path}`)}\n`] as const),
      runId: paths[0]?.split("/")[1] as string,
      head: head.sha,
      branch: head.ref,
      comments: (await story.comments()).map(({ id, body = "", issue_url }) => ({
        id,
        body,
        onPull: issue_url.endsWith(`/${number}`),
      })),
    };
  } finally {
    await stage.stop();
  }
}

type Played = Awaited<ReturnType<typeof playRun>>;

/** Gives an issue a copy of that run, with its own id, branch, comments and signature. Returns its pull request. */
export function copyRun(played: Played, repo: Repository, issue: Issue, { app, privateKey }: Registration): Issue {
  const { hub } = repo;
  const git = repo.git as MemoryGit;
  const author = { name: "towpath", email: "towpath@example.com", date: hub.timestamp() };
  const commit = (parent: string | undefined, files: Record<string, string>): string =>
    git.writeCommit(git.writeTree(parent, files), parent ? [parent] : [], "Work", author);
  const bot = { kind: "installation", user: app.user, app, repo, permissions: {} } as const;

  const runId = randomBytes(4).toString("hex");
  const branch = played.branch.replace("/1-", `/${issue.number}-`);
  const head = commit(repo.branchTip("main"), { "plan.md": runId });
  git.setRef(`refs/heads/${branch}`, head);
  const pull = openPull(repo, bot, { title: "Search", head: branch, base: "main" });

  const changes = new Map([
    [played.runId, runId],
    [played.head, head],
    [played.branch, branch],
    ['"number":2,', `"number":${pull.number},`],
    ['"on":2,', `"on":${pull.number},`],
  ]);
  const changed = (text: string): string => [...changes].reduce((so, [from, to]) => so.replaceAll(from, to), text);
  for (const { id, body, onPull } of played.comments)
    changes.set(`"id":${id},`, `"id":${addComment(repo, bot, onPull ? pull : issue, changed(body)).id},`);

  const saved = commit(undefined, Object.fromEntries(played.files.map((file) => file.map(changed))));
  const keys = [signingKey(secretOf(createPrivateKey(privateKey)), repo.id)] as const;
  const signature = `${saved} ${sign({ id: app.id, keys }, ["journal", issue.number, saved])}\n`;
  git.setRef(`refs/towpath/runs/${issue.number}`, commit(saved, { signature }));
  return pull;
}
