import { describedBody, pullTitle } from "../render/pull.js";
import { mask, type ThreadServices } from "../services.js";
import type { Effect } from "../thread/events.js";
import type { ThreadReader } from "../thread/reader.js";
import type { Thread } from "../thread/state.js";

/** Writes the agent's title and description. A title that a person changed, and their text around ours, stay. */
export async function describePull(
  services: Pick<ThreadServices, "api" | "bot" | "secrets">,
  { onGitHub }: Thread,
  reader: ThreadReader,
  effect: Extract<Effect, { kind: "describe" }>,
): Promise<void> {
  if (!onGitHub?.pull || !onGitHub.ownBranch) return;
  const { number } = onGitHub.pull;
  const { octokit, repo } = services.api;
  const { data } = await octokit.pulls.get({ ...repo, pull_number: number });
  const renamed = reader
    .timeline(number)
    .items.some(({ event, actor }) => event === "renamed" && actor?.login !== services.bot);
  const title = renamed ? undefined : mask(services, pullTitle(effect.title));
  await octokit.pulls.update({
    ...repo,
    pull_number: number,
    title,
    body: mask(services, describedBody(data.body ?? "", effect.body)),
  });
}
