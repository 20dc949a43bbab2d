import type { RunCommand } from "../../engine/commands.js";
import type { Intent } from "../../engine/decide.js";
import type { Budget } from "../../engine/events.js";
import type { RunState } from "../../engine/state.js";
import { STEP_TYPES } from "../../methods/step-registry.js";
import { ProblemError } from "../../problem.js";
import { folderProject } from "../../runtime/journal/folder-project.js";
import { compileBundle } from "../../workflow/compile.js";
import type { Bundle } from "../../workflow/model.js";
import type { Json } from "../../workflow/value.js";
import type { CliContext } from "../context.js";
import { personAt, planLocally, refuseIfEnded, refuseIfMoved, refuseIfOtherGate } from "../decisions.js";
import { type Drive, drive } from "../drive.js";
import { completeInputs, typedInputs } from "../inputs.js";
import { LocalRun } from "../local-runs/run.js";
import { readConfig, refuseIfDisabled } from "../settings.js";

interface Options {
  json?: boolean;
  gate?: string;
  fresh?: boolean;
  keep?: boolean;
  input?: string[];
  budget?: Partial<Budget>;
}

export function resume(cli: CliContext, id: string, { input, budget, json }: Options): Promise<number> {
  const typed = typedInputs(input);
  return carryOn(cli, id, json, async (state, { root }) => {
    const project = folderProject(cli.root);
    const config = await readConfig(project);
    const { given } = completeInputs(root, typed, { project, config, stored: state.inputs });
    return { kind: "retry", inputs: given, config: config as unknown as Json, budget };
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
  { gate, fresh, keep, json }: Options,
): Promise<number> {
  return carryOn(cli, id, json, (state) => {
    refuseIfOtherGate(state, gate);
    return { kind: "decide", intent, text: [...(keep ? ["--keep"] : []), ...words].join(" "), fresh };
  });
}

export function answer(cli: CliContext, id: string, words: string[], { json }: Options): Promise<number> {
  return carryOn(cli, id, json, () => ({ kind: "answer", text: words.join(" ") }));
}

export function act(cli: CliContext, id: string, words: string[], { fresh, json }: Options): Promise<number> {
  return carryOn(cli, id, json, () => ({
    kind: "act",
    text: words.join(" "),
    fresh,
    spell: (command) => `\`${command}\``,
  }));
}

export function cancel(cli: CliContext, id: string, { json }: Options): Promise<number> {
  return carryOn(cli, id, json, () => ({ kind: "cancel", because: `${personAt(cli)} asked for it` }));
}

/** A failed check refuses an approval only for the files that it ran on, and the person may have fixed those since. */
function planOrDoubt(
  state: RunState,
  { root }: Bundle,
  command: RunCommand,
  cli: CliContext,
): Pick<Drive, "events" | "refusal"> {
  try {
    return { events: planLocally(state, root, command, cli).events };
  } catch (error) {
    if (error instanceof ProblemError && error.problem.code === "gate.checks-failing")
      return { events: [], refusal: error };
    throw error;
  }
}

/** Holds a run, adds what a command comes to, and works on. A refused command leaves the run untouched. */
async function carryOn(
  cli: CliContext,
  id: string,
  json: boolean | undefined,
  commandFor: (state: RunState, bundle: Bundle) => RunCommand | Promise<RunCommand>,
): Promise<number> {
  const local = new LocalRun(cli.root, id);
  try {
    const run = local.hold();
    refuseIfMoved(run.state, cli);
    refuseIfEnded(run.state);
    const bundle = compileBundle(run.state.start.workflow, STEP_TYPES);
    const command = await commandFor(run.state, bundle);
    const planned = planOrDoubt(run.state, bundle, command, cli);
    if (command.kind !== "cancel") refuseIfDisabled(bundle.root, folderProject(cli.root));
    return await drive({ cli, local, run, bundle, ...planned, json });
  } finally {
    local.close();
  }
}
