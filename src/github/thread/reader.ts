import { type LiveConfig, readLiveConfig } from "../client/default-branch.js";
import type { Site } from "../render/view.js";
import type { ThreadServices } from "../services.js";
import { siteOf } from "./current-run.js";
import type { ThreadStore } from "./store.js";
import { Timeline, type TimelineItem } from "./timeline.js";

/** What has been read from GitHub about one thread: its timelines, and the default branch's configuration. */
export class ThreadReader {
  private readonly known = new Map<number, Timeline>();
  private live?: LiveConfig;

  constructor(
    private readonly services: ThreadServices,
    private readonly thread: Pick<ThreadStore, "number" | "commentTarget" | "current">,
  ) {}

  /** For an issue or pull request whose journal has not been read, or cannot be. */
  static withoutJournal(services: ThreadServices, number: number): ThreadReader {
    return new ThreadReader(services, { number, commentTarget: number, current: undefined });
  }

  /** The issue's, and its current pull request's. */
  get timelines(): Timeline[] {
    return [...new Set([this.thread.number, this.thread.commentTarget])].map((number) => this.timeline(number));
  }

  /** The issue is gone and there is no pull request, so nobody can see the run or direct it. */
  get isDeserted(): boolean {
    return this.timelines.every(({ isGone }) => isGone);
  }

  /** What has been read of earlier runs' pull requests. */
  get formerTimelines(): Timeline[] {
    const { timelines } = this;
    return [...this.known.values()].filter((timeline) => !timelines.includes(timeline));
  }

  /** By the live configuration once that has been read, and until then by the run's. */
  get site(): Site {
    const live = this.live && "config" in this.live ? this.live.config : undefined;
    return siteOf(this.services, live ?? this.thread.current?.config);
  }

  timeline(number: number): Timeline {
    const timeline = this.known.get(number) ?? new Timeline(this.services.api, number);
    this.known.set(number, timeline);
    return timeline;
  }

  botComments({ items }: Timeline): TimelineItem[] {
    return items.filter(({ event, user }) => event === "commented" && user?.login === this.services.bot);
  }

  botInlineComments({ inlineComments }: Timeline): TimelineItem[] {
    return inlineComments.filter(({ user }) => user?.login === this.services.bot);
  }

  /** Reads the timelines again. The configuration, people's access and CI are read again when they are next needed. */
  async refresh(): Promise<void> {
    this.live = undefined;
    this.services.api.sharedReads.expire();
    await Promise.all(this.timelines.map((timeline) => timeline.refresh()));
  }

  async readOnce(): Promise<void> {
    await Promise.all(this.timelines.filter(({ isRead }) => !isRead).map((timeline) => timeline.refresh()));
  }

  async liveConfig(): Promise<LiveConfig> {
    this.live ??= await readLiveConfig(this.services);
    return this.live;
  }
}
