import { Octokit } from "@octokit/rest";
import { type Clock, PassingFault, retrying } from "../../retry.js";
import { type HttpError, RateLimit, rateLimitWait } from "./rate-limit.js";
import { SHARED_ADDRESSES, SharedReads } from "./shared-reads.js";

export interface Api {
  octokit: Octokit;
  repo: { owner: string; repo: string };
  graphql<Data>(query: string, variables: Record<string, unknown>): Promise<Data>;
  /** For a request that must not be made twice: before each new try, `find` looks whether the last one landed. */
  createOnce<T>(create: (request: { once: true }) => Promise<T>, find: () => Promise<T | undefined>): Promise<T>;
  rateLimit: RateLimit;
  sharedReads: SharedReads;
}

export interface ApiOptions {
  token(): string;
  fullName: string;
  apiUrl: string;
  graphqlUrl: string;
  clock: Clock;
  fetch?: Transport;
  /** A longer wait for a rate limit is thrown as `RateLimited`. */
  longestWaitMs?: number;
  sharedAddresses?: readonly RegExp[];
  log?(line: string): void;
}

/** As much of `fetch` as is needed here. */
export type Transport = (
  url: string,
  init: RequestInit,
) => Promise<
  Pick<Response, "url" | "status" | "arrayBuffer"> & {
    headers: Iterable<[string, string]> & Pick<Map<string, unknown>, "get">;
  }
>;

interface GraphqlError {
  type?: string;
  message: string;
  extensions?: { code?: string };
}

/** The statuses that REST would give for these types of GraphQL error. Any other type is a refusal. */
const GRAPHQL_STATUSES: Record<string, number> = {
  RATE_LIMITED: 429,
  RATE_LIMIT: 429,
  INTERNAL: 500,
  SERVICE_UNAVAILABLE: 503,
  TIMEOUT: 504,
};

const REQUEST_TIMEOUT_MS = 30_000;
/** Enough for the limits that GitHub counts by the minute. A new job would cost a runner about as long. */
const LONGEST_WAIT_MS = 2 * 60_000;

export function createApi(settings: ApiOptions): Api {
  const { token, fullName, apiUrl, graphqlUrl, clock, fetch = globalThis.fetch, log } = settings;
  const { longestWaitMs = LONGEST_WAIT_MS, sharedAddresses = SHARED_ADDRESSES } = settings;
  const silent = { debug() {}, info() {}, warn() {}, error() {} };
  const octokit = new Octokit({
    baseUrl: apiUrl,
    userAgent: "towpath",
    request: { fetch: readingWhole(fetch) },
    log: silent,
  });
  const rateLimit = new RateLimit(() => clock.now());
  const waitFor = (error: Error, backoff: number): number | undefined => {
    const wait = rateLimitWait(error, clock.now(), backoff);
    if (wait === undefined) return isOutage(error) ? backoff : undefined;
    if (wait > longestWaitMs) return undefined;
    log?.(`GitHub's rate limit asks for a wait of ${Math.ceil(wait / 1000)} s.`);
    return wait;
  };
  // GitHub may ban a client that goes on asking while it is limited.
  const persist = async <T>(attempt: (number: number) => Promise<T>): Promise<T> => {
    if (rateLimit.block) throw rateLimit.block;
    return retrying(clock, waitFor, attempt).catch((error) => Promise.reject(rateLimit.noteFailure(error)));
  };
  octokit.hook.after("request", ({ headers }) => rateLimit.noteHeaders(headers));
  octokit.hook.error("request", (error) => {
    rateLimit.noteHeaders((error as HttpError).response?.headers);
    throw error;
  });
  octokit.hook.wrap("request", (send, options) => {
    const attempt = async (): Promise<Awaited<ReturnType<typeof send>>> => {
      Object.assign(options.headers, { authorization: `token ${token()}`, "x-github-api-version": "2022-11-28" });
      options.request = { ...options.request, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) };
      const response = await send(options);
      if (options.url === graphqlUrl) throwIfPassing(response);
      return response;
    };
    return options.request?.once ? attempt() : persist(attempt);
  });
  const [owner = "", repo = ""] = fullName.split("/");
  return {
    octokit,
    repo: { owner, repo },
    graphql: (query, variables) => octokit.graphql({ ...variables, query, url: graphqlUrl }),
    createOnce: (create, find) =>
      persist(async (attempt) => (attempt > 1 ? await find() : undefined) ?? create({ once: true })),
    rateLimit,
    sharedReads: new SharedReads(octokit, sharedAddresses),
  };
}

/** GraphQL reports its rate limit and its outages in the body of a 200. */
function throwIfPassing(response: { data?: { errors?: GraphqlError[] } }): void {
  for (const { type, message, extensions } of response.data?.errors ?? []) {
    // A time-out has no type. Nor has a mistake in the query, but that has a code.
    const status = type === undefined && !extensions?.code ? 500 : GRAPHQL_STATUSES[type ?? ""];
    if (status) throw Object.assign(new Error(message), { status, response });
  }
}

/** Octokit takes an answer that breaks off for an empty one, which could read as "no access" or "no configuration". */
function readingWhole(transport: Transport): (url: string, init: RequestInit) => Promise<object> {
  return async (url, init) => {
    const response = await transport(url, init);
    const bytes = await response.arrayBuffer();
    const { status, headers } = response;
    return {
      url: response.url,
      status,
      headers,
      arrayBuffer: async () => bytes,
      text: async () => new TextDecoder().decode(bytes),
    };
  };
}

export function statusOfError(error: unknown): number | undefined {
  return (error as HttpError).status;
}

/** GitHub understood the request and will never grant it, as opposed to being busy or away. */
export function isRefusal(error: unknown): boolean {
  if ((error as Error).name === "GraphqlResponseError") return true;
  const status = statusOfError(error) ?? 0;
  return status >= 400 && !isPassing(error);
}

/** GitHub was busy or away, or the token had run out. An error that is neither this nor a refusal is Towpath's own. */
export function isPassing(error: unknown): boolean {
  if (error instanceof PassingFault || statusOfError(error) === 401) return true;
  return isOutage(error as Error) || rateLimitWait(error as Error, new Date(0)) !== undefined;
}

/** A page can be short, or even empty, and still not be the last. */
export function hasNextPage({ headers }: { headers: { link?: string } }): boolean {
  return headers.link?.includes('rel="next"') ?? false;
}

/** For a catch clause: undefined for a refusal, and anything else thrown on. */
export function ifRefused(error: unknown): undefined {
  if (!isRefusal(error)) throw error;
  return undefined;
}

/** For a catch clause: undefined for a 404 or 410, and anything else thrown on. */
export function ifMissing(error: unknown): undefined {
  if (statusOfError(error) !== 404 && statusOfError(error) !== 410) throw error;
  return undefined;
}

/** Octokit reports a broken connection or a time-out as a 500 too. */
function isOutage(error: HttpError): boolean {
  return (error.status ?? 0) >= 500 || error.status === 408;
}
