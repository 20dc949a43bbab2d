import type { RunEvent, Stamped, Started } from "./events.js";
import { fold } from "./fold.js";
import { initialState, type LaterEvent, type RunState } from "./state.js";

export interface Journal<Event> {
  read(): Iterable<Stamped<Event>>;
  /** Stores an event and returns it as stored, which may read its larger parts lazily. */
  append<Given extends Event>(event: Given): Stamped<Given>;
}

/** A journal together with its folded state. Recording is the only way to change either. */
export class Run {
  private readonly listeners: ((event: Stamped<LaterEvent>) => void)[] = [];

  private constructor(
    private readonly journal: Journal<RunEvent>,
    readonly state: RunState,
  ) {}

  static start(journal: Journal<RunEvent>, started: Started): Run {
    return new Run(journal, initialState(journal.append(started)));
  }

  /** Undefined when the journal is empty. Throws when its events do not make a run. */
  static open(journal: Journal<RunEvent>): Run | undefined {
    let state: RunState | undefined;
    for (const event of journal.read()) {
      if (event.type === "started" && !state) state = initialState(event);
      else if (event.type !== "started" && state) fold(state, event);
      else throw new Error("a journal must begin with its only start event");
    }
    return state && new Run(journal, state);
  }

  record(event: LaterEvent): void {
    const stored = this.journal.append(event);
    fold(this.state, stored);
    for (const listener of this.listeners) listener(stored);
  }

  onEvent(listener: (event: Stamped<LaterEvent>) => void): void {
    this.listeners.push(listener);
  }
}
