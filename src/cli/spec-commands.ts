import type { Command } from "commander";
import type { Dispatch } from "./run-commands.js";

export function addSpecCommands(_program: Command, _dispatch: Dispatch): void {}
