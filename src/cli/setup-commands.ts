import type { Command } from "commander";
import type { Dispatch } from "./run-commands.js";

export function addSetupCommands(program: Command, dispatch: Dispatch): void {
  program.commandsGroup("GitHub:");
  program
    .command("init")
    .description("install or upgrade Towpath's GitHub Action in this repository")
    .action(dispatch(() => import("./commands/init.js"), "init"));
}
