import type { IncomingMessage, ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { Probot, ProbotOctokit, Server } from "probot";
import { EXCHANGE_PATH } from "../github/client/grant.js";
import { CatchUp } from "./catch-up.js";
import { EVENTS, type Event } from "./events.js";
import { Exchange } from "./exchange.js";
import { GitHubApp } from "./github-app.js";
import { Inbox } from "./inbox.js";
import { Recovery } from "./recovery.js";
import { Repositories } from "./repositories.js";
import type { Settings } from "./settings.js";

const WEBHOOK_PATH = "/api/github/webhooks";
const HEALTH_PATH = "/healthz";
/** GitHub sends no larger payload, and Probot reads one whole before it can check the signature. */
const MAX_BODY_BYTES = 25 * 2 ** 20;
const CATCH_UP_EVERY_MS = 2 * 60_000;
/** Within the 30 seconds that a container commonly gets. */
const GRACE_MS = 25_000;

/** Serves until `stop` aborts, then finishes what it has taken on. Returns whether all of that was done. */
export async function serve(
  settings: Settings,
  catalogFolder: string,
  log: Logger,
  stop: AbortSignal,
): Promise<boolean> {
  const { appId, host, port, webhookProxy, webhookPath = WEBHOOK_PATH } = settings;
  const options = {
    appId,
    privateKey: String(settings.privateKeys[0].export({ type: "pkcs8", format: "pem" })),
    secret: settings.webhookSecret,
    baseUrl: settings.apiUrl,
    // Probot spaces all writes a second apart, which would queue every repository's tokens behind each other.
    Octokit: ProbotOctokit.defaults((given: object) => ({ ...given, throttle: { enabled: false } })),
  };
  const server = new Server({ host, port, webhookPath, webhookProxy, log, Probot: Probot.defaults(options) });
  let parts!: { inbox: Inbox; catchUp: CatchUp; recovery: Recovery };
  await server.load(async (probot, { addHandler }) => {
    const app = await GitHubApp.connect(await probot.auth(), settings, webhookPath);
    const repositories = new Repositories(app, catalogFolder);
    const inbox = new Inbox(app, repositories, log);
    const exchange = new Exchange(app, repositories);
    parts = { inbox, catchUp: new CatchUp(app, inbox), recovery: new Recovery(app, inbox) };
    probot.on([...EVENTS], (context) => inbox.receive(context as Event));
    addHandler(async (request, response) => {
      const route = `${request.method} ${request.url}`;
      if (route === `GET ${HEALTH_PATH}`) return reply(response, 200, { status: "ok", waiting: inbox.waiting });
      if (route !== `POST ${EXCHANGE_PATH}`) return false;
      const { status, body } = await exchange.grant(request.headers.authorization?.replace(/^bearer /i, "") ?? "");
      if (status !== 200) log.warn(`A token was refused: ${body.message}`);
      return reply(response, status, body);
    });
    log.info(
      { bot: app.bot, url: app.url },
      `Set a repository up with: towpath init --app-url ${app.url} --app-id ${appId}`,
    );
  });
  const http = await server.start();
  // Longer than a load balancer's usual minute, or it may send a delivery down a connection that is being closed.
  http.keepAliveTimeout = 65_000;
  http.prependListener("request", (request) => admit(request, webhookPath));

  const { inbox, catchUp, recovery } = parts;
  const round = async (): Promise<void> => {
    const warn = (error: Error): void => log.warn(`Could not catch up: ${error.message}`);
    const recovered = await recovery.round().catch(warn);
    const redelivered = await catchUp.round(Date.now()).catch(warn);
    log[recovered || redelivered ? "info" : "debug"]({ recovered, redelivered }, "Caught up");
  };
  const stopped = new Promise((done) => stop.addEventListener("abort", done));
  while (!stop.aborted)
    await Promise.race([stopped, round().then(() => sleep(CATCH_UP_EVERY_MS, null, { ref: false }))]);

  log.info({ waiting: inbox.waiting }, "Stopping");
  const closing = setInterval(() => http.closeIdleConnections(), 50);
  await Promise.race([server.stop().then(() => inbox.drained()), sleep(GRACE_MS, null, { ref: false })]);
  clearInterval(closing);
  if (inbox.waiting > 0) log.error({ waiting: inbox.waiting }, "These events are left to the next copy that starts.");
  return inbox.waiting === 0;
}

function admit(request: IncomingMessage, webhookPath: string): void {
  // Probot's manifest flow registers the bare address as the webhook's.
  if (request.method === "POST" && request.url === "/") request.url = webhookPath;
  let bytes = 0;
  request.on("data", (chunk: Buffer) => {
    bytes += chunk.length;
    if (bytes > MAX_BODY_BYTES) request.destroy();
  });
}

function reply(response: ServerResponse, status: number, body: object): true {
  response.writeHead(status, { "content-type": "application/json", "cache-control": "no-store" });
  response.end(JSON.stringify(body));
  return true;
}
