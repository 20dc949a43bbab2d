import type { VisitContext } from "../../engine/performer.js";
import type { ChangeRequest } from "../../engine/state.js";
import type { AgentStep } from "../../workflow/model.js";
import { listFeedback } from "../history.js";
import type { StepHost } from "../host.js";
import { describeSetUpFailure, type SetUpFailure } from "../set-up.js";
import { buildWithheldSection } from "../withheld.js";
import { describeAnswersToRequests } from "./answers-to-requests.js";
import { closeInlineComments, hasSuggestion, SUGGESTIONS } from "./discussion.js";
import { buildGoalSection } from "./goal.js";
import type { PromptFiles } from "./prompt-files.js";
import { describeResultFormat, getResultSchema } from "./reply.js";
import { describeEarlierFindings, findLastReview } from "./review.js";
import type { StepDiscussion } from "./step-discussion.js";
import { describeStepRules, type StepFacts } from "./step-rules.js";

export interface PromptOptions extends StepFacts {
  files: PromptFiles;
  /** On a runner, where the CLI is kept from reading the work branch's instruction files. */
  instructions?: string;
  setUpFailure?: SetUpFailure;
  /** The section with the diff that the step is to read. */
  change?: string;
  discussion?: StepDiscussion;
  /** The section that stands in for a session which was meant to be continued, but could not be opened. */
  earlierWork?: string;
  /** The section for a step that is done again because a document has changed. */
  changedDocuments?: string;
}

/** The step's own prompt, with all that the agent needs to know around it. `files` shortens it for sending. */
export function buildFullPrompt(
  stepPrompt: string,
  step: AgentStep,
  context: VisitContext,
  host: StepHost,
  options: PromptOptions,
): string {
  const { files, setUpFailure } = options;
  const goal = context.run.state.goals.get(context.visit.key);
  const isReview = step.result === "review";
  const task = [options.instructions, stepPrompt.trim()];
  const requests = [describeRequestedChanges(step, context, files), describeAnswers(context)];
  const background = [
    isReview && describeEarlierFindings(findLastReview(context)),
    ...(options.discussion?.describe([...task, ...requests, goal].join("\n")) ?? []),
    options.earlierWork,
    describeEarlierAttempt(context),
    !step.readOnly && buildWithheldSection(context.run.state),
    options.changedDocuments,
    ...requests,
    isReview && describeAnswersToRequests(context.run.state),
    setUpFailure && describeBrokenSetUp(step, setUpFailure, stepPrompt, files),
    goal && buildGoalSection(goal),
  ];
  const sections = [
    ...task,
    options.change,
    ...background.map((section) => section && files.boundSection(section)),
    describeStepRules(step, context, host, options),
    step.mayAsk && questionFormat,
    describeResultFormat(getResultSchema(step)),
  ];
  return `${sections.filter(Boolean).join("\n\n")}\n`;
}

function describeBrokenSetUp(
  { readOnly }: AgentStep,
  failure: SetUpFailure,
  stepPrompt: string,
  files: PromptFiles,
): string {
  const ask = readOnly
    ? "Take that into account, and say so in your summary."
    : "Fix the cause if this step may change those files, and otherwise say so in your summary.";
  const lead = `The project's set-up failed, so packages may be missing here, and no check can pass. ${ask}`;
  const output = describeSetUpFailure(failure);
  const shown = stepPrompt.includes(output) ? "Its output is above." : `<output>\n${output}\n</output>`;
  const printed = `${failure.ran.stdout}\n${failure.ran.stderr}`.trim();
  const rest = printed.length > output.length ? `\n\nThe whole output is in ${files.save(printed, "set-up")}` : "";
  return `# Set-up fails\n\n${lead}\n\n${shown}${rest}`;
}

function describeEarlierAttempt({ visit }: VisitContext): string {
  if (!visit.work?.changed.length) return "";
  const { changed, summary, said = summary } = visit.work;
  // After questions, its words are in the session or in the record of earlier work.
  const words = said && !visit.exchanges ? `\n\nThat attempt said:\n${said}` : "";
  return `# Work so far\n\nAn earlier attempt at this step changed these files. Carry on from them.\n\n${changed.join("\n")}${words}`;
}

function describeRequestedChanges(step: AgentStep, context: VisitContext, files: PromptFiles): string {
  const feedback = listFeedback(context).filter(({ text }) => text !== "");
  if (feedback.length === 0) return "";
  const describe = ({ by, text, log }: ChangeRequest): string =>
    `<request from="${by.join(", ")}">\n${text}\n</request>${log ? `\nThe log is in ${files.save(log, "log")}` : ""}`;
  const list = (requests: readonly ChangeRequest[]): string => requests.map(describe).join("\n\n");
  // A step that only looks has requests to check, and none to carry out.
  const done = feedback.filter(({ doneBy }) => step.readOnly || doneBy?.includes(context.visit.key));
  const open = feedback.filter((request) => !done.includes(request));
  const doneLead = step.readOnly
    ? "People asked this of the work, or of this step. Take it as part of what was asked for."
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

const questionFormat = `If a decision that only a person can make stands in your way, do not guess. Ask everything at once by ending your last message with a block like the one below, where \`recommended\` counts from 1. You will be called again with the answers.

    <towpath-questions>[{"text": "…?", "options": ["…", "…"], "recommended": 1}]</towpath-questions>`;
