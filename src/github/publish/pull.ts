import { type Api, isRefusal, statusOfError } from "../client/api.js";
import { isPullRefusal, pullBody, pullTitle, retiredBody } from "../render/pull.js";
import { mask, type ThreadServices } from "../services.js";
import { type CurrentRun, viewOf } from "../thread/current-run.js";
import type { Effect, Pull } from "../thread/events.js";
import type { ThreadReader } from "../thread/reader.js";
import { isAbandoned, isHalted } from "../thread/run-standing.js";
import type { ThreadStore } from "../thread/store.js";
import type { PublishObstacle } from "./obstacles.js";

export function lacksPull({ onGitHub, branch, run }: CurrentRun): boolean {
  const { stop } = run.state;
  const refused = stop?.status === "failed" && isPullRefusal(stop.problem);
  return !onGitHub.pull && branch.remote !== undefined && !refused && !isAbandoned(run.state);
}

async function findPull({ octokit, repo }: Api, { onGitHub, run }: CurrentRun): Promise<Pull | undefined> {
  const head = `${repo.owner}:${onGitHub.branch}`;
  const { data } = await octokit.pulls.list({ ...repo, head, state: "all", direction: "asc", per_page: 100 });
  const startedAt = Date.parse(run.state.start.at) - 60_000;
  const recent = data.filter(({ created_at }) => Date.parse(created_at) >= startedAt);
  // It may have been retargeted, or opened by a person with another base.
  const found = recent.find(({ base }) => base.ref === onGitHub.base) ?? recent[0];
  return found && { number: found.number, nodeId: found.node_id };
}

/** A job may have died between opening the pull request and recording it. What people did there counts all the same. */
export async function adoptPull(api: Api, store: ThreadStore): Promise<void> {
  const { current } = store;
  const pull = current?.onGitHub.pushed && !current.onGitHub.pull && (await findPull(api, current));
  if (pull) store.record({ type: "pull-opened", pull });
}

/** Opens the run's draft pull request, or finds the one that an earlier job or a person opened. */
export async function openPull(
  services: Pick<ThreadServices, "api" | "secrets">,
  store: ThreadStore,
  reader: ThreadReader,
): Promise<PublishObstacle | undefined> {
  const current = store.current as CurrentRun;
  const { octokit, repo, createOnce } = services.api;
  const { onGitHub, branch, run } = current;
  const find = (): Promise<Pull | undefined> => findPull(services.api, current);
  const fields = {
    ...repo,
    head: onGitHub.branch,
    base: onGitHub.base,
    title: mask(services, pullTitle(onGitHub.title)),
    body: pullBody(viewOf(store, reader.site)),
  };
  const create = (draft: boolean): Promise<Pull> =>
    createOnce(async (request) => {
      const { data } = await octokit.pulls.create({ ...fields, draft, request });
      reader.timeline(data.number).markNew();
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
    if (known) await reader.timeline(pull.number).refresh();
    store.note({ type: "pull-opened", pull });
    if (known) await branch.target.follow();
    return undefined;
  } catch (error) {
    if (!isRefusal(error)) throw error;
    if (statusOfError(error) === 422) {
      await branch.refresh();
      branch.target.forgetTip();
      await branch.target.tip();
    }
    if (branch.remote === undefined || onGitHub.base !== fields.base) return { kind: "branch-missing" };
    // A run that has stopped for another reason has said so already; this comes up again when it is retried.
    if (isHalted(run.state)) return undefined;
    return { kind: "pull-refused", forbidden: statusOfError(error) === 403, reason: (error as Error).message };
  }
}

const AUTO_MERGE_OFF =
  "mutation ($id: ID!) { disablePullRequestAutoMerge(input: {pullRequestId: $id}) { clientMutationId } }";

export async function retirePull(
  { octokit, repo, graphql }: Api,
  issue: number,
  { pull, close }: Extract<Effect, { kind: "retire" }>,
): Promise<void> {
  const target = { ...repo, pull_number: pull.number };
  const { data } = await octokit.pulls.get(target);
  if (data.state !== "open") return;
  if (data.auto_merge) await graphql(AUTO_MERGE_OFF, { id: pull.nodeId });
  await octokit.pulls.update({
    ...target,
    body: retiredBody(data.body ?? "", issue),
    state: close ? "closed" : undefined,
  });
}
