import { EventEmitter } from "node:events";
import type { OnOutput, RunningCommand } from "../manual/calls.js";
import { decode, encode } from "../manual/messages.mjs";
import { EXIT } from "./addresses.mjs";

/** A refusal, which the player sees as one message and an exit code. */
export class PlayError extends Error {
  constructor(
    message: string,
    readonly exitCode: number = EXIT.usage,
  ) {
    super(message);
  }
}

/** The streams and the environment of one `play` process. */
export class Terminal {
  exitCode = 0;
  readonly #input = new EventEmitter();

  constructor(
    private readonly send: (message: object) => void,
    /** Aborted when the process goes away, as on Ctrl-C. */
    readonly gone: AbortSignal,
    readonly env: Record<string, string>,
    /** Set when standard input is a keyboard. */
    readonly screen?: { rows: number; columns: number },
  ) {}

  receive({ type, data }) {
    if (type === "input") this.#input.emit("data", decode(data));
    if (type === "endInput") this.#input.emit("end");
  }

  readonly write: OnOutput = (stream, bytes) => this.send({ type: "output", stream, data: encode(bytes) });

  print(text: string) {
    this.write("stdout", `${text}\n`);
  }

  warn(text: string) {
    this.write("stderr", `${text}\n`);
  }

  /** All of standard input. It never resolves for a player who goes away, so half a text is never used. */
  readInput() {
    if (this.screen) this.warn("Type the text, then Ctrl-D on a line of its own.");
    const chunks: Buffer[] = [];
    this.#input.on("data", (bytes) => chunks.push(bytes));
    this.send({ type: "readInput" });
    return new Promise<Buffer>((resolve) => this.#input.once("end", () => resolve(Buffer.concat(chunks))));
  }

  /** A text that was given as an argument, or else on standard input. */
  async readText(given: string | undefined) {
    if (given !== undefined) return given;
    const text = String(await this.readInput());
    if (text === "") throw new PlayError("Give the text as an argument, or on standard input.");
    return text;
  }

  /** Gives a command this terminal's input, and ends it when the player goes away. `raw` passes on every key. */
  async attach(command: RunningCommand, raw = false) {
    this.gone.addEventListener("abort", command.stop);
    if (this.gone.aborted) command.stop();
    // An agent's commands have no keyboard, and must not wait for one.
    if (this.screen && !raw) command.endInput();
    else {
      this.#input.on("data", command.write).on("end", command.endInput);
      this.send({ type: "readInput", raw });
    }
    try {
      return await command.exited;
    } finally {
      this.gone.removeEventListener("abort", command.stop);
      this.#input.removeAllListeners();
      this.send({ type: "stopInput" });
    }
  }
}
