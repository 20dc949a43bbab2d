import { NO_USAGE } from "../../../engine/state.js";
import { replyAt } from "../../commands/replies.js";
import { askReply } from "../../render/ask.js";
import { describeFault } from "../../render/faults.js";
import type { Services } from "../../services.js";
import { answerKey } from "../../thread/markers.js";
import type { ThreadReader } from "../../thread/reader.js";
import type { OpenAsk } from "../../thread/state.js";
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
    return this.running !== undefined || (store.thread.asks.size > 0 && canBegin);
  }

  /** Begins the oldest question, unless one is being answered. Returns whether it did. */
  beginNext(onEnd: () => void): boolean {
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

  private async answer(ask: OpenAsk): Promise<void> {
    const { services, store, reader } = this;
    const { key } = ask;
    const signal = AbortSignal.any([this.stop.signal, services.job.signal]);
    const fail = (error: unknown): AskOutcome => ({
      usage: NO_USAGE,
      problem: describeFault(error, services.url, services.job.runId),
    });
    const outcome: AskOutcome =
      ask.leases > MAX_DEATHS
        ? { usage: NO_USAGE, problem: ABANDONED }
        : await this.agent.answer(ask, signal).catch(fail);
    // A job that was stopped leaves the question to the next one.
    const unfinished = signal.aborted && "problem" in outcome;
    store.record({ type: "ask-ended", key, usage: outcome.usage, ...(unfinished && { unfinished }) });
    if (unfinished) return;
    const body = askReply(reader.site, ask, outcome, store.thread.askUsage);
    store.enqueue(answerKey(key), replyAt(ask, body));
  }
}
