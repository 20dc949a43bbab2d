import { once } from "node:events";
import { mkdtempSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { Octokit } from "@octokit/rest";
import type { RunnerOptions } from "./actions/job-machine.js";
import { Runner } from "./actions/runner.js";
import { type ApiRequest, type ApiResponse, CUT } from "./core/http.js";
import { Hub, type HubOptions } from "./core/hub.js";
import { UPLOAD_PATH } from "./core/uploads.js";
import { createBareRepository } from "./git/bare-repository.js";
import { LFS_PATH, LfsServer } from "./git/lfs.js";
import { GIT_PATH, serveGit } from "./git/smart-http.js";
import { HostedRepository } from "./hosted-repository.js";
import type { Settings } from "./model/repository.js";
import type { Job, Skip } from "./model/types.js";

export interface LocalGitHubOptions extends Omit<HubOptions, "url">, Partial<RunnerOptions> {
  /** Every new repository starts with these Actions secrets. */
  secrets?: Record<string, string>;
  port?: number;
}

/** The hub on a loopback socket, with real git and an Actions runner. */
export class LocalGitHub extends Hub {
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), "local-github-")));
  /** Read each time a step starts, so a test may change it between jobs. */
  readonly runnerEnv: Record<string, string>;
  readonly #options: LocalGitHubOptions;
  readonly #lfs = new LfsServer(this);
  readonly #runner: Runner;
  readonly #server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    this.#serve(request, response).catch(() => response.destroy());
  });

  constructor(options: LocalGitHubOptions) {
    super(options);
    this.#options = options;
    this.runnerEnv = { ...options.runnerEnv };
    const { cancelGraceMs = [7500, 2500] } = options;
    this.#runner = new Runner(this, join(this.folder, "jobs"), { runnerEnv: this.runnerEnv, cancelGraceMs });
  }

  get jobs(): Job[] {
    return this.#runner.jobs;
  }

  /** What was not run as written, in order. */
  get skips(): Skip[] {
    return this.#runner.skips;
  }

  async listen(): Promise<void> {
    await once(this.#server.listen(this.#options.port ?? 0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  async #serve(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const body = await buffer(incoming);
    const url = new URL(incoming.url ?? "/", this.url);
    const request = { method: incoming.method, url: url.href, headers: incoming.headers } as ApiRequest;
    let response: ApiResponse;
    if (GIT_PATH.test(url.pathname)) response = await serveGit(this, request, url, body);
    else if (LFS_PATH.test(url.pathname)) response = await this.#lfs.serve(request, url, body);
    else if (UPLOAD_PATH.test(url.pathname)) response = this.uploads.serve(request, url);
    else response = await this.handle({ ...request, body: body.toString() || undefined });
    if (response === CUT) outgoing.destroy();
    else outgoing.writeHead(response.status, response.headers).end(response.body);
  }

  gitDirOf(owner: string, name: string): string {
    return join(this.folder, "repositories", owner, `${name}.git`);
  }

  async createRepository(options: {
    owner: string;
    name: string;
    from: string;
    settings?: Partial<Settings>;
  }): Promise<HostedRepository> {
    const gitDir = this.gitDirOf(options.owner, options.name);
    const defaultBranch = await createBareRepository(gitDir, options.from);
    const repo = new HostedRepository(this, gitDir, { ...options, defaultBranch });
    repo.secrets = { ...this.#options.secrets };
    return repo;
  }

  tokenOf(login: string): string {
    const token = this.tokens[login];
    if (!token) throw new Error(`The local GitHub has no user ${login}; call addUser first`);
    return token;
  }

  client(login: string): Octokit {
    return this.clientFor(this.tokenOf(login));
  }

  clientFor(token: string): Octokit {
    const quiet = (): void => {};
    return new Octokit({
      auth: token,
      baseUrl: this.url,
      log: { debug: quiet, info: quiet, warn: quiet, error: quiet },
    });
  }

  /** Kills running jobs and removes every file. */
  async stop(): Promise<void> {
    this.#runner.stop();
    const closed = new Promise((done) => this.#server.close(done));
    this.#server.closeAllConnections();
    try {
      await Promise.all([closed, this.settled()]);
    } finally {
      await rm(this.folder, { recursive: true, force: true, maxRetries: 5 });
    }
  }
}

export async function startLocalGitHub(options: LocalGitHubOptions = {}): Promise<LocalGitHub> {
  const github = new LocalGitHub(options);
  await github.listen();
  return github;
}
