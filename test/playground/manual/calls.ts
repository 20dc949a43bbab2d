import { EventEmitter, once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { fileURLToPath } from "node:url";
import { decode, encode, exchangeMessages } from "./messages.mjs";

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));

export interface CallDetails {
  prompt: string;
  folder: string;
  feature?: string;
  model?: string;
  readOnly: boolean;
  /** The calls of the session that this one continues or forks. */
  earlierCalls: string[];
}

export type OnOutput = (stream: "stdout" | "stderr", bytes: Buffer | string) => void;

export interface RunningCommand {
  write(bytes: Buffer | string): void;
  endInput(): void;
  stop(): void;
  exited: Promise<number>;
}

export class CallOverError extends Error {}

/** One call of the manual agent, which waits in its step's sandbox. */
export class Call {
  /** `ended` means that the agent went away unanswered. */
  state: "open" | "finished" | "ended" = "open";
  readonly #commands = new Map<number, { onOutput: OnOutput; exit(code: number): void }>();
  readonly #closed: Promise<void>;
  readonly #startedAt = Date.now();
  #seconds = 0;

  constructor(
    readonly number: number,
    readonly details: CallDetails,
    private readonly send: (message: object) => void,
    socket: Socket,
  ) {
    this.#closed = new Promise((resolve) =>
      socket.on("close", () => {
        if (this.state === "open") this.state = "ended";
        this.#seconds = Math.round((Date.now() - this.#startedAt) / 1000);
        resolve();
      }),
    );
    send({ type: "accepted", number });
  }

  receive({ type, id, stream, data, code }) {
    if (type === "finished") this.state = "finished";
    if (type === "output") this.#commands.get(id)?.onOutput(stream, decode(data));
    if (type === "exit") this.#commands.get(id)?.exit(code);
  }

  whyOver() {
    if (this.state === "finished") return `Call ${this.number} has had its answer.`;
    const causes = "a time limit passed, or the run was cancelled, paused or reset";
    return `Call ${this.number} ended unanswered after ${this.#seconds} seconds: ${causes}.`;
  }

  assertOpen() {
    if (this.state !== "open") throw new CallOverError(this.whyOver());
  }

  /** Runs a program as a child of the agent. `exited` rejects if the call ends first. */
  start(argv: string[], onOutput: OnOutput): RunningCommand {
    this.assertOpen();
    const id = this.#commands.size;
    const exited = new Promise<number>((exit, reject) => {
      this.#commands.set(id, { onOutput, exit });
      this.#closed.then(() => reject(new CallOverError(this.whyOver())));
    });
    this.send({ type: "start", id, argv });
    return {
      write: (bytes) => this.send({ type: "input", id, data: encode(bytes) }),
      endInput: () => this.send({ type: "endInput", id }),
      stop: () => this.send({ type: "stop", id }),
      exited,
    };
  }

  /** With code 0 the text is the agent's answer, and otherwise its error. */
  async finish(text: string, code: number) {
    this.assertOpen();
    this.send({ type: "finish", text, code });
    await this.#closed;
    if (this.state !== "finished") throw new CallOverError(this.whyOver());
  }
}

/** Takes the manual agent's calls on a loopback port, and emits `call` for each. */
export class ManualCalls extends EventEmitter {
  readonly all: Call[] = [];
  readonly #server = createServer({ noDelay: true }, (socket) => this.#accept(socket));

  async listen() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    return this;
  }

  /** For `startStage`. The sandbox shows each file that the command names. */
  get stageOptions() {
    const { port } = this.#server.address() as AddressInfo;
    const command = [process.execPath, here("agent.mjs"), String(port), here("command.mjs"), here("messages.mjs")];
    return { command, ports: [port], sandbox: true };
  }

  get open() {
    return this.all.filter(({ state }) => state === "open");
  }

  #accept(socket: Socket) {
    let call: Call | undefined;
    const send = exchangeMessages(socket, (message) => {
      if (call) return call.receive(message);
      if (message.type !== "call") return socket.destroy();
      call = new Call(this.all.length + 1, message.details, send, socket);
      this.all.push(call);
      this.emit("call", call);
    });
  }
}
