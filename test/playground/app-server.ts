import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { parse } from "yaml";
import { type Hub, Registration } from "../local-github/index.js";
import { ROOT } from "./stage.js";

export const APP_ID = 77;

export async function freeAddress() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return `http://127.0.0.1:${port}`;
}

/** The App as its manifest describes it, with the webhook where Probot's manifest flow puts it. */
export function register(hub: Hub, url: string) {
  const manifest = parse(readFileSync(join(ROOT, "app.yml"), "utf8"));
  return new Registration(hub, { ...manifest, hook_attributes: { url: `${url}/` } }, APP_ID);
}

/** `towpath serve` as a process of its own, to which the local GitHub is an Enterprise Server. */
export function spawnServe(hub: Hub, url: string, env: Record<string, string | undefined>) {
  const folder = mkdtempSync(join(tmpdir(), "towpath-app-"));
  const { hostname: HOST, port: PORT } = new URL(url);
  const child = spawn(process.execPath, [join(ROOT, "dist/cli/towpath.cjs"), "serve"], {
    cwd: folder,
    env: { HOST, PORT, GHE_PROTOCOL: "http", GHE_HOST: new URL(hub.url).host, ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  const lines: string[] = [];
  const exit = once(child, "close").then(([code]) => {
    rmSync(folder, { recursive: true, force: true });
    return code as number | null;
  });
  for (const input of [child.stdout, child.stderr]) createInterface({ input }).on("line", (line) => lines.push(line));
  return {
    url,
    folder,
    pid: child.pid,
    lines,
    exit,
    /** Waits for a line of the log. */
    async logged(text: string) {
      while (!lines.some((line) => line.includes(text))) {
        if (child.exitCode !== null) throw new Error(`The server has exited:\n${lines.join("\n")}`);
        await sleep(20);
      }
    },
    stop(signal: NodeJS.Signals = "SIGTERM") {
      child.kill(signal);
      return exit;
    },
  };
}

export async function startAppServer(registration: Registration, env: Record<string, string> = {}) {
  const { hub, app, manifest, privateKey, webhookSecret } = registration;
  const url = new URL(manifest.hook_attributes.url).origin;
  const credentials = { APP_ID: String(app.id), PRIVATE_KEY: privateKey, WEBHOOK_SECRET: webhookSecret };
  const server = spawnServe(hub, url, { ...credentials, LOG_LEVEL: "debug", ...env });
  const waiting = () =>
    fetch(`${url}/healthz`)
      .then(async (response) => ((await response.json()) as { waiting: number }).waiting)
      .catch(() => 0);
  registration.idle = async () => {
    while ((await waiting()) > 0) await sleep(25);
  };
  await server.logged(env.LOG_LEVEL ? "Listening" : "Caught up");
  return server;
}

export type AppServer = Awaited<ReturnType<typeof startAppServer>>;
