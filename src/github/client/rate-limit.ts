import type { Problem } from "../../problem.js";
import { PassingFault } from "../../retry.js";

export interface HttpError extends Error {
  status?: number;
  response?: { headers: Headers };
}

type Headers = Record<string, string | number | undefined>;

/** The share of the hour's requests that is kept for answering people and for showing what has been done. */
const RESERVE = 0.1;

/** GitHub takes no request for longer than is worth waiting. */
export class RateLimited extends PassingFault {
  constructor(
    readonly until: Date,
    cause: Error,
  ) {
    super(`GitHub's rate limit is used up until ${until.toISOString().slice(11, 16)} UTC.`, { cause });
  }

  toProblem(next: string): Problem {
    return { code: "github.rate-limit", message: this.message, next };
  }
}

/** What GitHub has said of one token's limits. */
export class RateLimit {
  /** When each budget that is down to its reserve is renewed. REST and GraphQL have one each. */
  private readonly low = new Map<unknown, Date>();
  private refusal?: RateLimited;
  /** Told of each answer that leaves no more than the reserve. */
  onLow?: () => void;

  constructor(private readonly now: () => Date) {}

  /** Set for as long as GitHub has said that it takes no request. */
  get block(): RateLimited | undefined {
    return this.refusal && this.refusal.until > this.now() ? this.refusal : undefined;
  }

  /** Set while no more than the reserve is left. Nothing new should be begun before then. */
  get lowUntil(): Date | undefined {
    const times = [...this.low.values(), this.refusal?.until ?? []].flat().filter((until) => until > this.now());
    return times.length > 0 ? new Date(Math.max(...times.map(Number))) : undefined;
  }

  noteHeaders(headers: Headers = {}): void {
    const isLow = Number(headers["x-ratelimit-remaining"]) < Number(headers["x-ratelimit-limit"]) * RESERVE;
    if (!isLow) return;
    this.low.set(headers["x-ratelimit-resource"], resetOf(headers));
    this.onLow?.();
  }

  /** Returns the error to throw in place of this one, which has outlasted every try. */
  noteFailure(error: Error): Error {
    const wait = rateLimitWait(error, this.now());
    if (wait === undefined) return error;
    this.refusal = new RateLimited(new Date(this.now().getTime() + wait), error);
    return this.refusal;
  }
}

/**
 * Undefined for an error that is no rate limit.
 * https://docs.github.com/rest/using-the-rest-api/best-practices-for-using-the-rest-api#handle-rate-limit-errors-appropriately
 */
export function rateLimitWait(error: HttpError, now: Date, backoff = 500): number | undefined {
  if (error.status !== 403 && error.status !== 429) return undefined;
  const headers = error.response?.headers ?? {};
  if (headers["retry-after"] !== undefined) return Number(headers["retry-after"]) * 1000;
  if (headers["x-ratelimit-remaining"] === "0") return Math.max(1000, resetOf(headers).getTime() - now.getTime());
  return error.status === 429 || /rate limit/i.test(error.message) ? backoff * 120 : undefined;
}

/** A second late, since GitHub gives whole seconds. */
function resetOf(headers: Headers): Date {
  return new Date((Number(headers["x-ratelimit-reset"]) + 1) * 1000);
}
