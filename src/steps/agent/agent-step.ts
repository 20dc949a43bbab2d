import { budgetProblem } from "../../engine/budget.js";
import type { Report } from "../../engine/events.js";
import { completed, failed, type Outcome, type VisitContext } from "../../engine/performer.js";
import { type Problem, ProblemError, problemOf } from "../../problem.js";
import type { AgentChoice } from "../../runtime/agents/agent.js";
import type { AgentStep, CommandStep } from "../../workflow/model.js";
import type { ProjectFiles } from "../../workflow/project-files.js";
import { renderValue } from "../../workflow/render.js";
import { fromPlain, isMapping, type Json, type Mapping, mapping } from "../../workflow/value.js";
import { globsOf } from "../covers.js";
import type { StepHost, StepRunner } from "../host.js";
import { inSetUpWorkspace, openWorkspace } from "../in-workspace.js";
import { describeBlockedHosts } from "../program-problem.js";
import {
  type AccountRequest,
  buildAccount,
  isSummaryShown,
  listRequesters,
  nothingToDoProblem,
  withAccountRequest,
} from "./account.js";
import { addChangedFiles, shortenReport } from "./brief-report.js";
import { addProducedFiles, describeChangedDocuments, relaxForRevision } from "./changed-documents.js";
import { expandCommand, missingCommand } from "./command-file.js";
import { Conversation } from "./conversation.js";
import { buildFullPrompt } from "./full-prompt.js";
import { readInstructions } from "./instructions.js";
import { findOpenThreads } from "./open-threads.js";
import { PromptFiles } from "./prompt-files.js";
import { renderPrompt } from "./prompt-values.js";
import { findPendingQuestions } from "./questions.js";
import type { ParsedReply } from "./reply.js";
import { requireFiles } from "./required-files.js";
import { checkReview, findLastReview, type GivenReview } from "./review.js";
import { describeReviewedChange } from "./reviewed-change.js";
import { type AgentVisit, type Ending, runConversation } from "./run-conversation.js";
import { chooseStepAgent } from "./step-agent.js";
import { readStepDiscussion } from "./step-discussion.js";
import { trimCommand } from "./trim-command.js";

export const runAgentStep: StepRunner<AgentStep> = async (step, context, host) => {
  const files = new PromptFiles(host);
  try {
    return await visitAgentStep(step, context, host, files);
  } finally {
    files.remove();
  }
};

