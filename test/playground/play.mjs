#!/usr/bin/env node
// Sends its arguments and standard input to a running playground, which carries out the command: see terminal/.
// It is plain JavaScript with no dependency, because a player starts it hundreds of times.
import { once } from "node:events";
import { existsSync, readdirSync, readlinkSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { decode, encode, exchangeMessages, MAX_STREAM_BYTES } from "./manual/messages.mjs";
import { EXIT, SOCKET_LINKS } from "./terminal/addresses.mjs";

const { stdin, stdout, stderr, env } = process;

function quit(message) {
  console.error(message);
  process.exit(EXIT.usage);
}

/** A playground that was killed has left its link behind. */
async function tryToConnect(port) {
  try {
    const socket = connect(readlinkSync(join(SOCKET_LINKS, port)));
    await once(socket, "connect");
    return [{ port, socket }];
  } catch {
    return [];
  }
}

async function findPlayground() {
  const wanted = env.TOWPATH_PLAYGROUND;
  const known = existsSync(SOCKET_LINKS) ? readdirSync(SOCKET_LINKS) : [];
  const running = (await Promise.all(known.filter((port) => !wanted || port === wanted).map(tryToConnect))).flat();
  if (running.length === 1) return running[0].socket;
  if (running.length === 0) {
    const where = wanted ? `on port ${wanted}` : "from this checkout";
    quit(`No playground is running ${where}. Start one with: npm run playground -- --agent manual --detach`);
  }
  const ports = running.map(({ port }) => port).join(", ");
  quit(`Several playgrounds are running. Set TOWPATH_PLAYGROUND to the port of yours: ${ports}.`);
}

let inputBytes = 0;
function sendInput(bytes) {
  inputBytes += bytes.length;
  if (inputBytes > MAX_STREAM_BYTES) quit(`The input is longer than ${MAX_STREAM_BYTES / 2 ** 20} MiB.`);
  send({ type: "input", data: encode(bytes) });
}

const handlers = {
  output: ({ stream, data }) => process[stream].write(decode(data)),
  readInput({ raw }) {
    if (raw) stdin.setRawMode(true);
    stdin.on("data", sendInput).resume();
    stdin.once("end", () => send({ type: "endInput" }));
  },
  stopInput() {
    if (stdin.isRaw) stdin.setRawMode(false);
    stdin.off("data", sendInput).removeAllListeners("end").pause();
  },
  exit({ code }) {
    process.exitCode = code;
  },
};

// As in `play log 7 | head`.
stdout.on("error", () => process.exit());
const socket = await findPlayground();
const send = exchangeMessages(socket, (message) => handlers[message.type](message));
socket.on("close", () => {
  if (process.exitCode === undefined) quit("The playground has stopped.");
  stdout.write("", () => stderr.write("", () => process.exit()));
});
const screen = stdin.isTTY ? { rows: stdout.rows || 24, columns: stdout.columns || 80 } : undefined;
send({ type: "command", args: process.argv.slice(2), env, screen });
