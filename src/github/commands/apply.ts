import type { Config } from "../../config/config.js";
import { awaited, statusOf } from "../../engine/state.js";
import { ProblemError } from "../../problem.js";
import { accessOf } from "../client/people.js";
import { CLOSED } from "../render/ending.js";
import { unknownCommand } from "../render/replies.js";
import type { ThreadReader } from "../thread/reader.js";
import type { ThreadStore } from "../thread/store.js";
import { act, ownWords } from "./act.js";
import { answer } from "./answer.js";
import { startByAppLabel } from "./app-label.js";
import { ask } from "./ask.js";
import { clickProblem, clicksOn } from "./click.js";
import { budget, cancel, cancelRun, endRunByLabel, help, pause, resume, retry, status } from "./control.js";
import { decide, decideByComment } from "./decide.js";
import { readInReview } from "./in-review.js";
import {
  type CommandContext,
  type CommentInput,
  type DecideContext,
  type Input,
  type InputResponse,
  inputsOf,
  NO_ACCESS,
  refuse,
  workflowOfLabel,
} from "./input.js";
import { override } from "./override.js";
import { decideByReview, withdrawReview } from "./review.js";
import { startByComment, startByLabel } from "./start.js";
import { findMarkdownProblem } from "./syntax/markdown-limits.js";
import { parseComment } from "./syntax/parse-comment.js";
import { type CatalogCommandName, type CommandName, isCatalogCommand } from "./syntax/table.js";
import { findWithdrawable } from "./withdraw.js";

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
  ask,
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
export const PASSING: readonly string[] = ["cancel", "pause", "status", "help", "ask"];

export function unhandledInputs(
  { services, store: { thread }, reader }: DecideContext,
  timelines = reader.timelines,
): Input[] {
  const since = Date.parse(thread.since);
  return inputsOf(timelines, clicksOn(services.app, reader, timelines)).filter(
    ({ kind, key, at, by }) =>
      !thread.handled.has(key) && Date.parse(at) >= since && !(kind === "labeled" && by === services.bot),
  );
}

export async function apply(context: DecideContext, input: Input, batch: readonly Input[]): Promise<InputResponse> {
  const { store } = context;
  const state = store.run?.state;
  const asking = state && awaited(state)?.asking;
  const response = await applyByKind(context, input, batch);
  if (state && asking !== undefined && statusOf(state) === "running")
    store.record({ type: "responded", response: { asking, by: input.by, at: input.at } });
  return response;
}

async function applyByKind(context: DecideContext, input: Input, batch: readonly Input[]): Promise<InputResponse> {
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
      if (input.byApp) return startByAppLabel(context, input);
      return (await accessOf(services.api, input.by)) === "none" ? NO_ACCESS : startByLabel(context, input);
    }
    case "unlabeled": {
      const label = thread.pending?.request.label ?? thread.onGitHub?.label;
      const starts = label?.toLowerCase() === input.label.toLowerCase() && input.on === store.number;
      // A review that a comment asked for again has no label of its own, though the first one's is still there.
      const review = findWithdrawable(store);
      if (!starts && !(review && review.bundle.root.id === workflowOfLabel(input.label))) return {};
      return endRunByLabel(context, input.by, input.label);
    }
    case "closed":
    case "reopened": {
      const closed = input.kind === "closed";
      const isThread = input.on === store.number;
      if (input.on === thread.onGitHub?.pull?.number) store.note({ type: "pull-closed", closed });
      const because = `${input.by} closed ${isThread && thread.kind === "issue" ? "the issue" : "the pull request"}`;
      // A new run may have begun since the inputs were read, and has nothing to do with the last one's pull request.
      if (closed && (isThread || input.on === store.commentTarget))
        cancelRun(context, because, isThread ? CLOSED : undefined);
      return {};
    }
  }
}

async function configOf(store: ThreadStore, reader: ThreadReader): Promise<() => Config> {
  const live = store.current || store.thread.pending ? await reader.liveConfig() : undefined;
  return () => {
    if (live && "config" in live) return live.config;
    throw live ? new HeldBack(live.problem) : new Error("there is no run to configure");
  };
}

/** The configuration is invalid. The input waits for as long as that lasts. */
export class HeldBack extends ProblemError {}

async function applyComment(context: DecideContext, input: CommentInput): Promise<InputResponse> {
  const { services, store, reader } = context;
  const words = store.current ? ownWords(store.current.bundle) : [];
  if (!parseComment(input.body, false, words)) return {};
  // The run's own configuration says whether commands need a prefix, so `/cancel` works without the live one.
  const [live] = await Promise.allSettled([reader.liveConfig()]);
  const command = parseComment(input.body, reader.site.prefixed, words);
  if (!command) return {};
  const isPassing = command.kind === "command" && PASSING.includes(command.name);
  if (live.status === "rejected" && !isPassing) throw live.reason;
  const access = await accessOf(services.api, input.by);
  if (access === "none") return NO_ACCESS;
  if (command.kind === "unknown") return { refused: unknownCommand(reader.site, command) };
  if (input.edited) {
    return refuse("command.edited", "An edited comment is never a command.", "Post the command as a new comment.");
  }
  const tooComplex = findMarkdownProblem(command.text);
  if (tooComplex) return { refused: tooComplex };
  const config = live.status === "rejected" ? () => rethrow(live.reason) : await configOf(store, reader);
  const sent = { ...context, input, command, access, config };
  const read = input.review ? readInReview(sent, input.review) : command;
  if (!("kind" in read)) return read;
  return HANDLERS[isCatalogCommand(command.name) ? "own" : command.name]({ ...sent, command: read });
}

function rethrow(error: unknown): never {
  throw error;
}
