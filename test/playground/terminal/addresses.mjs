import { fileURLToPath } from "node:url";

export const PLAY = fileURLToPath(new URL("../play.mjs", import.meta.url));

/** Holds a link to the socket of each playground that was started from this checkout, named for its port. */
export const SOCKET_LINKS = fileURLToPath(new URL("../../../.playground", import.meta.url));

/** `run` and `push` pass on their command's own code too. */
export const EXIT = { refused: 1, usage: 2, atRest: 3, timeout: 124, noCall: 125 };
