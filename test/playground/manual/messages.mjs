// The terminal's commands, the playground and the manual agent talk in lines of JSON. Bytes travel as base64.
import { createInterface } from "node:readline";

/** Of one command's input, and of its output. Both are held in memory while the other side is slow. */
export const MAX_STREAM_BYTES = 64 * 2 ** 20;

export const encode = (bytes) => Buffer.from(bytes).toString("base64");
export const decode = (text) => Buffer.from(text, "base64");

/** Calls `receive` with each message, and returns the function that sends one. Bad input closes the socket. */
export function exchangeMessages(socket, receive) {
  createInterface({ input: socket })
    .on("error", () => socket.destroy())
    .on("line", (line) => {
      try {
        receive(JSON.parse(line));
      } catch (error) {
        socket.destroy(error);
      }
    });
  return (message, sent) => void socket.write(`${JSON.stringify(message)}\n`, sent);
}
