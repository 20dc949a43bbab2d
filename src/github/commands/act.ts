import { optionNamed } from "../../engine/decide.js";
import { allSteps, type Bundle, isStepOfType } from "../../workflow/model.js";
import { resetReply } from "../render/board.js";
import { command as spelled } from "../render/view.js";
import { planFor, recordPlan } from "./carry-out.js";
import { authorise, decideByComment, waitingGate } from "./decide.js";
import { type CommandContext, LATER, type Response, refuse, refuseNow } from "./input.js";
import { dropDeferredRevisions, takeBackWork } from "./reset.js";
import { tryStart } from "./start.js";
import { visibleText } from "./syntax/visible-text.js";

/** The words that a workflow adds to the commands: its board's actions, and its gates' options. */
export function ownWords({ root, callees }: Bundle): string[] {
  const steps = [root, ...callees.values()].flatMap((workflow) => [...allSteps(workflow.steps)]);
  const options = steps.flatMap((step) => (isStepOfType(step, "gate") ? step.options : []));
  return [
    ...root.board.actions.map(({ command }) => command.split(" ")[0] as string),
    ...options.map((option) => option.toLowerCase()),
  ];
}

/** A command whose meaning the run's workflow gives. */
export async function act(order: CommandContext): Promise<Response> {
  const { desk, input, command } = order;
  const { word, line, text } = command;
  const current = desk.active;
  // A review must not take the place of a run whose gates still speak for the pull request.
  const alone = word === "qa" && (desk.current?.bundle.root.id ?? "qa") === "qa";
  if (!current) return alone ? reviewAlone(order) : refuseNow(desk);
  if (optionNamed(waitingGate(current)?.request.options ?? [], word)) {
    return decideByComment({
      ...order,
      command: {
        ...command,
        name: "choose",
        line: `${word} ${line}`,
        text: `${word} ${line}${text.slice(line.length)}`,
      },
    });
  }
  const spell = (name: string): string => spelled(desk.site, name);
  const request = { kind: "act", text: `${word} ${visibleText(text)}`, spell } as const;
  const planned = planFor(desk, request, input.by);
  if ("refused" in planned) return planned;
  const { action } = planned;
  if (desk.working && (action?.from ?? action?.redo) !== undefined) {
    if (action?.restore) desk.working.abort();
    return LATER;
  }

  // With more approvals still to come, the gate's own next step follows, unless the last approver says otherwise.
  const plan = await authorise(order, current, request);
  if (!("events" in plan)) return plan;
  const left = action?.restore && (await takeBackWork(desk, current, action, input.by));
  recordPlan(desk, plan);
  if (action?.restore) dropDeferredRevisions(desk, current);
  return { reaction: "rocket", reply: left && resetReply(input.by, left) };
}

/** On a pull request that no run is working on, `/qa` is short for `/run qa`. */
function reviewAlone({ desk, input }: CommandContext): Response | Promise<Response> {
  const { by, at, on } = input;
  if (desk.thread.kind === "issue" && on === desk.store.number) {
    return refuse(
      "action.not-offered",
      "There is nothing to review on an issue without a run.",
      "Ask on a pull request.",
    );
  }
  return tryStart(desk, { workflow: "qa", inputs: {}, by, at, on }, input);
}
