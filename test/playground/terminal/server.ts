import { once } from "node:events";
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { Command, CommanderError } from "commander";
import { CallOverError, type ManualCalls } from "../manual/calls.js";
import { exchangeMessages } from "../manual/messages.mjs";
import type { Stage } from "../stage.js";
import { EXIT, SOCKET_LINKS } from "./addresses.mjs";
import { addAgentCommands } from "./agent-commands.js";
import { addPeopleCommands } from "./people-commands.js";
import { Player } from "./player.js";
import { PlayError, Terminal } from "./terminal.js";

const EXIT_CODES = `
Exit codes:
  0    Done. From wait: an agent's prompt was shown
  ${EXIT.refused}    GitHub or git refused
  ${EXIT.usage}    Wrong usage, or no playground
  ${EXIT.atRest}    From wait: nothing is running, so it is a person's turn
  ${EXIT.timeout}  --timeout passed
  ${EXIT.noCall}  The agent's call is over, or there is none
run and push pass on their command's exit code.`;

async function carryOut(args: string[], terminal: Terminal, player: Player, stop: () => Promise<void>) {
  const program = new Command("play")
    .description("Plays the agent and the people in a running playground.")
    .exitOverride()
    .enablePositionalOptions()
    .configureOutput({
      writeOut: (text) => terminal.write("stdout", text),
      writeErr: (text) => terminal.write("stderr", text),
    })
    .addHelpText("after", EXIT_CODES);
  addAgentCommands(program.commandsGroup("As the agent:"), terminal, player);
  addPeopleCommands(program.commandsGroup("As a person:"), terminal, player.stage);
  program.commandsGroup("Other:").command("stop").description("stop the playground and remove its files").action(stop);
  program.helpCommand("help [command]", "show a command's options");
  try {
    await program.parseAsync(args, { from: "user" });
    return terminal.exitCode;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT.usage;
    if (error instanceof CallOverError) {
      terminal.warn(`${error.message} \`play wait\` shows what came of it.`);
      return EXIT.noCall;
    }
    terminal.warn((error as Error).message);
    return error instanceof PlayError ? error.exitCode : EXIT.refused;
  }
}

/** Serves `play` on a socket in the stage's folder, which only this user can open. `play stop` ends the process. */
export async function serveTerminal(stage: Stage, calls?: ManualCalls) {
  const player = new Player(stage, calls);
  const server = createServer((socket) => {
    const gone = new AbortController();
    socket.on("close", () => gone.abort());
    let terminal: Terminal | undefined;
    let isStopped = false;
    const stop = async () => {
      await stage.stop();
      isStopped = true;
    };
    const send = exchangeMessages(socket, (message) => {
      if (terminal) return terminal.receive(message);
      terminal = new Terminal(send, gone.signal, message.env, message.screen);
      carryOut(message.args, terminal, player, stop).then((code) =>
        send({ type: "exit", code }, () => (isStopped ? process.exit() : socket.end())),
      );
    });
  });
  const path = join(stage.folder, "play.sock");
  await once(server.listen(path), "listening");

  const link = join(SOCKET_LINKS, new URL(stage.github.url).port);
  mkdirSync(SOCKET_LINKS, { recursive: true });
  rmSync(link, { force: true });
  symlinkSync(path, link);
  process.once("exit", () => rmSync(link, { force: true }));
}
