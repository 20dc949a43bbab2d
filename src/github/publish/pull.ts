import { isRefusal, statusOfError } from "../client/api.js";
import { pullBody, pullTitle } from "../render/pull.js";
import { mask, type Services } from "../services.js";
import type { Current, Desk } from "../thread/desk.js";
import type { Pull } from "../thread/events.js";
import { isAbandoned, isHalted } from "../thread/run-standing.js";

export function lacksPull({ onGitHub, branch, run }: Current): boolean {
  const { stop } = run.state;
  const refused = stop?.status === "failed" && stop.problem.code.startsWith("pull.");
  return !onGitHub.pull && branch.remote !== undefined && !refused && !isAbandoned(run.state);
}

async function findPull({ api: { octokit, repo } }: Services, { onGitHub, run }: Current): Promise<Pull | undefined> {
  const head = `${repo.owner}:${onGitHub.branch}`;
  const { data } = await octokit.pulls.list({ ...repo, head, state: "all", direction: "asc", per_page: 100 });
  const startedAt = Date.parse(run.state.start.at) - 60_000;
  const found = data.find(({ created_at, base }) => Date.parse(created_at) >= startedAt && base.ref === onGitHub.base);
  return found && { number: found.number, nodeId: found.node_id };
}

/** A job may have died between opening the pull request and recording it. What people did there counts all the same. */
export async function adoptPull({ current, services, store }: Desk): Promise<void> {
  const pull = current?.onGitHub.pushed && !current.onGitHub.pull && (await findPull(services, current));
  if (pull) store.record({ type: "pull-opened", pull });
}

/** Opens the run's draft pull request, or finds the one that an earlier job or a person opened. */
export async function openPull(desk: Desk, current: Current): Promise<"no branch" | undefined> {
  const { services, store } = desk;
  const { octokit, repo, createOnce } = services.api;
  const { onGitHub, branch, run } = current;
  const find = (): Promise<Pull | undefined> => findPull(services, current);
  const fields = {
    ...repo,
    head: onGitHub.branch,
    base: onGitHub.base,
    title: mask(services, pullTitle(onGitHub.title)),
    body: pullBody(desk.view(current)),
  };
  const create = (draft: boolean): Promise<Pull> =>
    createOnce(async (request) => {
      const { data } = await octokit.pulls.create({ ...fields, draft, request });
      return { number: data.number, nodeId: data.node_id };
    }, find);
  const withoutDraft = (error: Error): Promise<Pull> => {
    if (statusOfError(error) === 422 && /draft/i.test(error.message)) return create(false);
    throw error;
  };
  try {
    const known = await find();
    const pull = known ?? (await create(true).catch(withoutDraft));
    // Its comments must be read before anything is posted there, or an earlier job's would be posted again.
    if (known) await desk.timeline(pull.number).refresh();
    store.note({ type: "pull-opened", pull });
  } catch (error) {
    if (!isRefusal(error)) throw error;
    if (statusOfError(error) === 422) await branch.refresh();
    if (branch.remote === undefined) return "no branch";
    // A run that has stopped for another reason has said so already; this comes up again when it is retried.
    if (isHalted(run.state)) return;
    const compare = `${services.url}/compare/${encodeURI(onGitHub.base)}...${onGitHub.branch}?expand=1`;
    const forbidden = statusOfError(error) === 403;
    const problem = {
      code: forbidden ? "pull.forbidden" : "pull.refused",
      message: forbidden
        ? "This repository does not let GitHub Actions open pull requests. The work so far is safe on its branch."
        : "GitHub refused to open the pull request. The work so far is safe on its branch.",
      next: `${forbidden ? 'Turn on "Allow GitHub Actions to create and approve pull requests" under Settings → Actions → General, or' : "Mend the cause, or"} [open the pull request yourself](${compare}).`,
      detail: forbidden ? undefined : (error as Error).message,
    };
    run.record({ type: "stopped", status: "failed", problem });
  }
}
