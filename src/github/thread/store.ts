import { FORMAT, type Started } from "../../engine/events.js";
import { Run } from "../../engine/run.js";
import { hasEnded } from "../../engine/state.js";
import type { PushResult, RefUpdate, Repository } from "../../runtime/git/repository.js";
import type { FileJournal } from "../../runtime/journal/journal.js";
import { TreeFiles } from "../../runtime/journal/tree-files.js";
import { hasFence } from "../render/fences.js";
import { fitNotes, notesFile } from "../render/queued-notes.js";
import { mask, type ThreadServices } from "../services.js";
import { CurrentRun } from "./current-run.js";
import type { Effect, Placement, ThreadEvent, Topic } from "./events.js";
import { journalRef } from "./hidden-refs.js";
import { describeNotes, notesCarriedBy } from "./outbox.js";
import { readThread, runJournal, threadJournal } from "./read-journal.js";
import { signJournal, verifyJournal } from "./signing.js";
import { CATCH_UP_MS, foldThread, newThread, type Thread } from "./state.js";

/** One hidden branch: a thread's journal and its current run's, saved together in one commit. */
export class ThreadStore {
  private unsaved = false;
  private loaded?: CurrentRun;
  private readonly listeners: ((run: Run) => void)[] = [];

  private constructor(
    private readonly services: ThreadServices,
    readonly number: number,
    readonly files: TreeFiles,
    private readonly journal: FileJournal<ThreadEvent>,
    readonly thread: Thread,
    private latestRun?: Run,
    private savedCommit?: string,
  ) {}

  /** Undefined when the thread has no hidden branch. Throws a ProblemError for one that is damaged, forged or too new. */
  static async open(services: ThreadServices, number: number): Promise<ThreadStore | undefined> {
    const ref = journalRef(services.refPrefix, number);
    const commit = await services.repository.fetch(ref);
    if (commit === undefined) return undefined;
    if (services.app) await verifyJournal(services.repository, services.app, number, { ref, tip: commit });
    const files = new TreeFiles(await services.repository.snapshot(commit), (text) => mask(services, text));
    const { journal, thread, run } = readThread(files, services.clock.now);
    return new ThreadStore(services, number, files, journal, thread, run, commit);
  }

  static create(services: ThreadServices, number: number, kind: Thread["kind"]): ThreadStore {
    const files = new TreeFiles(undefined, (text) => mask(services, text));
    const journal = threadJournal(files, services.clock.now);
    const since = new Date(services.clock.now().getTime() - CATCH_UP_MS).toISOString();
    const opened = journal.append({ type: "opened", format: FORMAT, kind, since } as const);
    return new ThreadStore(services, number, files, journal, newThread(opened));
  }

  get run(): Run | undefined {
    return this.latestRun;
  }

  /** The run's workflow is compiled when this is first asked for. */
  get current(): CurrentRun | undefined {
    const { run, thread } = this;
    if (!run || !thread.onGitHub) return undefined;
    if (this.loaded?.run !== run) this.loaded = new CurrentRun(this.services, this, run, thread.onGitHub);
    return this.loaded;
  }

  /** The current run, unless it is over. */
  get active(): CurrentRun | undefined {
    return this.run && !hasEnded(this.run.state) ? this.current : undefined;
  }

  /** Where people are looking: the pull request once there is one. */
  get commentTarget(): number {
    return this.thread.onGitHub?.pull?.number ?? this.number;
  }

  /** Undefined until the first save. */
  get commit(): string | undefined {
    return this.savedCommit;
  }

  /** Whether something was recorded that must be saved before it is acted on. */
  get needsSave(): boolean {
    return this.unsaved;
  }

  requireSave(): void {
    this.unsaved = true;
  }

  record(event: ThreadEvent): void {
    this.note(event);
    this.requireSave();
  }

  /** Records something that can be worked out again, and so may wait for the next save. */
  note(event: ThreadEvent): void {
    foldThread(this.thread, this.journal.append(event));
  }

  /** Adds an effect to the outbox, unless one with this key is queued or delivered already. */
  enqueue(key: string, effect: Effect, topic?: Topic): void {
    if (this.knows(key)) return;
    const isText = effect.kind === "comment" || effect.kind === "note";
    const texts = effect.kind === "thread-replies" ? effect.replies : isText ? [effect] : [];
    const quotes = texts.some(({ body }) => hasFence(body)) ? this.loaded?.branch.remote : undefined;
    this.record({ type: "owed", key, effect, topic, quotes, ...describeNotes(this.thread, effect, topic) });
    if (effect.kind === "comment") this.storeLongNotes(key, effect.body);
  }

  private storeLongNotes(key: string, body: string): void {
    const { thread, files } = this;
    const notes = notesCarriedBy(thread, key).map(({ effect }) => effect);
    if (thread.onGitHub && fitNotes(body, notes).length < notes.length)
      files.write(notesFile(thread.onGitHub.runId, key), notes.map((note) => note.body).join("\n\n"));
  }

  knows(key: string): boolean {
    const { outbox, notes, delivered } = this.thread;
    return outbox.has(key) || notes.has(key) || delivered.has(key);
  }

  begin(placement: Placement, started: Started): void {
    this.record({ type: "began", placement });
    const run = Run.start(runJournal(this.files, placement.runId, this.services.clock.now), started);
    this.latestRun = run;
    for (const listener of this.listeners) listener(run);
  }

  /** From now on the thread has no run. The journal of the last one stays. */
  leave(): void {
    this.record({ type: "left" });
    this.latestRun = this.loaded = undefined;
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
  async push(repository: Repository, others: readonly RefUpdate[], message: string): Promise<PushResult> {
    const { app, refPrefix } = this.services;
    const { files, giveBack } = this.files.take();
    this.unsaved = false;
    let saved = false;
    try {
      const written = await repository.commitFiles(this.commit, files, message);
      const commit = app ? await signJournal(repository, app, this.number, written) : written;
      const own = { ref: journalRef(refPrefix, this.number), from: this.commit, to: commit };
      const result = await repository.push([own, ...others]);
      saved = result.kind === "pushed";
      if (saved) this.savedCommit = commit;
      return result;
    } finally {
      if (!saved) giveBack();
      this.unsaved ||= !saved;
    }
  }
}
