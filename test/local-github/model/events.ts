import { repositoryJson, userJson } from "../json/accounts.js";
import type { Repository } from "./repository.js";
import type { Actor, GitHubEvent } from "./types.js";

/** `payload` is called at once, or never when nobody listens. */
export function raise(
  repo: Repository,
  actor: Actor,
  type: string,
  payload: () => object,
  about: Pick<GitHubEvent, "number" | "run" | "mergeSha"> = {},
): void {
  const { hub } = repo;
  const id = hub.nextId();
  if (!hub.hasAudience()) return;
  const [name = type, action] = type.split(".");
  const event: GitHubEvent = {
    id,
    name,
    action,
    repo,
    actor,
    suppressed: actor.kind === "job" && !name.endsWith("_dispatch"),
    payload: {
      ...(action && { action }),
      ...payload(),
      repository: repositoryJson(repo),
      sender: userJson(hub, actor.user),
    },
    ...about,
  };
  hub.emit("event", event);
  hub.deliveries.send(event);
}
