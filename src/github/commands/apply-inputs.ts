import { ProblemError } from "../../problem.js";
import { isPassing, isRefusal } from "../client/api.js";
import { RateLimited } from "../client/rate-limit.js";
import { addSentence, describeFault, setAsideProblem } from "../render/faults.js";
import type { Site } from "../render/view.js";
import type { QueuedEffect } from "../thread/events.js";
import { apply, HeldBack, PASSING, unhandledInputs } from "./apply.js";
import { type DecideContext, type Input, type InputResponse, LATER, refuse } from "./input.js";
import { answeredByApp, enqueueHeldReply, respond, wasHeldFor } from "./replies.js";
import { parseComment } from "./syntax/parse-comment.js";

const OVERTAKEN = refuse(
  "command.set-aside",
  "This was still waiting when someone stopped the run, so it was not carried out.",
  "Send it again if you still want it.",
);

/**
 * Applies each new input once, in order. Nothing happens on GitHub here: what is due is queued. Returns the first error
 * that an input has met. With `passingOnly`, all inputs wait but those that may pass others.
 */
export async function applyInputs(context: DecideContext, { passingOnly = false } = {}): Promise<unknown> {
  const { services, store, reader, job } = context;
  const inputs = unhandledInputs(context);
  const isAnswered = answeredByApp(services.app, reader);
  const waiting: Input[] = [];
  let failure: unknown;
  for (const input of inputs) {
    if (isAnswered(input)) {
      store.note({ type: "handled", key: input.key });
      continue;
    }
    // Whatever follows a cancel waits until the cancelled step has stopped.
    if (job?.isWorking && !store.active) break;
    if (isEnding(context) && (input.kind === "labeled" || commandOf(reader.site, input) === "run")) break;
    const isLive = store.active !== undefined || store.thread.pending !== undefined;
    if ((passingOnly || waiting.length > 0) && !(isLive && mayPass(reader.site, input))) {
      waiting.push(input);
      continue;
    }
    let response: InputResponse;
    try {
      response = await apply(context, input, inputs);
    } catch (error) {
      if (error instanceof RateLimited) throw error;
      if (!(error instanceof HeldBack)) failure ??= error;
      response = answerFault(context, input, error, input !== inputs.at(-1));
    }
    if (response === LATER) waiting.push(input);
    else respond(store, reader, input, response);
    if (waiting.length > 0 && hasStoppedRun(context, input, response)) {
      // Applied later, they would undo what was sent after them.
      const starts = waiting.filter((one) => startsWork(reader.site, one) && !store.thread.handled.has(one.key));
      for (const start of starts) respond(store, reader, start, OVERTAKEN);
    }
  }
  return failure;
}

/**
 * An input that GitHub fails waits, since that may pass or be fixed. If it fails again after GitHub has taken the reply
 * that says so, the fault is this input's own, and it must not hold up others. An error in Towpath would only recur.
 */
function answerFault(context: DecideContext, input: Input, error: unknown, holdsOthers: boolean): InputResponse {
  const { services, store, reader, job } = context;
  const cause = describeFault(error, services.url, job?.id.runId);
  const mayBeFixed = error instanceof ProblemError || isPassing(error) || isRefusal(error);
  const isStuck = holdsOthers && wasHeldFor(store.thread, input, cause) && !(error instanceof HeldBack);
  if (isStuck || !mayBeFixed) return { refused: setAsideProblem(reader.site, nameInput(reader.site, input), cause) };
  const problem =
    error instanceof ProblemError ? cause : addSentence(cause, "So Towpath has neither accepted nor refused this.");
  enqueueHeldReply(store, reader.site, input, problem);
  return LATER;
}

function nameInput(site: Site, input: Input): string {
  if (input.kind === "labeled") return `Your label \`${input.label}\``;
  if (input.kind === "review") return "Your review";
  const name = commandOf(site, input);
  return name ? `Your \`/${name}\`` : "What you sent";
}

/** The last run's work, checks and comments must be in place before another run takes over the thread. */
function isEnding({ store, job }: Pick<DecideContext, "store" | "job">): boolean {
  if (!store.run || store.active) return false;
  const isLastComment = ({ effect, topic }: QueuedEffect): boolean =>
    effect.kind === "comment" && (topic?.kind === "stop" || topic?.kind === "completion");
  return job?.hasUnpublishedWork || [...store.thread.outbox.values()].some(isLastComment);
}

function commandOf(site: Site, input: Input): string | undefined {
  const command = input.kind === "comment" ? parseComment(input.body, site.prefixed) : undefined;
  return command?.kind === "command" ? command.name : undefined;
}

function mayPass(site: Site, input: Input): boolean {
  return input.kind === "closed" || input.kind === "unlabeled" || PASSING.includes(commandOf(site, input) ?? "");
}

function startsWork(site: Site, input: Input): boolean {
  return input.kind === "labeled" || ["run", "retry", "continue"].includes(commandOf(site, input) ?? "");
}

/** A `/pause` that finds the run paused counts too. */
function hasStoppedRun({ store, reader }: DecideContext, input: Input, response: InputResponse): boolean {
  if (response === LATER) return false;
  if (commandOf(reader.site, input) !== "pause") return !store.active && !store.thread.pending;
  return !("refused" in response) || response.refused.code === "command.not-now";
}
