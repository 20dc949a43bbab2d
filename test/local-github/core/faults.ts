import type { Refusal } from "../git/push-checks.js";
import type { GitHubEvent, Job } from "../model/types.js";
import { type ApiResponse, CUT, HttpError, jsonResponse } from "./http.js";
import { primaryLimitError, secondaryLimitError } from "./quotas.js";

export interface LoggedRequest {
  /** `push` is the request that carries a push's refs and objects; `git` is every other request that git makes. */
  kind: "api" | "git" | "push" | "lfs";
  /** A login, or null for bad credentials. */
  actor: string | null;
  job?: number;
  method: string;
  path: string;
  query: string;
  /** The text of an API request. */
  body?: string;
  /** The refs that a push names. */
  refs?: string[];
  /** 0 while there is no answer, and when the connection was cut. */
  status: number;
  /** The length of the answer's body. */
  bytes?: number;
  at: number;
}

interface Repeats {
  /** The first match to act on, counted from 1. */
  nth?: number;
  /** How many matches in a row to act on; 1 unless given. */
  times?: number;
}

export interface RequestMatch extends Repeats {
  kind?: LoggedRequest["kind"];
  method?: string;
  /** A string matches any part of the path. */
  path?: string | RegExp;
  actor?: string;
  /** A job's id, or true for any job. */
  job?: number | true;
  where?: (request: LoggedRequest) => boolean;
}

export type RequestFault =
  | { status: number; message?: string; after?: boolean }
  | { graphql: { type?: string; message: string } }
  | { rateLimit: "primary" | "secondary"; seconds?: number }
  | { cut: "before" | "after" }
  | { kill: "before" | "after" }
  | { before?: (request: LoggedRequest) => unknown; after?: (request: LoggedRequest) => unknown; run: true };

/** GitHub gives this with status 200 and no type. */
export const GRAPHQL_TIMEOUT = {
  message: "Something went wrong while executing your query. This may be the result of a timeout.",
};

/** https://github.com/cli/cli/issues/13635 */
export const WORKFLOW_CHECK_TIMEOUT =
  "Unable to determine if workflow can be created or updated due to timeout; `workflows` scope may be required.";

/** An event's name, or `name.action`, or a test. */
export type EventMatch = string | ((event: GitHubEvent) => boolean);

export interface Rule {
  /** How often the fault has struck. */
  hits: number;
  remove(): void;
}

interface Armed<Subject, Effect> {
  matches: (subject: Subject) => boolean;
  effect: Effect;
  skip: number;
  times: number;
  rule: Rule;
}

class Rules<Subject, Effect> {
  readonly armed = new Set<Armed<Subject, Effect>>();

  add(matches: (subject: Subject) => boolean, effect: Effect, { nth = 1, times = 1 }: Repeats): Rule {
    const rule = { hits: 0, remove: () => void this.armed.delete(entry) };
    const entry: Armed<Subject, Effect> = { matches, effect, skip: nth - 1, times, rule };
    this.armed.add(entry);
    return rule;
  }

  strike(subject: Subject): Effect | undefined {
    const due = [...this.armed].filter((entry) => entry.matches(subject) && entry.skip-- <= 0)[0];
    if (due && ++due.rule.hits >= due.times) due.rule.remove();
    return due?.effect;
  }
}

export class Faults {
  readonly #requests = new Rules<LoggedRequest, RequestFault>();
  readonly #events = new Rules<GitHubEvent, "hold" | "drop" | "double">();
  readonly #pushes = new Rules<string, Refusal>();
  readonly #now: () => number;
  /** No page of a list is longer, whatever `per_page` asks. Only the `Link` header tells that more follow. */
  longestPage = 100;
  #held: { event: GitHubEvent; deliver: () => void }[] = [];

  constructor(now: () => number) {
    this.#now = now;
  }

