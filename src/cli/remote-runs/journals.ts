import type { RunEvent, Stamped } from "../../engine/events.js";
import type { RunState } from "../../engine/state.js";
import { readThread, runJournal, type StoredThread } from "../../github/thread/read-journal.js";
import type { Files } from "../../runtime/journal/files.js";
import { readStored } from "../../runtime/journal/journal.js";
import type { Stored } from "./archive.js";

export interface History extends Pick<StoredThread, "thread" | "events"> {
  /** The latest run. */
  state?: RunState;
  updatedAt: string;
}

/** Throws a ProblemError for one that is damaged or too new. */
export function readHistory(stored: Stored): History {
  const { thread, events, run } = readThread(filesOf(stored), refuseWrite);
  const times = [events.at(-1)?.at ?? "", run?.state.updatedAt ?? ""];
  return { thread, events, state: run?.state, updatedAt: times.sort().at(-1) as string };
}

export function readRunEvents(stored: Stored, runId: string): Stamped<RunEvent>[] {
  return readStored(() => [...runJournal(filesOf(stored), runId, refuseWrite).read()]);
}

function filesOf({ read }: Stored): Files {
  return { read, write: refuseWrite, append: refuseWrite };
}

function refuseWrite(): never {
  throw new Error("a stored run is only read here");
}
