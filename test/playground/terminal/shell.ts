import { once } from "node:events";
import { quote } from "shlex";
import { type Call, CallOverError } from "../manual/calls.js";
import type { Player } from "./player.js";
import { PlayError, type Terminal } from "./terminal.js";

/** In the agent's HOME, which is new for each call and is no part of the work tree. */
const FOLDER = '"$HOME"/.play';

const HELP = `You are in the step's sandbox. Besides its programs, you have:
  prompt           show the prompt again
  answer [text]    end the call; without a text, type or pipe one in
  fail [message]   end the call as an agent that failed
  exit             leave the call open`;

/** `answer` and `fail` leave the agent's exit code and its text in a file, and end the shell even from a pipeline. */
const startUpFile = (call: Call) => `
PS1='call ${call.number} \\W\\$ '
prompt() { cat ${FOLDER}/prompt; }
finish() { printf '%s\\n%s\\n' "$1" "$2" > ${FOLDER}/outcome && kill -HUP $$; }
fail() { finish 1 "$*"; }
answer() {
  local text="$*"
  if [ $# = 0 ]; then
    [ -t 0 ] && echo 'Type the answer, then Ctrl-D on a line of its own.'
    text=$(cat) || return
  fi
  finish 0 "$text"
}
`;

async function runScript(call: Call, script: string, input = "") {
  const printed: Buffer[] = [];
  const command = call.start(["sh", "-c", script], (stream, bytes) => {
    if (stream === "stdout") printed.push(Buffer.from(bytes));
  });
  command.write(input);
  command.endInput();
  await command.exited;
  return String(Buffer.concat(printed));
}

/** Returns whether the player ended the call. */
async function playCall(call: Call, terminal: Terminal, { rows, columns }: { rows: number; columns: number }) {
  await runScript(call, `mkdir -p ${FOLDER} && cat > ${FOLDER}/prompt`, call.details.prompt);
  await runScript(call, `cat > ${FOLDER}/bashrc`, startUpFile(call));
  const term = quote(terminal.env.TERM ?? "xterm");
  const bash = `stty rows ${rows} cols ${columns}; TERM=${term} exec bash --rcfile ${FOLDER}/bashrc`;
  // `script` gives the shell a terminal inside the sandbox, so that editors and completion work.
  await terminal.attach(call.start(["script", "--quiet", "--command", bash, "/dev/null"], terminal.write), true);
  const [code, ...lines] = (await runScript(call, `cat ${FOLDER}/outcome`)).split("\n");
  if (code) await call.finish(lines.join("\n"), Number(code));
  return Boolean(code);
}

/** Plays one call after another, until the player leaves. */
export async function playInShell(terminal: Terminal, player: Player) {
  const { screen, gone } = terminal;
  player.requireCalls();
  if (!screen) throw new PlayError("`play shell` needs a terminal. A script can use `play wait` and `play run`.");
  terminal.print("Waiting for a prompt. Ctrl-C leaves.");
  while (!gone.aborted) {
    const turn = await player.waitForTurn(() => true, gone);
    if (turn === "aborted") return;
    // Before anything is awaited, so that a job which starts meanwhile is not missed.
    const nextJob = turn === "rest" && once(player.stage.github, "job", { signal: gone }).catch(() => {});
    terminal.write("stdout", await player.news.take());
    if (turn === "rest") {
      terminal.print(`${await player.news.atRest()}\nAct as a person, on the page or in another terminal.`);
      await nextJob;
      continue;
    }
    terminal.print(`${player.show(turn)}\n\n${HELP}\n`);
    try {
      if (!(await playCall(turn, terminal, screen))) return terminal.print(`Call ${turn.number} is still open.`);
      terminal.print(`\nCall ${turn.number} is over. Waiting for the next prompt.`);
    } catch (error) {
      if (!(error instanceof CallOverError)) throw error;
      terminal.print(`\n${error.message}`);
    }
  }
}
