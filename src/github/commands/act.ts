import { actionEvents, chooseAction, scopeAtRest, stepsFrom } from "../../engine/board.js";
import { optionNamed } from "../../engine/decide.js";
import { matcher } from "../../globs.js";
import { globsOf } from "../../steps/covers.js";
import type { Action } from "../../workflow/board.js";
import { allSteps, type Bundle, isStepOfType } from "../../workflow/model.js";
import { droppedReply, resetReply } from "../render/board.js";
import { command as spelled } from "../render/view.js";
import type { Current, Desk } from "../thread/desk.js";
import { decide, decideByComment, waitingGate } from "./decide.js";
import { type CommandContext, LATER, type Response, refuse, refuseNow } from "./input.js";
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
  const { run, bundle } = current;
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
  const choice = chooseAction(run.state, bundle.root, `${word} ${visibleText(text)}`, (name) =>
    spelled(desk.site, name),
  );
  if ("problem" in choice) return { refused: choice.problem };
  const { action } = choice;
  if (desk.working && (action.from ?? action.redo) !== undefined) {
    if (action.restore) desk.working.abort();
    return LATER;
  }

  const events = actionEvents(run.state, bundle.root, choice, input.by);
  if (action.passes !== undefined) {
    const response = await decide(order, { intent: { verb: "approve" }, text: choice.text });
    // With more approvals still to come, the gate's own next step follows, unless the last approver says otherwise.
    if ("refused" in response || run.state.stop) return response;
  }
  const left = action.restore && (await restore(desk, current, action, input.by));
  for (const event of events) run.record(event);
  if (action.restore) dropDeferredRevisions(desk, current);
  return { reaction: "rocket", reply: left && resetReply(input.by, left) };
}

function dropDeferredRevisions({ store }: Desk, { onGitHub }: Current): void {
  for (const { key, by, on } of onGitHub.kept) {
    store.record({ type: "taken", key });
    store.enqueue(`dropped-${key}`, { kind: "comment", on, body: droppedReply(by) });
  }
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

/**
 * Takes back the steps' commits, newest first, in one new commit, so that history and people's own commits stay.
 * Returns the files that were left as they are, because a person has changed the same lines since.
 */
async function restore(
  { services: { repository } }: Desk,
  { run, bundle, branch }: Current,
  action: Action,
  by: string,
): Promise<string[]> {
  const head = branch.shown;
  if (head === undefined) return [];
  const ids = new Set(stepsFrom(bundle.root, action.from));
  const commits = run.state.commits.filter(({ stepId }) => ids.has(stepId)).map(({ commit }) => commit);
  const left = new Set<string>();
  let restored = head;
  for (const commit of commits.toReversed()) {
    if (!(await repository.has(commit))) continue;
    const { tree, conflicts } = await repository.merge(restored, `${commit}^`, commit);
    for (const path of conflicts) left.add(path);
    restored = await repository.commit(await repository.restore(tree, head, [...left]), [head], "Restoring");
  }
  const kept = (await repository.changedPaths(head, restored)).filter(
    matcher(globsOf(action.restore?.keep ?? [], scopeAtRest(run.state))),
  );
  const tree = await repository.restore(restored, head, kept);
  if ((await repository.changedPaths(head, tree)).length > 0) {
    await branch.moveTo(
      await repository.commit(tree, [head], `Take back the work for /${action.command}\n\nAsked for by ${by}.`),
    );
  }
  return [...left];
}
