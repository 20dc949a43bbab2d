import type { RunEvent, Stamped } from "../../engine/events.js";
import type { RunState } from "../../engine/state.js";
import { readThread, runJournal, type StoredThread } from "../../github/thread/read-journal.js";
import type { Files } from "../../runtime/journal/files.js";
import { readStored } from "../../runtime/journal/journal.js";
import type { StoredBranch } from "./archive.js";

export interface History extends Pick<StoredThread, "thread" | "events"> {
  /** The latest run. */
  state?: RunState;
  updatedAt: string;
}

/** Throws a ProblemError for one that is damaged or too new. */
export function readHistory(stored: StoredBranch): History {
  const { thread, events, run } = readThread(filesOf(stored), refuseWrite);
  const times = [events.at(-1)?.at ?? "", run?.state.updatedAt ?? ""];
  return { thread, events, state: run?.state, updatedAt: times.sort().at(-1) as string };
}

export function readRunEvents(stored: StoredBranch, runId: string): Stamped<RunEvent>[] {
  return readStored(() => [...runJournal(filesOf(stored), runId, refuseWrite).read()]);
}

function filesOf({ read }: StoredBranch): Files {
  return { read, write: refuseWrite, append: refuseWrite };
}

function refuseWrite(): never {
  throw new Error("a stored run is only read here");
}
