import { once } from "node:events";
import type { Call, ManualCalls } from "../manual/calls.js";
import type { Stage } from "../stage.js";
import { EXIT } from "./addresses.mjs";
import { News } from "./news.js";
import { PlayError } from "./terminal.js";

/** What the playground remembers from one `play` command to the next. */
export class Player {
  readonly news: News;
  /** The call whose prompt was shown last. Commands never move on by themselves to a prompt that nobody has read. */
  shown?: Call;

  constructor(
    readonly stage: Stage,
    readonly calls?: ManualCalls,
  ) {
    this.news = new News(stage, calls);
  }

  requireCalls() {
    if (!this.calls) throw new PlayError("This playground was started without `--agent manual`.");
    return this.calls;
  }

  findCall(number?: number) {
    const { all } = this.requireCalls();
    const call = number ? all[number - 1] : this.shown;
    if (!call) {
      const cause = number ? `There is no call ${number}.` : "No prompt has been shown yet.";
      throw new PlayError(`${cause} \`play wait\` shows the next one.`, EXIT.noCall);
    }
    call.assertOpen();
    return call;
  }

  /** The oldest open call that `isWanted` accepts, once there is one. */
  async nextCall(isWanted: (call: Call) => boolean, signal: AbortSignal): Promise<Call> {
    if (!this.calls) return new Promise(() => {});
    while (!this.calls.open.some(isWanted)) await once(this.calls, "call", { signal });
    return this.calls.open.find(isWanted) as Call;
  }

  /** As `nextCall`, unless no job is running or on its way first, or the signal is aborted. */
  async waitForTurn(isWanted: (call: Call) => boolean, signal: AbortSignal) {
    const done = new AbortController();
    try {
      return await Promise.race([
        this.nextCall(isWanted, done.signal),
        this.stage.github.settled().then(() => "rest" as const),
        once(signal, "abort", { signal: done.signal }).then(() => "aborted" as const),
      ]);
    } finally {
      done.abort();
    }
  }

  /** Makes this the call that commands go to, and returns its prompt with what a real agent could find out. */
  show(call: Call) {
    this.shown = call;
    const { prompt, folder, feature, model, readOnly, earlierCalls } = call.details;
    const others = this.calls?.open.filter((other) => other !== call).map(({ number }) => number) ?? [];
    return [
      `=== Call ${call.number} ===`,
      `Session: ${earlierCalls.length > 0 ? `goes on from call ${earlierCalls.join(", ")}` : "new"}`,
      `Folder: ${folder}${readOnly ? " (read-only)" : ""}`,
      ...(feature ? [`Feature: ${feature}`] : []),
      ...(model ? [`Model: ${model}`] : []),
      ...(others.length > 0 ? [`Also waiting: call ${others.join(", ")}`] : []),
      `\n${prompt.trimEnd()}\n`,
      `=== End of the prompt of call ${call.number} ===`,
    ].join("\n");
  }
}
