import { setSecret } from "@actions/core";
import pRetry, { AbortError } from "p-retry";
import { ProblemError } from "../../problem.js";
import { EXCHANGE_PATH, type Grant } from "../client/grant.js";
import { logLine } from "./job-log.js";
import type { Credentials } from "./job-services.js";

const REQUEST_TIMEOUT_MS = 30_000;

/** Acts as the App at `url`, with a token that is renewed in the background for as long as the job runs. */
export async function appCredentials(
  url: string,
  idToken: (audience: string) => Promise<string>,
): Promise<Credentials> {
  const secrets: string[] = [];
  const obtain = async (): Promise<Grant> => {
    const grant = await exchange(url, idToken);
    // git is given the token in its Basic form.
    for (const secret of [grant.token, btoa(`x-access-token:${grant.token}`), ...grant.app.keys]) {
      setSecret(secret);
      if (!secrets.includes(secret)) secrets.push(secret);
    }
    return grant;
  };
  let grant = await obtain();
  const renewAfter = (share: number): void => {
    const renew = async (): Promise<void> => {
      try {
        grant = await obtain();
        renewAfter(1 / 2);
      } catch (error) {
        logLine(`The token could not be renewed yet: ${(error as Error).message}`);
        renewAfter(1 / 60);
      }
    };
    setTimeout(renew, grant.seconds * share * 1000).unref();
  };
  renewAfter(1 / 2);
  return {
    token: () => grant.token,
    secrets,
    bot: grant.bot,
    app: {
      id: grant.app.id,
      get keys() {
        return grant.app.keys;
      },
    },
  };
}

async function exchange(url: string, idToken: (audience: string) => Promise<string>): Promise<Grant> {
  const attempt = async (): Promise<Grant> => {
    const token = await idToken(url).catch((error) => Promise.reject(new AbortError(error)));
    const response = await fetch(url + EXCHANGE_PATH, {
      method: "POST",
      headers: { authorization: `Bearer ${token}` },
      redirect: "error",
      signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
    });
    if (response.ok) return (await response.json()) as Grant;
    const refusal = new Error(`${response.status} ${(await response.text()).slice(0, 500)}`);
    throw response.status < 500 && response.status !== 429 ? new AbortError(refusal) : refusal;
  };
  try {
    return await pRetry(attempt, { retries: 5 });
  } catch (error) {
    throw new ProblemError({
      code: "app.no-token",
      message: `The App at ${url} gave this job no token: ${(error as Error).message}`,
      next: "Check that the App is running and installed here, and that the job has `id-token: write`.",
    });
  }
}
