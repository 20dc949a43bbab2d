import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { connect, createServer, type Server, type Socket } from "node:net";
import { createEgress, splice } from "./egress.js";

/** Above Linux's range of ephemeral ports, so that no forwarded port has it. */
const PROXY_PORT = 61080;
const MAX_CONNECTIONS = 256;

const PROXY = `http://127.0.0.1:${PROXY_PORT}`;
const DIRECT = "localhost,127.0.0.1,::1";
const JAVA = ["http", "https"].map((to) => `-D${to}.proxyHost=127.0.0.1 -D${to}.proxyPort=${PROXY_PORT}`).join(" ");

const PROXY_ENV = {
  HTTP_PROXY: PROXY,
  HTTPS_PROXY: PROXY,
  NO_PROXY: DIRECT,
  http_proxy: PROXY,
  https_proxy: PROXY,
  no_proxy: DIRECT,
  GRADLE_OPTS: JAVA,
  MAVEN_OPTS: `${JAVA} -Daether.connector.http.useSystemProperties=true`,
};

/** A program's variables with the proxy's. A project's own Java options must not cost it the proxy. */
export function addProxy(env: Readonly<Record<string, string>>): Record<string, string> {
  const javaOptions = (["GRADLE_OPTS", "MAVEN_OPTS"] as const)
    .filter((name) => env[name] !== undefined)
    .map((name) => [name, `${env[name]} ${PROXY_ENV[name]}`]);
  return { ...PROXY_ENV, ...env, ...Object.fromEntries(javaOptions) };
}

/** One program's ways out of its network namespace. */
export interface Gateway {
  /** Each has a Unix socket of that name in the folder. */
  ports: number[];
  blocked: ReadonlySet<string>;
  close(): void;
}

export async function openGateway(
  folder: string,
  hosts: readonly string[],
  ports: readonly number[],
): Promise<Gateway> {
  const blocked = new Set<string>();
  const servers = new Map<number, Server>(ports.map((port) => [port, forwardTo(port)]));
  servers.set(PROXY_PORT, createEgress(hosts, blocked));
  const open = new Set<Socket>();
  // A socket's path may have 107 bytes, however deep the folder lies.
  const handle = openSync(folder, "r");
  for (const [port, server] of servers) {
    server.maxConnections = MAX_CONNECTIONS;
    server.on("connection", (socket) => open.add(socket.on("close", () => open.delete(socket))));
    await once(server.listen(`/proc/self/fd/${handle}/${port}`), "listening");
  }
  const close = (): void => {
    for (const server of servers.values()) server.close();
    for (const socket of open) socket.destroy();
    closeSync(handle);
  };
  return { ports: [...servers.keys()], blocked, close };
}

function forwardTo(port: number): Server {
  return createServer({ allowHalfOpen: true }, (near) =>
    splice(near, connect({ host: "127.0.0.1", port, allowHalfOpen: true, noDelay: true })),
  );
}