async function visitAgentStep(
  step: AgentStep,
  context: VisitContext,
  host: StepHost,
  files: PromptFiles,
): Promise<Outcome> {
  const pending = findPendingQuestions(context.visit);
  if (pending) return { kind: "waiting", request: pending };
  const agent = chooseStepAgent(step, context, host);
  const fields = buildRequestFields(step, context, agent);
  if (step.requiresFiles.length > 0)
    requireFiles(
      (await openWorkspace(host, context.isolation)).folder,
      globsOf(step.requiresFiles, context.scope),
      context,
    );
  const overBudget = budgetProblem(context.run.state, host.config.budget);
  if (overBudget) return { kind: "paused", problem: overBudget };
  let stepPrompt: string;
  try {
    stepPrompt = await buildStepPrompt(step, context, host, { agent, fields, files });
  } catch (error) {
    return failed(problemOf(error), new Map([...fields, ...mapping({ exit_code: 1n, dispatched: false })]));
  }
  // The CLI is installed while the project's set-up runs.
  const prepared = host.agents.prepare(agent);
  const opening = host.workspace();
  // A missing key is known at once, and must not wait for the set-up.
  await Promise.race([prepared, opening]);
  const { commits } = await opening;
  const instructions = host.defaultBranch && (await readInstructions(await host.defaultBranch(), host.config, files));
  const changedDocuments = await describeChangedDocuments(step, context, host);
  const rules = relaxForRevision(step, context);
  const ended = await inSetUpWorkspace(rules, context, host, async (stepWorkspace, setUpFailure) => {
    await prepared;
    const change = await describeReviewedChange(step, context, host, files);
    // Read last, since set-up may have taken minutes.
    const discussion = await readStepDiscussion(step, context, host);
    const conversation = new Conversation(step, agent, context, host, stepWorkspace.program, files);
    files.addFolder(discussion.folder);
    const basePrompt = (earlierWork?: string): string =>
      buildFullPrompt(stepPrompt, step, context, host, {
        files,
        change,
        seconds: conversation.secondsAllowed,
        commits,
        instructions,
        setUpFailure,
        rewritten: stepWorkspace.rewritten,
        discussion,
        earlierWork,
        changedDocuments,
      });
    const request: AccountRequest = {
      requestedBy: listRequesters(step, context, stepPrompt),
      threads: findOpenThreads(step, context, { stepPrompt, fullPrompt: basePrompt() }),
      commits: commits && step.commit,
      needsFiles: stepWorkspace.needsFiles ?? false,
    };
    const prompt = (earlierWork?: string): string => withAccountRequest(basePrompt(earlierWork), step, request);
    const agentVisit = { step, context, host, stepWorkspace, conversation, prompt, request };
    const outcome = buildOutcome(agentVisit, await runConversation(agentVisit), fields);
    const isCompleted = outcome.kind === "finished" && outcome.result.status === "completed";
    if (outcome.kind !== "paused") Object.assign(stepWorkspace.remember, discussion.listNew(isCompleted));
    // After a failure, the model may never have had the prompt.
    const given = isCompleted || outcome.kind === "waiting" ? files.fingerprints : undefined;
    if (conversation.session)
      stepWorkspace.remember.session = await host.sessions.save({ ...conversation.session, given });
    return outcome;
  });
  return addChangedFiles(addProducedFiles(ended, step, context), step, context.visit, host.ownBranch !== undefined);
}

/** The part of the output that Spec Kit fills in before it calls the agent. */
function buildRequestFields(step: AgentStep, { scope }: VisitContext, agent: AgentChoice): Mapping {
  if (step.integrationArgs && !step.integrationArgs.trusted(scope)) {
    throw new ProblemError({
      code: "agent.untrusted-args",
      message: `The \`integration_args\` of step "${step.id}" come from issue text or step output, which may not steer the agent's program.`,
      next: "Put that text in the prompt instead.",
    });
  }
  const chosen = { integration: agent.name, model: agent.model ?? null };
  if (step.type === "prompt") return mapping({ prompt: step.prompt.render(scope), ...chosen });
  const input = step.input.evaluate(scope);
  return mapping({ command: step.command.render(scope), ...chosen, options: step.options, input });
}

interface StepRequest {
  agent: AgentChoice;
  fields: Mapping;
  files: PromptFiles;
}

async function buildStepPrompt(
  step: AgentStep,
  context: VisitContext,
  host: StepHost,
  request: StepRequest,
): Promise<string> {
  if (step.type === "prompt") return renderPrompt(step.prompt, context.scope, request.files);
  const own = await readCommandText(step, context, host, request);
  const instructions = step.instructions && renderPrompt(step.instructions, context.scope, request.files).trim();
  if (own === undefined || !instructions) return own ?? instructions ?? "";
  return `${own.trim()}\n\n---\n\nThe instructions below adapt the command above to this run. Where the two differ, follow these.\n\n${instructions}`;
}

/** Undefined for an optional command that is not installed. */
async function readCommandText(
  step: CommandStep,
  context: VisitContext,
  host: StepHost,
  { agent, fields, files }: StepRequest,
): Promise<string | undefined> {
  const command = String(fields.get("command"));
  const input = fields.get("input");
  const args = files.bound(renderValue((isMapping(input) && input.get("args")) || ""), "input");
  const expand = (rules: ProjectFiles): string | undefined =>
    expandCommand(rules, command, args, agent.name, (text) => trimCommand(text, step, rules));
  const expanded = expand(host.rules);
  if (expanded !== undefined) return expanded;
  const visits = [...context.run.state.visits.values()];
  const installer = visits.findLast(({ stepType }) => host.stepTypes.get(stepType)?.traits.installsCommands);
  const commit = installer?.result?.commit;
  const installed = commit === undefined ? undefined : await host.initialisedRules?.(commit);
  const fresh = installed && expand(installed);
  if (fresh !== undefined || step.optional) return fresh;
  // On a person's computer the agent may have the command from its own settings, as it would under Spec Kit.
  const ownSettings = !(await host.workspace()).commits && !context.workflow.dir.startsWith("catalog:");
  if (ownSettings) return `/${agent.command ? command : command.replaceAll(".", "-")} ${args}`;
  throw missingCommand(host.rules, command, agent.name);
}

