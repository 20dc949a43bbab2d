import type { VisitContext } from "../../engine/performer.js";
import type { AgentStep } from "../../workflow/model.js";
import type { StepHost } from "../host.js";
import type { StepWorkspace } from "../in-workspace.js";
import type { Conversation, Reply } from "./conversation.js";
import { shortenMiddle } from "./discussion.js";
import { MAX_SAID_CHARACTERS } from "./earlier-work.js";
import { buildRepairPrompt } from "./full-prompt.js";
import { buildGoalFollowUp, checkGoal } from "./goal.js";
import { getResultSchema, type ParsedReply, readReply } from "./reply.js";

const SUMMARY_CHARACTERS = 3000;
const NO_QUESTIONS = "It asked questions, but this step cannot stop for answers. Record open points as its task says.";

/** The agent's last reply, and what it said if it answered. */
export interface LastReply {
  reply: Reply;
  parsed?: ParsedReply;
}

export interface AgentVisit {
  step: AgentStep;
  context: VisitContext;
  host: StepHost;
  stepWorkspace: StepWorkspace;
  conversation: Conversation;
  prompt(earlierWork?: string): string;
}

/** Gives the agent its prompt, asks once for a repair if the outcome breaks the step's rules, and keeps it at a goal. */
export async function runConversation(agentVisit: AgentVisit): Promise<LastReply> {
  const { step, context, stepWorkspace, conversation, prompt } = agentVisit;
  const messages: string[] = [];
  const read = (reply: Reply): LastReply => {
    if (reply.kind !== "answered") return { reply };
    const said = readReply(reply.text, getResultSchema(step));
    const parsed = said.questions && !step.mayAsk ? { prose: said.prose, faults: [NO_QUESTIONS] } : said;
    stepWorkspace.remember.summary = parsed.prose.slice(-SUMMARY_CHARACTERS);
    messages.push(parsed.prose);
    const all = shortenMiddle(messages.join("\n\n"), MAX_SAID_CHARACTERS);
    if (all !== stepWorkspace.remember.summary) stepWorkspace.remember.said = all;
    return { reply, parsed };
  };
  const isDone = ({ parsed }: LastReply): boolean => parsed !== undefined && !parsed.questions;

  let last = read(await conversation.open(prompt));
  // The goal is read each time, since a person may set one while the step works. The budget bounds the rounds.
  for (
    let goal = context.run.state.goals.get(context.visit.key);
    goal && isDone(last);
    goal = context.run.state.goals.get(context.visit.key)
  ) {
    const check = await checkGoal(goal, agentVisit);
    if ("stopped" in check) return { reply: check.stopped };
    if (check.left === undefined) break;
    last = read(await conversation.followUp(buildGoalFollowUp(check.left), prompt()));
  }
  const faults = [...(last.parsed?.faults ?? []), ...(isDone(last) ? await stepWorkspace.faults() : [])];
  return faults.length > 0 ? read(await conversation.followUp(buildRepairPrompt(faults, step), prompt())) : last;
}
