import { type Command, InvalidArgumentError } from "commander";
import type { Budget } from "../engine/events.js";

/** Makes a command's action from an export of a module, which is loaded only if that command is given. */
export type Dispatch = <Module>(
  load: () => Promise<Module>,
  name: keyof Module,
) => (...args: unknown[]) => Promise<void>;

export const JSON_OPTION = ["--json", "print the result as one JSON object"] as const;
const INPUT_OPTION = ["-i, --input <key=value>", "give an input; may be repeated", collect] as const;
const FRESH_OPTION = ["--fresh", "have the agent start a new session for this"] as const;
const KEEP_OPTION = ["--keep", "the work done before the approved files changed still holds"] as const;
const GATE_OPTION = ["--gate <id>", "refuse unless the run waits at this gate"] as const;

export function addRunCommands(program: Command, dispatch: Dispatch): void {
  const later = (): Promise<typeof import("./commands/carry-on.js")> => import("./commands/carry-on.js");
  const command = (usage: string, description: string): Command =>
    program
      .command(usage)
      .description(description)
      .option(...JSON_OPTION);

  program.commandsGroup("Runs:");
  command("run <workflow>", "start a workflow, given by id, file or URL")
    .option(...INPUT_OPTION)
    .action(dispatch(() => import("./commands/run.js"), "run"));
  command("resume <run>", "carry on with a paused, failed or killed run")
    .option(...INPUT_OPTION)
    .option("--budget <limit=number>", "set the run's cost, calls or minutes limit; may be repeated", budget)
    .action(dispatch(later, "resume"));
  command("status [run]", "show one run, or list them all")
    .option("--repo <owner/name>", "show the board of a repository on GitHub")
    .option("--all", "with --repo, include the runs of closed issues")
    .action(dispatch(() => import("./commands/status.js"), "status"));
  for (const [usage, description, name] of [
    ["approve <run> [comment...]", "approve the gate that a run waits at", "approve"],
    ["reject <run> [reason...]", "reject it", "reject"],
    ["revise <run> <request...>", "have the agent change its work, then return to the gate", "revise"],
    ["choose <run> <option> [comment...]", "pick one of the gate's own options", "choose"],
  ] as const) {
    const decision = command(usage, description).option(...GATE_OPTION);
    if (name === "reject" || name === "revise") decision.option(...FRESH_OPTION);
    else decision.option(...KEEP_OPTION);
    decision.action(dispatch(later, name));
  }
  command("answer <run> <answer...>", "answer an agent's questions: 1b 2: keep both").action(dispatch(later, "answer"));
  command("act <run> <action...>", "take one of the workflow's own actions")
    .option(...FRESH_OPTION)
    .action(dispatch(later, "act"));
  command("cancel <run>", "end a run for good").action(dispatch(later, "cancel"));
  command("definition <run>", "print the workflow that a run was started with, as JSON").action(
    dispatch(() => import("./commands/definition.js"), "definition"),
  );
  program
    .command("log <run>")
    .description("show all that happened in a run")
    .option("--repo <owner/name>", "the run is that of an issue or pull request on GitHub, given by its number")
    .option("--output", "include what each step printed")
    .option("--json", "print the journal's events, one JSON object a line")
    .action(dispatch(() => import("./commands/log.js"), "log"));
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function budget(text: string, earlier: Partial<Budget> = {}): Partial<Budget> {
  const [, limit, amount] = /^\s*(cost|calls|minutes)\s*=\s*\$?(\d{1,9}(?:\.\d+)?)\s*$/i.exec(text) ?? [];
  if (!limit) throw new InvalidArgumentError("Write cost=50, calls=100 or minutes=300.");
  return { ...earlier, [limit.toLowerCase()]: Number(amount) };
}