function buildOutcome(
  { step, context, stepWorkspace, conversation, request }: AgentVisit,
  { reply, parsed, said, isNothingToDo }: Ending,
  fields: Mapping,
): Outcome {
  // A blocked host may be why the agent gave up or asked, so it goes wherever a person will read about that.
  const blocked = describeBlockedHosts([...conversation.blockedHosts]) ?? [];
  const withBlocked = (text?: string): string | undefined => [text, ...blocked].filter(Boolean).join("\n\n") || text;
  const explained = (problem: Problem): Problem => ({ ...problem, detail: withBlocked(problem.detail) });
  if (parsed) stepWorkspace.remember.summary = withBlocked(stepWorkspace.remember.summary);
  if (reply.kind === "unavailable") return { kind: "paused", problem: explained(reply.problem) };
  if (parsed?.questions) return { kind: "waiting", request: { kind: "questions", questions: parsed.questions } };
  const notes = blocked.concat(conversation.priceNote ?? []);
  const more = {
    notes: notes.length > 0 ? notes : undefined,
    startedFresh: conversation.startedFresh,
    unchecked: !(step.result || step.produces.length > 0 || step.paths || step.readOnly) || undefined,
  };
  const ended = reply.kind === "failed" ? reply : { exitCode: 0, timedOut: false };
  const output = buildOutput(step, fields, parsed?.prose ?? "", ended);
  if (reply.kind === "failed") return failed(explained(reply.problem), output, more);
  if (isNothingToDo) return failed(explained(nothingToDoProblem(step, said)), output, more);
  const { prose, result, faults: remaining } = parsed as ParsedReply;
  if (remaining.length > 0) {
    const message = `Step "${step.name ?? step.id}" did not give a usable result, even when asked again.`;
    const next = "If this keeps happening, choose another model.";
    return failed(explained({ code: "agent.bad-result", message, next, detail: remaining.join("\n") }), output, more);
  }
  const review =
    step.result === "review" ? checkReview(result as unknown as GivenReview, findLastReview(context)) : undefined;
  const told: Report = review
    ? { kind: "review", review }
    : { kind: "text", ...(step.report === "brief" ? { text: shortenReport(prose), brief: true } : { text: prose }) };
  const report = step.report && (review || !isSummaryShown(step, request)) ? told : undefined;
  const described = step.result === "pull-request" && (result as { title: string; body: string });
  const value = (review as Json | undefined) ?? result;
  return completed(value === undefined ? output : new Map(output).set("result", fromPlain(value)), {
    ...more,
    verdict: review?.verdict,
    account: buildAccount(step, request, said, result),
    report: described ? { kind: "pull-request", title: described.title, body: described.body } : report,
  });
}

function buildOutput(
  step: AgentStep,
  fields: Mapping,
  text: string,
  ended: { exitCode: number; timedOut: boolean },
): Mapping {
  const bytes = Buffer.from(text);
  const truncated = bytes.length > step.captureMaxBytes;
  const stdout = truncated ? bytes.toString("utf8", 0, step.captureMaxBytes) : text;
  const captured = {
    stdout_truncated: truncated,
    stderr_truncated: false,
    timed_out: ended.timedOut,
    interrupted: false,
  };
  const run = { exit_code: BigInt(ended.exitCode), stdout: step.capture ? stdout : "", stderr: "", dispatched: true };
  return new Map([
    ...fields,
    ...mapping({
      ...run,
      ...(step.capture && captured),
      ...(step.report === "brief" && { report: shortenReport(text) }),
    }),
  ]);
}
