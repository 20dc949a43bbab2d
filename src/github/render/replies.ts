import { foundNothingToDo } from "../../engine/accounts.js";
import { spentOf } from "../../engine/budget.js";
import { isWaitingForCi } from "../../engine/ci-wait.js";
import { cost } from "../../engine/cost-text.js";
import type { Budget } from "../../engine/events.js";
import { awaited, type RunState, statusOf, type Visit } from "../../engine/state.js";
import type { Problem } from "../../problem.js";
import type { Workflow } from "../../workflow/model.js";
import type { Parsed } from "../commands/syntax/parse-comment.js";
import { COMMANDS, commandInfo, isCatalogCommand } from "../commands/syntax/table.js";
import type { Thread } from "../thread/state.js";
import type { Retype } from "./binding.js";
import { offers } from "./board.js";
import { commandToResume, wasClosed } from "./ending.js";
import { failureText } from "./failure-text.js";
import { block, clip, inline, paragraphs } from "./inert.js";
import {
  command,
  compareLink,
  type Difference,
  heading,
  hunksOf,
  mention,
  nextStep,
  plural,
  type RunView,
  type Site,
  short,
  titleOf,
} from "./view.js";
import { nameWait } from "./waits.js";

/** A problem's words may quote what people or agents wrote, so all of it is made inert. */
function words(text: string): string {
  return block(clip(text, 4000));
}

function detailOf({ detail }: Problem): string | undefined {
  return detail && failureText(detail);
}

function codeOf({ code }: Problem): string {
  return `<sub>Reason code: \`${code}\`</sub>`;
}

/** `then` is how to carry on, for a problem whose own next step does not say. */
export function problemComment(
  site: Site,
  title: string,
  problem: Problem,
  to?: string,
  then = `Then comment ${command(site, "retry")}.`,
): string {
  const next = `${words(problem.next)} ${problem.saysHowToResume ? "" : then}`.trim();
  return paragraphs(
    heading("⚠️", title),
    words(problem.message),
    nextStep(to, next),
    detailOf(problem),
    codeOf(problem),
  );
}

export function refusalReply(to: string, problem: Problem): string {
  return paragraphs(
    `${mention(to)} ${words(`${problem.message} ${problem.next}`)}`,
    detailOf(problem),
    codeOf(problem),
  );
}

export function heldReply(site: Site, to: string, problem: Problem): string {
  const then = `Then comment ${command(site, "retry")}. What you sent is kept, and takes effect then.`;
  return problemComment(site, "This has to wait", problem, to, then);
}

export function unknownCommand(site: Site, { word, suggestion }: Extract<Parsed, { kind: "unknown" }>): Problem {
  const next = suggestion ? `Did you mean ${command(site, suggestion)}?` : `${command(site, "help")} lists them.`;
  return { code: "command.unknown", message: `There is no command "${word}". Nothing was done.`, next };
}

/** Says where the run stands and what would fit, for a command that does not. */
export function notNow(site: Site, thread: Thread, state: RunState | undefined): Problem {
  const say = (message: string, next: string): Problem => ({ code: "command.not-now", message, next });
  const c = (text: string): string => command(site, text);
  if (thread.pending)
    return say(
      `The run has not started: ${thread.pending.problem?.message ?? ""}`,
      `Fix that and send ${c("retry")}, or ${c("cancel")}.`,
    );
  if (!state) return say("There is no run here.", `Start one with ${c("run")}.`);
  const visit = awaited(state);
  if (visit?.request.kind === "questions")
    return say("The run is waiting for answers to its questions.", `Use ${c("answer")}.`);
  if (visit)
    return say(`The run is waiting at the gate "${titleOf(visit)}".`, `${c("status")} lists what you can reply.`);
  const status = statusOf(state);
  if (status === "running" && thread.waits.run)
    return say(`The run is waiting for ${nameWait(thread.waits.run)}.`, `${c("status")} says when it carries on.`);
  const isAnyDecided = [...state.visits.values()].some(({ decision }) => decision);
  if (status === "running" && !isAnyDecided)
    return say("No gate is waiting yet: the run is working.", "Wait for its next comment.");
  if (status === "running")
    return say("No gate is waiting: the last one is decided, and the run is working.", "Wait for its next comment.");
  if (isWaitingForCi(state)) return say("The run is waiting for CI.", "It carries on when CI has ended.");
  if (status === "paused") return say("The run is paused.", `Send ${c(commandToResume(state))} first.`);
  if (foundNothingToDo(state))
    return say(
      "The agent found nothing to do, so there is no work to go on with.",
      `Send ${c("cancel")} if it is right, or ${c("revise <what is missing>")} if it is wrong.`,
    );
  if (status === "failed") return say("The run has stopped at a failed step.", `Send ${c("retry")} first.`);
  if (status === "completed" && thread.onGitHub?.pull && !thread.pullClosed)
    return say("The run has finished, and waits for the merge.", `${c("status")} lists what you can still ask for.`);
  const ending = { aborted: "was rejected", cancelled: "was cancelled" }[status as string] ?? "has finished";
  const run = c(`run ${state.start.workflow.root.id}`);
  // A merge closes the issue too.
  const mayBeClosed = (status === "completed" && thread.pullClosed) || wasClosed(state);
  return say(
    `The run ${ending}.`,
    `Start a new one with ${run}${mayBeClosed ? " on an open issue or pull request" : ""}.`,
  );
}

