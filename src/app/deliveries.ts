import { EVENTS } from "./events.js";
import type { GitHubApp } from "./github-app.js";

/** One attempt in GitHub's log of the App's webhook. */
export interface Delivery {
  /** Too large for a number. */
  id: string;
  /** The same for every attempt at one event. */
  guid: string;
  at: number;
  arrived: boolean;
}

const MAX_PAGES = 50;

/** The attempts at events that the App listens to, newest first, for as long as they are no older than `since()`. */
export async function* deliveries(
  { octokit }: Pick<GitHubApp, "octokit">,
  status: "success" | "failure",
  since: () => number,
): AsyncGenerator<Delivery> {
  let pages = 0;
  const query = { per_page: 100, status };
  for await (const { data } of octokit.paginate.iterator(octokit.rest.apps.listWebhookDeliveries, query)) {
    for (const { id, guid, event, action, delivered_at, status_code } of data) {
      const at = Date.parse(delivered_at);
      if (at < since()) return;
      // An older Enterprise Server ignores the filter.
      const arrived = status_code >= 200 && status_code < 300;
      if ((EVENTS as readonly string[]).includes(action ? `${event}.${action}` : event))
        yield { id: String(id), guid, at, arrived };
    }
    if (++pages === MAX_PAGES) return;
  }
}
