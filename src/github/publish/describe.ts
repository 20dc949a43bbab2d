import { describedBody, pullTitle } from "../render/pull.js";
import { mask } from "../services.js";
import type { Desk } from "../thread/desk.js";
import type { Effect } from "../thread/events.js";

/** Writes the agent's title and description. A title that a person changed, and their text around ours, stay. */
export async function describePull(desk: Desk, effect: Extract<Effect, { kind: "describe" }>): Promise<void> {
  const { services, current, commentTarget } = desk;
  if (!current?.onGitHub.pull || !current.onGitHub.ownBranch) return;
  const { octokit, repo } = services.api;
  const { data } = await octokit.pulls.get({ ...repo, pull_number: commentTarget });
  const renamed = desk
    .timeline(commentTarget)
    .items.some(({ event, actor }) => event === "renamed" && actor?.login !== services.bot);
  const title = renamed ? undefined : mask(services, pullTitle(effect.title));
  await octokit.pulls.update({
    ...repo,
    pull_number: commentTarget,
    title,
    body: mask(services, describedBody(data.body ?? "", effect.body)),
  });
}
