import { NOTHING_TO_DO } from "../../engine/accounts.js";
import { isRejection } from "../../engine/decide.js";
import type { Account, ThreadAnswer } from "../../engine/events.js";
import type { VisitContext } from "../../engine/performer.js";
import type { Problem } from "../../problem.js";
import type { AgentStep } from "../../workflow/model.js";
import type { Json } from "../../workflow/value.js";
import { listFeedback } from "../history.js";
import { shortenMiddle } from "../shorten.js";
import type { ClosingTags } from "./closing-tags.js";
import type { OpenThread } from "./open-threads.js";

const MAX_SUMMARY_CHARACTERS = 6000;
const MAX_REPLY_CHARACTERS = 3000;

/** What a visit's agent is to tell people. */
export interface AccountRequest {
  /** Those whose requests for changes this visit is the first to work on. */
  requestedBy: string[];
  threads: OpenThread[];
  commits: boolean;
  /** The step fails unless it writes files, so it needs a way to say that none are needed. */
  needsFiles: boolean;
}

export function listRequesters(step: AgentStep, context: VisitContext, stepPrompt: string): string[] {
  if (step.readOnly) return [];
  const { accounts, remarks } = context.run.state;
  const since = accounts.findLast(({ requestedBy }) => requestedBy)?.after ?? 0;
  const sentBack = listFeedback(context).flatMap(({ by, text, doneBy }) => (text === "" || doneBy ? [] : by));
  // A gate with a `revise` option of its own leaves it to the workflow to put the words in a prompt.
  const passedOn = remarks
    .filter(({ command }) => command.toLowerCase() === "revise" || isRejection(command))
    .filter(({ text, after }) => after > since && stepPrompt.includes(text));
  return [...new Set([...sentBack, ...passedOn.map(({ by }) => by)])];
}

/** Ends a prompt with what the agent is to put in its last message. */
export function withAccountRequest(prompt: string, step: AgentStep, request: AccountRequest): string {
  if (step.readOnly) return prompt;
  const { requestedBy, threads, commits, needsFiles } = request;
  const tags = [
    commits &&
      "Give the subject of the commit on a line of its own: what the change does, in the imperative and in the project's style, within 72 characters.\n\n    <towpath-commit>…</towpath-commit>",
    threads.length > 0 &&
      `Reply to each of these review threads that asks something of you: ${threads.map(({ thread }) => thread).join(", ")}. Say in a sentence or two what you changed or why you did not, or answer its question. Set \`changed\` to yes or no. Each reply is posted in its thread, and checked against your commit.\n\n    <towpath-reply thread="${threads[0]?.thread}" changed="yes">…</towpath-reply>`,
    needsFiles &&
      "If you find that there is nothing to do, as when what is asked for is there already or a bug cannot be reproduced, do not make up a change. Say what you checked and what you found. The run then stops for a person to decide.\n\n    <towpath-nothing-to-do>…</towpath-nothing-to-do>",
  ].filter(Boolean);
  const parts = [
    requestedBy.length > 0 &&
      "The people who asked for changes will read your summary. Say what you changed, and which requests you did not follow and why. If no change is right, change nothing and give the reason.",
    tags.length > 0 && "Put the tags that apply after your summary, and before any result. Each begins a line.",
    ...tags,
  ].filter(Boolean);
  return parts.length > 0 ? `${prompt}\n# Your last message\n\n${parts.join("\n\n")}\n` : prompt;
}

/** All that the agent said in one attempt. */
export interface Said extends Pick<ClosingTags, "replies"> {
  text: string;
}

export function buildAccount(step: AgentStep, request: AccountRequest, said: Said, result?: Json): Account | undefined {
  const { requestedBy, threads } = request;
  const replies = threads.flatMap(({ isRequested, ...thread }): ThreadAnswer[] => {
    const reply = said.replies.get(thread.thread);
    // "See my comments" asks about every open thread.
    if (!reply) return isRequested || requestedBy.length > 0 ? [thread] : [];
    return [{ ...thread, text: shortenMiddle(reply.text, MAX_REPLY_CHARACTERS), changed: reply.changed }];
  });
  // A reply to a thread that is not open goes in the summary, so that it is not lost.
  const strays = [...said.replies].filter(([thread]) => !threads.some((open) => open.thread === thread));
  const words = [said.text || readSummaryField(result), ...strays.map(([, { text }]) => text)];
  const text = isSummaryShown(step, request) ? words.filter(Boolean).join("\n\n") : "";
  if (step.readOnly && text === "") return undefined;
  return {
    text: shortenMiddle(text, MAX_SUMMARY_CHARACTERS) || undefined,
    requestedBy: requestedBy.length > 0 ? requestedBy : undefined,
    replies: replies.length > 0 ? replies : undefined,
  };
}

/** A brief report is folded away as progress, which is no place for the answer to a person's request. */
export function isSummaryShown(step: AgentStep, { requestedBy }: AccountRequest): boolean {
  if (step.report === "brief") return requestedBy.length > 0;
  // Captured text, and all that a read-only step with a result says, is for the workflow.
  return step.report === undefined && !step.capture && !(step.readOnly && step.result);
}

function readSummaryField(result: Json | undefined): string | undefined {
  const summary = (result as { summary?: unknown } | null | undefined)?.summary;
  return typeof summary === "string" ? summary : undefined;
}

export function nothingToDoProblem(step: AgentStep, { text }: Said): Problem {
  return {
    code: NOTHING_TO_DO,
    message: `The agent found nothing to do in "${step.name ?? step.id}".`,
    next: "If it is wrong, send the step back with what is missing. If it is right, end the run.",
    detail: shortenMiddle(text, MAX_SUMMARY_CHARACTERS),
  };
}
