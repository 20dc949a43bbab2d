import { Octokit } from "@octokit/rest";
import { type Clock, PassingFault, retrying } from "../../retry.js";

export interface Api {
  octokit: Octokit;
  repo: { owner: string; repo: string };
  graphql<Data>(query: string, variables: Record<string, unknown>): Promise<Data>;
  /** For a request that must not be made twice: before each new try, `find` looks whether the last one landed. */
  createOnce<T>(create: (request: { once: true }) => Promise<T>, find: () => Promise<T | undefined>): Promise<T>;
}

export interface ApiOptions {
  token(): string;
  fullName: string;
  apiUrl: string;
  graphqlUrl: string;
  clock: Clock;
  fetch?: Transport;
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

interface HttpError extends Error {
  status?: number;
  response?: { headers: Record<string, string | undefined> };
}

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
/** The primary limit resets within the hour. Waiting for it is cheaper than losing the job's work. */
const LONGEST_WAIT_MS = 61 * 60_000;

export function createApi({ token, fullName, apiUrl, graphqlUrl, clock, fetch = globalThis.fetch }: ApiOptions): Api {
  const silent = { debug() {}, info() {}, warn() {}, error() {} };
  const octokit = new Octokit({
    baseUrl: apiUrl,
    userAgent: "towpath",
    request: { fetch: readingWhole(fetch) },
    log: silent,
  });
  const waitFor = (error: Error, backoff: number): number | undefined => {
    const wait = rateLimitWait(error, clock.now(), backoff) ?? (isOutage(error) ? backoff : undefined);
    return wait !== undefined && wait <= LONGEST_WAIT_MS ? wait : undefined;
  };
  octokit.hook.wrap("request", (send, options) => {
    const attempt = async (): Promise<Awaited<ReturnType<typeof send>>> => {
      Object.assign(options.headers, { authorization: `token ${token()}`, "x-github-api-version": "2022-11-28" });
      options.request = { ...options.request, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) };
      const response = await send(options);
      if (options.url === graphqlUrl) throwIfPassing(response);
      return response;
    };
    return options.request?.once ? attempt() : retrying(clock, waitFor, attempt);
  });
  const [owner = "", repo = ""] = fullName.split("/");
  return {
    octokit,
    repo: { owner, repo },
    graphql: (query, variables) => octokit.graphql({ ...variables, query, url: graphqlUrl }),
    createOnce: (create, find) =>
      retrying(clock, waitFor, async (attempt) => (attempt > 1 ? await find() : undefined) ?? create({ once: true })),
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
  return isOutage(error as Error) || rateLimitWait(error as Error, new Date(0), 0) !== undefined;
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

/** https://docs.github.com/rest/using-the-rest-api/best-practices-for-using-the-rest-api#handle-rate-limit-errors-appropriately */
function rateLimitWait(error: HttpError, now: Date, backoff: number): number | undefined {
  if (error.status !== 403 && error.status !== 429) return undefined;
  const headers = error.response?.headers ?? {};
  if (headers["retry-after"] !== undefined) return Number(headers["retry-after"]) * 1000;
  if (headers["x-ratelimit-remaining"] === "0") {
    return Math.max(0, Number(headers["x-ratelimit-reset"]) * 1000 - now.getTime()) + 1000;
  }
  return error.status === 429 || /rate limit/i.test(error.message) ? backoff * 120 : undefined;
}
