import { parseComment } from "../../commands/parse-comment.js";
import type { CommandName } from "../../commands/table.js";
import type { Config } from "../../config/config.js";
import { ProblemError } from "../../problem.js";
import { heldReply, refusalReply, unknownCommand } from "../../render/replies.js";
import type { Desk } from "../desk.js";
import { accessOf } from "../people.js";
import { act, ownWords } from "./act.js";
import { budget, cancel, cancelRun, help, pause, resume, retry, status } from "./control.js";
import { answer, decideByComment, override } from "./decide.js";
import {
  type CommentInput,
  type Input,
  inputsOf,
  LATER,
  NO_ACCESS,
  type Order,
  type Response,
  refuse,
  workflowOfLabel,
} from "./input.js";
import { decideByReview, withdrawReview } from "./review.js";
import { startByComment, startByLabel } from "./start.js";

const HANDLERS: Record<CommandName | "own", (order: Order) => Response | Promise<Response>> = {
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
  return inputsOf(places).filter(({ key, at }) => !thread.handled.has(key) && Date.parse(at) >= since);
}

/** Applies each new input once, in order. Nothing happens on GitHub here: what is due is recorded as owed. */
export async function applyInputs(desk: Desk): Promise<void> {
  const inputs = unhandledInputs(desk);
  let held = false;
  for (const input of inputs) {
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

async function apply(desk: Desk, input: Input, batch: readonly Input[]): Promise<Response> {
  const { thread, ledger } = desk;
  switch (input.kind) {
    case "comment":
      return applyComment(desk, input);
    case "review":
      return decideByReview(desk, input, await configOf(desk));
    case "dismissed":
      return withdrawReview(desk, input.review, input.by);
    case "labeled": {
      const later = batch.slice(batch.indexOf(input) + 1);
      // `towpath` and `towpath:<id>` put on together mean the second.
      const narrowed =
        !workflowOfLabel(input.label) && later.some((i) => i.kind === "labeled" && workflowOfLabel(i.label));
      if (narrowed || thread.kind === "pull" || input.on !== ledger.number) return {};
      return (await accessOf(desk.services.api, input.by)) === "none" ? NO_ACCESS : startByLabel(desk, input);
    }
    case "unlabeled": {
      const label = thread.pending?.request.label ?? thread.berth?.label;
      const starts = label?.toLowerCase() === input.label.toLowerCase() && input.on === ledger.number;
      if (starts) cancelRun(desk, `${input.by} removed the label \`${input.label}\``);
      return {};
    }
    case "closed":
    case "reopened":
      if (input.kind === "closed")
        cancelRun(
          desk,
          `${input.by} closed ${input.on === ledger.number && thread.kind === "issue" ? "the issue" : "the pull request"}`,
        );
      if (input.on === thread.berth?.pull?.number)
        ledger.note({ type: "pull-closed", closed: input.kind === "closed" });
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
  const { ledger } = desk;
  ledger.note({ type: "handled", key: input.key });
  const refused = "refused" in response;
  const content = refused ? (response === NO_ACCESS ? "-1" : "confused") : response.reaction;
  if (input.kind === "comment" && content)
    ledger.owe(`react-${input.key}`, { kind: "reaction", comment: input.id, content });
  const body = refused ? refusalReply(input.by, response.refused) : response.reply;
  const key = response === NO_ACCESS ? outsiderSlot(desk, input) : `reply-${input.key}`;
  if (body && key) ledger.owe(key, { kind: "comment", on: input.on, body });
}

/** A key for the reply, while the day's few are not used up. */
function outsiderSlot({ thread }: Desk, { at, by, key }: Input): string | undefined {
  const day = `denied-${at.slice(0, 10)}/`;
  const used = [...thread.outbox.keys(), ...thread.delivered.keys()].filter((known) => known.startsWith(day));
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
  desk.ledger.owe(`held-${input.key}-${problem.code}`, {
    kind: "comment",
    on: input.on,
    body: heldReply(desk.site, input.by, problem),
  });
}
