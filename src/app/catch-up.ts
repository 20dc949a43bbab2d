import { CATCH_UP_MS } from "../github/ledger.js";
import { EVENTS } from "./events.js";
import type { GitHubApp } from "./github-app.js";
import type { Inbox } from "./inbox.js";

const MAX_PAGES = 50;
const MAX_ATTEMPTS = 5;
/** A delivery may take a while to be listed. */
const LISTING_DELAY_MS = 15 * 60_000;
/** Each costs 5 of the 900 points a minute that GitHub allows. The rest wait for the next round. */
const MAX_REDELIVERIES = 100;

/** GitHub never retries a delivery, so this asks again for those that failed. */
export class CatchUp {
  /** What is older than this has been seen to. */
  private horizon = Date.now() - CATCH_UP_MS;
  private asked = new Set<string>();

  constructor(
    private readonly app: GitHubApp,
    private readonly inbox: Inbox,
  ) {}

  /** Returns how many it asked for. */
  async round(): Promise<number> {
    const began = Date.now();
    const failed = await this.failures();
    const due = [...failed.values()].filter(({ id }) => !this.asked.has(id)).reverse();
    const listed = new Set([...failed.values()].map(({ id }) => id));
    this.asked = new Set([...this.asked].filter((id) => listed.has(id)));
    for (const { id } of due.slice(0, MAX_REDELIVERIES)) {
      await this.app.octokit.request(`POST /app/hook/deliveries/${id}/attempts`);
      this.asked.add(id);
    }
    if (due.length === 0) this.horizon = began - LISTING_DELAY_MS;
    return Math.min(due.length, MAX_REDELIVERIES);
  }

  /** By delivery, its latest attempt, newest first, where none has succeeded. */
  private async failures(): Promise<Map<string, { id: string }>> {
    const { octokit } = this.app;
    const attempts = new Map<string, { id: string; count: number; arrived: boolean }>();
    let pages = 0;
    const query = { per_page: 100, status: "failure" } as const;
    for await (const { data } of octokit.paginate.iterator(octokit.rest.apps.listWebhookDeliveries, query)) {
      const recent = data.filter(({ delivered_at }) => Date.parse(delivered_at) >= this.horizon);
      for (const { id, guid, event, action, status_code } of recent) {
        if (!(EVENTS as readonly string[]).includes(`${event}.${action}`)) continue;
        const known = attempts.get(guid) ?? { id: String(id), count: 0, arrived: this.inbox.has(guid) };
        // An older Enterprise Server ignores the filter.
        const arrived = known.arrived || (status_code >= 200 && status_code < 300);
        attempts.set(guid, { id: known.id, count: known.count + 1, arrived });
      }
      if (recent.length < data.length || ++pages === MAX_PAGES) break;
    }
    return new Map([...attempts].filter(([, { count, arrived }]) => !arrived && count < MAX_ATTEMPTS));
  }
}
