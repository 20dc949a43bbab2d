import type { Command } from "commander";
import { type Dispatch, JSON_OPTION } from "./run-commands.js";

export function addSpecCommands(program: Command, dispatch: Dispatch): void {
  program.commandsGroup("Specs:");
  program
    .command("inspect")
    .description("show a spec's requirements, criteria, tasks, parallel runs and steering")
    .option("--feature <name>", "the spec's name or folder, if there are several")
    .option(...JSON_OPTION)
    .action(dispatch(() => import("./commands/specs-inspect.js"), "inspect"));
}
