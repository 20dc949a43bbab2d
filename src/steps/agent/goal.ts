import { chooseAgent } from "../../runtime/agents/choose.js";
import { projectIntegration } from "../../workflow/registry.js";
import { inThrowawayCopy } from "../throwaway-copy.js";
import { Conversation, type Reply } from "./conversation.js";
import { buildRepairPrompt, describeResultFormat, readReply } from "./reply.js";
import type { AgentVisit } from "./run-conversation.js";

const CHECK = {
  type: "object",
  required: ["met", "reason"],
  properties: { met: { type: "boolean" }, reason: { type: "string" } },
};

/** What a check found: nothing left, what is left, or a reply that stops the step. */
export type GoalCheck = { left?: string } | { stopped: Reply };

/** Asks a separate, read-only agent whether the goal is met. It never sees the worker's session or its claims. */
export async function checkGoal(
  goal: string,
  { step, context, host, stepWorkspace, conversation }: AgentVisit,
): Promise<GoalCheck> {
  const query = { config: host.config, workflowId: context.workflow.id, stepId: `${step.id}-goal`, role: "goal" };
  const agent = chooseAgent({
    ...query,
    integration: step.integration?.render(context.scope),
    projectIntegration: projectIntegration(host.rules),
  });
  const prompt = `# Role: Goal

Someone else has been working in this folder toward the goal below. Find out whether it is met in full, from the files
and by running what you can. Change nothing. If it is not met, say exactly what is missing.

<goal>
${conversation.files.bound(goal, "goal")}
</goal>

${describeResultFormat(CHECK)}
`;
  const reply = await inThrowawayCopy(host.box, stepWorkspace.program, async (program) => {
    const checker = new Conversation(
      step,
      agent,
      context,
      host,
      program,
      conversation.files,
      conversation.blockedHosts,
    );
    const first = await checker.fresh(prompt);
    if (first.kind !== "answered") return first;
    // Asking again costs less than another round of the worker's.
    const { faults } = readReply(first.text, CHECK, [prompt]);
    return faults.length === 0 ? first : checker.followUp(buildRepairPrompt(faults, CHECK), prompt, first.text);
  });
  if (reply.kind !== "answered") return { stopped: reply };
  const { result, faults } = readReply(reply.text, CHECK, [prompt]);
  const { met, reason } =
    faults.length === 0 && result
      ? (result as { met: boolean; reason: string })
      : { met: false, reason: "The check gave no verdict." };
  return met ? {} : { left: reason };
}

export function buildGoalSection(goal: string): string {
  return `# Goal\n\nKeep working until this is met. A separate check decides that, not you.\n\n<goal>\n${goal}\n</goal>`;
}

export function buildGoalFollowUp(left: string): string {
  return `# The goal is not met yet\n\nThe check says:\n\n${left}\n\nCarry on.\n`;
}