/** For a run that comes out of a pause to the gate or questions at which it waited before. */
export function waitsAgainReply(view: RunView, visit: Visit): string {
  if (visit.request?.kind !== "gate")
    return `The pause is over. The questions above are still open: reply with ${command(view.site, "answer")}.`;
  const lead = `The pause is over. **${inline(titleOf(visit))}** still waits for a decision:`;
  return paragraphs(lead, offers(view, visit).decisions);
}

export function movedProblem(
  site: Site,
  moved: { seen: string; justNow?: boolean },
  head: string | undefined,
  retype: Retype,
  difference?: Difference,
): Problem {
  const now = head === undefined ? "nothing is committed yet" : `the branch is at \`${short(head)}\``;
  const isSameCommit = moved.seen === head;
  const link = difference && !isSameCommit ? ` ${compareLink(site, difference)}.` : "";
  const message = moved.justNow
    ? `${isSameCommit ? "A change of base" : "A push"} replaced the gate's version only seconds before this, so it was not counted: ${now}.${link}`
    : `This is about ${moved.seen ? `\`${short(moved.seen)}\`` : "an earlier version"}, but ${now}, so it was not counted.${link}`;
  const next = `If you mean it for what is there now, send ${command(site, retype(short(head ?? "")))}.`;
  return { code: "gate.moved", message, next, detail: difference?.patch && hunksOf(difference) };
}

export function voteReply(by: readonly string[], count: number, choice: string): string {
  return block(
    `Counted: ${by.length} of ${count} for "${choice}" (${by.join(", ")}). Waiting for ${count - by.length} more.`,
  );
}

export function budgetReply(site: Site, state: RunState, caps: Budget): string {
  const spent = spentOf(state);
  const rows = [
    "| | Used | Cap |\n| --- | --- | --- |",
    `| Cost | ${cost(state.usage)} | $${caps.cost} |`,
    `| Agent calls | ${spent.calls} | ${caps.calls} |`,
    `| Agent time | ${plural(Math.round(spent.minutes), "minute")} | ${plural(caps.minutes, "minute")} |`,
  ];
  return paragraphs(rows.join("\n"), `Change a cap with ${command(site, "budget cost=N calls=N minutes=N")}.`);
}

/** With the run's workflow, it leaves out the catalog's commands that this workflow does not have. */
export function commandTable(site: Site, workflow?: Workflow): string {
  const own = workflow?.board.actions.map((action) => action.command.split(" ")[0]);
  const rows = Object.entries(COMMANDS)
    .filter(([name]) => !own || !isCatalogCommand(name) || own.includes(name) || commandInfo(name)?.revises)
    .map(([name, { usage, about }]) => `| ${command(site, `${name} ${usage}`.trim())} | ${about} |`);
  return ["| Command | What it does |", "| --- | --- |", ...rows].join("\n");
}

export function helpReply(site: Site, workflow?: Workflow): string {
  return paragraphs(
    "A command is the first line of a new comment, on the issue or on its pull request.",
    commandTable(site, workflow),
  );
}
