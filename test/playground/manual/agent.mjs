// The command agent of `--agent manual`. It runs in a step's sandbox, hands its prompt to the playground on the loopback
// port that is its first argument, and runs the player's commands until it is given an answer.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { startCommand } from "./command.mjs";
import { decode, encode, exchangeMessages } from "./messages.mjs";

const SIGN_OF_LIFE_MS = 30_000;

// So that a player's `pkill node` leaves it alone.
process.title = "manual-agent";

const { env } = process;
const prompt = await text(process.stdin);
/** A session is the list of the calls that were made in it. */
const sessionFile = `${env.TOWPATH_SESSION_DIR}/calls`;
const commands = new Map();
let lastSignOfLife = Date.now();

/** Towpath ends an agent that prints no line for `idle_minutes`. That should strike only a player who has gone away. */
function showLife() {
  if (Date.now() - lastSignOfLife < SIGN_OF_LIFE_MS) return;
  lastSignOfLife = Date.now();
  process.stdout.write("\n");
}

const handlers = {
  accepted: ({ number }) => appendFileSync(sessionFile, `${number}\n`),
  async start({ id, argv }) {
    const command = startCommand(argv, (stream, bytes) => send({ type: "output", id, stream, data: encode(bytes) }));
    commands.set(id, command);
    send({ type: "exit", id, code: await command.exited });
    commands.delete(id);
  },
  input: ({ id, data }) => commands.get(id)?.write(decode(data)),
  endInput: ({ id }) => commands.get(id)?.endInput(),
  stop: ({ id }) => commands.get(id)?.stop(),
  finish({ text, code }) {
    const stream = code === 0 ? process.stdout : process.stderr;
    stream.write(text, () => send({ type: "finished" }, () => process.exit(code)));
  },
};

const socket = connect({ host: "127.0.0.1", port: Number(process.argv[2]), noDelay: true });
const send = exchangeMessages(socket, (message) => {
  showLife();
  handlers[message.type](message);
});
socket.on("close", () => {
  console.error("The manual agent cannot reach the playground. Is its port still listed under network.ports?");
  process.exit(1);
});
send({
  type: "call",
  details: {
    prompt,
    folder: process.cwd(),
    feature: env.SPECIFY_FEATURE_DIRECTORY,
    model: env.TOWPATH_MODEL,
    readOnly: env.TOWPATH_READ_ONLY === "1",
    earlierCalls: existsSync(sessionFile) ? readFileSync(sessionFile, "utf8").trim().split("\n") : [],
  },
});
