import { Command, CommanderError } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { ProblemError } from "../problem.js";
import { readCliContext } from "./context.js";
import { addProjectCommands } from "./project-commands.js";
import { addRunCommands, type Dispatch } from "./run-commands.js";
import { addSetupCommands } from "./setup-commands.js";
import { addSpecCommands } from "./spec-commands.js";
import { describeProblem, tell } from "./terminal.js";

const REFUSED = 1;
const USAGE_ERROR = 2;

/** Runs one command and returns its exit code. */
export async function main(args: string[], dist: string): Promise<number> {
  let exitCode = 0;
  const dispatch: Dispatch =
    (load, name) =>
    async (...given) => {
      const cli = readCliContext(dist);
      const handler = (await load())[name] as (...args: unknown[]) => number | undefined;
      exitCode = (await handler(cli, ...given)) ?? 0;
    };
  const program = new Command("towpath")
    .description("Runs spec-driven workflows, Spec Kit's among them.")
    .version(manifest.version)
    // `add` has a --version of its own.
    .enablePositionalOptions()
    .showHelpAfterError("Add --help to see the usage.")
    .exitOverride();
  addRunCommands(program, dispatch);
  addSetupCommands(program, dispatch);
  addSpecCommands(program, dispatch);
  addProjectCommands(program, dispatch);
  try {
    await program.parseAsync(args, { from: "user" });
    return exitCode;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : USAGE_ERROR;
    if (error instanceof ProblemError) tell(describeProblem(error.problem));
    else if (error instanceof Error && "syscall" in error)
      tell(`Error: ${error.message}\nMend that, and give the command again.`);
    else throw error;
    return REFUSED;
  }
}
