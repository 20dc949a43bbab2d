import pRetry from "p-retry";

export interface Clock {
  now(): Date;
  /** Resolves early, without an error, when the signal aborts. */
  sleep(milliseconds: number, signal?: AbortSignal): Promise<void>;
}

/** The other side was away or busy, so the same request may work later. */
export class PassingFault extends Error {}

const RETRIES = 4;

/** Tries again after each PassingFault. */
export function retryingFaults<T>(clock: Clock, attempt: (number: number) => Promise<T>): Promise<T> {
  return retrying(clock, (error, backoff) => (error instanceof PassingFault ? backoff : undefined), attempt);
}

/** `waitFor` gives the milliseconds to wait after an error, or undefined when trying again cannot help. */
export function retrying<T>(
  clock: Clock,
  waitFor: (error: Error, backoff: number) => number | undefined,
  attempt: (number: number) => Promise<T>,
): Promise<T> {
  return pRetry(attempt, {
    retries: RETRIES,
    minTimeout: 0,
    onFailedAttempt: async (error) => {
      const wait = waitFor(error, 500 * 2 ** (error.attemptNumber - 1));
      if (wait === undefined || error.retriesLeft === 0) throw error;
      await clock.sleep(wait);
    },
  });
}
