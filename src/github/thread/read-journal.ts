import { RUN_EVENT } from "../../engine/event-schema.js";
import type { RunEvent, Stamped } from "../../engine/events.js";
import type { Run } from "../../engine/run.js";
import type { Files } from "../../runtime/journal/files.js";
import { FileJournal, openRun, readStored } from "../../runtime/journal/journal.js";
import { THREAD_EVENT } from "./event-schema.js";
import type { ThreadEvent } from "./events.js";
import { migrateThreadEvent } from "./migrate.js";
import { foldThread, newThread, type Thread } from "./state.js";

/**
 * The files that reading any thread takes: the journals, and the large parts of a run's first event. A reader for
 * which each file is costly fetches these together.
 */
export const ALWAYS_READ = /^(thread\/\d+\.jsonl|runs\/[^/]+\/journal\/(\d+\.jsonl|parts\/0\/1-\w+\.json))$/;

/** What a hidden branch says of its issue or pull request. */
export interface StoredThread {
  /** Read to its end, so that it can be appended to. */
  journal: FileJournal<ThreadEvent>;
  events: Stamped<ThreadEvent>[];
  thread: Thread;
  /** The latest run. */
  run?: Run;
}

export function runJournalFolder(runId: string): string {
  return `runs/${runId}/journal`;
}

export function threadJournal(files: Files, now: () => Date): FileJournal<ThreadEvent> {
  return new FileJournal(files, "thread", now, THREAD_EVENT);
}

export function runJournal(files: Files, runId: string, now: () => Date): FileJournal<RunEvent> {
  return new FileJournal(files, runJournalFolder(runId), now, RUN_EVENT);
}

/** Throws a ProblemError for a thread that is damaged or too new. */
export function readThread(files: Files, now: () => Date): StoredThread {
  return readStored(() => {
    const journal = threadJournal(files, now);
    const events = [...journal.read()];
    const [first] = events;
    if (first?.type !== "opened") throw new Error("the thread's journal has no opening event");
    for (const event of events) migrateThreadEvent(event);
    const thread = newThread(first);
    for (const event of events.slice(1)) foldThread(thread, event);
    if (!thread.onGitHub) return { journal, events, thread };
    const run = openRun(runJournal(files, thread.onGitHub.runId, now));
    if (!run) throw new Error("the run's journal is missing");
    return { journal, events, thread, run };
  });
}
