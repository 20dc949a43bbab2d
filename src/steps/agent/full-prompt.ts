import type { VisitContext } from "../../engine/performer.js";
import type { ChangeRequest } from "../../engine/state.js";
import type { AgentStep } from "../../workflow/model.js";
import { globsOf } from "../covers.js";
import { listFeedback } from "../history.js";
import type { StepHost } from "../host.js";
import { findRunRules } from "../run-rules.js";
import { describeSetUpFailure, type SetUpFailure } from "../set-up.js";
import { buildWithheldSection, FORCE_ADD } from "../withheld.js";
import { describeAnswersToRequests } from "./answers-to-requests.js";
import { BRIEF_LINES } from "./brief-report.js";
import { closeInlineComments, hasSuggestion, SUGGESTIONS } from "./discussion.js";
import { buildGoalSection } from "./goal.js";
import { describeResultFormat, getResultSchema } from "./reply.js";
import type { StepDiscussion } from "./step-discussion.js";

const MAX_NAMED_FILES = 20;

export interface PromptOptions {
  /** Whether Towpath commits the step's changes. */
  commits: boolean;
  /** On a runner, where the CLI is kept from reading the work branch's instruction files. */
  instructions?: string;
  setUpFailure?: SetUpFailure;
  /** Committed files that set-up changes before a check. */
  rewritten?: readonly string[];
  discussion?: StepDiscussion;
  /** The section that stands in for a session which was meant to be continued, but could not be opened. */
  earlierWork?: string;
  /** The section for a step that is done again because a document has changed. */
  changedDocuments?: string;
}

/** The step's own prompt, with all that the agent needs to know around it. */
export function buildFullPrompt(
  stepPrompt: string,
  step: AgentStep,
  context: VisitContext,
  host: StepHost,
  options: PromptOptions,
): string {
  const goal = context.run.state.goals.get(context.visit.key);
  const task = [options.instructions, stepPrompt.trim()];
  const requests = [describeRequestedChanges(step, context), describeAnswers(context)];
  const sections = [
    ...task,
    options.discussion?.describe([...task, ...requests, goal].join("\n")),
    options.earlierWork,
    describeEarlierAttempt(context),
    !step.readOnly && buildWithheldSection(context.run.state),
    options.changedDocuments,
    ...requests,
    step.result === "review" && describeAnswersToRequests(context.run.state),
    options.setUpFailure && describeBrokenSetUp(step, options.setUpFailure, stepPrompt),
    goal && buildGoalSection(goal),
    `# How this step works\n\n${listRules(step, context, host, options).join("\n")}`,
    step.mayAsk && questionFormat,
    describeResultFormat(getResultSchema(step)),
  ];
  return `${sections.filter(Boolean).join("\n\n")}\n`;
}

function describeBrokenSetUp({ readOnly }: AgentStep, failure: SetUpFailure, stepPrompt: string): string {
  const ask = readOnly
    ? "Take that into account, and say so in your summary."
    : "Fix the cause if this step may change those files, and otherwise say so in your summary.";
  const lead = `The project's set-up failed, so packages may be missing here, and no check can pass. ${ask}`;
  const output = describeSetUpFailure(failure);
  const shown = stepPrompt.includes(output) ? "Its output is above." : `<output>\n${output}\n</output>`;
  return `# Set-up fails\n\n${lead}\n\n${shown}`;
}

function describeEarlierAttempt({ visit }: VisitContext): string {
  if (!visit.work?.changed.length) return "";
  const { changed, summary, said = summary } = visit.work;
  // After questions, its words are in the session or in the record of earlier work.
  const words = said && !visit.exchanges ? `\n\nThat attempt said:\n${said}` : "";
  return `# Work so far\n\nAn earlier attempt at this step changed these files. Carry on from them.\n\n${changed.slice(0, 50).join("\n")}${words}`;
}

