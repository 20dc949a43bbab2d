import type { VisitContext } from "../../engine/performer.js";
import type { AgentStep } from "../../workflow/model.js";
import type { StepHost } from "../host.js";
import type { StepWorkspace } from "../in-workspace.js";
import { repairRequest } from "./briefing.js";
import type { Conversation, Reply } from "./conversation.js";
import { checkGoal, goalFollowUp } from "./goal.js";
import { type Reading, readReply, schemaOf } from "./reply.js";

const SUMMARY_CHARACTERS = 3000;
const NO_QUESTIONS = "It asked questions, but this step cannot stop for answers. Record open points as its task says.";

/** The agent's last reply, and what it said if it answered. */
export interface Exchange {
  reply: Reply;
  reading?: Reading;
}

export interface Setting {
  step: AgentStep;
  context: VisitContext;
  host: StepHost;
  stepWorkspace: StepWorkspace;
  conversation: Conversation;
  prompt(summary?: string): string;
}

/** Gives the agent its task, asks once for a repair if the outcome breaks the step's rules, and keeps it at a goal. */
export async function converse(setting: Setting): Promise<Exchange> {
  const { step, context, stepWorkspace, conversation, prompt } = setting;
  const read = (reply: Reply): Exchange => {
    if (reply.kind !== "answered") return { reply };
    const said = readReply(reply.text, schemaOf(step));
    const reading = said.questions && !step.mayAsk ? { prose: said.prose, faults: [NO_QUESTIONS] } : said;
    stepWorkspace.remember.summary = reading.prose.slice(-SUMMARY_CHARACTERS);
    return { reply, reading };
  };
  const isDone = ({ reading }: Exchange): boolean => reading !== undefined && !reading.questions;

  let exchange = read(await conversation.open(prompt));
  // The goal is read each time, since a person may set one while the step works. The budget bounds the rounds.
  for (
    let goal = context.run.state.goals.get(context.visit.key);
    goal && isDone(exchange);
    goal = context.run.state.goals.get(context.visit.key)
  ) {
    const check = await checkGoal(goal, setting);
    if ("stopped" in check) return { reply: check.stopped };
    if (check.left === undefined) break;
    exchange = read(await conversation.followUp(goalFollowUp(check.left), prompt()));
  }
  const faults = [...(exchange.reading?.faults ?? []), ...(isDone(exchange) ? await stepWorkspace.faults() : [])];
  return faults.length > 0 ? read(await conversation.followUp(repairRequest(faults, step), prompt())) : exchange;
}
