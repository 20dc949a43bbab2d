import type { Config } from "../../config/config.js";
import { ProblemError } from "../../problem.js";
import { accessOf } from "../client/people.js";
import { unknownCommand } from "../render/replies.js";
import type { Site } from "../render/view.js";
import type { QueuedEffect } from "../thread/events.js";
import type { ThreadReader } from "../thread/reader.js";
import type { ThreadStore } from "../thread/store.js";
import { act, ownWords } from "./act.js";
import { answer } from "./answer.js";
import { clickProblem, clicksOn } from "./click.js";
import { budget, cancel, cancelRun, help, pause, resume, retry, status } from "./control.js";
import { decide, decideByComment } from "./decide.js";
import {
  type CommandContext,
  type CommentInput,
  type DecideContext,
  type Input,
  type InputResponse,
  inputsOf,
  LATER,
  NO_ACCESS,
  refuse,
  workflowOfLabel,
} from "./input.js";
import { override } from "./override.js";
import { answeredByApp, answersTo, enqueueHeldReply } from "./replies.js";
import { decideByReview, withdrawReview } from "./review.js";
import { startByComment, startByLabel } from "./start.js";
import { parseComment } from "./syntax/parse-comment.js";
import { type CatalogCommandName, type CommandName, isCatalogCommand } from "./syntax/table.js";

const HANDLERS: Record<
  Exclude<CommandName, CatalogCommandName> | "own",
  (context: CommandContext) => InputResponse | Promise<InputResponse>
> = {
  run: startByComment,
  approve: decideByComment,
  reject: decideByComment,
  revise: decideByComment,
  choose: decideByComment,
  answer,
  own: act,
  override,
  retry,
  pause,
  continue: resume,
  cancel,
  budget,
  status,
  help,
};

/** These may pass a command that is held back, since they need nothing that it waits for. */
const PASSING: readonly string[] = ["cancel", "pause", "status", "help"];

export function unhandledInputs(
  { services, store: { thread }, reader }: DecideContext,
  timelines = reader.timelines,
): Input[] {
  const since = Date.parse(thread.since);
  return inputsOf(timelines, clicksOn(services.app, reader, timelines)).filter(
    ({ key, at }) => !thread.handled.has(key) && Date.parse(at) >= since,
  );
}

/**
 * Applies each new input once, in order. Nothing happens on GitHub here: what is due is queued. Returns the first error
 * that has kept an input waiting.
 */
export async function applyInputs(context: DecideContext): Promise<unknown> {
  const { services, store, reader, job } = context;
  const inputs = unhandledInputs(context);
  const isAnswered = answeredByApp(services.app, reader);
  let held = false;
  let failure: unknown;
  for (const input of inputs) {
    if (isAnswered(input)) {
      store.note({ type: "handled", key: input.key });
      continue;
    }
    // Whatever follows a cancel waits until the cancelled step has stopped.
    if (job?.isWorking && !store.active) break;
    if (isEnding(context) && (input.kind === "labeled" || commandOf(reader.site, input) === "run")) break;
    if (held && !(store.active && mayPass(reader.site, input))) continue;
    try {
      const response = await apply(context, input, inputs);
      if (response === LATER) held = true;
      else respond(store, reader, input, response);
    } catch (error) {
      if (!(error instanceof HeldBack)) failure ??= error;
      enqueueHeldReply(store, reader.site, input, error);
      held = true;
    }
  }
  return failure;
}

export async function apply(context: DecideContext, input: Input, batch: readonly Input[]): Promise<InputResponse> {
  const { services, store, reader } = context;
  const { thread } = store;
  switch (input.kind) {
    case "comment":
      return applyComment(context, input);
    case "click": {
      const access = await accessOf(services.api, input.by);
      if (access === "none") return NO_ACCESS;
      const refused = clickProblem(store.current, reader.site, input);
      const decision = { intent: { verb: input.verb }, text: "", commit: input.commit };
      return refused
        ? { refused }
        : decide({ ...context, input, access, config: await configOf(store, reader) }, decision);
    }
    case "review":
      return decideByReview(context, input, await configOf(store, reader));
    case "dismissed":
      return withdrawReview(store, input.review, input.by);
    case "labeled": {
      const later = batch.slice(batch.indexOf(input) + 1);
      // `towpath` and `towpath:<id>` put on together by one person mean the second.
      const narrowed =
        !workflowOfLabel(input.label) &&
        later.some((i) => i.kind === "labeled" && i.by === input.by && workflowOfLabel(i.label));
      if (narrowed) return {};
      return (await accessOf(services.api, input.by)) === "none" ? NO_ACCESS : startByLabel(context, input);
    }
    case "unlabeled": {
      const label = thread.pending?.request.label ?? thread.onGitHub?.label;
      const starts = label?.toLowerCase() === input.label.toLowerCase() && input.on === store.number;
      if (starts) cancelRun(context, `${input.by} removed the label \`${input.label}\``);
      return {};
    }
    case "closed":
    case "reopened":
      if (input.kind === "closed")
        cancelRun(
          context,
          `${input.by} closed ${input.on === store.number && thread.kind === "issue" ? "the issue" : "the pull request"}`,
        );
      if (input.on === thread.onGitHub?.pull?.number)
        store.note({ type: "pull-closed", closed: input.kind === "closed" });
      return {};
  }
}

async function configOf(store: ThreadStore, reader: ThreadReader): Promise<() => Config> {
  const live = store.current || store.thread.pending ? await reader.liveConfig() : undefined;
  return () => {
    if (live && "config" in live) return live.config;
    throw live ? new HeldBack(live.problem) : new Error("there is no run to configure");
  };
}

class HeldBack extends ProblemError {}

async function applyComment(context: DecideContext, input: CommentInput): Promise<InputResponse> {
  const { services, store, reader } = context;
  const words = store.current ? ownWords(store.current.bundle) : [];
  if (!parseComment(input.body, false, words)) return {};
  await reader.liveConfig();
  const command = parseComment(input.body, reader.site.prefixed, words);
  if (!command) return {};
  const access = await accessOf(services.api, input.by);
  if (access === "none") return NO_ACCESS;
  if (command.kind === "unknown") return { refused: unknownCommand(reader.site, command) };
  if (input.edited) {
    return refuse("command.edited", "An edited comment is never a command.", "Post the command as a new comment.");
  }
  return HANDLERS[isCatalogCommand(command.name) ? "own" : command.name]({
    ...context,
    input,
    command,
    access,
    config: await configOf(store, reader),
  });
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

function respond(store: ThreadStore, reader: ThreadReader, input: Input, response: InputResponse): void {
  store.note({ type: "handled", key: input.key });
  for (const { key, effect, topic } of answersTo(store.thread, reader, input, response))
    store.enqueue(key, effect, topic);
}
