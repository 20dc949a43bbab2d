import type { Config } from "../../config/config.js";
import { ProblemError } from "../../problem.js";
import { accessOf } from "../client/people.js";
import { heldReply, refusalReply, unknownCommand } from "../render/replies.js";
import { ownComments } from "../thread/comments.js";
import type { Desk } from "../thread/desk.js";
import type { Effect } from "../thread/events.js";
import { act, ownWords } from "./act.js";
import { clickProblem, clicksOn } from "./click.js";
import { budget, cancel, cancelRun, help, pause, resume, retry, status } from "./control.js";
import { answer, decide, decideByComment, override } from "./decide.js";
import {
  type CommandContext,
  type CommentInput,
  type Input,
  inputsOf,
  isComment,
  LATER,
  NO_ACCESS,
  type Response,
  refuse,
  type Unrecorded,
  workflowOfLabel,
} from "./input.js";
import { decideByReview, withdrawReview } from "./review.js";
import { startByComment, startByLabel } from "./start.js";
import { parseComment } from "./syntax/parse-comment.js";
import type { CommandName } from "./syntax/table.js";

const HANDLERS: Record<CommandName | "own", (order: CommandContext) => Response | Promise<Response>> = {
  run: startByComment,
  approve: decideByComment,
  reject: decideByComment,
  revise: decideByComment,
  choose: decideByComment,
  answer,
  qa: act,
  goal: act,
  reset: act,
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

/** Replies to people without write access, each day: for one person, and for a whole thread. */
const OUTSIDER_REPLIES = { person: 2, thread: 6 };

export function unhandledInputs(desk: Desk, places = desk.places): Input[] {
  const { thread } = desk;
  const since = Date.parse(thread.since);
  return inputsOf(places, clicksOn(desk, places)).filter(
    ({ key, at }) => !thread.handled.has(key) && Date.parse(at) >= since,
  );
}

/** A writer could edit such a marker in, so it counts only for inputs that a writer could delete or dismiss anyway. */
const ANSWER = /^(?:reply-|denied-[^/]+\/[^/]+\/)((?:commented|reviewed|labeled)-\d+)$/;

/** The keys of the inputs that the App has answered by itself, which leaves no trace in the journal. */
export function answeredInputs(desk: Desk): Set<string> {
  const replies = desk.services.app ? ownComments(desk) : [];
  return new Set(replies.flatMap(({ key }) => ANSWER.exec(key)?.[1] ?? []));
}

/** Applies each new input once, in order. Nothing happens on GitHub here: what is due is recorded as owed. */
export async function applyInputs(desk: Desk): Promise<void> {
  const inputs = unhandledInputs(desk);
  const answered = answeredInputs(desk);
  let held = false;
  for (const input of inputs) {
    if (answered.has(input.key)) {
      desk.store.note({ type: "handled", key: input.key });
      continue;
    }
    // Whatever follows a cancel waits until the cancelled step has stopped.
    if (desk.working && !desk.active) return;
    if (isEnding(desk) && (input.kind === "labeled" || commandOf(desk, input) === "run")) return;
    try {
      if (held && !mayPass(desk, input)) continue;
      const response = await apply(desk, input, inputs);
      if (response === LATER) held = true;
      else respond(desk, input, response);
    } catch (error) {
      hold(desk, input, error);
      held = true;
    }
  }
}

export async function apply(desk: Desk, input: Input, batch: readonly Input[]): Promise<Response> {
  const { thread, store } = desk;
  switch (input.kind) {
    case "comment":
      return applyComment(desk, input);
    case "click": {
      const access = await accessOf(desk.services.api, input.by);
      if (access === "none") return NO_ACCESS;
      const refused = clickProblem(desk, input);
      const decision = { intent: { verb: input.verb }, text: "", commit: input.commit };
      return refused ? { refused } : decide({ desk, input, access, config: await configOf(desk) }, decision);
    }
    case "review":
      return decideByReview(desk, input, await configOf(desk));
    case "dismissed":
      return withdrawReview(desk, input.review, input.by);
    case "labeled": {
      const later = batch.slice(batch.indexOf(input) + 1);
      // `towpath` and `towpath:<id>` put on together by one person mean the second.
      const narrowed =
        !workflowOfLabel(input.label) &&
        later.some((i) => i.kind === "labeled" && i.by === input.by && workflowOfLabel(i.label));
      if (narrowed) return {};
      return (await accessOf(desk.services.api, input.by)) === "none" ? NO_ACCESS : startByLabel(desk, input);
    }
    case "unlabeled": {
      const label = thread.pending?.request.label ?? thread.onGitHub?.label;
      const starts = label?.toLowerCase() === input.label.toLowerCase() && input.on === store.number;
      if (starts) cancelRun(desk, `${input.by} removed the label \`${input.label}\``);
      return {};
    }
    case "closed":
    case "reopened":
      if (input.kind === "closed")
        cancelRun(
          desk,
          `${input.by} closed ${input.on === store.number && thread.kind === "issue" ? "the issue" : "the pull request"}`,
        );
      if (input.on === thread.onGitHub?.pull?.number)
        store.note({ type: "pull-closed", closed: input.kind === "closed" });
      return {};
  }
}

async function configOf(desk: Desk): Promise<() => Config> {
  const live = desk.current || desk.thread.pending ? await desk.liveConfig() : undefined;
  return () => {
    if (live && "config" in live) return live.config;
    throw live ? new HeldBack(live.problem) : new Error("there is no run to configure");
  };
}

class HeldBack extends ProblemError {}

async function applyComment(desk: Desk, input: CommentInput): Promise<Response> {
  const words = desk.current ? ownWords(desk.current.bundle) : [];
  if (!parseComment(input.body, false, words)) return {};
  await desk.liveConfig();
  const command = parseComment(input.body, desk.site.prefixed, words);
  if (!command) return {};
  const access = await accessOf(desk.services.api, input.by);
  if (access === "none") return NO_ACCESS;
  if (command.kind === "unknown") return { refused: unknownCommand(desk.site, command) };
  if (input.edited) {
    return refuse("command.edited", "An edited comment is never a command.", "Post the command as a new comment.");
  }
  return HANDLERS[command.name]({ desk, input, command, access, config: await configOf(desk) });
}

/** The last run's work, checks and comments must be in place before another run takes over the thread. */
function isEnding({ current, active, unpublished, thread }: Desk): boolean {
  if (!current || active) return false;
  return unpublished || [...thread.outbox.keys()].some((key) => key.startsWith("stop-") || key.startsWith("done-"));
}

function commandOf(desk: Desk, input: Input): string | undefined {
  const command = input.kind === "comment" ? parseComment(input.body, desk.site.prefixed) : undefined;
  return command?.kind === "command" ? command.name : undefined;
}

function mayPass(desk: Desk, input: Input): boolean {
  if (!desk.active) return false;
  return input.kind === "closed" || input.kind === "unlabeled" || PASSING.includes(commandOf(desk, input) ?? "");
}

function respond(desk: Desk, input: Input, response: Response): void {
  desk.store.note({ type: "handled", key: input.key });
  for (const [key, effect] of answersTo(desk, input, response)) desk.store.enqueue(key, effect);
}

/** The reaction and the reply that tell a person how their input was taken. */
export function answersTo(desk: Desk, input: Input | Unrecorded, response: Response): [string, Effect][] {
  const effects: [string, Effect][] = [];
  const refused = "refused" in response;
  const content = refused ? (response === NO_ACCESS ? "-1" : "confused") : response.reaction;
  if (isComment(input) && content)
    effects.push([`react-${input.key}`, { kind: "reaction", comment: input.id, content }]);
  const body = refused ? refusalReply(input.by, response.refused) : response.reply;
  const key = response === NO_ACCESS ? outsiderSlot(desk, input) : `reply-${input.key}`;
  if (body && key) effects.push([key, { kind: "comment", on: input.on, body }]);
  return effects;
}

/** A key for the reply, while the day's few are not used up. */
function outsiderSlot(desk: Desk, { at, by, key }: Input | Unrecorded): string | undefined {
  const day = `denied-${at.slice(0, 10)}/`;
  const posted = ownComments(desk).flatMap((comment) => (comment.key.startsWith(day) ? comment.key : []));
  const used = [...new Set([...desk.store.keysOf(day), ...posted])];
  const theirs = used.filter((known) => known.startsWith(`${day}${by}/`));
  return used.length < OUTSIDER_REPLIES.thread && theirs.length < OUTSIDER_REPLIES.person
    ? `${day}${by}/${key}`
    : undefined;
}

/** The input stays unhandled, so the next job takes it up. People are told once. */
function hold(desk: Desk, input: Input, error: unknown): void {
  if (!(error instanceof HeldBack)) desk.fault ??= error;
  const problem =
    error instanceof ProblemError
      ? error.problem
      : {
          code: "github.unavailable",
          message:
            "Towpath could not get the answers that it needs from GitHub, so it has neither accepted nor refused this.",
          next: "Wait a moment.",
          detail: String((error as Error).message),
        };
  desk.store.enqueue(`held-${input.key}-${problem.code}`, {
    kind: "comment",
    on: input.on,
    body: heldReply(desk.site, input.by, problem),
  });
}
