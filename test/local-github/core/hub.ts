import { randomBytes } from "node:crypto";
import { EventEmitter } from "node:events";
import type { Manifest, Registration } from "../apps/registration.js";
import { Repository, type RepositoryOptions } from "../model/repository.js";
import type { Actor, App, GitHubEvent, Job, Permissions, Role, Run, Skip, Team, User } from "../model/types.js";
import { Deliveries } from "./deliveries.js";
import { Faults, type LoggedRequest } from "./faults.js";
import { type ApiRequest, type ApiResponse, CUT, timestamp } from "./http.js";
import { Quotas } from "./quotas.js";
import { answer } from "./rest.js";
import { Uploads } from "./uploads.js";

export interface HubOptions {
  url?: string;
  /** Epoch milliseconds. */
  now?: () => number;
  /** Checks REST traffic against GitHub's OpenAPI description. By default, only if LOCAL_GITHUB_OPENAPI is 1. */
  openApi?: boolean;
  quotas?: boolean;
}

export interface Violation {
  kind: "route" | "request" | "response" | "crash";
  request: string;
  message: string;
}

interface Signals {
  /** Every event, as it happens and before any fault. */
  event: [GitHubEvent];
  change: [Repository];
  /** An executed job started or ended. */
  job: [Job];
  /** Part of a workflow was not run as written. */
  skip: [Skip];
  /** A run was approved or re-run, and has a new queued attempt. */
  attempt: [Run];
}

const PEOPLE = {
  admin: "admin",
  writer: "write",
  writer2: "write",
  triager: "triage",
  reader: "read",
  outsider: "none",
} as const;

// GitHub numbers each kind from its own sequence, so comparing a comment's id with a review's says nothing of order.
const ID_BASES = { other: 1e3, review: 2e9, comment: 3e9, run: 1e10, event: 2e10, job: 5e10 };

/** GitHub's state and its REST and GraphQL APIs, with no socket, process or file. */
export class Hub extends EventEmitter<Signals> {
  url: string;
  readonly now: () => number;
  readonly checksOpenApi: boolean;
  readonly tokens = {} as Record<keyof typeof PEOPLE, string> & Record<string, string>;
  readonly users = new Map<string, User>();
  readonly teams: Team[] = [];
  readonly repositories = new Map<string, Repository>();
  readonly registrations: Registration[] = [];
  /** Manifests that a person has accepted, by the code that GitHub sent them back with. */
  readonly manifests = new Map<string, Manifest>();
  readonly requests: LoggedRequest[] = [];
  readonly violations: Violation[] = [];
  readonly uploads = new Uploads(this);
  readonly faults: Faults;
  readonly quotas: Quotas;
  readonly deliveries: Deliveries;
  readonly actionsApp: App;
  readonly #actors = new Map<string, Actor>();
  readonly #anonymous: Actor = { kind: "anonymous", user: { id: 0, login: "anonymous", type: "User", role: "none" } };
  #lastId = 0;

  constructor(options: HubOptions = {}) {
    super();
    this.url = options.url ?? "http://github.localhost";
    this.now = options.now ?? Date.now;
    this.checksOpenApi = options.openApi ?? process.env.LOCAL_GITHUB_OPENAPI === "1";
    this.faults = new Faults(this.now);
    this.deliveries = new Deliveries(this.faults);
    this.quotas = new Quotas(this.now);
    this.quotas.enabled = options.quotas ?? true;
    this.actionsApp = { ...this.addApp("github-actions"), id: 15368 };
    this.actionsApp.user.id = 41898282;
    for (const [login, role] of Object.entries(PEOPLE)) this.addUser(login, role);
  }

  nextId(kind: keyof typeof ID_BASES = "other"): number {
    return ID_BASES[kind] + ++this.#lastId;
  }

  timestamp(): string {
    return timestamp(this.now());
  }

  user(login: string): User | undefined {
    return this.users.get(login.toLowerCase());
  }

  repository(fullName: string): Repository | undefined {
    return this.repositories.get(fullName.toLowerCase());
  }

  /** A person as the cause of a change that is made without the API. */
  actor(login: string): Actor {
    const user = this.user(login);
    if (!user) throw new Error(`The local GitHub has no user ${login}; call addUser first`);
    return { kind: "user", user };
  }

  addAccount(login: string, role: Role, type: User["type"]): User {
    const user = { id: this.nextId(), login, type, role };
    this.users.set(login.toLowerCase(), user);
    return user;
  }

