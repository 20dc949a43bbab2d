import type { Command } from "commander";
import { EXIT_UNAVAILABLE } from "../../../src/runtime/agents/command.js";
import type { Call } from "../manual/calls.js";
import { EXIT } from "./addresses.mjs";
import { toArgv, wholeNumber } from "./arguments.js";
import type { Player } from "./player.js";
import { playInShell } from "./shell.js";
import { PlayError, type Terminal } from "./terminal.js";

const WRITE_FILE = 'mkdir -p -- "$(dirname -- "$1")" && cat > "$1"';

export function addAgentCommands(program: Command, terminal: Terminal, player: Player) {
  const onCall = (name: string) =>
    program.command(name).option("--call <number>", "the call, if not the one that was shown last", wholeNumber());

  program
    .command("wait")
    .description("wait for an agent's prompt or until nothing is running, and print what is new")
    .option("--call <number>", "wait for this call, and not for the oldest that has no answer", wholeNumber())
    .option("--rest", "ignore prompts, as after /cancel")
    .option("--timeout <seconds>", "give up after this long", wholeNumber())
    .action(async ({ call: number, rest, timeout }) => {
      if (number && player.calls?.all[number - 1]) player.findCall(number);
      const isWanted = (call: Call) => !rest && (!number || call.number === number);
      const limit = new AbortController();
      const timer = timeout && setTimeout(() => limit.abort(), timeout * 1000);
      terminal.gone.addEventListener("abort", () => limit.abort());
      const turn = await player.waitForTurn(isWanted, limit.signal).finally(() => clearTimeout(timer));
      // The news is kept for the next `wait`.
      if (terminal.gone.aborted) return;
      terminal.write("stdout", await player.news.take());
      if (turn === "aborted") throw new PlayError(`After ${timeout} seconds, ${player.news.running()}`, EXIT.timeout);
      terminal.print(turn === "rest" ? await player.news.atRest() : player.show(turn));
      if (turn === "rest") terminal.exitCode = EXIT.atRest;
    });

  onCall("run")
    .description("run a command in the step's sandbox")
    .argument("<command...>", "a script for bash in one argument, or a program and its arguments")
    .option("--timeout <seconds>", "end the command after this long", wholeNumber())
    .passThroughOptions()
    .action(async (words, { call, timeout }) => {
      const command = player.findCall(call).start(toArgv(words), terminal.write);
      let isLate = false;
      const giveUp = () => {
        isLate = true;
        command.stop();
      };
      const timer = timeout && setTimeout(giveUp, timeout * 1000);
      terminal.exitCode = await terminal.attach(command).finally(() => clearTimeout(timer));
      if (isLate) throw new PlayError(`The command was ended after ${timeout} seconds.`, EXIT.timeout);
    });

  onCall("write")
    .description("write standard input to a file in the step's sandbox")
    .argument("<path>")
    .action(async (path, options) => {
      const call = player.findCall(options.call);
      const content = await terminal.readInput();
      const command = call.start(["sh", "-c", WRITE_FILE, "write", path], terminal.write);
      command.write(content);
      command.endInput();
      terminal.exitCode = await command.exited;
      if (terminal.exitCode === 0) terminal.print(`Wrote ${content.length} bytes to ${path}.`);
    });

  onCall("answer")
    .description("end the call with the agent's last message")
    .argument("[text]", "default: standard input")
    .action(async (text, options) => {
      const call = player.findCall(options.call);
      await call.finish(await terminal.readText(text), 0);
      terminal.print(`Answered call ${call.number}.`);
    });

  onCall("fail")
    .description("end the call as an agent that failed")
    .argument("[message]", "what the agent prints as its error", "")
    .option("--code <number>", `the agent's exit code; ${EXIT_UNAVAILABLE} is an outage`, wholeNumber(255), 1)
    .action(async (message, options) => {
      const call = player.findCall(options.call);
      await call.finish(message, options.code);
      terminal.print(`Call ${call.number} failed with exit code ${options.code}.`);
    });

  program
    .command("shell")
    .description("for a person: show each prompt as it comes, and open a shell in its sandbox")
    .action(() => playInShell(terminal, player));
}
