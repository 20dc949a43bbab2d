import { commandIn } from "../../engine/board.js";
import type { CommandPlan, RunCommand } from "../../engine/commands.js";
import { optionNamed } from "../../engine/decide.js";
import { statusOf } from "../../engine/state.js";
import type { Action } from "../../workflow/board.js";
import { type Bundle, changesFiles } from "../../workflow/model.js";
import { resetNote } from "../render/board.js";
import { command as spelled } from "../render/view.js";
import { requireClone } from "../services.js";
import type { CurrentRun } from "../thread/current-run.js";
import { isOneOff } from "../thread/one-off.js";
import { isWithdrawn } from "../thread/run-standing.js";
import { authorise } from "./authorise.js";
import { planFor, recordPlan } from "./carry-out.js";
import { decideByComment, waitingGate } from "./decide.js";
import { type CommandContext, findUnmerged, type InputResponse, LATER, refuse, refuseNow } from "./input.js";
import { isApplyingItemChoice } from "./item-choices.js";
import { listGateSteps, listNamedGates } from "./named-gates.js";
import { dropDeferredRevisions, takeBackWork } from "./reset.js";
import { tryStart } from "./start.js";
import { commandInfo } from "./syntax/table.js";
import { readTarget } from "./syntax/target.js";
import { visibleText } from "./syntax/visible-text.js";

/** The words that a workflow adds to the commands: its board's actions, and its gates' options. */
export function ownWords(bundle: Bundle): string[] {
  const options = listGateSteps(bundle).flatMap((step) => step.options);
  return [
    ...bundle.root.board.actions.map(({ command }) => command.split(" ")[0] as string),
    ...options.map((option) => option.toLowerCase()),
  ];
}

/** A command whose meaning the run's workflow gives. */
export async function act(context: CommandContext): Promise<InputResponse> {
  const { services, store, reader, job, input, command } = context;
  const { word, line, text } = command;
  const current = findUnmerged(context);
  // It is about to leave, and then the command starts a run of its own.
  if (store.current && !store.active && isOneOff(store.current) && !store.thread.pullClosed) return LATER;
  if (!current) return startByWord(context);
  if (!input.review && isApplyingItemChoice(current, word)) return LATER;
  if (!input.review && optionNamed(waitingGate(current)?.request.options ?? [], word)) {
    return decideByComment({
      ...context,
      command: {
        ...command,
        name: "choose",
        line: `${word} ${line}`,
        text: `${word} ${line}${text.slice(line.length)}`,
      },
    });
  }
  const spell = (name: string): string => spelled(reader.site, name);
  const request = { kind: "act", text: `${word} ${visibleText(text)}`, spell } as const;
  const planned = planFor(context, request, input.by);
  if ("refused" in planned) {
    const isRevision = commandInfo(word)?.revises && planned.refused.code === "action.not-offered";
    return isRevision ? reviseInstead(context, current, planned) : planned;
  }
  const { action } = planned;
  if (job?.isWorking && (action?.from ?? action?.redo) !== undefined) {
    if (action?.restore) job.abortSteps();
    return LATER;
  }

  // With more approvals still to come, the gate's own next step follows, unless the last approver says otherwise.
  const plan = await authoriseAction(context, current, request, planned.gate && action);
  if (!("events" in plan)) return plan;
  const takenBack =
    action?.restore && (await takeBackWork(requireClone(services.repository), current, action, input.by));
  recordPlan(current, plan);
  if (takenBack) {
    dropDeferredRevisions(store, current);
    store.enqueue(`reset-${input.key}`, { kind: "note", body: resetNote(input.by, takenBack) });
  }
  return { reaction: "rocket" };
}

function reviseInstead(
  context: CommandContext,
  { run, bundle: { root } }: CurrentRun,
  refusal: InputResponse,
): InputResponse | Promise<InputResponse> {
  const { command } = context;
  // A review has no agent to send the words to, but takes its own action once it has stopped.
  const isOwnAction = commandIn(root, command.word) !== undefined;
  if (isOwnAction && !changesFiles(root) && statusOf(run.state) === "running") return LATER;
  if (command.text === "") return isOwnAction ? refusal : refuseWithoutWords(context);
  return decideByComment({ ...context, command: { ...command, name: "revise" } });
}

function refuseWithoutWords({ reader, command: { word } }: CommandContext): InputResponse {
  const example = spelled(reader.site, `${word} ${commandInfo(word)?.usage}`);
  return refuse("action.text-missing", "The agent needs to know what to change.", `Say it like this: ${example}`);
}

/** An action that passes a gate may name it, as `/approve` may. `passing` is that action. */
function authoriseAction(
  context: CommandContext,
  current: CurrentRun,
  request: Extract<RunCommand, { kind: "act" }>,
  passing: Action | undefined,
): Promise<CommandPlan | InputResponse> {
  const { root } = current.bundle;
  const { command = "", rest: text = "" } = commandIn(root, request.text) ?? {};
  const retype = (target: string): string => `${command} ${target}${passing?.needsText ? ": <text>" : ""}`;
  if (!passing) return authorise(context, current, request, { retype });
  const words = { line: context.command.line === "" ? "" : (text.split("\n", 1)[0] ?? ""), text };
  const { rest, ...target } = readTarget(words, listNamedGates(current), { text: "reason", bareCommit: false });
  const fitsGate = (id: string): boolean =>
    root.board.actions.some((action) => action.command === command && action.passes === id);
  return authorise(context, current, { ...request, text: `${command} ${rest}` }, { ...target, retype, fitsGate });
}

/** On a pull request that no run is working on, a catalog command may be short for `/run <workflow>`. */
function startByWord(context: CommandContext): InputResponse | Promise<InputResponse> {
  const { store, input, command } = context;
  const starts = commandInfo(command.word)?.starts;
  // It must not take the place of another workflow's run, whose gates still speak for the pull request.
  const other = store.current && !isWithdrawn(store.current.run.state) ? store.current.bundle.root.id : undefined;
  if (!starts || (other ?? starts.workflow) !== starts.workflow) return refuseNow(context);
  const { by, at, on } = input;
  if (store.thread.kind === "issue" && on === store.number)
    return refuse("action.not-offered", starts.refusalOnIssue, "Ask on a pull request.");
  const words = visibleText(command.text);
  if (starts.input && words === "") return refuseWithoutWords(context);
  const inputs = starts.input ? { [starts.input]: words } : {};
  return tryStart(context, { workflow: starts.workflow, inputs, by, at, on, oneOff: starts.oneOff }, input);
}
