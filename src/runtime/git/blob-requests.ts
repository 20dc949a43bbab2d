import { once } from "node:events";
import { openSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { quote } from "shlex";

/*
 * How a step's git, which has no token and no network, gets an old file. It asks its promisor remote, whose remote
 * helper is a pipe to a socket of Towpath's. No object travels that way: it appears in the folder that the step's git
 * borrows its objects from. https://git-scm.com/docs/gitremote-helpers
 */

const SOCKET = "requests";
const PIPE = `process.stdin.pipe(require("net").connect("${SOCKET}")).on("close", () => process.exit()).pipe(process.stdout)`;

/** Returns whether all of them are there now. */
type SupplyBlobs = (blobs: readonly string[]) => Promise<boolean>;

/** The part of a step's git configuration that has it ask at this folder's socket. */
export function configureBlobRequests(folder: string): string {
  const helper = `!cd ${quote(folder)} && NODE_OPTIONS= exec ${quote(process.execPath)} -e ${quote(PIPE)}`;
  return [
    '[remote "towpath-history"]\n\turl = towpath::history\n\tpromisor = true\n\tpartialCloneFilter = blob:none\n',
    `\tskipFetchAll = true\n[alias]\n\tremote-towpath = ${JSON.stringify(helper)}\n`,
  ].join("");
}

/** Listens for as long as the process lives, and does not keep it alive. */
export async function serveBlobRequests(folder: string, supply: SupplyBlobs): Promise<void> {
  // A socket's path may have 107 bytes, however deep the folder lies.
  const place = process.platform === "linux" ? `/proc/self/fd/${openSync(folder, "r")}` : folder;
  const server = createServer((socket) => {
    socket.unref().on("error", () => {});
    answer(socket, supply)
      // Git prints a line that it did not expect.
      .catch((error: Error) => socket.write(`${error.message.replaceAll("\n", " ")}\n`))
      .finally(() => socket.end());
  });
  await once(server.listen(join(place, SOCKET)).unref(), "listening");
}

async function answer(socket: Socket, supply: SupplyBlobs): Promise<void> {
  const wanted: string[] = [];
  for await (const line of createInterface({ input: socket })) {
    const [command, object = ""] = line.split(" ");
    if (command === "capabilities") socket.write("fetch\noption\n\n");
    else if (command === "option") socket.write("ok\n");
    else if (command === "fetch") wanted.push(object);
    else if (command === "list" || (wanted.length > 0 && (await supply(wanted.splice(0))))) socket.write("\n");
    else return;
  }
}
