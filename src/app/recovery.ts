import { ifMissing } from "../github/client/api.js";
import { deliveries } from "./deliveries.js";
import type { Event } from "./events.js";
import type { GitHubApp } from "./github-app.js";
import type { Inbox } from "./inbox.js";

/** Longer than the inbox keeps trying one event. */
const IN_HAND_MS = 15 * 60_000;
/** Each costs one of the 900 points a minute that GitHub allows. */
const MAX_DELIVERIES = 300;
const CLOCKS_APART_MS = 60_000;
/** The second is for deliveries that were not listed yet at the first. */
const ROUNDS = 2;

/**
 * A server that is killed loses the events that it had acknowledged and not yet worked on, and GitHub counts those as
 * delivered. So a copy that starts goes through the last ones again. One that was dealt with comes to nothing.
 */
export class Recovery {
  private readonly started = Date.now();
  private readonly read = new Set<string>();
  private rounds = 0;

  constructor(
    private readonly app: GitHubApp,
    private readonly inbox: Inbox,
  ) {}

  /** Returns how many it went through. */
  async round(): Promise<number> {
    if (this.rounds === ROUNDS) return 0;
    const before = this.read.size;
    for (const { id, guid } of await this.lastAcknowledged()) {
      if (this.read.has(guid) || this.inbox.has(guid)) continue;
      const found = await this.app.octokit.request(`GET /app/hook/deliveries/${id}`).catch(ifMissing);
      const payload = found?.data.request.payload;
      if (payload) this.inbox.receive({ id: guid, name: found.data.event, payload } as Event);
      this.read.add(guid);
    }
    this.rounds += 1;
    return this.read.size - before;
  }

  /** However long no copy has run, the last delivery that arrived well before this one began shows when one did. */
  private async lastAcknowledged(): Promise<{ id: string; guid: string }[]> {
    const found = [];
    let since = 0;
    for await (const delivery of deliveries(this.app, "success", () => since)) {
      if (!delivery.arrived || delivery.at > this.started + CLOCKS_APART_MS) continue;
      if (delivery.at < this.started - CLOCKS_APART_MS) since ||= delivery.at - IN_HAND_MS;
      if (found.push(delivery) === MAX_DELIVERIES) break;
    }
    return found;
  }
}
