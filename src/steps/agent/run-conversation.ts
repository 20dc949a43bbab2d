import type { VisitContext } from "../../engine/performer.js";
import type { AgentStep } from "../../workflow/model.js";
import type { StepHost } from "../host.js";
import type { StepWorkspace } from "../in-workspace.js";
import { shortenMiddle } from "../shorten.js";
import { type AccountRequest, type Said, withAccountRequest } from "./account.js";
import { type ClosingTags, takeClosingTags } from "./closing-tags.js";
import type { Conversation, Reply } from "./conversation.js";
import { MAX_SAID_CHARACTERS } from "./earlier-work.js";
import { buildGoalFollowUp, checkGoal } from "./goal.js";
import { buildRepairPrompt, getResultSchema, type ParsedReply, readReply } from "./reply.js";

const SUMMARY_CHARACTERS = 3000;
const NO_QUESTIONS = "It asked questions, but this step cannot stop for answers. Record open points as its task says.";

/** The agent's last reply, and what it said if it answered. */
interface LastReply {
  reply: Reply;
  parsed?: ParsedReply;
  /** It says so, and has indeed not written what the step must. */
  isNothingToDo?: boolean;
}

export interface Ending extends LastReply {
  said: Said;
}

export interface AgentVisit {
  step: AgentStep;
  context: VisitContext;
  host: StepHost;
  stepWorkspace: StepWorkspace;
  conversation: Conversation;
  prompt(earlierWork?: string): string;
  request: AccountRequest;
}

/** Gives the agent its prompt, asks once for a repair if the outcome breaks the step's rules, and keeps it at a goal. */
export async function runConversation(agentVisit: AgentVisit): Promise<Ending> {
  const { step, context, stepWorkspace, conversation, prompt, request } = agentVisit;
  const tags: ClosingTags = { replies: new Map() };
  const messages: string[] = [];
  const read = async (reply: Reply): Promise<LastReply> => {
    if (reply.kind !== "answered") return { reply };
    const said = readReply(takeClosingTags(reply.text, tags), getResultSchema(step), [prompt()]);
    const parsed = said.questions && !step.mayAsk ? { prose: said.prose, faults: [NO_QUESTIONS] } : said;
    const words = joinMessages([parsed.prose, tags.nothingToDo]);
    stepWorkspace.commitSubject = tags.commitSubject;
    stepWorkspace.remember.summary = words.slice(-SUMMARY_CHARACTERS);
    messages.push(words);
    const all = shortenMiddle(messages.join("\n\n"), MAX_SAID_CHARACTERS);
    if (all !== stepWorkspace.remember.summary) stepWorkspace.remember.said = all;
    const isNothingToDo = tags.nothingToDo !== undefined && (await stepWorkspace.lacksFiles?.());
    return { reply, parsed, isNothingToDo };
  };
  const isDone = ({ parsed, isNothingToDo }: LastReply): boolean =>
    parsed !== undefined && !parsed.questions && !isNothingToDo;
  const end = (last: LastReply): Ending => ({ ...last, said: { text: joinMessages(messages), replies: tags.replies } });

  const followUp = (text: string, block?: string): Promise<Reply> => {
    const { summary, said = summary } = stepWorkspace.remember;
    return conversation.followUp(text, prompt(), joinMessages([said, block]));
  };

  let last = await read(await conversation.open((earlierWork) => prompt(earlierWork) + describeRefusal(agentVisit)));
  // The goal is read each time, since a person may set one while the step works. The budget bounds the rounds.
  for (
    let goal = context.run.state.goals.get(context.visit.key);
    goal && isDone(last);
    goal = context.run.state.goals.get(context.visit.key)
  ) {
    const check = await checkGoal(goal, agentVisit);
    if ("stopped" in check) return end({ reply: check.stopped });
    if (check.left === undefined) break;
    last = await read(await followUp(buildGoalFollowUp(conversation.files.bound(check.left, "check"))));
  }
  if (last.isNothingToDo) return end(last);
  const faults = [...(last.parsed?.faults ?? []), ...(isDone(last) ? await stepWorkspace.faults() : [])];
  if (faults.length === 0) return end(last);
  // An agent that is told to write files must still be able to say that none are needed.
  const repair = withAccountRequest(buildRepairPrompt(faults, getResultSchema(step)), step, request);
  return end(await read(await followUp(repair, last.parsed?.block)));
}

/** For a retry of a step that failed for its result or its files, which would otherwise make the same mistake. */
function describeRefusal({ context: { visit }, conversation: { files } }: AgentVisit): string {
  const { code, message, detail } = visit.result?.problem ?? {};
  const faults = code === "agent.bad-result" ? detail : code === "step.files" ? message : undefined;
  return faults ? `\n# The last attempt was refused\n\nAvoid its mistakes:\n\n${files.bound(faults, "faults")}\n` : "";
}

function joinMessages(messages: readonly (string | undefined)[]): string {
  return [...new Set(messages)].filter(Boolean).join("\n\n");
}
