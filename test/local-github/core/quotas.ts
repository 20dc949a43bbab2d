import type { Actor } from "../model/types.js";
import { type ApiRequest, HttpError } from "./http.js";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

interface Window {
  used: number;
  endsAt: number;
}

export interface Usage {
  limit: number;
  used: number;
  remaining: number;
  /** Epoch seconds. */
  reset: number;
}

export function primaryLimitError(limit: number, reset: number): HttpError {
  return new HttpError(403, "API rate limit exceeded for installation.", undefined, {
    "x-ratelimit-limit": String(limit),
    "x-ratelimit-used": String(limit),
    "x-ratelimit-remaining": "0",
    "x-ratelimit-reset": String(reset),
  });
}

export function secondaryLimitError(retryAfter: number | undefined): HttpError {
  const message = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.";
  return new HttpError(403, message, undefined, retryAfter === undefined ? {} : { "retry-after": String(retryAfter) });
}

function resourceOf(path: string): string {
  return path.endsWith("/graphql") ? "graphql" : "core";
}

/** Limits bind job and installation tokens. People are counted, never refused. */
export class Quotas {
  enabled = true;
  readonly limits = {
    jobPerHour: 1000,
    installationPerHour: 5000,
    pointsPerMinute: 900,
    contentPerMinute: 80,
    contentPerHour: 500,
  };
  readonly #windows = new Map<string, Window>();
  readonly #now: () => number;

  constructor(now: () => number) {
    this.#now = now;
  }

  reset(): void {
    this.#windows.clear();
  }

  #window(actor: Actor, name: string, length: number): Window {
    const holder = actor.kind === "job" ? actor.repo.fullName : "repo" in actor ? actor.repo.owner.login : "";
    const key = `${actor.user.login} ${holder} ${name}`;
    const now = this.#now();
    const current = this.#windows.get(key);
    if (current && now < current.endsAt) return current;
    const fresh = { used: 0, endsAt: now + length };
    this.#windows.set(key, fresh);
    return fresh;
  }

  usage(actor: Actor, resource: string): Usage {
    const { used, endsAt } = this.#window(actor, resource, HOUR);
    const limit = actor.kind === "job" ? this.limits.jobPerHour : this.limits.installationPerHour;
    const binding = this.enabled && "repo" in actor;
    return { limit, used, remaining: Math.max(limit - used, binding ? 0 : 1), reset: Math.ceil(endsAt / 1000) };
  }

  admit(actor: Actor, { method, body }: ApiRequest, path: string): void {
    if (!this.enabled || !("repo" in actor) || path === "/rate_limit") return;
    const resource = resourceOf(path);
    const { limit, remaining, reset } = this.usage(actor, resource);
    if (remaining === 0) throw primaryLimitError(limit, reset);
    const writes = resource === "graphql" ? /\bmutation\b/.test(body ?? "") : method !== "GET";
    const content = Number(writes && method === "POST");
    const charges: [Window, number, number][] = [
      [this.#window(actor, "points", MINUTE), writes ? 5 : 1, this.limits.pointsPerMinute],
      [this.#window(actor, "content a minute", MINUTE), content, this.limits.contentPerMinute],
      [this.#window(actor, "content an hour", HOUR), content, this.limits.contentPerHour],
    ];
    const full = charges.findLast(([window, cost, most]) => cost > 0 && window.used + cost > most);
    if (full) throw secondaryLimitError(Math.ceil((full[0].endsAt - this.#now()) / 1000));
    for (const [window, cost] of charges) window.used += cost;
  }

  /** Counts the request, unless it was answered "not modified", and gives the headers that report the balance. */
  charge(actor: Actor, path: string, status: number): Record<string, string> {
    const resource = resourceOf(path);
    if (status !== 304 && path !== "/rate_limit") this.#window(actor, resource, HOUR).used += 1;
    const figures = Object.entries({ ...this.usage(actor, resource), resource });
    return Object.fromEntries(figures.map(([name, value]) => [`x-ratelimit-${name}`, String(value)]));
  }
}
