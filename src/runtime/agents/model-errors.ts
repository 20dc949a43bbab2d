import type { IncomingHttpHeaders } from "node:http";

/** Why a model's API refused a request. The status alone does not tell: no credit is a 400, a 402 or a 429. */
export interface ModelError {
  cause: "key" | "credit" | "quota" | "subscription" | "rate" | "outage" | "model" | "context" | "other";
  /** Absent for an error in the middle of a stream, and where a CLI does not pass it on. */
  status?: number;
  /** The vendor's own words. */
  detail: string;
  /** When the vendor says that the limit or the outage ends. */
  endsAt?: Date;
}

const MAX_DETAIL_LENGTH = 1000;

/** The words of the APIs, and of the CLIs that reword them. The first match decides. */
const WORDINGS: readonly [ModelError["cause"], RegExp][] = [
  ["credit", /credit.balance|credits are depleted|insufficient credits|billing_error/i],
  ["subscription", /usage_limit_reached|usage limit reached|hit your (\w+ )?limit/i],
  ["quota", /insufficient_quota|(spend|usage)_limit_(exceeded|reached)|API usage limits|spend(ing)? (cap|limit)/i],
  // Google says "exceeded your current quota" of a minute's limit too, and names the period in the details.
  ["quota", /PerDay|daily quota/i],
  ["rate", /PerMinute|Please retry in|rate.?limit/i],
  ["quota", /exceeded your current quota|Quota exceeded\. Check your plan/i],
  ["context", /prompt is too long|context.(length|window|limit)|request_too_large|input token count.{0,40} exceeds/i],
  ["model", /model_?not_?found|(^|")model: |not a valid model|issue with the selected model/i],
  ["model", /\bmodels?\b.{0,120}?(not found|does not exist|no longer available)/i],
  ["key", /API_KEY_INVALID/],
  ["outage", /overloaded|server_error|api_error|high demand|stream disconnected|"(UNAVAILABLE|INTERNAL)"/i],
];

const STATUSES: Record<number, ModelError["cause"]> = {
  401: "key",
  402: "credit",
  403: "key",
  408: "outage",
  413: "context",
  429: "rate",
};

/** `text` is the body of an error, or what a CLI said of one. */
export function readModelError(
  text: string,
  status?: number,
  headers: IncomingHttpHeaders = {},
  now = new Date(),
): ModelError {
  const isSubscription = headers["anthropic-ratelimit-unified-status"] === "rejected";
  const cause = isSubscription ? "subscription" : findCause(text, status);
  const reset = isSubscription ? String(headers["anthropic-ratelimit-unified-reset"]) : undefined;
  return {
    cause,
    status,
    detail: text.trim().slice(0, MAX_DETAIL_LENGTH),
    endsAt: findEnd(text, reset, headers["retry-after"], now),
  };
}

function findCause(text: string, status = 0): ModelError["cause"] {
  if (status >= 500) return "outage";
  if (status === 401) return "key";
  const worded = WORDINGS.find(([, wording]) => wording.test(text))?.[0];
  // Gateways give every error the type `api_error`, so those words count only where there is no status.
  return worded && !(worded === "outage" && status > 0) ? worded : (STATUSES[status] ?? "other");
}

function findEnd(text: string, reset: string | undefined, retryAfter = "", now: Date): Date | undefined {
  const [, day, time] = /regain access on ([\d-]{10}) at (\d\d:\d\d) UTC/.exec(text) ?? [];
  const times = [
    Number(reset ?? /"resets_at": ?(\d+)/.exec(text)?.[1]) * 1000,
    Date.parse(`${day}T${time}Z`),
    /^[\d.]+$/.test(retryAfter) ? now.getTime() + Number(retryAfter) * 1000 : Date.parse(retryAfter),
  ];
  return times.map((one) => new Date(one)).find((date) => date > now);
}

/** An answer that began with 200 can still end in an error, as one of its events. */
export function readStreamedError(json: unknown): ModelError | undefined {
  const event = Object(json);
  const error = event.error ?? event.response?.error ?? (event.type === "error" ? event : undefined);
  if (!error) return undefined;
  const read = readModelError(JSON.stringify(error), Number.isInteger(error.code) ? error.code : undefined);
  // The request was accepted, so an error with no known cause is the vendor's.
  return read.cause === "other" && !read.status ? { ...read, cause: "outage" } : read;
}
