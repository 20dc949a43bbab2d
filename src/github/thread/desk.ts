import pLimit from "p-limit";
import { type Config, DEFAULT_CONFIG } from "../../config/config.js";
import type { Run } from "../../engine/run.js";
import { hasEnded } from "../../engine/state.js";
import { STEP_TYPES } from "../../methods/step-registry.js";
import { compileBundle } from "../../workflow/compile.js";
import type { Bundle } from "../../workflow/model.js";
import { type LiveConfig, readLiveConfig } from "../client/default-branch.js";
import { Statuses } from "../publish/statuses.js";
import type { RunView, Site } from "../render/view.js";
import type { Services } from "../services.js";
import { Branch } from "./branch.js";
import type { PullFacts } from "./branch-names.js";
import type { RunOnGitHub, Thread } from "./state.js";
import type { ThreadStore } from "./store.js";
import { Timeline } from "./timeline.js";

/** A thread's current run, with all that belongs to it. */
export interface Current {
  run: Run;
  onGitHub: RunOnGitHub;
  branch: Branch;
  bundle: Bundle;
  /** The configuration as the run recorded it. */
  config: Config;
}

/** One job's hold on one thread: its journal, and what the job has seen of it on GitHub. */
export class Desk {
  /** Commands, saves and publishing take turns, since a working step and the watcher both ask for them. */
  readonly exclusive = pLimit(1);
  /** Set while steps are running in this job. */
  working?: { abort(): void; progress?: string };
  /** Steps have run since GitHub last showed the run at rest. */
  unpublished = false;
  /** The hidden refs that steps have produced, by their names under the prefix. Undefined deletes one. */
  extras?: () => Promise<Record<string, string | undefined>>;
  /** An error that did not stop the job, but must fail it at the end. */
  fault?: unknown;
  /** The covered files that differ between two commits, which never changes. */
  readonly comparisons = new Map<string, string[]>();
  readonly statuses: Statuses;
  private readonly timelines = new Map<number, Timeline>();
  private held?: Omit<Current, "config">;
  private live?: LiveConfig;

  constructor(
    readonly services: Services,
    readonly store: ThreadStore,
    /** Set for a pull request that is a thread of its own and has had no run. */
    readonly pull?: PullFacts,
  ) {
    this.statuses = new Statuses(services);
  }

  get thread(): Thread {
    return this.store.thread;
  }

  get current(): Current | undefined {
    const { run, thread } = this.store;
    if (!run || !thread.onGitHub) return undefined;
    if (this.held?.run !== run) {
      const { onGitHub } = thread;
      const branch = new Branch(this.services.repository, onGitHub);
      this.held = { run, onGitHub, branch, bundle: compileBundle(run.state.start.workflow, STEP_TYPES) };
    }
    return { ...this.held, config: { ...DEFAULT_CONFIG, ...(run.state.config as Partial<Config>) } };
  }

  /** The current run, unless it is over. */
  get active(): Current | undefined {
    return this.store.run && !hasEnded(this.store.run.state) ? this.current : undefined;
  }

  /** Where people are looking: the pull request once there is one. */
  get commentTarget(): number {
    return this.thread.onGitHub?.pull?.number ?? this.store.number;
  }

  get places(): Timeline[] {
    return [...new Set([this.store.number, this.commentTarget])].map((number) => this.timeline(number));
  }

  /** What this job has read of earlier runs' pull requests. */
  get formerTimelines(): Timeline[] {
    const { places } = this;
    return [...this.timelines.values()].filter((timeline) => !places.includes(timeline));
  }

  get site(): Site {
    const config = this.live && "config" in this.live ? this.live.config : undefined;
    const prefixed = (config ?? this.current?.config)?.require_prefix ?? false;
    return { url: this.services.url, prefixed };
  }

  view({ run, onGitHub, bundle, branch, config }: Current): RunView {
    const site = { ...this.site, prefixed: config.require_prefix || this.site.prefixed };
    return {
      site,
      number: this.store.number,
      thread: this.thread,
      onGitHub,
      state: run.state,
      bundle,
      config,
      head: branch.shown,
      ciNeedsClick: !this.services.app,
    };
  }

  timeline(number: number): Timeline {
    const timeline = this.timelines.get(number) ?? new Timeline(this.services.api, number);
    this.timelines.set(number, timeline);
    return timeline;
  }

  /** Reads what people have done. The branch comes last, so that it is never older than a command about it. */
  async look(): Promise<void> {
    this.live = undefined;
    await Promise.all(this.places.map((timeline) => timeline.refresh()));
    if (!this.working) await this.current?.branch.refresh();
  }

  /** The default branch's configuration as it is now. */
  async liveConfig(): Promise<LiveConfig> {
    this.live ??= await readLiveConfig(this.services);
    return this.live;
  }
}
