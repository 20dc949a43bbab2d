import { budgetProblem, capsOf, spentOf } from "../../engine/budget.js";
import type { Work } from "../../engine/events.js";
import type { VisitContext } from "../../engine/performer.js";
import { workKeyOf } from "../../engine/staleness/fold-changes.js";
import { NO_USAGE } from "../../engine/state.js";
import type { AgentChoice, AgentReply, AgentRequest, AgentSession } from "../../runtime/agents/agent.js";
import type { AgentStep } from "../../workflow/model.js";
import { renderValue } from "../../workflow/render.js";
import { isList } from "../../workflow/value.js";
import { findRevision, findWorkKey, listFeedback } from "../history.js";
import type { StepHost } from "../host.js";
import type { StepWorkspace } from "../in-workspace.js";
import { CallSpending } from "./call-spending.js";
import { describeEarlierWork } from "./earlier-work.js";
import type { PromptFiles } from "./prompt-files.js";

export type Reply = Exclude<AgentReply, { kind: "no-session" }>;

/** Spec Kit's limits: five minutes for a prompt, ten for a captured command, none for other commands. */
function timeoutOf(step: AgentStep): number | undefined {
  return step.timeout ?? (step.type === "prompt" ? 300 : step.capture ? 600 : undefined);
}

/** The calls that one visit makes to its agent: each within the budget, paid for in the journal, in one session. */
export class Conversation {
  session?: AgentSession;
  /** The session that the step was to continue could not be. */
  startedFresh?: true;
  /** Says that a model's price had to be assumed. */
  priceNote?: string;

  constructor(
    private readonly step: AgentStep,
    private readonly agent: AgentChoice,
    private readonly context: VisitContext,
    private readonly host: StepHost,
    private readonly program: StepWorkspace["program"],
    readonly files: PromptFiles,
    readonly blockedHosts = new Set<string>(),
  ) {}

  /** For the next call: the step's limit, or what is left of the run's. */
  get secondsAllowed(): number {
    const { state } = this.context.run;
    const left = Math.ceil((capsOf(state, this.host.config.budget).minutes - spentOf(state).minutes) * 60);
    return Math.min(timeoutOf(this.step) ?? left, left);
  }

  /** `prompt` is given a record of the earlier session's work when that session cannot be continued. */
  async open(prompt: (earlierWork?: string) => string): Promise<Reply> {
    const wanted = this.wantedSession();
    if (!wanted) return this.fresh(prompt());
    const from = wanted.work.session === undefined ? undefined : await this.host.sessions.load(wanted.work.session);
    const reply = from?.agent === this.agent.name ? await this.call(prompt(), { mode: wanted.mode, from }) : undefined;
    if (reply && reply.kind !== "no-session") return reply;
    this.startedFresh = true;
    return this.fresh(prompt(describeEarlierWork(this.context.run.state, wanted.key, this.files)));
  }

  /** Says more in the same session. An agent that keeps none is told `everything` again, with what it has said so far. */
  async followUp(text: string, everything: string, saidSoFar = ""): Promise<Reply> {
    const reply = this.session && (await this.call(text, { mode: "continue", from: this.session }));
    if (reply && reply.kind !== "no-session") return reply;
    const said =
      saidSoFar && `# Your work on this step so far\n\nThe files are as you left them. You said:\n\n${saidSoFar}\n\n`;
    return this.fresh(`${everything}\n${said}${text}`);
  }

  private wantedSession(): { mode: "continue" | "fork"; work: Work; key: string } | undefined {
    const { step, context } = this;
    const { visit, run } = context;
    if (visit.exchanges && visit.work) return { mode: "continue", work: visit.work, key: workKeyOf(run.state, visit) };
    const revising = listFeedback(context).at(-1);
    if (revising?.fresh || step.session?.onlyIf?.test(context.scope) === false) return undefined;
    const revises = revising !== undefined || findRevision(context) !== undefined;
    const source =
      step.session ?? (revises && !step.readOnly ? ({ mode: "continue", step: step.id } as const) : undefined);
    const key = source && findWorkKey(context, source.step);
    return source && key ? { mode: source.mode, work: run.state.lastWork.get(key) as Work, key } : undefined;
  }

  async fresh(prompt: string): Promise<Reply> {
    const reply = await this.call(prompt);
    if (reply.kind === "no-session") throw new Error(`${this.agent.name} asked for a session in a fresh call`);
    return reply;
  }

  private async call(prompt: string, session?: AgentRequest["session"]): Promise<AgentReply> {
    const { step, context, host } = this;
    const { state } = context.run;
    const problem = budgetProblem(state, host.config.budget);
    if (problem) return { kind: "unavailable", problem, usage: NO_USAGE, blockedHosts: [] };
    const extraArgs = step.integrationArgs?.evaluate(context.scope);
    const spending = new CallSpending(context, host.config.budget);
    let reply: AgentReply | undefined;
    try {
      reply = await host.agents.run({
        ...this.program,
        agent: this.agent,
        prompt: this.files.shorten(prompt, session?.from.given),
        session,
        readableFolders: this.files.folders,
        extraArgs: isList(extraArgs) ? extraArgs.map(renderValue) : [],
        timeoutSeconds: this.secondsAllowed,
        costLeft: spending.costLeft,
        onCost: spending.onCost,
        onProgress: (line) => host.progress(context, line),
      });
    } finally {
      spending.end(reply?.usage ?? { ...NO_USAGE, calls: 1 });
    }
    this.priceNote = reply.priceNote ?? this.priceNote;
    this.session = reply.session ?? this.session;
    for (const blocked of reply.blockedHosts) this.blockedHosts.add(blocked);
    const stoppedByCap = reply.kind === "unavailable" || (reply.kind === "failed" && reply.timedOut);
    const reached = stoppedByCap ? budgetProblem(state, host.config.budget) : undefined;
    if (!reached || reached.code === "budget.calls") return reply;
    return { ...reply, kind: "unavailable", problem: { ...reached, detail: this.priceNote } };
  }
}
