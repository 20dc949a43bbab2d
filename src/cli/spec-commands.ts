import type { Command } from "commander";
import { type Dispatch, JSON_OPTION } from "./run-commands.js";

const REF_OPTION = ["--ref <commit>", "read the evidence from this branch or commit"] as const;

export function addSpecCommands(program: Command, dispatch: Dispatch): void {
  const command = (name: string, description: string): Command =>
    program
      .command(name)
      .description(description)
      .option("--feature <name>", "the spec's name or folder, if there are several")
      .option(...JSON_OPTION);

  program.commandsGroup("Specs:");
  command("inspect", "show a spec's requirements, criteria, tasks, parallel runs and steering").action(
    dispatch(() => import("./commands/specs-inspect.js"), "inspect"),
  );
  command("report", "show which criteria are green, and what each tick rests on")
    .option(...REF_OPTION)
    .action(dispatch(() => import("./commands/specs-report.js"), "report"));
  command("verify", "run each criterion's test again, where it was red and where it turned green")
    .option(...REF_OPTION)
    .option("--task <id>", "only this task; a tick without evidence gets tests written for it")
    .action(dispatch(() => import("./commands/specs-verify.js"), "verify"));
}
