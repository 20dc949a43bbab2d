import { actionEvents, chooseAction } from "../../engine/board.js";
import { eventFor, type Intent } from "../../engine/decide.js";
import type { Budget } from "../../engine/events.js";
import { resolveAt } from "../../engine/gates/resolve.js";
import { failedChecks } from "../../engine/gates/verdicts.js";
import type { LaterEvent, RunState } from "../../engine/state.js";
import { parseAnswers } from "../../github/commands/syntax/answers.js";
import { STEP_TYPES } from "../../methods/step-registry.js";
import { ProblemError } from "../../problem.js";
import { folderProject } from "../../runtime/journal/folder-project.js";
import { compileBundle } from "../../workflow/compile.js";
import type { Bundle } from "../../workflow/model.js";
import { encode, type Json } from "../../workflow/value.js";
import type { CliContext } from "../context.js";
import { personAt, refuseIfEnded, refuseIfMoved, waitingFor } from "../decisions.js";
import { drive } from "../drive.js";
import { completeInputs, typedInputs } from "../inputs.js";
import { LocalRun } from "../local-runs/run.js";
import { readConfig, refuseIfDisabled } from "../settings.js";

interface Options {
  json?: boolean;
  gate?: string;
  input?: string[];
  budget?: Partial<Budget>;
}

export function resume(cli: CliContext, id: string, { input, budget, json }: Options): Promise<number> {
  const typed = typedInputs(input);
  return carryOn(cli, id, json, async (state, { root }) => {
    const project = folderProject(cli.root);
    const config = await readConfig(project);
    const inputs = completeInputs(root, typed, { project, config, stored: state.inputs });
    const given = new Map([...inputs].filter(([name]) => typed.has(name)));
    const resumed: LaterEvent = { type: "resumed", inputs: encode(given), config: config as unknown as Json };
    const again = failedChecks(state).map(({ path }): LaterEvent => ({ type: "reopened", path, changed: [] }));
    return [...(budget ? [{ type: "budgeted", budget } as const] : []), resumed, ...again];
  });
}

export const approve = (cli: CliContext, id: string, words: string[], options: Options): Promise<number> =>
  decide(cli, id, { verb: "approve" }, words, options);

export const reject = (cli: CliContext, id: string, words: string[], options: Options): Promise<number> =>
  decide(cli, id, { verb: "reject" }, words, options);

export const revise = (cli: CliContext, id: string, words: string[], options: Options): Promise<number> =>
  decide(cli, id, { verb: "revise" }, words, options);

export const choose = (
  cli: CliContext,
  id: string,
  option: string,
  words: string[],
  options: Options,
): Promise<number> => decide(cli, id, { verb: "choose", option }, words, options);

function decide(
  cli: CliContext,
  id: string,
  intent: Intent,
  words: string[],
  { gate, json }: Options,
): Promise<number> {
  return carryOn(cli, id, json, async (state, { root }) => {
    const visit = waitingFor(state, "gate", gate);
    const text = words.join(" ");
    const resolution = resolveAt(state, root, visit, intent, text);
    if ("problem" in resolution) throw new ProblemError(resolution.problem);
    return [eventFor(visit.path, resolution, { by: [personAt(cli)], via: "person", text: text || undefined })];
  });
}

export function answer(cli: CliContext, id: string, words: string[], { json }: Options): Promise<number> {
  return carryOn(cli, id, json, async (state) => {
    const { path, request, answers } = waitingFor(state, "questions");
    const parsed = parseAnswers(words.join(" "), request.questions, answers?.keys());
    if ("problem" in parsed) throw new ProblemError(parsed.problem);
    return [{ type: "answered", path, answers: parsed.answers, by: personAt(cli) }];
  });
}

export function act(cli: CliContext, id: string, words: string[], { json }: Options): Promise<number> {
  return carryOn(cli, id, json, async (state, { root }) => {
    const by = personAt(cli);
    const choice = chooseAction(state, root, words.join(" "), (command) => `\`${command}\``);
    if ("problem" in choice) throw new ProblemError(choice.problem);
    if (choice.action.restore) {
      const message = "A reset takes back commits, and a run in your own folder makes none.";
      throw new ProblemError({
        code: "action.not-here",
        message,
        next: "Undo the files with git, and start a new run.",
      });
    }
    const events = actionEvents(state, root, choice, by);
    if (choice.action.passes === undefined) return events;
    const visit = waitingFor(state, "gate");
    const resolution = resolveAt(state, root, visit, { verb: "approve" }, "");
    if ("problem" in resolution) throw new ProblemError(resolution.problem);
    return [...events, eventFor(visit.path, resolution, { by: [by], via: "person" })];
  });
}

export function cancel(cli: CliContext, id: string, { json }: Options): Promise<number> {
  const problem = {
    code: "run.cancelled",
    message: `The run was cancelled by ${personAt(cli)}.`,
    next: "Its files are still there.",
  };
  return carryOn(cli, id, json, async () => [{ type: "stopped", status: "cancelled", problem }]);
}

/** Holds a run, adds what a command comes to, and works on. A refused command leaves the run untouched. */
async function carryOn(
  cli: CliContext,
  id: string,
  json: boolean | undefined,
  eventsFor: (state: RunState, bundle: Bundle) => Promise<LaterEvent[]>,
): Promise<number> {
  const local = new LocalRun(cli.root, id);
  try {
    const run = local.hold();
    refuseIfMoved(run.state, cli);
    refuseIfEnded(run.state);
    const bundle = compileBundle(run.state.start.workflow, STEP_TYPES);
    const events = await eventsFor(run.state, bundle);
    if (events[0]?.type !== "stopped") refuseIfDisabled(bundle.root, folderProject(cli.root));
    return await drive({ cli, local, run, bundle, events, json });
  } finally {
    local.close();
  }
}
