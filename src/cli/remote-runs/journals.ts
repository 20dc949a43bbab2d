import type { RunEvent, Stamped } from "../../engine/events.js";
import type { Journal } from "../../engine/run.js";
import type { RunState } from "../../engine/state.js";
import type { ThreadEvent } from "../../github/thread/events.js";
import { foldThread, newThread, type Thread } from "../../github/thread/state.js";
import type { Files } from "../../runtime/journal/files.js";
import { checkFormat, FileJournal, openRun, readStored } from "../../runtime/journal/journal.js";
import type { Stored } from "./archive.js";

/** What a hidden branch says of its issue or pull request. */
export interface History {
  thread: Thread;
  events: Stamped<ThreadEvent>[];
  /** The latest run. */
  state?: RunState;
  updatedAt: string;
}

export function runFolder(runId: string): string {
  return `runs/${runId}/journal`;
}

export function runJournal(stored: Stored, runId: string): Journal<RunEvent> {
  return journalIn(stored, runFolder(runId));
}

/** Throws a ProblemError for one that is damaged or too new. */
export function historyOf(stored: Stored): History {
  return readStored(() => {
    const events = [...journalIn<ThreadEvent>(stored, "thread").read()];
    const [first, ...later] = events;
    if (first?.type !== "opened") throw new Error("the thread's journal has no opening event");
    checkFormat(first.format);
    const thread = newThread(first);
    for (const event of later) foldThread(thread, event);
    const state = thread.onGitHub && openRun(runJournal(stored, thread.onGitHub.runId))?.state;
    if (thread.onGitHub && !state) throw new Error("the run's journal is missing");
    const updatedAt = [(later.at(-1) ?? first).at, state?.updatedAt ?? ""].sort().at(-1) as string;
    return { thread, events, state, updatedAt };
  });
}

function journalIn<Event extends { type: string }>({ read }: Stored, folder: string): Journal<Event> {
  const refuse = (): never => {
    throw new Error("a stored run is only read here");
  };
  const files: Files = { read, write: refuse, append: refuse };
  return new FileJournal<Event>(files, folder, refuse);
}