function describeRequestedChanges(step: AgentStep, context: VisitContext): string {
  const feedback = listFeedback(context).filter(({ text }) => text !== "");
  if (feedback.length === 0) return "";
  const list = (requests: readonly ChangeRequest[]): string =>
    requests.map(({ by, text }) => `<request from="${by.join(", ")}">\n${text}\n</request>`).join("\n\n");
  // A step that only looks has requests to check, and none to carry out.
  const done = feedback.filter(({ doneBy }) => step.readOnly || doneBy?.includes(context.visit.key));
  const open = feedback.filter((request) => !done.includes(request));
  const doneLead = step.readOnly
    ? "A reviewer asked for these changes to the work. Take them as part of what was asked for."
    : "These were dealt with in earlier rounds. They still hold, so do not undo them, but they need no new work or answer.";
  const openLead =
    "A reviewer read the work and asked for these changes, which are still open. Revise the existing files in place; do not start over. Where requests differ, the last one holds.";
  const parts = [
    done.length > 0 && `${doneLead}\n\n${closeInlineComments(list(done))}`,
    open.length > 0 && `${openLead}${hasSuggestion(list(open)) ? ` ${SUGGESTIONS}` : ""}\n\n${list(open)}`,
  ];
  return ["# Requested changes", ...parts].filter(Boolean).join("\n\n");
}

function describeAnswers({ run, visit }: VisitContext): string {
  const pairs = run.state.guidance.map(({ question, answer }) => `Q: ${question}\nA: ${answer}`);
  if (pairs.length === 0) return "";
  const lead = visit.exchanges
    ? "The last of these answer your questions. Use them and finish the step."
    : "These still hold. Do not ask them again.";
  return `# What people have decided\n\n${lead}\n\n${pairs.join("\n\n")}`;
}

function listRules(
  step: AgentStep,
  { scope, run }: VisitContext,
  host: StepHost,
  { commits, rewritten = [] }: PromptOptions,
): string[] {
  const quoted = (globs: readonly string[]): string => globs.map((glob) => `\`${glob}\``).join(", ");
  const feature = findRunRules(run.state, host).hideActiveFeature ? undefined : host.env().SPECIFY_FEATURE_DIRECTORY;
  const paths = step.paths && globsOf(step.paths, scope);
  const produces = globsOf(step.produces, scope).filter((glob) => glob !== "**" && !glob.startsWith("!"));
  const lines = [
    "Nobody is at the keyboard. Work in the current folder until the step is done, then end with a short summary.",
    step.readOnly &&
      step.result === "review" &&
      "People see only your result. Put all that they should know in it, also what you could not check.",
    step.report === "brief" &&
      `People read that summary as your report: at most ${BRIEF_LINES} short lines, the most important first. Towpath adds the list of files.`,
    feature && `The active feature is set: SPECIFY_FEATURE_DIRECTORY is \`${feature}\`. Use that folder, and no other.`,
    step.readOnly && "This step is read-only: change no file.",
    commits && step.readOnly && "This folder is a copy that is thrown away, so tests and tools may add files to it.",
    produces.length > 0 && `You must write: ${quoted(produces)}`,
    paths && String(paths) !== "**" && `You may change only: ${quoted(paths)}`,
    commits && !step.readOnly && "Towpath commits and pushes your changes. Do not commit, push or create a branch.",
    rewritten.length > 0 &&
      `Set-up rewrites these files before every check, so checks do not see the version that is here. Change what they are made from: ${quoted(rewritten.slice(0, MAX_NAMED_FILES))}`,
    commits &&
      !step.readOnly &&
      "Checks run in a fresh clone, without what you leave in ignored files, installed packages, HOME or /tmp. Later steps lose that too.",
    commits && !step.readOnly && FORCE_ADD,
    host.box.sandboxed &&
      !step.readOnly &&
      host.config.secrets.setup.length > 0 &&
      "Registry tokens are withheld here, so no new private package can be installed. If you need one, say that a person must add it on the base branch and merge that into this one.",
    commits && !step.readOnly && `Changes to ${quoted(host.protectedPaths)} are left for a person to apply.`,
  ];
  return lines.filter(Boolean).map((line) => `- ${line}`);
}

const questionFormat = `If a decision that only a person can make stands in your way, do not guess. Ask everything at once by ending your last message with a block like the one below, where \`recommended\` counts from 1. You will be called again with the answers.

    <towpath-questions>[{"text": "…?", "options": ["…", "…"], "recommended": 1}]</towpath-questions>`;
