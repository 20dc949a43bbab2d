import { FORMAT, type Started } from "../../engine/events.js";
import { Run } from "../../engine/run.js";
import type { PushResult, RefUpdate } from "../../runtime/git/repository.js";
import type { FileJournal } from "../../runtime/journal/journal.js";
import { TreeFiles } from "../../runtime/journal/tree-files.js";
import { mask, type Services } from "../services.js";
import type { Effect, Placement, ThreadEvent } from "./events.js";
import { readThread, runJournal, threadJournal } from "./read-journal.js";
import { signJournal, verifyJournal } from "./signing.js";
import { foldThread, newThread, type Thread } from "./state.js";

/** A thread's first job also takes up what was asked this long before, in case its event was dropped. */
export const CATCH_UP_MS = 72 * 3600_000;

export function runRef({ refPrefix }: Pick<Services, "refPrefix">, number: number): string {
  return `${refPrefix}/runs/${number}`;
}

/** Where work is kept that the branch would not take, under the prefix. */
export function parkedRef(number: number, runId: string): string {
  return `work/${number}/${runId}/unpushed`;
}

/** One hidden branch: a thread's journal and its current run's, saved together in one commit. */
export class ThreadStore {
  run?: Run;
  /** Whether something was recorded that must be saved before it is acted on. */
  needsSave = false;
  private readonly listeners: ((run: Run) => void)[] = [];

  private constructor(
    private readonly services: Services,
    readonly number: number,
    readonly files: TreeFiles,
    private readonly journal: FileJournal<ThreadEvent>,
    readonly thread: Thread,
    /** Undefined until the first save. */
    public commit?: string,
  ) {}

  /** Undefined when the thread has no hidden branch. Throws a ProblemError for one that is damaged, forged or too new. */
  static async open(services: Services, number: number): Promise<ThreadStore | undefined> {
    const ref = runRef(services, number);
    const commit = await services.repository.fetch(ref);
    if (commit === undefined) return undefined;
    if (services.app) await verifyJournal(services.repository, services.app, number, { ref, tip: commit });
    const files = new TreeFiles(await services.repository.snapshot(commit), (text) => mask(services, text));
    const { journal, thread, run } = readThread(files, services.clock.now);
    const store = new ThreadStore(services, number, files, journal, thread, commit);
    store.run = run;
    return store;
  }

  static create(services: Services, number: number, kind: Thread["kind"]): ThreadStore {
    const files = new TreeFiles(undefined, (text) => mask(services, text));
    const journal = threadJournal(files, services.clock.now);
    const since = new Date(services.clock.now().getTime() - CATCH_UP_MS).toISOString();
    const opened = journal.append({ type: "opened", format: FORMAT, kind, since } as const);
    return new ThreadStore(services, number, files, journal, newThread(opened));
  }

  record(event: ThreadEvent): void {
    this.note(event);
    this.needsSave = true;
  }

  /** Records something that can be worked out again, and so may wait for the next save. */
  note(event: ThreadEvent): void {
    foldThread(this.thread, this.journal.append(event));
  }

  /** Does nothing when the key is owed or delivered already. */
  enqueue(key: string, effect: Effect): void {
    if (!this.knows(key)) this.record({ type: "owed", key, effect });
  }

  knows(key: string): boolean {
    return this.thread.outbox.has(key) || this.thread.delivered.has(key);
  }

  /** The keys of one series, delivered or owed, oldest first. */
  keysOf(series: string): string[] {
    return [...this.thread.delivered.keys(), ...this.thread.outbox.keys()].filter((key) => key.startsWith(series));
  }

  begin(placement: Placement, started: Started): void {
    this.record({ type: "began", placement });
    this.run = Run.start(runJournal(this.files, placement.runId, this.services.clock.now), started);
    for (const listener of this.listeners) listener(this.run);
  }

  /** Calls back with the current run, and with each one that begins later. */
  onRun(listener: (run: Run) => void): void {
    this.listeners.push(listener);
    if (this.run) listener(this.run);
  }

  /**
   * Pushes the journals, with other refs, all or nothing. The changes are taken before the first await, so they agree
   * with whatever the caller has just read.
   */
  async push(others: readonly RefUpdate[], message: string): Promise<PushResult> {
    const { repository, app } = this.services;
    const { files, giveBack } = this.files.take();
    this.needsSave = false;
    let saved = false;
    try {
      const written = await repository.commitFiles(this.commit, files, message);
      const commit = app ? await signJournal(repository, app, this.number, written) : written;
      const result = await repository.push([
        { ref: runRef(this.services, this.number), from: this.commit, to: commit },
        ...others,
      ]);
      saved = result.kind === "pushed";
      if (saved) this.commit = commit;
      return result;
    } finally {
      if (!saved) giveBack();
      this.needsSave ||= !saved;
    }
  }
}
