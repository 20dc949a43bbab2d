import { isRefusal } from "../github/client/api.js";
import { CATCH_UP_MS } from "../github/thread/state.js";
import { type Delivery, deliveries } from "./deliveries.js";
import type { GitHubApp } from "./github-app.js";
import type { Inbox } from "./inbox.js";

/** A delivery may take a while to be listed. */
const LISTING_DELAY_MS = 15 * 60_000;
/** Each costs 5 of the 900 points a minute that GitHub allows. The rest wait for the next round. */
const MAX_REDELIVERIES = 100;
/** The pause doubles with each try, so that the tries are spread over the three days for which GitHub allows them. */
const TRIES = { most: 13, firstPauseMs: 60_000 };

interface Asked {
  /** The attempt that was asked for. While it is the latest failure, the one after it has not failed. */
  id: string;
  tries: number;
  notBefore: number;
}

/** GitHub never retries a delivery, so this asks again for those that failed. */
export class CatchUp {
  /** What is older than this has been seen to. */
  private horizon = 0;
  private asked = new Map<string, Asked>();

  constructor(
    private readonly app: Pick<GitHubApp, "octokit">,
    private readonly inbox: Pick<Inbox, "has">,
  ) {}

  /** Returns how many it asked for. */
  async round(now: number): Promise<number> {
    const failed = await this.failures(Math.max(this.horizon, now - CATCH_UP_MS));
    this.asked = new Map([...this.asked].filter(([guid]) => failed.has(guid)));
    const open = [...failed.values()].filter(({ id, guid }) => {
      const asked = this.asked.get(guid);
      return !asked || (asked.id !== id && asked.tries < TRIES.most);
    });
    // The newest go first: a new copy cannot tell which of the older ones an earlier copy has had.
    const due = open.filter(({ guid }) => (this.asked.get(guid)?.notBefore ?? 0) <= now).slice(0, MAX_REDELIVERIES);
    for (const { id, guid } of due.toReversed()) {
      await this.app.octokit.request(`POST /app/hook/deliveries/${id}/attempts`).catch((error) => {
        if (!isRefusal(error)) throw error;
      });
      const tries = this.asked.get(guid)?.tries ?? 0;
      this.asked.set(guid, { id, tries: tries + 1, notBefore: now + TRIES.firstPauseMs * 2 ** tries });
    }
    if (open.length === 0) this.horizon = now - LISTING_DELAY_MS;
    return due.length;
  }

  /** By event, its latest attempt, newest first, where none is known to have arrived. */
  private async failures(since: number): Promise<Map<string, Delivery>> {
    const latest = new Map<string, Delivery>();
    const arrived = new Set<string>();
    for await (const delivery of deliveries(this.app, "failure", () => since)) {
      if (delivery.arrived || this.inbox.has(delivery.guid)) arrived.add(delivery.guid);
      else if (!latest.has(delivery.guid)) latest.set(delivery.guid, delivery);
    }
    return new Map([...latest].filter(([guid]) => !arrived.has(guid)));
  }
}
