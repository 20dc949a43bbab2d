import { NO_USAGE } from "../../../engine/state.js";
import { replyAt } from "../../commands/replies.js";
import type { ThreadQueue } from "../../queue/thread-queue.js";
import { askReply } from "../../render/ask.js";
import { describeFault } from "../../render/faults.js";
import { askWaitsReply } from "../../render/waits.js";
import type { Services } from "../../services.js";
import { answerKey } from "../../thread/markers.js";
import type { ThreadReader } from "../../thread/reader.js";
import { needsAnswerNow } from "../../thread/run-standing.js";
import { findWaitOfAsks, type OpenAsk } from "../../thread/state.js";
import type { ThreadStore } from "../../thread/store.js";
import { MAX_DEATHS } from "../lease.js";
import { canBeginWork } from "../time-limit.js";
import { AskAgent, type AskOutcome } from "./ask-agent.js";

const ABANDONED = {
  code: "ask.abandoned",
  message: `${MAX_DEATHS} jobs in a row ended without an answer.`,
  next: "Their logs, in the Actions tab, may say why.",
};

/** Answers a thread's `/ask` commands one at a time, in the background, whatever the run's steps are doing. */
export class Answerer {
  private readonly agent: AskAgent;
  private readonly stop = new AbortController();
  private running?: Promise<void>;

  constructor(
    private readonly services: Services,
    private readonly store: ThreadStore,
    private readonly reader: ThreadReader,
    private readonly queue: Pick<ThreadQueue, "admit">,
  ) {
    this.agent = new AskAgent(services, store, reader);
  }

  /** Resolves once the question that is being answered has its reply in the outbox. */
  get current(): Promise<void> | undefined {
    return this.running;
  }

  get hasWork(): boolean {
    const { services, store } = this;
    const canBegin = !this.stop.signal.aborted && canBeginWork(services);
    return this.running !== undefined || (needsAnswerNow(store.thread) && canBegin);
  }

  /** Begins the oldest question, unless one is being answered. Returns whether it did. */
  beginNext(onEnd: () => void): boolean {
    if (!this.running) this.explainWait();
    const [ask] = this.store.thread.asks.values();
    if (!ask || this.running || !this.hasWork) return false;
    this.running = this.answer(ask).finally(() => {
      this.running = undefined;
      onEnd();
    });
    return true;
  }

  async close(): Promise<void> {
    this.stop.abort();
    await this.running;
  }

  /** There may be no status comment to say it, so each question that waits gets a reply. */
  private explainWait(): void {
    const { store, reader } = this;
    const wait = findWaitOfAsks(store.thread);
    if (!wait) return;
    for (const ask of store.thread.asks.values())
      store.enqueue(`waits-${ask.key}`, replyAt(ask, askWaitsReply(reader.site, ask, wait)));
  }

  private async answer(ask: OpenAsk): Promise<void> {
    const { services, store, reader } = this;
    const { key } = ask;
    const signal = AbortSignal.any([this.stop.signal, services.job.signal]);
    const fail = (error: unknown): AskOutcome => ({
      usage: NO_USAGE,
      problem: describeFault(error, services.url, services.job.runId),
    });
    const askAgent = async (): Promise<AskOutcome | undefined> =>
      (await this.queue.admit("asks", true)) ? this.agent.answer(ask, signal) : undefined;
    const outcome = ask.leases > MAX_DEATHS ? { usage: NO_USAGE, problem: ABANDONED } : await askAgent().catch(fail);
    if (!outcome) return this.explainWait();
    // A job that was stopped leaves the question to the next one.
    const unfinished = signal.aborted && "problem" in outcome;
    store.record({ type: "ask-ended", key, usage: outcome.usage, ...(unfinished && { unfinished }) });
    if (unfinished) return;
    const body = askReply(reader.site, ask, outcome, store.thread.askUsage);
    store.enqueue(answerKey(key), replyAt(ask, body));
  }
}