  onRequest(match: RequestMatch, fault: RequestFault): Rule {
    const { kind, method, path, actor, job, where } = match;
    const matches = (request: LoggedRequest): boolean =>
      (!kind || request.kind === kind) &&
      (!method || request.method === method) &&
      (!path || (typeof path === "string" ? request.path.includes(path) : path.test(request.path))) &&
      (!actor || request.actor === actor) &&
      (!job || (job === true ? request.job !== undefined : request.job === job)) &&
      (!where || where(request));
    return this.#requests.add(matches, fault, match);
  }

  /** Refuses to update the refs that match, with `reason` in git's brackets. A string matches any part of the name. */
  refusePush(ref: string | RegExp, reason: string, repeats: Repeats = {}): Rule {
    const matches = (name: string): boolean => (typeof ref === "string" ? name.includes(ref) : ref.test(name));
    return this.#pushes.add(matches, { reason, lines: [] }, repeats);
  }

  /** Asked once for each ref of a push. */
  strikePush(ref: string): Refusal | undefined {
    return this.#pushes.strike(ref);
  }

  #onEvent(effect: "hold" | "drop" | "double", match: EventMatch | undefined, repeats: Repeats): Rule {
    const matches = (event: GitHubEvent): boolean =>
      typeof match === "string"
        ? match === event.name || match === `${event.name}.${event.action}`
        : (match?.(event) ?? true);
    return this.#events.add(matches, effect, repeats);
  }

  /** Holds every matching event until `release`. */
  holdEvents(match?: EventMatch): Rule {
    return this.#onEvent("hold", match, { times: Infinity });
  }

  dropEvents(match?: EventMatch, repeats: Repeats = {}): Rule {
    return this.#onEvent("drop", match, repeats);
  }

  doubleEvents(match?: EventMatch, repeats: Repeats = {}): Rule {
    return this.#onEvent("double", match, repeats);
  }

  get held(): GitHubEvent[] {
    return this.#held.map(({ event }) => event);
  }

  /** Stops holding, and delivers what `arrange` returns: it may reorder, repeat and leave out. */
  release(arrange: (events: GitHubEvent[]) => GitHubEvent[] = (events) => events): void {
    for (const { effect, rule } of this.#events.armed) if (effect === "hold") rule.remove();
    const held = new Map(this.#held.map(({ event, deliver }) => [event, deliver]));
    this.#held = [];
    for (const event of arrange([...held.keys()])) held.get(event)?.();
  }

  /** Ends every fault and delivers what was held. */
  clear(): void {
    this.#requests.armed.clear();
    this.#events.armed.clear();
    this.#pushes.armed.clear();
    this.longestPage = 100;
    this.release();
  }

  copiesOf(event: GitHubEvent, deliver: () => void): { now: number; dropped: boolean } {
    const effect = this.#events.strike(event);
    if (effect === "hold") this.#held.push({ event, deliver });
    return { now: effect === undefined ? 1 : effect === "double" ? 2 : 0, dropped: effect === "drop" };
  }

  async apply(
    request: LoggedRequest,
    job: Job | undefined,
    perform: () => ApiResponse | Promise<ApiResponse>,
  ): Promise<ApiResponse> {
    const fault = this.#requests.strike(request);
    if (!fault) return perform();
    if ("run" in fault) {
      await fault.before?.(request);
      const response = await perform();
      await fault.after?.(request);
      return response;
    }
    if ("rateLimit" in fault) {
      const reset = Math.ceil(this.#now() / 1000) + (fault.seconds ?? 1);
      return (
        fault.rateLimit === "primary" ? primaryLimitError(1000, reset) : secondaryLimitError(fault.seconds)
      ).toResponse();
    }
    if ("graphql" in fault) return jsonResponse(200, { data: null, errors: [fault.graphql] });
    if ("status" in fault) {
      if (fault.after) await perform();
      return new HttpError(fault.status, fault.message ?? "Server Error").toResponse();
    }
    if (("kill" in fault ? fault.kill : fault.cut) === "after") await perform();
    if ("kill" in fault) job?.kill();
    return CUT;
  }
}
