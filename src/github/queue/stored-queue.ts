import { isDeepStrictEqual } from "node:util";
import * as v from "valibot";
import { number, object, optionalFlag, optionalText, text } from "../../engine/schema.js";
import type { RefUpdate } from "../../runtime/git/repository.js";
import type { Services } from "../services.js";
import type { JobId } from "../thread/events.js";
import { EMPTY_QUEUE, type Queue, type QueueChange, type QueueEntry } from "./state.js";

const FILE = "queue.json";
const LONGEST_PAUSE_MS = 8000;

const ENTRY = object<QueueEntry>({
  thread: number,
  job: v.optional(object<JobId>({ runId: number, attempt: number })),
  needsPlace: optionalFlag,
  needsMoney: optionalFlag,
  woken: v.optional(object({ at: text, times: number })),
});
const QUEUE = v.pipe(
  v.string(),
  v.parseJson(),
  object<Queue>({
    entries: v.array(ENTRY),
    spent: v.optional(object({ day: text, cost: number })),
    limitedUntil: optionalText,
  }),
);

/** The hidden ref that holds a repository's queue, as this job last saw it. Every change is a compare-and-swap. */
export class StoredQueue {
  readonly ref: string;
  private seen: { commit?: string; queue: Queue; at?: Date } = { queue: EMPTY_QUEUE };

  constructor(private readonly services: Pick<Services, "repository" | "refPrefix" | "clock" | "job" | "log">) {
    this.ref = `${services.refPrefix}/queue`;
  }

  get queue(): Queue {
    return this.seen.queue;
  }

  /** When `queue` was last known to be current. Undefined until it has been read. */
  get seenAt(): Date | undefined {
    return this.seen.at;
  }

  /** A queue that cannot be read starts empty, since each thread's own journal says whether it waits. */
  async read(): Promise<void> {
    const { repository, clock, log } = this.services;
    const commit = await repository.fetch(this.ref);
    let queue = commit === this.seen.commit ? this.queue : EMPTY_QUEUE;
    if (commit && commit !== this.seen.commit) {
      const parsed = v.safeParse(QUEUE, await repository.read(commit, FILE));
      if (parsed.success) queue = parsed.output;
      else log(`${this.ref} is damaged, and is begun again.`);
    }
    this.seen = { commit, queue, at: clock.now() };
  }

  differsFrom(queue: Queue): boolean {
    return !isDeepStrictEqual(JSON.parse(JSON.stringify(queue)), JSON.parse(JSON.stringify(this.queue)));
  }

  /** What a push must carry to save `queue`. Undefined if that is saved already. */
  async prepare(queue: Queue): Promise<RefUpdate | undefined> {
    if (!this.differsFrom(queue)) return undefined;
    const from = this.seen.commit;
    // Every job downloads this ref, so it has no history. But rules may keep a branch from being force-pushed.
    const parent = this.ref.startsWith("refs/heads/") ? from : undefined;
    const files = new Map([[FILE, Buffer.from(`${JSON.stringify(queue)}\n`)]]);
    return { ref: this.ref, from, to: await this.services.repository.commitFiles(parent, files, "Update the queue") };
  }

  markPushed(queue: Queue, { to }: RefUpdate): void {
    this.seen = { commit: to, queue, at: this.services.clock.now() };
  }

  /** Another job changed it first. Jobs that keep meeting pause, each for a time of its own. */
  async readAfterConflict(conflicts: number): Promise<void> {
    const { clock, job } = this.services;
    const share = (Math.imul(job.runId + conflicts * 7919, 0x9e3779b1) >>> 0) / 2 ** 32;
    if (conflicts > 1) await clock.sleep(share * Math.min(250 * 2 ** conflicts, LONGEST_PAUSE_MS));
    await this.read();
  }

  /** Saves a change in a push of its own, and returns the threads to wake. Each conflict means that another job got on. */
  async change(plan: (queue: Queue) => QueueChange): Promise<number[]> {
    for (let conflicts = 1; ; conflicts++) {
      const { queue, toWake } = plan(this.queue);
      const update = await this.prepare(queue);
      if (!update) return [];
      const result = await this.services.repository.push([update]);
      if (result.kind === "refused") throw new Error(`The queue could not be saved: ${result.reason}`);
      if (result.kind === "pushed") {
        this.markPushed(queue, update);
        return toWake;
      }
      await this.readAfterConflict(conflicts);
    }
  }
}