  /** Returns the user's token. */
  addUser(login: string, role: Role, { type = "User" }: { type?: "User" | "Bot" } = {}): string {
    const token = this.issueToken({ kind: "user", user: this.addAccount(login, role, type) });
    this.tokens[login] = token;
    return token;
  }

  addTeam(org: string, slug: string, members: string[]): Team {
    const team = { id: this.nextId(), org, slug, members };
    this.teams.push(team);
    return team;
  }

  addApp(slug: string): App {
    return { id: this.nextId(), slug, user: this.addAccount(`${slug}[bot]`, "none", "Bot") };
  }

  addRepository(options: RepositoryOptions): Repository {
    return new Repository(this, options);
  }

  installationToken(app: App, repo: Repository, permissions: Permissions, seconds = 3600): string {
    const expiresAt = this.now() + seconds * 1000;
    return this.issueToken({ kind: "installation", user: app.user, app, repo, permissions, expiresAt });
  }

  /** An App's token has GitHub's long form, with dots and dashes. */
  issueToken(actor: Actor): string {
    const text = randomBytes(32).toString("hex");
    const token =
      "app" in actor ? `ghs_${actor.app.id}_${text}.${text.repeat(5)}.${text}-${text}` : `ghp_${text.slice(0, 36)}`;
    this.#actors.set(token, actor);
    return token;
  }

  revokeToken(token: string): void {
    this.#actors.delete(token);
  }

  /** Nothing for a token that is unknown, expired or has died with its job. */
  authenticate(authorization: string | undefined): Actor | undefined {
    if (!authorization) return this.#anonymous;
    const [scheme = "", value = ""] = authorization.split(/ +/);
    const signer = value.startsWith("ey") && this.registrations.find((registration) => registration.signed(value));
    if (signer) return { kind: "app", user: signer.app.user };
    const candidates = /^basic$/i.test(scheme) ? Buffer.from(value, "base64").toString().split(":") : [value];
    const actor = candidates.map((token) => this.#actors.get(token)).find(Boolean);
    return actor?.kind === "installation" && this.now() >= actor.expiresAt ? undefined : actor;
  }

  hasAudience(): boolean {
    return this.listenerCount("event") + this.deliveries.subscribers.length > 0;
  }

  /** Logs a request and performs it under the faults. */
  async receive(
    actor: Actor | undefined,
    details: Omit<LoggedRequest, "actor" | "job" | "status" | "at">,
    perform: () => ApiResponse | Promise<ApiResponse>,
  ): Promise<ApiResponse> {
    const job = actor?.kind === "job" ? actor.job : undefined;
    const entry: LoggedRequest = {
      ...details,
      actor: actor?.user.login ?? null,
      job: job?.id,
      status: 0,
      at: this.now(),
    };
    this.requests.push(entry);
    const response = await this.faults.apply(entry, job, perform);
    entry.status = response.status;
    entry.bytes = Buffer.byteLength(response.body ?? "");
    return response;
  }

  /** Resolves to `CUT` when a fault cuts the connection. */
  handle(request: ApiRequest): Promise<ApiResponse> {
    const url = new URL(request.url, this.url);
    // GitHub Enterprise Server has the same API under these paths.
    url.pathname = url.pathname.replace(/^\/api(\/v3|(?=\/graphql$))/, "");
    const { method, body, headers } = request;
    const details = { kind: "api", method, path: url.pathname, query: url.search, body } as const;
    // A fault may delay the request until its job has died, so the token is looked at again.
    const perform = (): ApiResponse => answer(this, this.authenticate(headers.authorization), request, url);
    return this.receive(this.authenticate(headers.authorization), details, perform);
  }

  readonly fetch = async (input: string | URL | Request, init: RequestInit = {}): Promise<Response> => {
    const source = input instanceof Request ? new Request(input, init) : undefined;
    const response = await this.handle({
      method: (source?.method ?? init.method ?? "GET").toUpperCase(),
      url: source?.url ?? String(input),
      headers: Object.fromEntries(source?.headers ?? new Headers(init.headers)),
      body: source ? await source.text() : init.body?.toString(),
    });
    if (response === CUT) throw new TypeError("fetch failed", { cause: new Error("other side closed") });
    if (response.status === 302 && init.redirect !== "manual") return this.fetch(response.headers.location as string);
    const result = new Response(response.body ?? null, response);
    return Object.defineProperty(result, "url", { value: source?.url ?? String(input) });
  };

  /** Resolves when no event is on its way and no job is running. */
  settled(): Promise<void> {
    return this.deliveries.settled();
  }
}
